"""What passes the proxy byte for byte, and what an upstream proxy is told."""

import base64
import contextlib
import hashlib
import random
import resource
import socket
import ssl
import struct
import threading

import pytest

from own_network import OTHER_PUBLIC, PUBLIC, Command, accept, read_all, read_until, was_reached

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"
PASSWORD = "DECOY/pass@word"
LOGIN = "ann:DECOY%2Fpass%40word@"
BASIC = base64.b64encode(f"ann:{PASSWORD}".encode())


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


@pytest.fixture
def command(box, network):
    network.names |= {"a.test": [PUBLIC], "b.test": [OTHER_PUBLIC], "no.test": [PUBLIC]}
    with Command(box, "--allow-host", "a.test", "--allow-host", "b.test") as running:
        yield running


def send(command, data):
    client = command.connect(command.proxy)
    client.sendall(data)
    return client


def tunnel(command, port):
    client = send(command, b"CONNECT a.test:%d HTTP/1.1\r\n\r\n" % port)
    assert read_until(client).startswith(b"HTTP/1.1 200 ")
    return client


def get(host):
    return b"GET http://%s/ HTTP/1.1\r\nHost: %s\r\n\r\n" % (host, host)


def receive(peer, size):
    data = b""
    while len(data) < size and (part := peer.recv(size - len(data))):
        data += part
    return data


def what_came(peer):
    with contextlib.suppress(ConnectionResetError):
        return read_all(peer)
    return b""


def test_pipelined_requests_go_each_to_its_own_host_until_one_is_refused(network, command):
    servers = [network.listen(PUBLIC, 80), network.listen(OTHER_PUBLIC, 80)]
    client = send(command, get(b"a.test") * 2 + get(b"b.test") + get(b"no.test") + get(b"a.test"))
    first = accept(servers[0])
    for _ in range(2):
        assert read_until(first) == b"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n"
        first.sendall(OK)
    second = accept(servers[1])
    assert b"Host: b.test" in read_until(second)
    second.sendall(OK)
    assert read_all(client).startswith(OK * 3 + b"HTTP/1.1 403 ")
    assert (what_came(first), what_came(second)) == (b"", b"")
    assert not was_reached(servers[0])


