"""`sbx explain` for hosts, URLs, ports and sockets, held against what a run does."""

import json
import shlex
import socket

import pytest

from box import at_both_levels, without_broker
from own_network import OWN, PRIVATE, PUBLIC, Command, read_until, was_reached

PASSWORD = "hunter2"


def explain(box, *words, **options):
    result = box.sbx("explain", "--json", *words, **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("text", "host", "port"),
    [
        ("https://A.example./x?y#z", "a.example", 443),
        ("HTTP://a.example", "a.example", 80),
        (f"https://ann:{PASSWORD}@a.example:8443/@scope/x", "a.example", 8443),
        (f"https://ann:p@{PASSWORD}@a.example", "a.example", 443),
        ("https://a.example?to=b@b.example", "a.example", 443),
        ("git+ssh://git@a.example/r.git", "a.example", 22),
        ("git@a.example:team/r.git", "a.example", 22),
        ("git@[2001:db8::1]:r.git", "2001:db8::1", 22),
        ("a.example:team/r.git", "a.example", 22),
        (f"postgresql+psycopg2://ann:{PASSWORD}@db/app", "db", 5432),
        (f"jdbc:mysql://a.example/app?password={PASSWORD}", "a.example", 3306),
        (f"ann:{PASSWORD}@a.example:81", "a.example", 81),
        ("tcp://[2001:db8::1]:81", "2001:db8::1", 81),
        ("[::1]:81", "::1", 81),
        (":5432", "localhost", 5432),
    ],
)
def test_each_form_gives_its_host_and_port_and_no_password(ordinary_box, text, host, port):
    found = explain(ordinary_box, text)
    assert (found["host"], found["port"], found["connect"]["allowed"]) == (host, port, False)
    shown = ordinary_box.sbx("explain", text)
    assert PASSWORD not in shown.stdout + shown.stderr + json.dumps(found)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"postgres://ann:1/{PASSWORD}@a.example/app", "where its host begins"),
        (f"https://ann:p@{PASSWORD}/x@a.example", "where its host begins"),
        (f"ann:x/{PASSWORD}@a.example:81", "where its host begins"),
        ("https://a.example\\@b.example", "where its host begins"),
        (f"https://ann:{PASSWORD}", "a port is a number"),
        (f"gopher://ann:{PASSWORD}@a.example", "names no port"),
        (f"URL=postgres://a.example/app?password={PASSWORD}", "names no port"),
        ("mongodb+srv://a.example", "names no port"),
        ("file:///etc/passwd", "by its path"),
        ("a.example:65536", "1 to 65535"),
        ("http://127.1", "four decimal numbers"),
        ("https://bücher.example", "xn--"),
    ],
)
def test_a_bad_form_is_named_and_not_repeated(ordinary_box, text, cause):
    result = ordinary_box.sbx("explain", text)
    assert (result.returncode, result.stdout, cause in result.stderr) == (2, "", True)
    assert PASSWORD not in result.stderr


def test_what_is_a_path(ordinary_box):
    box = ordinary_box
    for name in ("a.example:80", "https:/a.example"):
        box.write(name)
    for text in ("a.example:80", "./b.example:80", "notes:old", "C:\\a", "C://a", "a/b://c", "a@b"):
        assert "path" in explain(box, text), text
    assert "a file has this name" in box.sbx("explain", "a.example:80").stderr
    assert "add its port" in box.sbx("explain", "example.com").stderr
    assert box.sbx("explain", "notes.txt").stderr == ""
    assert not explain(box, "https://a.example")["connect"]["allowed"]


def test_the_text(ordinary_box):
    def lines(*words):
        return ordinary_box.sbx("explain", *words).stdout.splitlines()

    assert lines("--allow-host", "*.a.example", "https://b.a.example") == [
        "b.a.example:443",
        "  connect allowed  the rule *.a.example (--allow-host) allows it",
        "                   to refuse: --deny-host b.a.example:443",
        "                   only if each of its addresses is public and not this machine's, or is "
        "allowed itself; they were not looked up",
    ]
    assert lines(":5432") == [
        "localhost:5432",
        "  connect refused  the sandbox has a loopback of its own",
        "                   to allow: --allow-port 5432",
        "  publish refused  the host cannot reach a server of the command's there",
        "                   to allow: --publish 5432",
    ]


@without_broker
def test_what_an_answer_rests_on(ordinary_box):
    words = ["--allow-host", "a.example", "https://a.example"]
    address, tool = explain(ordinary_box, *words)["conditions"]
    assert ("public or private" in address, "honours the proxy variables" in tool) == (True, True)
    upstream = {"https_proxy": f"http://ann:{PASSWORD}@127.0.0.1:9"}
    assert explain(ordinary_box, *words, env=upstream)["conditions"] == [
        "the proxy in https_proxy passes it on",
        tool,
    ]
    unusable = ordinary_box.sbx("explain", *words, env={"https_proxy": "ftp://a.example"})
    assert (unusable.returncode, "https_proxy" in unusable.stderr) == (2, True)


