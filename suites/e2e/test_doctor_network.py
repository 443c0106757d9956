"""The doctor's checks of the list and the ports, with real faults, in a network of their own."""

import json

import pytest

from box import without_broker

LIST = ["--allow-host", "a.test"]


@pytest.fixture(autouse=True)
def no_name_is_looked_up(network):
    yield
    assert network.asked == []


def examine(box, *flags, **options):
    """The checks that are not ok, and the facts."""
    result = box.sbx("doctor", "--json", "network", *flags, **options)
    assert "hunter2" not in result.stdout + result.stderr
    document = json.loads(result.stdout)
    troubles = [check for check in document["checks"] if check["status"] in ("warn", "fail")]
    return {check["id"]: check["status"] for check in troubles}, document["facts"]


@pytest.mark.parametrize(
    ("more", "effects"),
    [
        ([], [True, False]),
        (["--deny-host", "127.0.0.1"], [False, False]),
        (["--allow-host", "127.0.0.1:*"], [True, True]),
        (["--set-env", "HTTP_PROXY=http://127.0.0.1:9"], []),
    ],
)
def test_the_proxy_is_really_tried(box, more, effects):
    troubles, facts = examine(box, *LIST, *more)
    assert troubles == {}
    assert [trial["effect"] for trial in facts["probes"]["proxy"]] == effects
    assert [trial["result"] == "HTTP 403" for trial in facts["probes"]["proxy"]] == [
        not effect for effect in effects
    ]


@without_broker
def test_no_broker_matters_only_with_a_list(box):
    assert (examine(box)[0], examine(box, *LIST)[0]) == ({}, {"network.proxy": "warn"})


def test_an_upstream_proxy(box, network):
    unusable, absent = ({"all_proxy": f"{s}://ann:hunter2@127.0.0.1:81"} for s in ("ftp", "http"))
    assert examine(box, env=unusable)[0] == {}
    assert examine(box, *LIST, env=unusable)[0] == {"network.upstream": "fail"}
    assert examine(box, *LIST, env=absent)[0] == {"network.upstream": "warn"}
    network.listen("127.0.0.1", 81)
    assert examine(box, *LIST, env=absent)[0] == {}


def test_ports(box, network):
    allow, publish = (["--allow-port", "8000"], ["--publish", "8000"])
    assert (examine(box, *allow)[0], examine(box, *publish)[0]) == ({"network.ports": "warn"}, {})
    network.listen("127.0.0.1", 8000)
    assert (examine(box, *allow)[0], examine(box, *publish)[0]) == ({}, {"network.ports": "fail"})
