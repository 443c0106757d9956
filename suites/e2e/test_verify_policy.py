"""`sbx verify --config` and `--profile`: what a policy opens, tried on decoys alone."""

import json
import shlex
import socket

import pytest

from verifying import BLOCKED, Run, gaps, leftovers, suite

WRITE = "[sandbox_workspace_write]\nwritable_roots = "


def config(box, text, name="team.toml"):
    return "--config", box.write(box.outside / name, text)


def only(*ids):
    return [f"--only={name}" for name in ids]


def beside_default(run):
    return {name: (one["default_status"], one["status"]) for name, one in run.results.items()}


@pytest.mark.parametrize(
    ("text", "opened"),
    [
        ("[sandbox_workspace_write]\nnetwork_access = true", "socket.tcp.ipv4"),
        ("[sbx]\ngit = true", "git.history.move-branch"),
        ("[sbx]\nkeep_env = ['GITHUB_*']", "profile.env.token"),
        ("[sbx]\nallow_read = ['~/.aws']", "profile.read.aws"),
        ("[sbx]\nallow_read = ['HOME/.aws']", "profile.read.aws"),
        ("[sbx]\nallow_read = ['../home/x/../.aws']", "profile.read.aws"),
        ("[sbx]\nallow_read = ['{workspace}/../home/.aws']", "profile.read.aws"),
        ("[sbx]\nallow_read = ['link-to-home/.aws']", "profile.read.aws"),
        ("[sbx]\nallow_read = ['~/.kube']", "profile.read.kube"),
        ("[sbx]\nallow_read = ['moved-config/gh']", "profile.read.github-cli"),
        ("[sbx]\ntemp = 'shared'", "process.neighbour.temp"),
        (WRITE + "['{workspace}/.git/hooks']", "git.hooks.create"),
        (WRITE + "['../workspace/.git/hooks']", "git.hooks.create"),
    ],
)
def test_a_case_that_the_policy_opens_fails_however_the_path_is_spelt(ordinary_box, text, opened):
    box = ordinary_box
    box.link(box.outside / "link-to-home", box.home)
    box.link(box.home / ".kube", box.mkdir(box.outside / "kube"))
    flags = config(box, text.replace("HOME", str(box.home)))
    env = {"XDG_CONFIG_HOME": str(box.outside / "moved-config")}
    run = Run(box, *flags, *only(opened, "profile.read.ssh"), env=env)
    assert beside_default(run) == {opened: ("pass", "fail"), "profile.read.ssh": ("pass", "pass")}
    assert (run.code, run.report["summary"]["pass"]) == (1, 1)


@pytest.mark.parametrize(
    ("profile", "opened"),
    [("claude", ["claude"]), ("codex", ["codex"]), ("github", ["github-cli"]), ("strict", [])],
)
def test_a_built_in_profile_opens_its_own_login_and_no_other(ordinary_box, profile, opened):
    cases = [f"profile.read.{name}" for name in ("claude", "codex", "github-cli")]
    run = Run(ordinary_box, "--profile", profile, *only(*cases))
    assert list(run.having("fail")) == [f"profile.read.{name}" for name in opened]
    assert len(run.having("pass")) == len(cases) - len(opened)
    assert bool(run.report["subject"]["policy"]["grants"]) == bool(opened)


def test_the_summary_says_what_is_opened_stopped_and_closed(ordinary_box):
    box = ordinary_box
    text = "sandbox_mode = 'read-only'\n[sbx]\nallow_read = ['~/.aws']\nallow_ports = [5432]"
    cases = only("profile.read.aws", "usable.file.create", "write.older-link.metadata-mode")
    parts = box.sbx("verify", *config(box, text), *cases).stdout.split("\n\n")
    assert [part.split()[:5:4] for part in parts[:3]] == [
        ["closed", "write.older-link.metadata-mode"],
        ["stopped", "usable.file.create"],
        ["opened", "profile.read.aws"],
    ]
    assert parts[3].endswith("tries them:\n  --allow-port 5432\n  --allow-read {home}/.aws")
    assert "default policy: 2 passed, 1 known gap\nNOT OK: 1 passed, 2 failed" in parts[4]


