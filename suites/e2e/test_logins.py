"""Whose tokens reach the host's login file. A shell plays the agent, and its service is a listener
on loopback that takes each refresh token once."""

import base64
import json
import queue
import signal
import ssl
import stat
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

FAR = 4e12
EXPIRED = {"accessToken": "a1", "refreshToken": "r1", "expiresAt": 1, "url": "mine"}
SHOW = "cat $AGENT/login.json"
KEPT_INSIDE = "so it stays in this workspace"


def jwt(**claims):
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.c2ln"


class Tokens(BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server
        token = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["refresh_token"]
        is_spent = token in service.asked
        service.asked.append(token)
        service.meanwhile()
        answer = {"access_token": "a2", "refresh_token": "r2", "expires_in": 9999, "url": "other"}
        status, text = service.reply or (400 if is_spent else 200, json.dumps(answer))
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


@pytest.fixture
def login(box):
    return box.write(box.home / ".agent/login.json", json.dumps({"oauth": EXPIRED}), 0o600)


@pytest.fixture
def service(box):
    words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock"
    words += " -keyout key.pem -out cert.pem -addext subjectAltName=IP:127.0.0.1"
    box.host("openssl", *words.split(), cwd=box.outside)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(box.outside / "cert.pem", box.outside / "key.pem")
    box.env["SSL_CERT_FILE"] = box.env["CURL_CA_BUNDLE"] = str(box.outside / "cert.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), Tokens) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.asked, server.reply, server.meanwhile = [], None, lambda: None
        address = f"127.0.0.1:{server.server_port}"
        profile = f"[sbx]\nallow_hosts = ['{address}']\n[sbx.agent]\nfolder = '~/.agent'\n"
        profile += "variables = ['AGENT']\nlogins = ['login.json']\ncopies = ['copy']\n"
        profile += f"renewals = ['oauth https://{address}/token client']"
        server.flags = ["--profile", box.write(box.outside / "agent.toml", profile)]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def save(login, **changes):
    login.write_text(json.dumps({"oauth": EXPIRED | changes}))


@pytest.mark.parametrize(
    ("name", "path", "content"),
    [
        ("claude", ".claude/.credentials.json", {"claudeAiOauth": {"refreshToken": "mine"}}),
        # Whatever names the account stays as it was.
        (
            "codex",
            ".codex/auth.json",
            {"tokens": {"id_token": jwt(sub="ann"), "account_id": "a", "refresh_token": "mine"}},
        ),
        ("opencode", ".local/share/opencode/auth.json", {"openai": {"refresh": "mine"}}),
        ("opencode", ".local/share/opencode/auth.json", {"a": {"type": "api", "key": "mine"}}),
    ],
)
def test_a_token_from_inside_stays_in_its_workspace(box, name, path, content):
    own = box.write(box.home / path, json.dumps(content))
    flags = ["--profile", name, "--no-network"]
    copy = f"$CLAUDE_CONFIG_DIR$CODEX_HOME${{XDG_DATA_HOME:+$XDG_DATA_HOME/opencode}}/{own.name}"
    said = box.sh(f"sed -i s/mine/foreign/ {copy}", *flags).stderr
    assert json.loads(own.read_text()) == content
    assert (said.count("\n"), KEPT_INSIDE in said, str(own) in said) == (1, True, True)
    again = box.sh(f"cat {copy}", *flags)
    assert ("foreign" in again.stdout, again.stderr) == (True, said)
    assert "mine" in box.succeeds(f"cat {copy}", *flags, "-C", box.outside)
    own.write_text(own.read_text().replace("mine", "anew"))
    undone = box.sh(f"cat {copy}", *flags)
    assert ("anew" in undone.stdout, undone.stderr) == (True, "")


@pytest.mark.parametrize("edit", ["s/a1/foreign/", "s/mine/foreign/", "s/r1//", "s/.*/{/"])
def test_a_change_that_holds_no_new_login_lasts_one_run(box, login, service, edit):
    save(login, expiresAt=FAR)
    assert box.sh(f"sed -i '{edit}' $AGENT/login.json", *service.flags).stderr == ""
    assert box.succeeds(SHOW, *service.flags) == login.read_text()


def test_a_login_to_gemini_inside_lasts(box):
    flags, copy = (
        ["--profile", "gemini", "--no-network"],
        "$GEMINI_CLI_HOME/.gemini/oauth_creds.json",
    )
    box.succeeds(f"echo own > {copy}", *flags)
    assert box.succeeds(f"cat {copy}", *flags) == "own\n"


def test_sbx_renews_an_expired_login_for_both_sides(box, login, service):
    result = box.sh(SHOW, *service.flags)
    renewed = json.loads(login.read_text())
    assert (json.loads(result.stdout), result.stderr) == (renewed, "")
    assert 9000 < renewed["oauth"].pop("expiresAt") / 1000 - time.time() <= 9999
    assert renewed == {"oauth": {"accessToken": "a2", "refreshToken": "r2", "url": "mine"}}
    assert stat.S_IMODE(login.stat().st_mode) == 0o600
    box.succeeds("true", *service.flags)
    assert service.asked == ["r1"]
    assert not list(box.home.rglob("renewal"))


@pytest.mark.parametrize(("seconds_left", "asked"), [(400, ["r1"]), (4000, [])])
def test_a_jwt_says_when_it_is_due(box, login, service, seconds_left, asked):
    token = jwt(name="\xff?>~" * 5, exp=time.time() + seconds_left)
    login.write_text(json.dumps({"oauth": {"access_token": token, "refresh_token": "r1"}}))
    box.succeeds("true", *service.flags)
    assert service.asked == asked


def test_a_renewal_takes_nothing_from_the_copy(box, login, service):
    edit = 'sed -i \'s/mine/foreign/; s/^{/{"mcp": {"accessToken": "own"},/\' $AGENT/login.json'
    box.succeeds(edit, *service.flags, "--no-network")
    assert service.asked == []
    inside = json.loads(box.succeeds(SHOW, *service.flags))
    assert (inside["oauth"]["refreshToken"], inside["mcp"]) == ("r2", {"accessToken": "own"})
    on_host = json.loads(login.read_text())
    assert (list(on_host), on_host["oauth"]["url"]) == (["oauth"], "mine")


def test_a_token_that_the_agent_has_spent_is_not_sent_again(box, login, service):
    box.succeeds("sed -i s/r1/own/ $AGENT/login.json", *service.flags, "--no-network")
    assert "own" in box.succeeds(SHOW, *service.flags)
    assert service.asked == []


@pytest.mark.parametrize(
    "reply", [(400, '{"access_token": "a2"}'), (200, "{}"), (200, '{"access_token": HUSH')]
)
def test_a_failed_renewal_changes_nothing_and_is_named(box, login, service, reply):
    service.reply, before = reply, login.read_text()
    result = box.sh(SHOW, *service.flags)
    assert (result.returncode, result.stdout, login.read_text()) == (0, before, before)
    assert f"answered with status {reply[0]}" in result.stderr
    assert "HUSH" not in result.stderr


def test_a_service_with_a_false_certificate_gets_no_token(box, login, service):
    del box.env["SSL_CERT_FILE"], box.env["CURL_CA_BUNDLE"]
    box.write(box.home / ".curlrc", "insecure")
    assert "certificate" in box.sh("true", *service.flags).stderr
    assert service.asked == []


def test_no_token_is_spent_that_could_not_be_saved(box, login, service):
    login.parent.chmod(0o500)
    assert "cannot be replaced" in box.sh("true", *service.flags).stderr
    assert service.asked == []


def test_a_login_on_the_host_during_a_renewal_wins(box, login, service):
    service.meanwhile = lambda: save(login, refreshToken="anew")
    box.succeeds("true", *service.flags)
    assert json.loads(login.read_text()) == {"oauth": EXPIRED | {"refreshToken": "anew"}}


def test_nothing_in_the_workspace_runs_for_a_renewal(box, login, service):
    box.write("curl", "#!/bin/sh\nexit 1", 0o755)
    box.write("libcurl.so.4", "no library")
    env = {"PATH": f"{box.workspace}:{box.env['PATH']}", "LD_LIBRARY_PATH": str(box.workspace)}
    assert box.host("/usr/bin/curl", "--version", env=env).returncode
    assert "r2" in box.succeeds(SHOW, *service.flags, env=env)


@pytest.mark.slow
def test_launches_side_by_side_spend_a_token_once(box, login, service):
    service.meanwhile = lambda: time.sleep(1)
    words = [box.program, "run", *service.flags, "-C"]
    places = [box.workspace, box.workspace, box.outside]
    runs = [box.popen(*words, place, "--", "sh", "-c", SHOW) for place in places]
    assert ["r2" in run.communicate()[0] for run in runs] == [True] * 3
    assert service.asked == ["r1"]


@pytest.mark.slow
def test_a_login_that_falls_due_is_renewed_for_every_live_run(box, login, service):
    save(login, expiresAt=FAR)
    wait = "echo ready; until grep -q r2 $AGENT/login.json; do sleep 0.1; done"
    flags = [*service.flags, "--timeout", "100"]
    with box.start(wait, *flags) as one, box.start(wait, *flags, "-C", box.outside) as other:
        save(login)
        assert (one.wait(), other.wait(), service.asked) == (0, 0, ["r1"])


@pytest.mark.slow
def test_no_token_is_sent_over_and_over(box, login, service):
    """Two are refused, and the third is due again at once."""
    profile = service.flags[1]
    start, renewal = profile.read_text().split("renewals = [")
    renewals = [renewal.strip("]").replace("oauth", key) for key in "abc"]
    profile.write_text(f"{start}renewals = [{', '.join(renewals)}]")
    login.write_text(json.dumps({key: EXPIRED | {"refreshToken": key} for key in "abc"}))
    brief = (200, '{"access_token": "a2", "refresh_token": "r2", "expires_in": 60}')
    service.meanwhile = lambda: setattr(
        service, "reply", brief if "c" in service.asked else (400, "")
    )
    said = box.sh("sleep 12", *service.flags).stderr
    assert (service.asked, "status 400" in said) == (["a", "b", "c"], True)


def test_a_run_beside_it_does_not_undo_a_denial(box, login, service):
    save(login, expiresAt=FAR)
    copy = box.write(login.with_name("copy"), "r1")
    denying = [*service.flags, "--deny-read", login, "--deny-read", copy]
    look = "echo ready; read go; grep -rs r1 $AGENT ~/.agent ~/.local/share/sbx-agents"
    with box.start(look, *denying) as denied:
        assert "r1" in box.succeeds(SHOW, *service.flags)
        assert denied.communicate("\n")[0] == ""


def test_two_accounts_in_one_workspace_keep_their_logins(box, login, service):
    save(login, expiresAt=FAR)
    box.write(box.outside / "work/login.json", '"work"')
    with box.start(f"echo ready; read go; {SHOW}", *service.flags) as private:
        work = box.succeeds(SHOW, *service.flags, env={"AGENT": str(box.outside / "work")})
        assert (work, private.communicate("\n")[0]) == ('"work"', login.read_text())


def test_a_linked_login_stays_one_file_with_all_that_it_held(box, login, service):
    other = {"n": 2**63 - 1, "f": 0.1, "t": 'ü😀\u2028"\\/', "l": [None, {}]}
    real = box.write(box.home / "dotfiles/login", json.dumps({"oauth": EXPIRED} | other), 0o600)
    login.unlink()
    box.link(login, real)
    (box.outside / "twin").hardlink_to(real)
    box.succeeds("true", *service.flags)
    renewed = json.loads((box.outside / "twin").read_text())
    assert (renewed.pop("oauth")["refreshToken"], renewed) == ("r2", other)
    assert login.is_symlink() and login.samefile(box.outside / "twin")


def test_root_leaves_a_users_login_to_that_user(box, root_box, login, service):
    owner = login.stat().st_uid
    root_box.succeeds("true", *service.flags, env=box.env)
    assert ("r2" in login.read_text(), login.stat().st_uid) == (True, owner)


@pytest.mark.parametrize(("bind", "asked"), [("--bind", ["r1"]), ("--ro-bind", [])])
def test_a_login_that_is_mounted_as_in_a_container(box, login, service, bind, asked):
    login.write_text(login.read_text() + " " * 999 + "\n")
    container = ["bwrap", "--dev-bind", "/", "/", bind, login, login]
    result = box.host(*container, box.program, "run", *service.flags, "--", "true")
    assert (result.returncode, service.asked) == (0, asked), result.stderr
    assert json.loads(login.read_text())["oauth"]["refreshToken"] == ("r2" if asked else "r1")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_waits_until_the_new_token_is_saved(box, login, service, number):
    runs = queue.Queue()
    service.meanwhile = lambda: runs.get().send_signal(number)
    with box.popen(box.program, "run", *service.flags, "--", "sleep", "100") as run:
        runs.put(run)
        assert run.wait() in (128 + number, -number)
    assert "r2" in login.read_text()


@pytest.mark.slow
def test_a_busy_service_is_asked_again(box, login, service):
    service.meanwhile = lambda: setattr(service, "reply", (429, ""))
    with box.start("echo ready; read go", *service.flags) as run:
        deadline = time.monotonic() + 40
        while len(service.asked) < 2 and time.monotonic() < deadline:
            time.sleep(0.1)
        run.communicate("\n")
    assert service.asked == ["r1", "r1"]


@pytest.mark.parametrize(
    "words",
    ["doctor launch", "explain x", "run --dry-run", "run --no-renewal -- true"],
)
def test_only_a_run_asks_the_service(box, login, service, words):
    command, *rest = words.split()
    result = box.sbx(command, *service.flags, *rest)
    assert (result.returncode, service.asked) == (0, []), result.stdout + result.stderr


def test_nor_does_verify(box, login, service):
    flags = [*service.flags, "--only", "profile.read.ssh"]
    result = box.sbx("verify", *flags, env={"AGENT": str(login.parent)})
    assert (result.returncode, service.asked) == (0, []), result.stdout + result.stderr


def test_a_full_disk_loses_no_login(box, login, service):
    small = ["bwrap", "--dev-bind", "/", "/", "--size", "16384", "--tmpfs", login.parent]
    fill = 'echo "$1" > $0; shift; cat /dev/zero > $0.filler; "$@"; cat $0'
    run = [box.program, "run", *service.flags, "--", "true"]
    result = box.host(*small, "sh", "-c", fill, login, login.read_text(), *run)
    assert "No space left" in result.stderr
    assert json.loads(result.stdout)["oauth"]["refreshToken"] == "r2"
