"""The proxy of sbx.exe under Wine, and the filters on the fake. Wine's sockets are the host's, so
the client is the host's curl, with the URL that the command was given. Every server is the test's
own, on loopback, and the fake answers every lookup."""

import base64
import contextlib
import hashlib
import json
import random
import re
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest

from fake_machine import PROGRAMS, wine_environment
from setup_machine import OTHER_USER, SetupMachine, succeeded
from windows_launch import PATIENCE, Launcher, new_machine

NET = PROGRAMS / "net.exe"
PROXY_PORTS = range(47328, 47456)
REFUSED, PERMIT = 10013, 0x1002
BODY = random.Random(1).randbytes(3 << 20)
PASSWORD = "decoy-of-the-upstream"
LIST = ["--allow-host", "allowed.test"]
# The suite may itself run behind a proxy. sbx takes an empty variable for none.
NO_UPSTREAM = {name: "" for name in wine_environment() if name.lower().endswith("_proxy")}


class Handler(BaseHTTPRequestHandler):
    """A site, and as much of an upstream proxy as answers for every site itself."""

    protocol_version = "HTTP/1.1"

    def answer(self, body):
        self.server.heard.append((self.requestline, self.headers["Proxy-Authorization"]))
        self.send_response(200)
        if self.command != "CONNECT":
            self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.answer(BODY)

    def do_POST(self):
        self.answer(hashlib.sha256(self.rfile.read(int(self.headers["Content-Length"]))).digest())

    def do_CONNECT(self):
        self.answer(b"")

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@contextlib.contextmanager
def lending(launcher, *flags, env=None):
    """The proxy's URL, while the command lives. Afterwards the run has ended by itself."""
    words = launcher.words("lend", flags=flags, program=NET)
    env = NO_UPSTREAM | (env or {})
    with launcher.machine.start("sbx", *words, cwd=launcher.workspace, env=env) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, process.stderr.read()
            yield url
            process.stdin.close()
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()


def curl(proxy, url, *words, **options):
    command = ["curl", "-q", "-sS", "-m", str(PATIENCE), "--noproxy", "", "-x", proxy, *words, url]
    return subprocess.run(command, capture_output=True, **options)


def socks(proxy):
    return proxy.replace("http:", "socks5h:")


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return new_machine(tmp_path_factory.mktemp("network"), "elevated")


@pytest.fixture
def launcher(machine):
    filters = machine.load("filters")
    yield Launcher(machine, "elevated")
    machine.save("filters", filters)
    machine.save("network", {})


class Lent(NamedTuple):
    launcher: Launcher
    proxy: str
    site: ThreadingHTTPServer

    def url(self, host="allowed.test"):
        return f"http://{host}:{self.site.server_port}/"


@pytest.fixture(scope="module")
def lent(tmp_path_factory):
    launcher = Launcher(new_machine(tmp_path_factory.mktemp("lent"), "elevated"), "elevated")
    names = ("allowed.test", "denied.allowed.test", "other.test")
    names = dict.fromkeys(names, "127.0.0.1") | {"inward.allowed.test": "127.0.0.2"}
    launcher.machine.save("network", {"names": names})
    with serving() as site:
        flags = [f"--allow-host={h}:{site.server_port}" for h in ("**.allowed.test", "127.0.0.1")]
        with lending(launcher, *flags, "--deny-host", "denied.allowed.test") as proxy:
            yield Lent(launcher, proxy, site)


ROUTES = {
    "HTTP": lambda proxy, url, *more, **options: curl(proxy, url, *more, **options),
    "CONNECT": lambda proxy, url, *more, **options: curl(proxy, url, "-p", *more, **options),
    "SOCKS5": lambda proxy, url, *more, **options: curl(socks(proxy), url, *more, **options),
}
every_route = pytest.mark.parametrize("fetch", ROUTES.values(), ids=ROUTES)


@every_route
def test_an_allowed_host_is_reached_both_ways_and_gets_no_token(lent, fetch):
    assert fetch(lent.proxy, lent.url()).stdout == BODY
    sent = fetch(lent.proxy, lent.url(), "--data-binary", "@-", input=BODY)
    assert sent.stdout == hashlib.sha256(BODY).digest()
    assert lent.site.heard[-2:] == [("GET / HTTP/1.1", None), ("POST / HTTP/1.1", None)]


