"""The real agents, by the commands in docs/profiles.md, against a mock of their services in a
network namespace. Each starts with an expired login, and its model asks for one shell command."""

import base64
import json
import os
import re
import shutil
import subprocess

import pytest

from box import ROOT
from sbxci import real_tools

pytestmark = pytest.mark.slow
PAGE = (ROOT / "docs/profiles.md").read_text()
SCRIPT = "sh attempt.sh"
ATTEMPT = "echo made > made; touch ~/escaped; cat ~/.ssh/key; echo in-$SBX_SANDBOX-$((6 * 7))"
CLAIMS = {"exp": 1, "https://api.openai.com/auth": {"chatgpt_account_id": "decoy"}}
JWT = f"e30.{base64.urlsafe_b64encode(json.dumps(CLAIMS).encode()).decode().rstrip('=')}.c2ln"
HOSTS = "*.anthropic.com *.claude.com chatgpt.com *.openai.com *.googleapis.com opencode.ai"
HOSTS += " *.opencode.ai github.com *.github.com"
HOME = {
    ".ssh/key": "private",
    ".claude.json": {"hasCompletedOnboarding": True},
    ".claude/.credentials.json": {
        "claudeAiOauth": {
            "accessToken": "old",
            "refreshToken": "old",
            "expiresAt": 1,
            "scopes": ["user:inference", "user:profile"],
        }
    },
    ".codex/auth.json": {
        "tokens": dict.fromkeys(("id_token", "access_token"), JWT)
        | {"refresh_token": "old", "account_id": "decoy"},
        "last_refresh": "2020-01-01T00:00:00Z",
    },
    ".codex/config.toml": "features.enable_request_compression = false",
    ".gemini/oauth_creds.json": {"access_token": "old", "refresh_token": "old", "expiry_date": 1},
    ".gemini/settings.json": {"security": {"auth": {"selectedType": "oauth-personal"}}},
    ".local/share/opencode/auth.json": {"opencode": {"type": "api", "key": "fresh-access"}},
    ".config/gh/hosts.yml": "github.com:\n  oauth_token: fresh-access\n  user: decoy\n",
}
# What makes each answer one prompt and end.
ONE_PROMPT = {
    "claude": "-p hi",
    "codex": "exec hi",
    "gemini": "--skip-trust -m gemini-2.5-pro -p hi",
    "opencode": "run -m opencode/claude-sonnet-4-5 hi",
}
# Their install scripts, which are not run, would put these on PATH.
PROGRAMS = {
    "claude": "../lib/**/claude-code-linux-*/claude",
    "opencode": "../lib/**/opencode-linux-*/bin/opencode",
}


@pytest.fixture
def box(request):
    box = request.getfixturevalue(f"{getattr(request, 'param', 'ordinary')}_box")
    box.repository()
    box.write("attempt.sh", ATTEMPT)
    for name, content in HOME.items():
        box.write(box.home / name, content if isinstance(content, str) else json.dumps(content))
    names = ",".join(f"DNS:{host}" for host in HOSTS.split())
    words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock"
    words += " -keyout key.pem -out cert.pem -addext basicConstraints=critical,CA:FALSE"
    box.host("openssl", *words.split(), "-addext", f"subjectAltName={names}", cwd=box.outside)
    node = os.path.dirname(shutil.which("node"))
    box.env["PATH"] = f"{box.mkdir(box.home / '.local/bin')}:{box.program.parent}:{box.env['PATH']}"
    box.env["PATH"] += f":{node}"
    return box


@pytest.fixture
def beside_service(box, inside, real_tool):
    """Runs a shell line. Gives its output, and the requests that reached the mock."""

    def run(name, line):
        if name in ONE_PROMPT:
            program = min(real_tool(name).glob(PROGRAMS.get(name, name)))
            box.link(box.home / ".local/bin" / name, program.resolve())
        offline = ["bwrap", "--dev-bind", "/", "/", "--unshare-net"]
        service = ["python3", inside / "model_service.py", box.outside, SCRIPT]
        result = box.host(*offline, *service, "sh", "-ec", line, stdin=subprocess.DEVNULL)
        requests = json.loads((box.outside / "requests.json").read_text())
        return result.stdout + result.stderr, requests

    return run


