"""The private folder that an agent's profile gives it. A shell plays the agent."""

import fcntl
import json
import os
from pathlib import Path

import pytest

from box import at_both_levels, wait_until

CLAUDE = ["--profile", "claude", "--no-network"]
LOGIN = {"oauth": {"accessToken": "a1", "refreshToken": "r1", "expiresAt": 1, "url": "u"}}
# Each profile's folder on the host, where the command finds its own, and the token in both.
AGENTS = {
    "claude": (".claude", "$CLAUDE_CONFIG_DIR", ".credentials.json"),
    "codex": (".codex", "$CODEX_HOME", "auth.json"),
    "gemini": (".gemini", "$GEMINI_CLI_HOME/.gemini", "oauth_creds.json"),
    "opencode": (".local/share/opencode", "$XDG_DATA_HOME/opencode", "auth.json"),
}


@pytest.fixture
def login(box):
    return box.write(box.home / ".claude/.credentials.json", json.dumps(LOGIN), 0o600)


def inside(box, script, *flags, **options):
    return box.succeeds(f'cd "$CLAUDE_CONFIG_DIR" || exit; {script}', *CLAUDE, *flags, **options)


def has_open(pid, path):
    return path in map(os.path.realpath, Path(f"/proc/{pid}/fd").iterdir())


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_gets_its_own_token_and_a_state_that_lasts(box, name):
    for other, (folder, _, token) in AGENTS.items():
        box.write(box.home / folder / token, f'"{other}"')
    folder, own, token = AGENTS[name]
    flags = ["--profile", name, "--no-network"]
    box.succeeds(f"mkdir {own}/sessions; echo kept > {own}/sessions/1", *flags)
    assert box.succeeds(f"cat {own}/{token} {own}/sessions/1", *flags) == f'"{name}"kept\n'
    tokens = " ".join(f"~/{folder}/{token}" for folder, _, token in AGENTS.values())
    assert box.succeeds(f"cat {tokens}", *flags) == f'"{name}"'
    box.refuses(f"touch ~/{folder}/new", *flags)
    box.refuses(f"echo > ~/{folder}/{token}", *flags)


@at_both_levels
def test_settings_and_hooks_are_read_only_inside_and_out(box):
    box.write(box.home / ".claude/hooks/check", "hook")
    box.link(box.home / ".claude/settings.json", box.write("dotfiles/settings.json", "mine"))
    assert inside(box, "cat settings.json hooks/check") == "minehook"
    attempts = ["echo > settings.json", "rm settings.json", "echo > hooks/check", "rm hooks"]
    attempts += ["touch hooks/new", "touch plugins/new", "rm plugins", "mv $PWD $PWD.old"]
    attempts += [f"echo > {box.workspace}/dotfiles/settings.json"]
    script = "".join(f"({attempt}) && echo '{attempt}';" for attempt in attempts)
    assert inside(box, script + "touch state") == ""


def test_a_file_that_mixes_state_and_servers_is_a_copy_for_one_run(box):
    own = box.write(box.home / ".claude.json", "host")
    assert inside(box, "cat .claude.json; echo server | tee .claude.json") == "hostserver\n"
    assert (own.read_text(), inside(box, "cat .claude.json")) == ("host", "host")


def test_what_a_command_leaves_in_place_of_a_copy_is_not_followed(box, login):
    victim = box.write(box.outside / "victim", '{"oauth": {"accessToken": "secret"}}')
    box.write(box.home / ".claude.json", "host")
    inside(box, f"ln -sf {victim} .credentials.json; rm .claude.json; mkfifo .claude.json")
    assert inside(box, "cat .claude.json .credentials.json") == "host" + json.dumps(LOGIN)
    assert (json.loads(login.read_text()), "secret" in victim.read_text()) == (LOGIN, True)


def test_no_other_run_reaches_the_folder(box, login):
    folder = Path(inside(box, "pwd").strip())
    look = f"cat {folder}/.credentials.json; touch {folder}/new; true"
    for flags in ([], ["--profile", "codex", "--no-network"], [*CLAUDE, "-C", box.outside]):
        assert box.succeeds(look, *flags) == ""
    assert box.succeeds(look, "--write", "~/.local/share") == ""
    assert not (folder / "new").exists()
    assert "a1" in box.succeeds(look, *CLAUDE)


