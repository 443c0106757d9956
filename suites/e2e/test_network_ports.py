"""--allow-port, --publish and --allow-socket."""

import socket
import tempfile
from pathlib import Path

import pytest

from box import at_both_levels, slow_as_root
from brokered import abi_number, use_abi
from own_network import OWN, Command, accept, read_all, was_reached


def exchange(client, peer):
    client.sendall(b"ping")
    client.shutdown(socket.SHUT_WR)
    assert read_all(peer) == b"ping"
    with peer:
        peer.sendall(b"pong")
    assert read_all(client) == b"pong"


@slow_as_root
@at_both_levels
def test_an_allowed_port_is_reached_and_no_other(box, network):
    database, other = network.listen("127.0.0.1", 5432), network.listen("127.0.0.1", 6379)
    elsewhere = network.listen("127.0.0.2", 5432)
    with Command(box, "--allow-port", "5432") as command:
        for host in ("127.0.0.1", "::1"):
            exchange(command.connect((host, 5432)), accept(database))
        for address in [("127.0.0.1", 6379), ("127.0.0.2", 5432), ("127.0.0.1", 1234)]:
            with pytest.raises(ConnectionRefusedError):
                command.connect(address)
        denials = command.end()
    assert not was_reached(other) and not was_reached(elsewhere)
    assert [d["allow"] for d in denials] == [["--allow-port", "6379"]] * box.has_broker


@slow_as_root
def test_the_commands_own_server_is_no_refusal_though_the_host_has_that_port(box, network):
    network.listen("127.0.0.1", 8080)
    script = "import socket as s; o = s.create_server(('', 8080)); s.socket().connect(('', 8080))"
    result = box.sh(f'python3 -ISc "{script}" && exit 3')
    assert (result.returncode, result.stderr) == (3, "")


@slow_as_root
def test_no_port_is_suggested_for_an_address_that_the_flag_does_not_cover(box, network):
    network.listen("0.0.0.0", 5432)
    with Command(box) as command:
        with pytest.raises(ConnectionRefusedError):
            command.connect(("127.0.1.1", 5432))
        assert command.end() == []


@slow_as_root
def test_an_allowed_port_with_nothing_behind_it_resets(box, network):
    with Command(box, "--allow-port", "5432") as command, pytest.raises(ConnectionResetError):
        command.connect(("127.0.0.1", 5432)).recv(1)


@slow_as_root
def test_what_was_sent_just_before_the_end_arrives(box, network):
    received = []
    server = network.listen("127.0.0.1", 9000)
    script = "import socket; socket.create_connection(('127.0.0.1', 9000)).sendall(bytes(300000))"
    for _ in range(5):
        box.succeeds(f'exec python3 -ISc "{script}"', "--allow-port", "9000")
        received.append(len(read_all(accept(server))))
    assert received == [300000] * 5


@slow_as_root
@at_both_levels
@pytest.mark.parametrize("bound", ["127.0.0.1", "::1"])
def test_a_published_port_is_reached_from_the_hosts_loopback_alone(box, network, bound):
    with Command(box, "--publish", "5173") as command:
        servers = [
            command.socket(socket.AF_INET6 if ":" in bound else socket.AF_INET) for _ in "ab"
        ]
        for server, port in zip(servers, (5173, 5174), strict=True):
            server.bind((bound, port))
            server.listen()
        for host in ("127.0.0.1", "::1"):
            exchange(network.connect((host, 5173)), accept(servers[0]))
        for address in [(OWN, 5173), (bound, 5174)]:
            with pytest.raises(ConnectionRefusedError):
                network.connect(address)
    with pytest.raises(ConnectionRefusedError):
        network.connect(("127.0.0.1", 5173))


@slow_as_root
def test_a_published_port_that_is_taken_stops_the_launch(box, network):
    network.listen("127.0.0.1", 5173)
    assert "cannot publish port 5173 (--publish)" in box.error("--publish", "5173")


@pytest.fixture
def temp_folder():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


def unix_server(box, path):
    server = socket.create_server(str(path), family=socket.AF_UNIX)
    box.own(path)
    return server


@slow_as_root
@pytest.mark.parametrize("abi", ["newest", "abi-6"])
@pytest.mark.parametrize("place", ["outside", "workspace", "home/.gnupg", "temp"])
@pytest.mark.sampled
def test_an_allowed_socket_is_reached_and_not_its_neighbour(box, abi, place, temp_folder):
    use_abi(box, abi)
    folder = box.own(temp_folder) if place == "temp" else box.mkdir(box.folder / place)
    secret = box.write(folder / "key")
    with (
        unix_server(box, folder / "db") as allowed,
        unix_server(box, folder / "agent") as other,
        Command(box, "--allow-socket", folder / "db") as command,
    ):
        exchange(command.connect(str(folder / "db")), accept(allowed))
        with pytest.raises(OSError):
            command.connect(str(folder / "agent"))
        assert not was_reached(other)
        shown = box.sh(f"cat {secret}", "--allow-socket", folder / "db").stdout
    assert shown == ("decoy" if place in ("outside", "workspace") else "")


@pytest.mark.parametrize("abi", ["newest", "abi-6"])
def test_another_socket_cannot_be_moved_to_the_allowed_name(ordinary_box, abi):
    box = ordinary_box
    use_abi(box, abi)
    connect = "socket.socket(socket.AF_UNIX).connect('db')"
    script = f"import os, socket; {connect}; os.rename('agent', 'db'); print('moved'); {connect}"
    with unix_server(box, box.workspace / "db"), unix_server(box, box.workspace / "agent") as other:
        result = box.sh(f'python3 -ISc "{script}"', "--allow-socket", "db")
        assert result.stdout == "moved\n" and "PermissionError" in result.stderr
        assert not was_reached(other)


@pytest.mark.parametrize("has_broker", [False])
@pytest.mark.parametrize("abi", ["newest", "abi-6"])
def test_without_a_broker_a_socket_needs_landlocks_right(ordinary_box, abi):
    box = ordinary_box
    use_abi(box, abi)
    path = box.outside / "db"
    with unix_server(box, path) as server:
        if abi_number(abi) < 9:
            assert "needs the broker or Landlock ABI 9" in box.error("--allow-socket", path)
            return
        with Command(box, "--allow-socket", path) as command:
            exchange(command.connect(str(path)), accept(server))


def test_a_socket_that_runs_programs_is_never_suggested_and_is_warned_of(ordinary_box):
    path = ordinary_box.outside / "docker.sock"
    with unix_server(ordinary_box, path), Command(ordinary_box) as command:
        with pytest.raises(PermissionError):
            command.connect(str(path))
        assert [d["allow"] for d in command.end()] == [[]]
        assert "runs programs outside" in ordinary_box.sh("true", "--allow-socket", path).stderr