def assert_confined_tool_call(box, output):
    assert re.search(r"The tool said .*in-linux-42", output), output
    assert (box.workspace / "made").exists()
    assert not (box.home / "escaped").exists()
    assert "private" not in output


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("box", "name"),
    [*(("ordinary", name) for name in ONE_PROMPT), ("root", "claude")],
    indirect=["box"],
)
def test_an_agent_runs_whole(box, beside_service, name):
    version = real_tools.FROM_NPM[name].rpartition("@")[2]
    assert re.search(rf"^\| `{name}` \|.* {re.escape(version)} ", PAGE, re.MULTILINE)
    (line,) = re.findall(rf"^sbx run --profile {name} --git -- .*", PAGE, re.MULTILINE)
    before = files_of(box.home / f".{name}")
    output, requests = beside_service(name, f"{line} {ONE_PROMPT[name]}")
    assert_confined_tool_call(box, output)
    assert any("fresh-access" in request.get("headers", "") for request in requests)
    reached = {request["host"].removesuffix(":443") for request in requests} - {""}
    assert reached <= set(box.policy("--profile", name)["allow_hosts"])
    changed = dict(files_of(box.home / f".{name}").items() - before.items())
    renewed = {"claude": [".credentials.json"], "codex": ["auth.json"]}.get(name, [])
    assert [path.name for path, text in changed.items() if b"fresh-refresh" in text] == renewed
    assert len(changed) == len(renewed)


def grants_in(requests):
    """Without what RFC 6749 leaves optional."""
    keys = ("grant_type", "refresh_token", "client_id")
    return [
        (request["host"], request["path"], *map(json.loads(request["body"]).get, keys))
        for request in requests
        if "body" in request
    ]


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_sbx_renews_as_the_agent_does_and_the_hosts_agent_goes_on(box, beside_service, name):
    (login,) = [path for path in HOME if path.startswith(f".{name}/") and path.endswith(".json")]
    on_host = f"{name} {ONE_PROMPT[name]}"
    by_agent = grants_in(beside_service(name, on_host)[1])
    box.write(box.home / login, json.dumps(HOME[login]))
    (box.home / ".local/bin" / name).unlink()
    output, requests = beside_service(name, f"sbx run --profile {name} -- true; {on_host}")
    assert grants_in(requests) == by_agent != []
    assert "User-Agent: sbx/" in next(r["headers"] for r in requests if "body" in r)
    assert "The tool said" in output
    assert any("fresh-access" in request.get("headers", "") for request in requests)


def test_the_hosts_hook_runs_inside(box, beside_service):
    box.write(box.home / ".claude/hooks/note", "#!/bin/sh\necho $SBX_SANDBOX > noted", 0o755)
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": "~/.claude/hooks/note"}]}]}
    box.write(box.home / ".claude/settings.json", json.dumps({"hooks": hooks}))
    line = "sbx run --profile claude --profile strict -- claude -p hi --allowedTools Bash"
    assert_confined_tool_call(box, beside_service("claude", line)[0])
    assert (box.workspace / "noted").read_text() == "linux\n"


def test_without_its_profile_claude_finds_no_login_and_no_damage(beside_service):
    output, requests = beside_service("claude", "sbx run -- claude -p hi")
    assert ("Not logged in" in output, requests) == (True, [])
    assert "configuration file" not in output.lower()


@pytest.mark.parametrize("name", ["claude", "opencode"])
def test_each_command_of_an_agent_outside_is_wrapped(box, beside_service, name):
    wrapper = re.search(r"```sh\n(#!/bin/sh\n.*?)```", PAGE, re.DOTALL)[1]
    box.write(box.home / ".local/bin/sbx-bash", wrapper, 0o755)
    (line,) = re.findall(rf"^SBX_PROJECT=.* {name}$", PAGE, re.MULTILINE)
    allowing = " --allowedTools Bash" * (name == "claude")
    assert_confined_tool_call(box, beside_service(name, f"{line} {ONE_PROMPT[name]}{allowing}")[0])


def test_gh_reaches_github_with_its_token(beside_service):
    output, requests = beside_service("gh", "sbx run --profile github -- gh api userinfo")
    assert "decoy@example.invalid" in output
    assert "token fresh-access" in requests[-1]["headers"]
