"""`sbx explain --log`, on what real tools print."""

import json
import socket

import pytest

from box import at_both_levels


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def denials(box, log, *flags):
    result = box.sbx("explain", "--json", "--log", "-", *flags, input=log)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["denials"]


@at_both_levels
@pytest.mark.parametrize(
    ("script", "target"),
    [
        ("touch ../outside/new", "outside/new"),
        ("mkdir '../outside/a b/new'", "outside/a b/new"),
        ("/bin/bash -c 'echo x > \"${PWD%/*}/outside/a b/new\"'", "outside/a b/new"),
        ("rm ../outside/old", "outside/old"),
        ('python3 -ISc \'open("../outside/old", "w")\'', "outside/old"),
        ("git add new", "workspace/.git/index.lock"),
        ("cat ~/.ssh/known_hosts", "home/.ssh/known_hosts"),
    ],
)
def test_the_flags_found_in_a_real_log_work(box, script, target):
    box.repository()
    for name in ("new", "../outside/old", "../outside/a b/old", "../home/.ssh/known_hosts"):
        box.write(name)
    failed = box.sh(script, "--quiet")
    (denial,) = denials(box, failed.stderr)
    assert denial["target"] == str(box.folder / target)
    box.succeeds(script, *denial["allow"])
    assert denials(box, failed.stderr, *denial["allow"]) == []


@pytest.mark.parametrize(
    ("line", "target"),
    [
        ("curl: (6) Could not resolve host: a.example", "a.example"),
        ("fatal: unable to access 'https://ann:pw@a.example/r.git/': no way", "a.example:443"),
        ("fatal: 'http://a.example:81/': Could not resolve host: a.example", "a.example:81"),
        ("npm ERR! getaddrinfo EAI_AGAIN a.example", "a.example"),
        ("HTTPSConnectionPool(host='a.example', port=8443): urllib3.connection", "a.example:8443"),
        ('go: Get "https://a.example:8443/v2": dial tcp: no such host', "a.example:8443"),
        ('go: Get "https://a.example/v2": Forbidden', "a.example:443"),
        ("curl: (7) Failed to connect to 192.0.2.1 port 8080 after 0 ms", "192.0.2.1:8080"),
        ("ssh: Could not resolve hostname a.example: Name or service not known", "a.example:22"),
        (
            "ssh: connect to host 2001:db8::1 port 2222: Network is unreachable",
            "[2001:db8::1]:2222",
        ),
        ('connection to server at "a.example" (192.0.2.1), port 5432 failed', "a.example:5432"),
        ("error: cannot open postgres://ann:pw@a.example/app", "a.example:5432"),
        ("sbx refused a.example:80: it is not among the allowed hosts", "a.example:80"),
    ],
)
def test_a_host_is_answered_with_its_flag(box, line, target):
    rule = target.removesuffix(":443").removesuffix(":80")
    other_port = ["--allow-host", f"{target.rsplit(':', 1)[0]}:9"] * (":" in target)
    assert [(d["kind"], d["target"], d["allow"]) for d in denials(box, line, *other_port)] == [
        ("network", target, ["--allow-host", rule])
    ]
    assert denials(box, line, "--allow-host", rule) == []
    assert denials(box, line, "--network") == []


def test_a_loopback_port_counts_while_the_host_listens_there(box):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
        log = box.sh(f"curl -sS localhost:{port}", "--quiet").stderr
        assert [denial["allow"] for denial in denials(box, log)] == [["--allow-port", port]]
        assert denials(box, log, "--allow-port", port) == []
    assert denials(box, log) == []


def test_the_proxys_own_answers(box):
    listed = ["--quiet", "--allow-host", "listed.invalid"]
    page = box.succeeds("curl -sS http://other.invalid:81", *listed)
    assert [d["allow"] for d in denials(box, page)] == [["--allow-host", "other.invalid:81"]]
    nameless = box.sh("curl -sS https://other.invalid", *listed).stderr
    assert "does not name" in box.sbx("explain", "--log", "-", input=nameless).stderr
    assert box.sbx("explain", "--log", "-", input=nameless + page).stderr == ""


def test_what_a_log_merely_mentions_is_left_out(box):
    log = """
        Downloading https://a.example/index.html
          File "/usr/lib/python3/os.py", line 225, in makedirs
        /usr/include/stdio.h:3:1: error: cannot create an array
        collect2: error: /usr/bin/ld returned 1 exit status
        cat: /etc/sbx-absent: No such file or directory
        error: /usr/share/lockfile/writer is old
        Failed to connect to 127.0.0.1 port 9
        at java.net.Socket.connect(Socket.java:633)
        error: https://token==@
        touch: cannot touch 'allowed': Permission denied
        cannot create /usr/lib/__pycache__/a.pyc: Read-only file system
    """
    assert denials(box, log) == []
    assert "no path or host" in box.sbx("explain", "--log", "-", input=log).stdout


def test_colours_a_bom_crlf_and_binary_change_nothing(box):
    line = "touch: cannot touch {}: Read-only file system\n"
    clean = denials(box, 2 * line.format("'../outside/new'"))
    assert [denial["count"] for denial in clean] == [2]
    dressed = line.format("‘\x1b[01m\x1b[K../outside/new\x1b[m’").replace("\n", "\r\n")
    assert denials(box, f"\ufeff{dressed}\0\udcff\x1b[\n{dressed}") == clean


def test_the_text(box):
    box.repository()
    box.write("log", "cannot create ../outside/new: EROFS\ncannot create .git/hooks/a: EROFS\n")
    assert box.sbx("explain", "--log", "log").stdout.splitlines() == [
        f"{box.outside}/new",
        "  write   refused  outside every writable root",
        f"                   to allow: --write {box.outside}",
        f"{box.workspace}/.git/hooks/a",
        f"  write   refused  {box.workspace}/.git is protected (default: .git in a root)",
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["absent"], "cannot read absent"), (["wide"], "UTF-16"), (["wide", "a"], "takes no PATH")],
)
def test_bad_input(box, words, cause):
    box.write("wide", "denied".encode("utf-16"))
    result = box.sbx("explain", "--log", *words)
    assert (result.returncode, result.stdout, cause in result.stderr) == (2, "", True)
