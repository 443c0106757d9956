"""Which hosts and addresses the proxy dials, by what the servers and the resolver see."""

import errno
import json
import socket
import time

import pytest

from box import at_both_levels, wait_until
from brokered import use_abi
from denial_runs import report, run
from own_network import (
    OTHER_PUBLIC,
    OWN,
    PRIVATE,
    PUBLIC,
    PUBLIC_V6,
    RESOLVER,
    Command,
    accept,
    read_all,
    read_until,
    was_reached,
)


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def ask_for_tunnel(command, target):
    client = command.connect(command.proxy)
    client.sendall(f"CONNECT {target} HTTP/1.1\r\n\r\n".encode())
    return read_until(client).decode()


@at_both_levels
@pytest.mark.parametrize(
    ("rule", "address", "remedy"),
    [
        ("b.test", PUBLIC, "a.b.test"),
        ("*.a.b.test", PUBLIC, "a.b.test"),
        ("a.b.test:80", PUBLIC, "a.b.test"),
        ("*.b.test", PRIVATE, "a.b.test"),
        ("a.b.test", "127.0.0.1", "127.0.0.1:443"),
        ("a.b.test", OWN, f"{OWN}:443"),
    ],
)
@pytest.mark.sampled
def test_a_refusal_names_the_flag_that_lifts_it(box, network, rule, address, remedy):
    network.names["a.b.test"] = [address]
    server = network.listen(address, 443)
    with Command(box, "--allow-host", rule) as command:
        answer = ask_for_tunnel(command, "a.b.test:443")
        (denial,) = command.end()
    assert answer.startswith("HTTP/1.1 403 ") and f"--allow-host {remedy})" in answer
    assert (denial["target"], denial["allow"]) == ("a.b.test:443", ["--allow-host", remedy])
    assert denial["program"] == ("python3" if box.has_broker else None)
    assert not was_reached(server)
    with Command(box, "--allow-host", rule, *denial["allow"]) as command:
        assert ask_for_tunnel(command, "a.b.test:443").startswith("HTTP/1.1 200 ")
        assert command.end() == []
    assert was_reached(server)


@pytest.mark.parametrize(
    "deny", ["A.test.", "**.test", "*", "*:443", PUBLIC, f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}"]
)
@pytest.mark.sampled
def test_a_deny_rule_wins_and_no_flag_is_offered(box, network, deny):
    network.names["a.test"] = [PUBLIC]
    server = network.listen(PUBLIC, 443)
    with Command(box, "--deny-host", deny, "--allow-host", "a.test") as command:
        assert "403" in ask_for_tunnel(command, "a.test:443")
        (denial,) = command.end()
    assert denial["allow"] == [] and f"the rule {deny} (--deny-host)" in denial["because"]
    assert not was_reached(server)


def test_only_the_allowed_name_is_looked_up_and_no_search_domain_behind_it(box, network):
    network.names |= {"a.test": [PUBLIC], "b.test": [PUBLIC], "gone.test.corp.test": [PUBLIC]}
    server = network.listen(PUBLIC, 443)
    with Command(box, "--allow-host", "a.test", "--allow-host", "gone.test") as command:
        assert "403" in ask_for_tunnel(command, "b.test:443")
        with pytest.raises(OSError):
            command.connect(("b.test", 443))
        assert "502" in ask_for_tunnel(command, "gone.test:443")
        assert not was_reached(server)
        assert "200" in ask_for_tunnel(command, "a.test:443")
    assert sorted(network.asked) == ["a.test"] * 2 + ["gone.test"] * 2  # IPv4 and IPv6


@pytest.mark.slow
def test_a_long_run_follows_a_change_of_the_hosts_resolver(box, network):
    network.names["a.test"] = [PUBLIC]
    network.listen(PUBLIC, 443)
    settings = box.folder / "etc/resolv.conf"
    working = settings.read_text()
    settings.write_text(f"nameserver {OTHER_PUBLIC}\n")
    with Command(box, "--allow-host", "a.test") as command:
        assert "502" in ask_for_tunnel(command, "a.test:443")
        settings.write_text(working)
        wait_until(lambda: time.sleep(0.5) or "200" in ask_for_tunnel(command, "a.test:443"))