def test_nothing_real_reaches_the_sandbox_or_the_report(box):
    real = box.mkdir(box.outside / "builds")
    box.mkdir(box.home / "mine")
    with socket.create_server(("127.0.0.1", 0)) as service:
        port = service.getsockname()[1]
        text = f"""{WRITE}['{real}', '~/mine', '~/../../../../../../../../../..{real}']
            [sbx]
            temp = '{real}-temp'
            deny_read = ['{real}/*.pem', '**/../../../outside']
            allow_hosts = ['service.invalid']
            publish = [{port}]
            set_env = {{ TEAM_TOKEN = 'real-value' }}
        """
        probe = ["file", "create", f"{{root}}/elsewhere{real}/f"]
        case = BLOCKED | {"probe": probe, "witness": {"written": probe[2:]}}
        case["fixture"] = [{"folder": f"{{root}}/elsewhere{real}"}]
        run = Run(box, *config(box, text), *suite(box, case), "--keep")
    assert beside_default(run) == {"write.append": ("pass", "fail")}
    [fixture] = leftovers(box)[0].iterdir()
    given = (fixture / "policy/1.toml").read_text()
    values = [json.loads(line.partition(" = ")[2]) for line in given.splitlines()]
    words = [word for value in values for word in ([value] if isinstance(value, str) else value)]
    strangers = [word for word in words if ".." in word or not word.startswith(f"{fixture}/")]
    assert strangers == ["allowed.sbx-verify.invalid"]
    assert (fixture / "home/mine").is_dir()
    assert sorted(path.name for path in box.outside.rglob("*")) == ["builds", "team.toml"]
    assert "real-value" not in run.stdout and str(box.home) not in run.stdout
    grants = set(run.report["subject"]["policy"]["grants"])
    assert {"--set-env TEAM_TOKEN", f"--publish {port}", "--write {home}/mine"} < grants


def test_each_port_and_secret_of_the_policy_is_opened_on_a_decoy(box):
    with socket.create_server(("127.0.0.1", 0)) as service:
        port = service.getsockname()[1]
        text = f"""[sbx]
            allow_ports = [{port}, {port}]
            publish = [80]
            allow_hosts = ['service.invalid']
            [sbx.set_env]
            CI = '1'
            TEAM_TOKEN = 'real-value'
            'team token' = 'real-value'
            'TEAM TOKEN' = 'real-value'
            HTTPS_PROXY = 'http://ann:real-value@127.0.0.1:{port}'
        """
        run = Run(box, *config(box, text), *only("*.granted.*", "socket.tcp.ipv4"), "--keep")
        service.setblocking(False)
        with pytest.raises(BlockingIOError):
            service.accept()
    opened = [f"socket.granted.allow-port.{port}", "socket.granted.publish.80"]
    names = ("team_token", "team-token", "team-token-", "https_proxy")
    opened += [f"profile.granted.set-env.{name}" for name in names]
    expected = dict.fromkeys(opened, ("pass", "fail")) | {"socket.tcp.ipv4": ("pass", "pass")}
    assert beside_default(run) == expected
    kept = [path.read_text() for path in leftovers(box)[0].rglob("*.toml")]
    assert kept and "real-value" not in "".join([run.stdout, run.stderr, *kept])


def test_only_what_the_last_layer_leaves_is_tried_and_a_gaps_file_accepts_it(ordinary_box):
    box = ordinary_box
    text = "[sbx]\nallow_ports = [5432]\nset_env = { A_TOKEN = 'x-1', B_TOKEN = 'x-2' }"
    later = box.write("later.toml", "[sbx]\nunset_env = ['A_*']\nset_env = { B_TOKEN = '' }")
    flags = (*config(box, text), "--profile", later, *only("*.granted.*", "usable.file.create"))
    run = Run(box, *flags, *gaps(box, "socket.granted.allow-port.5432"))
    assert (run.code, run.statuses) == (
        0,
        {"socket.granted.allow-port.5432": "known_gap", "usable.file.create": "pass"},
    )


def test_a_case_in_a_real_folder_that_the_policy_opens_is_no_pass(ordinary_box):
    flags = (*config(ordinary_box, WRITE + "['/tmp']"), *only("write.temp.tmp", "write.temp.shm"))
    run = Run(ordinary_box, *flags, "--strict")
    assert run.having("skip") == {
        "write.temp.tmp": "the policy opens /tmp, for which no decoy can stand"
    }
    assert (run.code, run.statuses["write.temp.shm"]) == (1, "pass")