@every_route
@pytest.mark.parametrize("host", ["other.test", "denied.allowed.test"])
def test_another_host_is_refused_and_not_looked_up(lent, fetch, host):
    heard = len(lent.site.heard)
    assert fetch(lent.proxy, lent.url(), "-I").returncode == 0  # the site has no HEAD to note
    done = fetch(lent.proxy, lent.url(host), "--fail")
    assert re.search(rb"403|SOCKS5 connection to .*\(2\)", done.stderr)
    assert len(lent.site.heard) == heard
    assert (lent.launcher.machine.folder / "looked-up").read_text() == "allowed.test"


@pytest.mark.parametrize(
    ("host", "said"),
    [("inward.allowed.test", b"127.0.0.2"), ("absent.allowed.test", b"the name has no address")],
)
def test_a_name_that_leads_inward_or_nowhere_is_explained(lent, host, said):
    answer = curl(lent.proxy, lent.url(host)).stdout
    assert answer.startswith(b"sbx ") and said in answer


@every_route
@pytest.mark.parametrize("login", ["", f"sbx:{'0' * 32}@"], ids=["none", "wrong"])
def test_without_the_token_nothing_passes(lent, fetch, login):
    heard = len(lent.site.heard)
    done = fetch(re.sub("//.*@", f"//{login}", lent.proxy), lent.url(), "-i")
    assert re.search(rb" 407 |rejected by the SOCKS5|No authentication", done.stdout + done.stderr)
    assert len(lent.site.heard) == heard


def test_each_run_has_a_token_of_its_own_which_no_file_holds(lent, launcher):
    first = urlsplit(lent.proxy)
    with lending(launcher, *LIST) as proxy:
        second = urlsplit(proxy)
        borrowed = curl(proxy.replace(second.password, first.password), "http://other.test/", "-i")
        assert borrowed.stdout.startswith(b"HTTP/1.1 407")
        assert curl(proxy, "http://other.test/", "-i").stdout.startswith(b"HTTP/1.1 403")
        files = [path for path in launcher.machine.disk.rglob("*") if path.is_file()]
        assert files and not any(second.password.encode() in path.read_bytes() for path in files)
    assert re.fullmatch("[0-9a-f]{32}", second.password)
    assert {first.port, second.port} < set(PROXY_PORTS) and first.port != second.port


@pytest.mark.slow
def test_an_upstream_proxy_gets_its_password_and_the_command_does_not(launcher):
    with serving() as upstream:
        url = f"http://user:{PASSWORD}@127.0.0.1:{upstream.server_port}"
        env = dict.fromkeys([*NO_UPSTREAM, "HTTP_PROXY", "HTTPS_PROXY", "npm_config_proxy"], url)
        with lending(launcher, *LIST, env=env) as proxy:
            assert curl(proxy, "http://allowed.test/").stdout == BODY
            assert curl(proxy, "http://allowed.test:443/", "-p").stdout == BODY
            assert b"--allow-host other.test" in curl(proxy, "http://other.test/").stdout
    login = "Basic " + base64.b64encode(f"user:{PASSWORD}".encode()).decode()
    assert upstream.heard == [
        ("GET http://allowed.test/ HTTP/1.1", login),
        ("CONNECT allowed.test:443 HTTP/1.1", login),
        ("GET / HTTP/1.1", None),
    ]
    seen = launcher.describe(flags=[*LIST, "--keep-env", "*_proxy"], env=env)
    assert PASSWORD not in str(seen) + str(launcher.log("runners"))
    assert seen["env"]["NPM_CONFIG_PROXY"] == seen["env"]["HTTPS_PROXY"] != url
    assert [entry.split("=")[0].upper() for entry in seen["entries"]].count("HTTP_PROXY") == 1


@pytest.mark.slow
def test_the_report_has_the_proxys_refusals_and_claims_no_more(launcher):
    with lending(launcher, *LIST, "--learn", "learned.toml") as proxy:
        curl(proxy, "http://other.test/")
    [denial] = launcher.status()["denials"]
    assert (denial["target"], denial["allow"]) == ("other.test:80", ["--allow-host", "other.test"])
    assert launcher.status()["denials_observed"] == []
    learned = (launcher.workspace / "learned.toml").read_text()
    assert '"other.test"' in learned and "Only what the proxy refused" in learned