@pytest.mark.parametrize(
    ("request_end", "response"),
    [
        (b"Content-Length: 3\r\n\r\nGET", b"HTTP/1.1 100 Continue\r\n\r\n" + OK),
        (b"Transfer-Encoding: chunked\r\n\r\n3;x=y\r\nGET\r\n0\r\nSum: 1\r\n\r\n", OK),
        (b"\r\n", b"HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n"),
        (b"\r\n", b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n"),
    ],
)
def test_the_request_after_a_body_is_judged(network, command, request_end, response):
    server = network.listen(PUBLIC, 80)
    start = b"PUT %s/?q HTTP/1.1\r\nHost: a.test\r\n"
    client = send(command, start % b"http://a.test" + request_end + get(b"no.test"))
    peer, expected = accept(server), start % b"" + request_end
    assert receive(peer, len(expected)) == expected
    peer.sendall(response)
    assert read_all(client).startswith(response + b"HTTP/1.1 403 ")
    assert what_came(peer) == b""


def test_an_answer_before_the_body_ends_the_connection(network, command):
    server = network.listen(PUBLIC, 80)
    client = send(command, b"PUT http://a.test HTTP/1.1\r\nContent-Length: 99\r\n\r\n")
    peer = accept(server)
    assert read_until(peer).startswith(b"PUT / HTTP/1.1\r\nHost: a.test\r\n")
    peer.sendall(OK)
    assert read_all(client) == OK
    client.sendall(get(b"no.test"))
    assert what_came(peer) == b""


@pytest.mark.parametrize(
    ("rest", "added"),
    [
        (b"Content-Length: 2\r\nContent-Length: 2\r\n\r\nhi", b"Connection: close\r\n"),
        (b"Folded: a\r\n b\r\nContent-Length: 2\r\n\r\nhi", b"Connection: close\r\n"),
        (b"Transfer-Encoding: chunked\r\n\r\n2 \r\nhi\r\n0\r\n\r\n", b""),
    ],
)
def test_a_sloppy_answer_passes_and_the_next_request_does_not_hang(network, command, rest, added):
    server = network.listen(PUBLIC, 80)
    client, start = send(command, get(b"a.test")), b"HTTP/1.1 200 OK\r\n"
    with accept(server) as peer:
        read_until(peer)
        peer.sendall(start + rest)
        assert read_until(client, rest) == start + added + rest
        client.sendall(get(b"no.test"))
        assert read_all(peer) == b""
    assert read_all(client) == b""


@pytest.mark.parametrize(("upgrade", "passes"), [(b"websocket", True), (b"h2c", False)])
def test_an_upgrade_passes_only_if_it_cannot_name_another_host(network, command, upgrade, passes):
    server = network.listen(PUBLIC, 80)
    client = send(command, b"GET http://a.test/ HTTP/1.1\r\nUpgrade: %s\r\n\r\nframe" % upgrade)
    peer = accept(server)
    assert (upgrade in read_until(peer)) == passes
    peer.sendall(b"HTTP/1.1 101 Switching Protocols\r\n\r\n")
    peer.shutdown(socket.SHUT_WR)
    assert read_all(client).startswith(b"HTTP/1.1 101 ")
    client.close()
    assert what_came(peer) == (b"frame" if passes else b"")


def test_each_request_in_a_tunnel_to_port_80_is_judged(network, command):
    server = network.listen(PUBLIC, 80)
    client, peer = tunnel(command, 80), accept(server)
    client.sendall(b"GET / HTTP/1.1\r\nHost: a.test\r\n\r\nGET / HTTP/1.1\r\nHost: no.test\r\n\r\n")
    assert b"a.test" in read_until(peer)
    peer.sendall(OK)
    assert read_all(client).startswith(OK + b"HTTP/1.1 403 ")
    assert what_came(peer) == b""


@pytest.mark.parametrize(
    "request_line", [b"GET http://no.test/", b"CONNECT b.test:80", b"TRACE /"], ids=bytes.decode
)
def test_a_tunnel_to_port_80_takes_no_request_to_a_proxy(network, command, request_line):
    server = network.listen(PUBLIC, 80)
    client, peer = tunnel(command, 80), accept(server)
    client.sendall(request_line + b" HTTP/1.1\r\nHost: a.test\r\n\r\n")
    assert peer.recv(1) == b""
    assert read_all(client).startswith(b"HTTP/1.1 403 ")


def test_a_kept_connection_serves_only_its_own_port(network, command):
    servers = [network.listen(PUBLIC, port) for port in (80, 443)]
    client = send(command, get(b"a.test") + get(b"a.test:443"))
    first = accept(servers[0])
    read_until(first)
    first.sendall(OK)
    assert first.recv(1) == b""
    assert b"a.test:443" in read_until(accept(servers[1]))
    assert receive(client, len(OK)) == OK


def test_the_answer_to_head_has_no_body_and_what_comes_unasked_is_dropped(network, command):
    server, head = network.listen(PUBLIC, 80), OK.removesuffix(b"hi")
    client = send(command, b"HEAD http://a.test/ HTTP/1.1\r\n\r\n")
    with accept(server) as peer:
        read_until(peer)
        peer.sendall(head)
        assert read_until(client) == head
        peer.sendall(OK)
    assert read_all(client) == b""


def test_nothing_passes_behind_a_malformed_chunk(network, command):
    server = network.listen(PUBLIC, 80)
    client = send(command, b"PUT http://a.test/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n")
    peer = accept(server)
    read_until(peer)
    client.sendall(b"0\n\n" + get(b"no.test"))
    with pytest.raises(ConnectionResetError):
        peer.recv(1)


def hello_of_openssl(name):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    outgoing = ssl.MemoryBIO()
    with pytest.raises(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), outgoing, server_hostname=name).do_handshake()
    return outgoing.read()