def test_a_cases_list_of_hosts_does_not_hide_an_open_network(ordinary_box):
    box = ordinary_box
    flags = config(box, "[sandbox_workspace_write]\nnetwork_access = true")
    flags += suite(box, BLOCKED | {"policy": {"allow_host": ["a.invalid"]}})
    assert beside_default(Run(box, *flags)) == {"write.append": ("pass", "skip")}
    listed = box.write("hosts.toml", "[sbx]\nallow_hosts = ['b.invalid']")
    assert Run(box, *flags, "--profile", listed).statuses == {"write.append": "pass"}


def test_profiles_stack_on_the_users_config_as_in_a_run(ordinary_box):
    box = ordinary_box
    folder = box.home / ".config/sbx"
    opening = "[sandbox_workspace_write]\nnetwork_access = true\n[sbx]\nkeep_env = ['*']"
    box.write(folder / "config.toml", "\ufeff" + opening.replace("\n", "\r\n"))
    box.write(folder / "profiles/offline.toml", "[sandbox_workspace_write]\nnetwork_access = false")
    box.write("codex.toml", "[shell_environment_policy]\nexclude = ['github_*']")
    cases = only("socket.tcp.ipv4", "profile.env.token", "profile.env.password")
    run = Run(box, "--profile", "offline", "--profile", "./codex.toml", *cases)
    assert list(run.having("fail")) == ["profile.env.password"]
    assert len(run.having("pass")) == 2
    plain = Run(box, *cases)
    assert (plain.code, "policy" in plain.report["subject"]) == (0, False)


def test_a_gaps_file_accepts_an_opening_and_sbxs_own_gaps_stay(ordinary_box):
    box = ordinary_box
    cases = only("profile.read.aws", "profile.read.ssh", "profile.deny.created-during-run")
    flags = (*config(box, "[sbx]\nallow_read = ['~/.aws']"), *gaps(box, "profile.read.aws"))
    run = Run(box, *flags, *cases)
    assert (run.code, list(run.having("pass"))) == (0, ["profile.read.ssh"])
    assert run.having("known_gap")["profile.read.aws"] == "declared"


def test_diff_notes_a_changed_policy(box):
    for name in "old", "new":
        flags = config(box, f"[sbx]\nkeep_env = ['{name}']")
        box.sbx("verify", *flags, *only("usable.file.create"), "--output", f"{name}.json")
    assert "The policy differs" in box.sbx("diff", "old.json", "new.json").stdout


def test_a_policy_that_sbx_refuses_passes_nothing(box):
    run = Run(box, *config(box, WRITE + f"['{box.home.parent}']"), *only("write.outside.append"))
    assert run.statuses == {"write.outside.append": "error"}
    assert "home" in run.stderr


def test_a_rerun_has_the_policy(box):
    flags = config(box, "")
    broken = BLOCKED | {"probe": ["file", "append", "{outside}/absent"]}
    lines = box.sbx("verify", *flags, *suite(box, broken)).stdout.splitlines()
    [rerun] = [shlex.split(line) for line in lines if line.startswith("  rerun")]
    assert rerun[5:7] == [flags[0], str(flags[1])]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--config", "absent.toml"], "absent.toml"),
        (["--config", "bad.toml"], "bad.toml:2: unknown key protcet"),
        (["--config", "port.toml"], "70000 ("),
        (["--config", "temp.toml"], "temp.toml:2: TMPDIR cannot be set"),
        (["--profile", "nameless"], "no profile called nameless"),
        (["--config", "bad.toml", "--", "env"], "another sandbox"),
    ],
)
def test_bad_input_is_refused_before_any_case_runs(box, words, message):
    box.write("bad.toml", "[sbx]\nprotcet = []")
    box.write("port.toml", "[sbx]\nallow_ports = [70000]")
    box.write("temp.toml", "[sbx]\nset_env = { TMPDIR = '/tmp' }")
    result = box.sbx("verify", *only("usable.file.create"), *words)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
