"""How a connection through the proxy ends: what was cut short must not look whole."""

import contextlib
import os
import signal
import socket
import struct

import pytest

from box import wait_until
from own_network import Command, accept, read_all, read_until

PORT = 9000


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


@pytest.fixture
def command(box, network):
    with Command(box, "--allow-port", str(PORT)) as running:
        yield running


@pytest.fixture
def ends(network, command):
    server = network.listen("127.0.0.1", PORT)
    client = command.connect(("127.0.0.1", PORT))
    with accept(server) as peer:
        for sender, reader in [(client, peer), (peer, client)]:
            sender.sendall(b"\n")
            read_until(reader, b"\n")
        yield client, peer


@contextlib.contextmanager
def all_at_once(command):
    """The proxy learns of what happens in here only afterwards."""
    command.process.send_signal(signal.SIGSTOP)
    os.waitpid(command.process.pid, os.WUNTRACED)
    try:
        yield
    finally:
        command.process.send_signal(signal.SIGCONT)


def reset(peer):
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    peer.close()


def refuses_more(peer):
    try:
        peer.send(b"more")
    except ConnectionError:
        return True
    return False


@pytest.mark.parametrize("direction", [1, -1])
def test_a_reset_right_behind_data_stays_a_reset(command, ends, direction):
    sender, reader = ends[::direction]
    with all_at_once(command):
        sender.sendall(b"half")
        reset(sender)
    assert reader.recv(4) == b"half"
    with pytest.raises(ConnectionResetError):
        reader.recv(1)


def test_a_reset_that_a_write_meets_first_stays_a_reset(command, ends):
    client, peer = ends
    with all_at_once(command):
        client.sendall(b"more")
        reset(peer)
    with pytest.raises(ConnectionResetError):
        client.recv(1)


def test_a_writer_gets_the_last_answer_and_learns_that_its_server_has_gone(command, ends):
    client, peer = ends
    with all_at_once(command):
        client.sendall(b"more")
        peer.sendall(b"enough")
        peer.shutdown(socket.SHUT_WR)
        reset(peer)
    assert read_all(client) == b"enough"
    wait_until(lambda: refuses_more(client))


@pytest.mark.slow
def test_what_the_proxy_could_not_pass_on_before_the_end_is_followed_by_a_reset(command, ends):
    client, peer = ends
    client.settimeout(0.5)
    with pytest.raises(TimeoutError):
        while True:
            client.sendall(bytes(1 << 20))
    client.close()
    command.end()
    with pytest.raises(ConnectionResetError):
        read_all(peer)