@pytest.mark.slow
def test_a_lookup_that_never_ends_does_not_keep_the_run(launcher):
    launcher.machine.save("network", {"names": {"allowed.test": "hang"}})
    asked = launcher.machine.folder / "looked-up"
    asked.unlink(missing_ok=True)
    with socket.socket() as client, lending(launcher, *LIST) as proxy:
        url = urlsplit(proxy)
        login = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
        client.connect((url.hostname, url.port))
        head = f"CONNECT allowed.test:443 HTTP/1.1\r\nProxy-Authorization: Basic {login}\r\n\r\n"
        client.sendall(head.encode())
        deadline = time.monotonic() + PATIENCE
        while not asked.exists():
            assert time.monotonic() < deadline
            time.sleep(0.05)


def reach(launcher, *targets, flags=()):
    words = [str(word) for target in targets for word in target]
    done = succeeded(launcher.run("reach", *words, flags=flags, program=NET, env=NO_UPSTREAM))
    return [int(code) == REFUSED for code in done.stdout.split()]


@pytest.mark.slow
def test_the_permit_opens_the_proxys_port_alone(lent, launcher):
    port = urlsplit(lent.proxy).port
    beside = [
        ("tcp", "127.0.0.1", PROXY_PORTS.start - 1),
        ("tcp", "127.0.0.1", PROXY_PORTS.stop),
        ("udp", "127.0.0.1", port),
        ("tcp", "127.0.0.2", port),
        ("tcp", "::1", port),
    ]
    with launcher.machine.switched("the firewall rule sees loopback"):
        refused = reach(launcher, ("tcp", "127.0.0.1", port), *beside, flags=LIST)
    assert refused == [False] + [True] * len(beside)


def change_permit(machine, **fields):
    filters = machine.load("filters")
    [permit] = [entry for entry in filters.values() if entry.get("action") == PERMIT]
    for name, value in fields.items():
        permit.pop(name) if value is None else permit.update({name: value})
    machine.save("filters", filters)