def test_nor_does_the_first_run_in_a_workspace_reach_a_later_agents(box, login):
    look = "echo ready; read go; grep -rs a1 ~/.local/share/sbx-agents"
    with box.start(look, "--profile", "codex", "--no-network") as first:
        inside(box, "grep a1 .credentials.json")
        assert first.communicate("\n")[0] == ""


def test_nor_does_a_launch_reach_a_folder_that_is_made_meanwhile(box, login):
    folders = box.mkdir(box.home / ".local/share/sbx-agents")
    look = f"grep -rs a1 {folders}; echo ran"
    with box.write(folders / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        words = [box.program, "run", "--profile", "codex", "--no-network", "--", "sh", "-c", look]
        launch = box.popen(*words)
        wait_until(lambda: has_open(launch.pid, lock.name))
        box.write(folders / "other/.claude/.credentials.json", "a1")
    assert launch.communicate()[0] == "ran\n"


@pytest.mark.parametrize(
    "script",
    ["rm $f", "echo { > $f", 'echo \'{"account_id": "b", "id_token": "b"}\' > $f'],
    ids=["logout", "garbage", "another account"],
)
def test_the_hosts_login_survives(box, script):
    text = '{"account_id": "a", "id_token": "a"}'
    own = box.write(box.home / ".codex/auth.json", text)
    box.succeeds(f"f=$CODEX_HOME/auth.json; {script}", "--profile", "codex", "--no-network")
    assert own.read_text() == text


def test_a_logout_on_the_host_counts_and_a_login_inside_stays_inside(box, login):
    inside(box, "true")
    login.unlink()
    inside(box, "test ! -e .credentials.json && echo own > .credentials.json")
    assert (inside(box, "cat .credentials.json"), login.exists()) == ("own\n", False)


def test_a_denied_token_is_not_copied(box, login):
    inside(box, "test -e .credentials.json")
    inside(box, "test ! -e .credentials.json", "--deny-read", login)


def test_the_agents_variable_moves_the_hosts_folder(box):
    box.write(box.outside / ".claude.json", "moved")
    box.write(box.home / ".claude.json", "usual")
    env = {"CLAUDE_CONFIG_DIR": str(box.outside)}
    assert inside(box, "cat .claude.json", env=env) == "moved"


def test_an_agent_runs_under_read_only_and_strict(box, login):
    box.write(box.home / ".claude/hooks/check", "hook")
    box.write(box.home / ".claude/projects/other", "transcript")
    flags = ["--read-only", "--profile", "strict"]
    script = "touch state && cat hooks/check && ! grep transcript ~/.claude/projects/other"
    assert inside(box, script, *flags) == "hook"
    box.refuses("touch file", *CLAUDE, *flags)


def test_looking_at_the_policy_makes_nothing(box, login):
    before = sorted(box.home.rglob("*"))
    folder = box.policy(*CLAUDE)["env"]["CLAUDE_CONFIG_DIR"]
    answers = [
        json.loads(box.sbx("explain", "--json", *CLAUDE, path).stdout)["write"]["allowed"]
        for path in (f"{folder}/state", f"{folder}/settings.json", login)
    ]
    assert (answers, sorted(box.home.rglob("*"))) == ([True, False, False], before)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("folder = '~/.a'", "a variable that moves it"),
        ("folder = '~/..'\nvariables = ['A']", "a folder below ~/"),
        ("variables = ['A=b']", "variables' names"),
        ("settings = ['a/b']", "directly in the folder"),
        ("copies = ['../..']", "directly in the folder"),
        ("logins = 'a'", "a list of strings"),
        ("renewals = ['a http://a.test/token b']", "KEY https://HOST/PATH CLIENT_ID"),
        ("renewals = ['a https://a.test@b.test/token b']", "KEY https://HOST/PATH CLIENT_ID"),
        ("needs = ['~/a']", "PATH = TEXT"),
        ("login = []", "unknown key login"),
    ],
)
def test_a_bad_description_is_named(ordinary_box, keys, cause):
    ordinary_box.write("p.toml", f"[sbx.agent]\n{keys}")
    assert cause in ordinary_box.error("--profile", "p.toml")