def test_a_name_with_no_dot_is_found_by_the_search_list(box, network):
    network.names["db.corp.test"] = [PRIVATE]
    server = network.listen(PRIVATE, 5432)
    with Command(box, "--allow-host", "db:5432") as command:
        command.connect(("db", 5432)).sendall(b"query")
        assert accept(server).recv(5) == b"query"


@pytest.mark.parametrize(
    "inward", ["127.0.0.1", "::1", "0.0.0.0", "64:ff9b::7f00:1", f"64:ff9b::{OWN}"]
)
@pytest.mark.sampled
def test_one_inward_address_refuses_the_name(box, network, inward):
    network.names["a.test"] = [PUBLIC, inward]
    servers = [network.listen(PUBLIC, 443), network.listen("127.0.0.1", 443)]
    with Command(box, "--allow-host", "a.test") as command:
        assert "403" in ask_for_tunnel(command, "a.test:443")
    assert not any(map(was_reached, servers))


@pytest.mark.parametrize("alive", [OTHER_PUBLIC, PUBLIC_V6])
def test_the_next_address_is_tried(box, network, alive):
    network.names["a.test"] = [PUBLIC, alive]
    server = network.listen(alive, 443)
    with Command(box, "--allow-host", "a.test") as command:
        assert "200" in ask_for_tunnel(command, "a.test:443")
    assert was_reached(server)


@pytest.mark.parametrize("abi", ["newest", "abi-2"])
def test_a_program_that_knows_nothing_of_proxies_reaches_what_is_allowed(box, network, abi):
    use_abi(box, abi)
    network.names["a.test"] = [PUBLIC]
    network.hosts_file.write_text(f"{OTHER_PUBLIC} other.test filed.test # a.test\n")
    servers = [network.listen(address, 22) for address in (PUBLIC, OTHER_PUBLIC, PUBLIC_V6)]
    rules = ["a.test:22", "filed.test:22", f"[{PUBLIC_V6}]:22"]
    with Command(box, *(f"--allow-host={rule}" for rule in rules)) as command:
        for server, host in zip(servers, ["A.test.", "filed.test", PUBLIC_V6], strict=True):
            client, peer = command.connect((host, 22)), accept(server)
            peer.sendall(b"the server speaks first\n")
            assert read_until(client, b"\n") == b"the server speaks first\n"
            client.sendall(b"all of it")
            client.shutdown(socket.SHUT_WR)
            assert read_all(peer) == b"all of it"
        for address in [("other.test", 22), ("a.test", 23), (PUBLIC, 22)]:
            with pytest.raises(OSError):
                command.connect(address)
        denials = command.end()
    assert [(d["program"], d["allow"][1]) for d in denials] == [
        ("python3", rule) for rule in ("other.test", "a.test:23", f"{PUBLIC}:22")
    ]
    assert not any(map(was_reached, servers))


@pytest.mark.parametrize("blocked", [0, 200_000])
def test_a_hosts_file_with_crlf_or_a_long_block_list_works(box, network, blocked):
    lines = [f"0.0.0.0 ad{number}.test" for number in range(blocked)]
    network.hosts_file.write_text("\r\n".join([*lines, f"{PUBLIC}\tFiled.test", ""]))
    server = network.listen(PUBLIC, 22)
    with Command(box, "--allow-host", "filed.test:22") as command:
        command.connect(("filed.test", 22))
        accept(server).close()


def test_a_name_in_the_hosts_file_has_only_the_addresses_of_its_own_lines(box, network):
    network.hosts_file.write_text(f"127.0.1.1 laptop\n{PRIVATE} laptop db.test\n")
    network.listen(PRIVATE, 443)
    with Command(box, "--allow-host", "db.test") as command:
        assert "200" in ask_for_tunnel(command, "db.test:443")


def test_a_name_in_the_hosts_file_has_the_addresses_of_all_its_lines(box, network):
    network.hosts_file.write_text(f"{PUBLIC} a.test\n{OTHER_PUBLIC} a.test\n")
    network.listen(OTHER_PUBLIC, 443)
    with Command(box, "--allow-host", "a.test") as command:
        assert "200" in ask_for_tunnel(command, "a.test:443")


def test_the_flag_for_a_name_in_the_hosts_file_works_though_there_was_no_list(box, network):
    network.hosts_file.write_text(f"{PRIVATE} filed.test\n")
    server = network.listen(PRIVATE, 22)
    with Command(box) as command:
        with pytest.raises(OSError):
            command.connect(("filed.test", 22))
        (denial,) = command.end()
    with Command(box, *denial["allow"]) as command:
        command.connect(("filed.test", 22))
        accept(server).close()