@pytest.fixture
def network(network):
    network.names = {name: [PUBLIC] for name in ("a.test", "b.a.test", "c.a.test")}
    return network


def reaches(network, box, flags, host, listener):
    """Through the proxy, or else directly, as a tool would."""
    port = listener.getsockname()[1]
    with Command(box, *flags) as command:
        try:
            if command.proxy and host not in ("localhost", "127.0.0.1"):
                peer = command.connect(command.proxy)
                peer.sendall(f"CONNECT {host}:{port} HTTP/1.1\r\n\r\n".encode())
                read_until(peer)
            else:
                command.connect((host, port))
        except OSError:
            pass
    return was_reached(listener)


WIDE = "--allow-host *.a.test --deny-host c.a.test"


@pytest.mark.sampled
@at_both_levels
@pytest.mark.parametrize(
    ("flags", "host", "port", "is_allowed"),
    [
        ("", "a.test", 443, False),
        ("--network", "a.test", 81, True),
        ("--allow-host a.test", "a.test", 80, True),
        ("--allow-host a.test", "a.test", 22, False),
        ("--allow-host a.test", PUBLIC, 443, False),
        (WIDE, "a.test", 443, False),
        (WIDE, "b.a.test", 443, True),
        (WIDE, "c.a.test", 443, False),
        (f"--allow-host {PRIVATE}:*", PRIVATE, 81, True),
        ("", OWN, 81, False),
        ("--allow-port 81", "localhost", 81, True),
        ("--allow-port 81", "127.0.0.1", 82, False),
        ("--allow-port 81", "127.0.0.2", 81, False),
    ],
)
def test_a_run_agrees_and_the_flag_reverses_it(box, network, flags, host, port, is_allowed):
    flags = flags.split()
    address = network.names.get(host, [host.replace("localhost", "127.0.0.1")])[0]
    listener = network.listen(address, port)
    answer = explain(box, *flags, f"{host}:{port}")["connect"]
    assert network.asked == []
    assert answer["allowed"] == reaches(network, box, flags, host, listener) == is_allowed
    is_flag = answer["change"].startswith("--")
    flags = flags + shlex.split(answer["change"]) if is_flag else flags[:-2]
    answer = explain(box, *flags, f"{host}:{port}")["connect"]
    assert answer["allowed"] == reaches(network, box, flags, host, listener) != is_allowed


def test_a_run_agrees_on_what_is_published(box, network):
    def is_reached(*flags):
        with Command(box, *flags) as command:
            server = command.socket()
            server.bind(("127.0.0.1", 8000))
            server.listen()
            try:
                network.connect(("127.0.0.1", 8000))
            except ConnectionRefusedError:
                return False
            return bool(server.accept()[0])

    closed = explain(box, ":8000")["publish"]
    assert (closed["allowed"], is_reached()) == (False, False)
    flags = closed["change"].split()
    opened = explain(box, *flags, ":8000")
    assert (opened["publish"]["allowed"], is_reached(*flags)) == (True, True)
    assert (opened["connect"]["allowed"], opened["connect"]["change"]) == (False, None)


@pytest.mark.parametrize("place", ["workspace/db", "outside/a b", "home/.ssh/db"])
def test_a_run_agrees_on_a_socket(box, place):
    path = box.mkdir((box.folder / place).parent) / place.split("/")[-1]
    script = f"python3 -ISc 'import socket; socket.socket(1).connect(\"{path}\")'"

    def verdicts(*flags):
        return explain(box, *flags, path)["connect"]["allowed"], not box.sh(
            script, *flags
        ).returncode

    with socket.create_server(str(path), family=socket.AF_UNIX):
        box.own(path)
        flags = shlex.split(explain(box, path)["connect"]["change"])
        assert verdicts() == verdicts("--network") == (False, False)
        assert verdicts(*flags) == (True, True)
        path.chmod(0o444)
        assert verdicts(*flags) == (box.is_root, box.is_root)
    assert "connect" not in explain(box, box.write("file"))


def test_no_flag_is_offered_for_a_socket_that_runs_programs(ordinary_box):
    path = ordinary_box.outside / "docker.sock"
    with socket.create_server(str(path), family=socket.AF_UNIX):
        answer = explain(ordinary_box, ordinary_box.own(path))["connect"]
    assert (answer["allowed"], answer["change"]) == (False, None)