@pytest.mark.parametrize("record_size", [1, 16384])
@pytest.mark.parametrize(("name", "passes"), [("b.test", True), ("no.test", False), (None, False)])
def test_a_hello_reaches_the_server_only_with_an_allowed_name(
    network, command, record_size, name, passes
):
    server = network.listen(PUBLIC, 443)
    body = hello_of_openssl(name)[5:]
    parts = [body[at : at + record_size] for at in range(0, len(body), record_size)]
    records = b"".join(struct.pack("!3BH", 22, 3, 1, len(part)) + part for part in parts)
    client = tunnel(command, 443)
    client.sendall(records)
    client.shutdown(socket.SHUT_WR)
    assert what_came(accept(server)) == (records if passes else b"")
    assert len(command.end()) == (not passes)


@pytest.mark.parametrize("host", [PUBLIC, "db"])
def test_a_hello_needs_no_name_for_an_address_or_a_name_with_no_dot(box, network, host):
    network.names["db.corp.test"] = [PUBLIC]
    server, hello = network.listen(PUBLIC, 443), hello_of_openssl(None)
    with Command(box, "--allow-host", host) as command:
        command.connect((host, 443)).sendall(hello)
        assert receive(accept(server), len(hello)) == hello


def test_a_server_is_not_read_while_the_command_does_not_read(network, command):
    server = network.listen(PUBLIC, 443)
    with tunnel(command, 443), accept(server) as peer, pytest.raises(TimeoutError):
        peer.settimeout(0.5)
        for _ in range(256):  # far more than the kernel's buffers hold
            peer.sendall(bytes(1 << 20))


def test_much_data_passes_whole_both_ways_at_once(network, command):
    def echo(peer):
        while data := peer.recv(1000):
            peer.sendall(data)

    def write():
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)

    network.serve(PUBLIC, 443, echo)
    client, data = tunnel(command, 443), b"x" + random.Random(1).randbytes(16 << 20)
    threading.Thread(target=write).start()
    assert hashlib.sha256(read_all(client)).digest() == hashlib.sha256(data).digest()


def test_a_reset_is_not_passed_on_as_the_end_of_the_data(network, command):
    server = network.listen(PUBLIC, 443)
    client = tunnel(command, 443)
    with accept(server) as peer:
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    with pytest.raises(ConnectionResetError):
        client.recv(1)


@pytest.mark.slow
def test_a_thousand_connections_some_stalled_leave_the_rest_working(network, command):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    server = network.listen(PUBLIC, 443)
    stalled = [send(command, b"CONNECT a.te") for _ in range(250)]
    pairs = [(tunnel(command, 443), network.enter_context(accept(server))) for _ in range(750)]
    for _, peer in pairs[:250]:  # nobody reads these
        peer.setblocking(False)
        peer.send(bytes(1 << 20))
    for client, _ in pairs[250:500]:
        client.shutdown(socket.SHUT_WR)
    for number, (client, peer) in enumerate(pairs[250:]):
        peer.sendall(b"%d\n" % number)
        assert read_until(client, b"\n") == b"%d\n" % number
    stalled[0].sendall(b"st:443 HTTP/1.1\r\n\r\n")
    assert b" 200 " in read_until(stalled[0])


@pytest.fixture
def behind(box, network):
    """behind("http") is a run with an upstream proxy, and that proxy's listener."""

    def start(scheme, **env):
        env["ALL_PROXY"] = f"{scheme}://{LOGIN}127.0.0.1:3128/"
        listener = network.listen("127.0.0.1", 3128)
        return network.enter_context(Command(box, "--allow-host", "*.test", env=env)), listener

    return start