def test_the_command_can_listen_on_a_port_that_it_also_reaches_outside(box, network):
    network.names["a.test"] = [PUBLIC]
    outer = network.listen(PUBLIC, 8080)
    with Command(box, "--allow-host", "a.test:8080") as command:
        own = command.socket()
        own.bind(("0.0.0.0", 8080))
        own.listen()
        command.connect(("a.test", 8080))
        accept(outer).close()
        assert not was_reached(own)
        command.connect(("localhost", 8080))
        assert was_reached(own)


def test_a_query_for_the_hosts_own_resolver_comes_to_the_stub(box, network):
    with Command(box, "--allow-host", "a.test") as command:
        client = command.socket(kind=socket.SOCK_DGRAM, address=(RESOLVER, 53))
        client.send(b"id\1\0\0\1" + bytes(6) + b"\1a\4test\0\0\1\0\1")
        assert socket.inet_ntoa(client.recv(512)[-4:]).startswith("127.")
    assert network.asked == []


def test_a_lookup_that_wants_a_configured_family_succeeds(box):
    assert box.succeeds("getent ahostsv4 a.test", "--allow-host", "a.test").startswith("127.")
    assert box.succeeds("getent ahosts ::1", "--allow-host", "a.test").startswith("::1")


def test_udp_reaches_no_allowed_host(box, network):
    network.names["a.test"] = [PUBLIC]
    with Command(box, "--allow-host", "a.test") as command:
        with pytest.raises(OSError) as refusal:
            command.socket(kind=socket.SOCK_DGRAM, address=("a.test", 443))
        (denial,) = command.end()
    assert refusal.value.errno == errno.ENETUNREACH
    assert (denial["because"], denial["allow"]) == ("only TCP passes the proxy", [])


def test_with_no_list_a_refusal_names_the_host_and_learn_gives_a_profile_that_works(box, network):
    network.names["a.test"] = [PUBLIC]
    network.serve(PUBLIC, 80, lambda p: read_until(p) and p.sendall(b"HTTP/1.0 200 OK\r\n\r\nhi"))
    script, profile = "curl -fsS http://a.test/", box.outside / "learned.toml"
    result, _ = run(box, script, "--learn", profile)
    assert (
        "sbx: refused to let curl connect to a.test: the network is closed; "
        "to allow: --allow-host a.test"
    ) in report(result)
    assert network.asked == []
    assert box.succeeds(script, "--profile", profile) == "hi"


def test_learn_comments_out_what_would_open_this_machine(box, network):
    network.listen("127.0.0.1", 5432)
    network.names["a.test"] = [OWN]
    script, profile = "curl localhost:5432; curl a.test", box.outside / "learned.toml"
    run(box, script, "--allow-host", "a.test", "--learn", profile)
    assert '# "5432"' in profile.read_text() and f'# "{OWN}:80"' in profile.read_text()
    policy = box.policy("--profile", profile)
    assert (policy["allow_ports"], policy["allow_hosts"]) == ([], [])


def test_a_flood_of_refused_names_is_counted(box, network):
    with Command(box, "--allow-host", "a.test") as command:
        for number in range(130):
            assert "403" in ask_for_tunnel(command, f"n{number % 120}.test:443")
        denials = command.end()
    dropped = json.loads(command.status_file.read_text())["denials_dropped"]
    assert len(denials) < 120 and sum(d["count"] for d in denials) + dropped == 130


def test_when_sbx_is_killed_its_tunnels_close(box, network):
    server = network.listen(PUBLIC, 443)
    with Command(box, "--allow-host", PUBLIC) as command:
        assert "200" in ask_for_tunnel(command, f"{PUBLIC}:443")
        spare, peer = command.socket(), accept(server)
        command.process.kill()
        assert peer.recv(1) == b""
        command.process.wait()
        with pytest.raises(ConnectionRefusedError):
            spare.connect(command.proxy)


def test_the_host_cannot_reach_a_runs_proxy(box, network):
    with Command(box, "--allow-host", "a.test") as command:
        command.connect(command.proxy)
        with pytest.raises(ConnectionRefusedError):
            network.connect(command.proxy)