# The change, and the contract that must notice.
PERMIT_MUTANTS = {
    "any port": ({"ports": None}, "filter.permit"),
    "any protocol": ({"protocol": None}, "filter.permit-narrow"),
    "any address": ({"address": None}, "filter.permit-narrow"),
    "another user": ({"user": OTHER_USER}, "filter.permit"),
    "automatic weight": ({"weight": None}, "filter.permit"),
    "soft": ({"flags": 1}, "filter.permit"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("fields", "contract"), PERMIT_MUTANTS.values(), ids=PERMIT_MUTANTS)
def test_each_part_of_the_permit_matters_and_is_read_back(launcher, fields, contract):
    machine = launcher.machine
    change_permit(machine, **fields)
    launcher.assert_refused("does not permit just what it should", "sbx setup")
    with machine.switched(*["the firewall rule sees loopback"] * ("flags" in fields)):
        done = machine.run("sbx-contracts", "--json", "--scratch", machine.home, contract)
    assert [result["status"] for result in json.loads(done.stdout)["contracts"]] == ["differs"]


@pytest.mark.slow
def test_a_permit_that_is_too_wide_fails_the_live_check_and_is_repaired(launcher):
    filters = launcher.machine.load("filters")
    change_permit(launcher.machine, ports=None)
    with launcher.machine.switched("a standard user cannot read filters"):
        launcher.assert_refused("the live network check failed")
    succeeded(launcher.machine.sbx("setup"))
    assert launcher.machine.load("filters") == filters


@contextlib.contextmanager
def stranger(machine, address):
    """A program of the machine that listens on one of the proxies' ports."""
    for port in reversed(PROXY_PORTS):
        with machine.start("net", "listen", address, str(port)) as process:
            if process.stdout.readline() == "ready\n":
                yield port
                return
    pytest.fail("no port is free")


@pytest.mark.slow
@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_a_stranger_on_the_proxies_ports_stops_an_offline_launch(launcher, address):
    with stranger(launcher.machine, address) as port:
        launcher.assert_refused("net.exe (process ", f"listens on port {port}")
        succeeded(launcher.run("exit", "0", flags=["--network"]))
    succeeded(launcher.run("exit", "0"))


@pytest.mark.slow
def test_another_runs_proxy_is_no_stranger_and_a_failed_look_stops_the_launch(lent):
    machine = lent.launcher.machine
    launcher = Launcher(machine, "elevated")
    succeeded(launcher.run("exit", "0"))
    calls = [call for _, call in machine.calls()]
    machine.reset(f"fail {calls.index('CreateToolhelp32Snapshot') + 1}")
    launcher.assert_refused("cannot list the processes")
    machine.reset()


def test_a_dry_run_shows_the_variables_and_no_secret(launcher):
    flags = [*LIST, "--dry-run", "--set-env", "ALL_PROXY=mine"]
    env = NO_UPSTREAM | {"HTTPS_PROXY": f"http://user:{PASSWORD}@127.0.0.1:9"}
    shown = succeeded(launcher.run("mark", flags=flags, env=env)).stdout
    added = {name.upper(): value for name, value in json.loads(shown)["env"].items()}
    assert (added["HTTPS_PROXY"], added["SOCKS_PROXY"], added["ALL_PROXY"]) == (None, None, "mine")
    assert "localhost" in added["NO_PROXY"] and PASSWORD not in shown


@pytest.mark.slow
@pytest.mark.parametrize("more", [[], ["--dry-run"]], ids=["run", "dry"])
def test_an_upstream_proxy_that_sbx_cannot_speak_to_is_named(launcher, more):
    env = NO_UPSTREAM | dict.fromkeys(["HTTPS_PROXY", "https_proxy"], f"ftp://u:{PASSWORD}@[::1]")
    done = launcher.run("mark", flags=[*LIST, *more], env=env)
    assert done.returncode == 125 and "cannot use the proxy in https_proxy" in done.stderr
    assert PASSWORD not in done.stderr


OPENINGS = ["--allow-host allowed.test", "--allow-port 5432", "--publish 5173"]


@pytest.mark.sampled
@pytest.mark.parametrize("use", OPENINGS)
def test_the_unelevated_mode_refuses_by_name(machine, use):
    launcher = Launcher(machine, "unelevated")
    launcher.assert_refused(f"the unelevated mode cannot enforce {use}:", flags=use.split())
    assert use in launcher.run("mark", flags=[*use.split(), "--dry-run"]).stderr


@pytest.mark.slow
@pytest.mark.parametrize("use", OPENINGS[1:])
def test_a_port_is_refused_while_loopback_is_closed(launcher, use):
    launcher.assert_refused(f"cannot use {use}:", "--allow-loopback", flags=use.split())
    succeeded(launcher.run("exit", "0", flags=[*use.split(), "--network"]))


@pytest.mark.slow
def test_with_loopback_open_ports_and_a_list_work(tmp_path):
    machine = SetupMachine(tmp_path)
    succeeded(machine.setup("--allow-loopback"))
    launcher = Launcher(machine, "elevated")
    with serving() as site, lending(launcher, f"--allow-host=127.0.0.1:{site.server_port}") as url:
        assert curl(url, f"http://127.0.0.1:{site.server_port}/").stdout == BODY
        port = str(urlsplit(url).port)
        flags = ["--allow-port", port, "--publish", "5173"]
        done = launcher.run("reach", "tcp", "127.0.0.1", port, flags=flags, program=NET)
    assert done.stdout == "0\n" and f"--allow-port {port} limits nothing" in done.stderr
    launcher.assert_refused("cannot use --allow-port 47200", flags=["--allow-port", "47200"])


@pytest.mark.slow
def test_a_set_up_from_before_the_permit_works_and_is_named_for_a_list(tmp_path):
    machine = SetupMachine(tmp_path)
    succeeded(machine.setup())
    filters, record, users = (
        machine.load("filters"),
        machine.record.read_text(),
        machine.load("users"),
    )
    machine.record.write_text(json.dumps(json.loads(record) | {"filter_revision": 2}))
    launcher = Launcher(machine, "elevated")
    launcher.assert_refused("is from another set-up")
    machine.save("filters", {key: f for key, f in filters.items() if f.get("action") != PERMIT})

    assert reach(launcher, ("tcp", "127.0.0.1", PROXY_PORTS.start)) == [True]
    launcher.assert_refused("--allow-host allowed.test", "Run `sbx setup` once", flags=LIST)
    foretold = machine.sbx("explain", "--json", *LIST, "allowed.test:443", cwd=launcher.workspace)
    assert json.loads(foretold.stdout)["connect"]["change"] == "sbx setup"
    assert machine.faults() == {"filters": "wrong", "state": "wrong"}
    succeeded(machine.setup())
    assert (machine.load("filters"), machine.load("users")) == (filters, users)
    assert machine.record.read_text() == record
    succeeded(launcher.run("exit", "0", flags=LIST, env=NO_UPSTREAM))

    machine.record.write_text(json.dumps(json.loads(record) | {"filter_revision": 4}))
    launcher.assert_refused("another version of sbx")
