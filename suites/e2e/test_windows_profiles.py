"""The built-in profiles on the fake machine."""

import json

import pytest

from box import wait_until
from fake_machine import host_path
from test_builtin_profiles import NAMES
from windows_world import DELETE, READ, WRITE, World, plant

pytestmark = pytest.mark.slow
CLAUDE = ["--profile", "claude", "--no-network"]


@pytest.fixture
def world(tmp_path):
    return World(tmp_path, "elevated")


def policy_of(world, workspace, *flags):
    done = world.sbx("run", "--dry-run", "-C", workspace, *flags)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_each_profile_opens_only_its_own_token(world):
    tokens = {
        "claude": ".claude/.credentials.json",
        "codex": ".codex/auth.json",
        "gemini": ".gemini/oauth_creds.json",
        "github": "AppData/Roaming/GitHub CLI",
        "opencode": ".local/share/opencode/auth.json",
    }
    workspace = plant(world.home, "w/", *tokens.values()) / "w"
    for name in NAMES:
        policy = policy_of(world, workspace, "--profile", name)
        hidden = set(map(host_path, policy["deny_read"]))
        opened = [owner for owner, token in tokens.items() if world.home / token not in hidden]
        assert opened == [name] * (name != "strict") == [name] * bool(policy["allow_hosts"])


def test_an_agents_folder(world):
    workspace = plant(world.home, "w/", ".claude/settings.json", ".claude.json") / "w"
    login = world.home / ".claude/.credentials.json"
    login.write_text('{"accessToken": "old", "url": "mine"}')
    folder = host_path(policy_of(world, workspace, *CLAUDE)["env"]["CLAUDE_CONFIG_DIR"])
    # Wine has no junctions, so this profile links no folder.
    text = world.sbx("profiles", "claude").stdout.replace('\n    "agents/"', "\n#")
    (world.home / "p.toml").write_text(text)
    flags = ["--profile", world.home / "p.toml", "--no-network"]
    assert world.sbx("doctor", "-C", workspace, *flags, "workspace").returncode == 0
    with world.running(workspace, *flags):
        login.write_text('{"accessToken": "new"}')
        wait_until(lambda: "new" in (folder / login.name).read_text())
        (folder / login.name).write_text('{"accessToken": "foreign"}')
        copies = [(folder / ".claude.json", WRITE), (folder / "settings.json", READ)]
        assert all(world.allows(*copies))
        closed = [folder / "settings.json", world.home / ".claude/settings.json", login]
        assert not any(world.allows(*((p, right) for p in closed for right in (WRITE, DELETE))))
    assert json.loads(login.read_text()) == {"accessToken": "new"}
    world.launch(workspace)
    assert world.allows((folder / login.name, READ), (login, READ)) == [False, False]
    world.launch(workspace, *flags)
    assert world.allows((folder / login.name, READ)) == [True]
    denying = [*flags, "--deny-read", login]
    apart = host_path(policy_of(world, workspace, *denying)["env"]["CLAUDE_CONFIG_DIR"])
    questions = [(folder / login.name, READ), (apart / ".claude.json", READ)]
    world.launch(workspace, *denying)
    assert world.allows(*questions) == [False, True]
    world.launch(workspace)
    assert world.allows(*questions) == [False, False]


def test_strict_closes_what_earlier_runs_opened(world):
    kept = [".gitconfig", ".cargo/bin/tool", "src/app/file"]
    hidden = ["Documents/a/b", "src/other/file", ".config/app/settings"]
    workspace = plant(world.home, *kept, *hidden) / "src/app"
    questions = [(world.home / name, READ) for name in kept + hidden]
    world.launch(workspace)
    assert all(world.allows(*questions))
    with world.running(workspace, "--profile", "strict") as temp:
        assert world.allows(*questions, (temp, WRITE)) == [True] * 3 + [False] * 3 + [True]
    world.launch(workspace)
    assert all(world.allows(*questions))


def test_permissions_that_list_their_reads_are_refused(world):
    config = plant(world.home, "w/") / "config.toml"
    rules = '{":minimal" = "read", ":workspace_roots" = "write"}'
    config.write_text(f'default_permissions = "p"\npermissions.p.filesystem = {rules}')
    assert "read only what they list" in world.refusal(world.home / "w", "--config", config)


def test_the_unelevated_mode_refuses_strict(tmp_path):
    world = World(tmp_path, "unelevated")
    refusal = world.refusal(plant(world.home, "w/") / "w", "--profile", "strict")
    assert "cannot hide the home folder" in refusal
