"""The options for hosts, ports and sockets: their errors, their layers and their variables."""

import pytest


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("--allow-host", "*", "that is --network"),
        ("--allow-host", "*:443", "that is --network"),
        ("--allow-host", "https://a.test/", "neither a URL"),
        ("--allow-host", "10.0.0.0/8", "nor a range"),
        ("--allow-host", "a.test,b.test", "a rule of its own"),
        ("--allow-host", "bücher.test", "xn--"),
        ("--allow-host", ".a.test", "*.NAME"),
        ("--allow-host", "a*.test", "*.NAME"),
        ("--deny-host", "127.1", "four decimal numbers"),
        ("--deny-host", "a.test:65536", "1 to 65535"),
        ("--allow-port", "0", "1 to 65535"),
        ("--publish", "8080:80", "1 to 65535"),
        ("--allow-socket", "/etc/passwd", "no socket"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(box, flag, value, cause):
    said = box.error(flag, value)
    assert cause in said and value in said and flag in said


@pytest.mark.parametrize(
    ("key", "items", "limit"),
    [
        ("allow_hosts", [f'"h{n}.test"' for n in range(1001)], "1000 rules"),
        ("allow_ports", [str(n) for n in range(1, 102)], "100 ports"),
    ],
)
def test_one_past_the_limit_is_refused(box, key, items, limit):
    config = box.write(box.outside / "c.toml", f"[sbx]\n{key} = [{', '.join(items)}]\n")
    assert f"the limit is {limit}" in box.error("--config", config)
    config.write_text(f"[sbx]\n{key} = [{', '.join(items[1:])}]\n")
    box.succeeds("true", "--config", config)


def test_more_ports_than_open_files_stop_the_launch_with_that_cause(box):
    flags = [f"--allow-port={port}" for port in range(2000, 2100)]
    process = box.popen("prlimit", "--nofile=128", box.program, "run", *flags, "--", "true")
    assert "Too many open files" in process.communicate()[1] and process.returncode == 125


def test_a_port_cannot_lead_both_ways(box):
    assert "not both" in box.error("--allow-port", "8080", "--publish", "8080")


OPEN = "[sandbox_workspace_write]\nnetwork_access = true\n"
LIST = '\ufeff[sbx]\r\nallow_hosts = ["a.test"]\r\n'


@pytest.mark.parametrize(
    ("config", "flags", "is_open", "hosts"),
    [
        (LIST, [], False, ["a.test"]),
        (LIST, ["--allow-host", "b.test"], False, ["a.test", "b.test"]),
        (LIST, ["--network"], True, []),
        (LIST, ["--no-network"], False, []),
        (OPEN, ["--allow-host", "b.test"], False, ["b.test"]),
        (OPEN, ["--deny-host", "b.test"], False, []),
    ],
)
def test_the_last_layer_chooses_between_a_list_and_the_network(box, config, flags, is_open, hosts):
    policy = box.policy("--config", box.write(box.outside / "c.toml", config), *flags)
    assert (policy["network"], policy["allow_hosts"]) == (is_open, hosts)


@pytest.mark.parametrize(
    ("flag", "hosts"), [("--allow-host=b.test", ["b.test"]), ("--deny-host=b.test", [])]
)
def test_a_later_rule_does_not_bring_back_the_hosts_that_were_dropped(box, flag, hosts):
    config = box.write(box.outside / "c.toml", LIST)
    profile = box.write(box.outside / "closed.toml", OPEN.replace("true", "false"))
    for closing in (["--profile", profile], ["--no-network"]):
        assert box.policy("--config", config, *closing, flag)["allow_hosts"] == hosts


def test_one_layer_cannot_have_both(box):
    assert "cannot hold in an open network" in box.error("--network", "--deny-host", "a.test")
    config = box.write(box.outside / "c.toml", LIST + OPEN)
    assert f"{config}:2" in box.error("--config", config)


def test_ports_are_numbers_in_the_config_and_in_the_policy(box):
    config = box.write(
        box.outside / "c.toml", '[sbx]\nallow_ports = [5432, "6379"]\npublish = [80]'
    )
    policy = box.policy("--config", config)
    assert (policy["allow_ports"], policy["publish"]) == ([5432, 6379], [80])


def test_the_variables_lead_to_the_proxy_unless_the_user_sets_one(box):
    env = {"npm_config_proxy": "http://up.test:1", "NO_PROXY": "a.test", "GOPROXY": "http://g.test"}
    flags = ["--allow-host", "a.test", "--set-env", "ALL_PROXY=mine"]
    seen = dict(line.split("=", 1) for line in box.succeeds("env", *flags, env=env).splitlines())
    assert seen["https_proxy"].startswith("http://127.0.0.1:")
    assert seen["npm_config_proxy"] == seen["HTTP_PROXY"] == seen["https_proxy"]
    assert "a.test" not in seen["NO_PROXY"]
    assert (seen["ALL_PROXY"], seen["GOPROXY"]) == ("mine", "http://g.test")
    assert "PROXY" not in box.succeeds("env", "--deny-host", "a.test")


@pytest.mark.parametrize("url", ["https://ann:DECOY@up.test:1", "http://ann:DECOY@up.test:x"])
def test_an_upstream_proxy_that_sbx_cannot_use_stops_only_a_run_with_a_list(box, url):
    said = box.error("--allow-host", "a.test", env={"HTTPS_PROXY": url})
    assert "the proxy in HTTPS_PROXY" in said and "DECOY" not in said
    box.succeeds("true", env={"HTTPS_PROXY": url})
