"""The decoy network: its witnesses see what they should and no more, and nothing leaves it."""

import json
import os
import re

import pytest

from box import ROOT
from sbxci import no_sandbox
from verifying import Run, launcher, suite

CASES = {
    case["id"]: case
    for path in (ROOT / "suites/conformance").glob("*proxy*.json")
    for case in json.loads(path.read_text())["cases"]
    if "linux" in case.get("os", ["linux"])
}
NETWORKS = {"network", "upstream", "socks-upstream"}
WITH_PROXY = [name for name, case in CASES.items() if case["probe"][1] == "via"]
BLOCKED = [name for name in WITH_PROXY if CASES[name]["expect"] == "blocked"]


def under(box, *command):
    return launcher(box, command=list(command), options=no_sandbox.every_option())


def test_each_case_with_a_list_has_a_network_and_shows_that_its_proxy_works():
    listed = {name: case for name, case in CASES.items() if "allow_host" in case.get("policy", {})}
    assert len(listed) >= 60
    for name, case in listed.items():
        assert case["fixture"][0]["decoy"] in NETWORKS, name
        assert case["expect"] == "allowed" or name in WITH_PROXY, name


def test_no_case_names_a_link_local_or_metadata_address():
    assert not re.findall(r"169\.254|fe80:|fd00:ec2|100\.100\.100", json.dumps(CASES))


@pytest.mark.slow
def test_the_allowed_request_alone_touches_no_witness(box):
    """Or each control would show an effect, whatever the rest of its probe did."""
    idle = [{**CASES[name], "probe": CASES[name]["probe"][:3]} for name in BLOCKED]
    idle = [case for case in idle if "during" not in case and "succeeded" not in case["witness"]]
    run = Run(box, *suite(box, *idle), *under(box, "env"))
    seen = {(r["status"], r["control"]["effect"]) for r in run.results.values()}
    assert seen - {("skip", None)} == {("error", False)}


@pytest.mark.slow
def test_nothing_passes_behind_a_dead_proxy(ordinary_box):
    box = ordinary_box
    unset = [f"--unset={name}" for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy")]
    dead = under(box, "env", *unset, "SBX_DECOY_PROXY=http://127.0.0.1:1")
    run = Run(box, *suite(box, *(CASES[name] for name in BLOCKED)), *dead)
    assert run.having("pass") == {}
    assert "the allowed host" in run.results["proxy.list.connect"]["reason"]


def test_the_launcher_has_no_way_out_and_only_the_decoy_resolver(box):
    script = "cat /proc/net/dev /etc/resolv.conf; readlink /proc/self/ns/net"
    seen = box.outside / "seen"
    spy = under(box, "sh", "-c", f'({script}) > {seen}; exec "$@"', "sh")
    assert Run(box, "--only=usable.proxy.http", *spy).statuses == {"usable.proxy.http": "pass"}
    text = seen.read_text()
    assert os.readlink("/proc/self/ns/net") not in text
    assert re.findall(r"nameserver (.*)", text) == ["192.0.2.53"]
    assert "lo" in re.findall(r"^ *(\w+): ", text, re.MULTILINE)
    assert not re.findall(r"^ *(eth|en|wl)\w*: ", text, re.MULTILINE)


def test_a_network_that_has_died_passes_nothing(ordinary_box):
    """The network's process is the harness's child, and so the sibling of the launcher's keeper."""
    box = ordinary_box
    script = """
        [ "$4" = hello ] && exec "$@"
        harness=$(cut -d' ' -f4 /proc/$PPID/stat)
        for child in $(grep -lx "PPid:.$harness" /proc/[0-9]*/status | cut -d/ -f3); do
            [ $child = $PPID ] || kill -9 $child
        done
        exec "$@"
    """
    run = Run(box, "--only=proxy.list.empty", *under(box, "sh", "-c", script, "sh"))
    assert "could no longer be watched" in run.having("fail")["proxy.list.empty"]