def test_an_http_upstream_gets_the_name_and_the_password_and_only_what_is_allowed(network, behind):
    command, upstream = behind("http")
    assert b" 403 " in read_all(send(command, b"CONNECT a.example:443 HTTP/1.1\r\n\r\n"))
    assert not was_reached(upstream)
    client, peer = send(command, b"CONNECT A.test.:443 HTTP/1.1\r\n\r\n"), accept(upstream)
    head = read_until(peer)
    assert head.startswith(b"CONNECT a.test:443 ") and b"Basic " + BASIC + b"\r\n" in head
    peer.sendall(b"HTTP/1.0 200 OK\r\nEcho: " + BASIC + b"\r\n\r\nbanner\n")
    assert read_until(client, b"banner\n") == b"HTTP/1.1 200 Connection established\r\n\r\nbanner\n"
    assert network.asked == []


@pytest.mark.parametrize("start", [b"407 No\r\n", b"407 No\n", b"400 No\r\nX-Squid-Error: 1\r\n"])
def test_an_upstreams_error_page_never_reaches_the_command(behind, start):
    command, upstream = behind("http")
    client = send(command, get(b"a.test")[:-2] + b"Proxy-Authorization: mine\r\n\r\n")
    with accept(upstream) as peer:
        head = read_until(peer)
        peer.sendall(b"HTTP/1.1 " + start + b"\r\n" + head)
    assert head.startswith(b"GET http://a.test/ ") and BASIC in head and b"mine" not in head
    answer = read_all(client)
    assert answer.startswith(b"HTTP/1.1 502 ") and BASIC not in answer
    assert b" 403 " in read_all(send(command, b"TRACE http://a.test/ HTTP/1.1\r\n\r\n"))


def test_plain_http_of_a_program_that_knows_nothing_of_proxies_needs_no_upstream_tunnel(behind):
    command, upstream = behind("http")
    client = command.connect(("a.test", 80))
    client.sendall(b"GET /p HTTP/1.1\r\nHost: a.test\r\n\r\n")
    peer = accept(upstream)
    assert read_until(peer).startswith(b"GET http://a.test/p HTTP/1.1\r\n")
    peer.sendall(OK)
    assert receive(client, len(OK)) == OK


def test_a_socks_upstream_gets_the_name_and_the_password(behind):
    command, upstream = behind("socks5h")
    client, peer = send(command, get(b"a.test")), accept(upstream)
    login = b"\1\3ann" + bytes([len(PASSWORD)]) + PASSWORD.encode()
    for expected, answer in [
        (b"\5\2\0\2", b"\5\2"),
        (login, b"\1\0"),
        (b"\5\1\0\3\6a.test\0\x50", b"\5\0\0\1" + bytes(6)),
        (b"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n", OK),
    ]:
        assert receive(peer, len(expected)) == expected
        peer.sendall(answer)
    assert receive(client, len(OK)) == OK


def test_a_host_in_no_proxy_is_dialled_directly_and_its_address_is_judged(network, behind):
    network.names |= {"a.test": [PUBLIC], "in.a.test": ["127.0.0.1"]}
    server = network.listen(PUBLIC, 443)
    command, upstream = behind("http", NO_PROXY="x.test, .a.test")
    tunnel(command, 443)
    assert b" 403 " in read_all(send(command, b"CONNECT in.a.test:443 HTTP/1.1\r\n\r\n"))
    assert was_reached(server) and not was_reached(upstream)


@pytest.mark.parametrize("flags", [[], ["--allow-host", "a.test"]])
@pytest.mark.parametrize("scheme", ["http://", ""])
def test_the_command_finds_no_upstream_password(box, scheme, flags):
    env = dict.fromkeys(["https_proxy", "ftp_proxy"], f"{scheme}ann:DECOYWORD@127.0.0.1:3128")
    seen = box.sh("env; cat /proc/*/environ /proc/*/cmdline", *flags, env=env).stdout
    assert "https_proxy=" in seen and "DECOYWORD" not in seen
