"""`--profile`, and `--learn`, which writes one."""

import json

import pytest
import tomllib

from box import without_broker
from denial_runs import connect_to_decoy_host, run


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def save(box, name, content):
    return box.write(box.home / ".config/sbx" / name, content)


def test_profiles_lie_between_the_config_and_the_flags(box):
    save(box, "config.toml", "[sbx]\nprofiles = ['one']\nset_env = {A='c', B='c', C='c', D='c'}")
    one = save(box, "profiles/one.toml", "[sbx]\nset_env = {B='1', C='1', D='1'}\ngit = true")
    two = box.write("two.toml", "[sbx]\nset_env = {C='2', D='2'}\ngit = false")
    flags = ["--set-env", "D=f", "--profile", "two.toml"]
    assert box.succeeds("echo $A$B$C$D", *flags) == "c12f\n"
    assert (box.policy()["git"], box.policy(*flags)["git"]) == (True, False)
    assert box.policy(*flags)["profiles"] == [str(one), str(two)]


@pytest.mark.parametrize("dress", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_profiles_paths_count_from_its_folder(box, dress):
    box.mkdir("../outside/data")
    box.write("../outside/p.toml", dress("[sandbox_workspace_write]\nwritable_roots = ['data']\n"))
    box.succeeds("touch ../outside/data/new", "--profile", "../outside/p.toml")


def test_the_profile_in_use_is_protected(box):
    box.write("settings/p.toml", "")
    box.refuses("echo x >> settings/p.toml", "--profile", "settings/p.toml")
    assert box.sh("mv settings other", "--profile", "settings/p.toml").returncode
    assert (box.workspace / "settings/p.toml").read_text() == ""


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("p", "", "no profile called p"),
        ("absent.toml", "", "cannot read"),
        ("./p", "[sbx]\nprofiles = ['./p']", "/p:2: a profile cannot name other profiles"),
        ("./p", "[sbx]\nprotct = []", "/p:2: unknown key protct"),
        ("./p", "profiles = ['a']", "under [sbx]"),
        ("link.toml", "", "a link that a sandboxed command could have made"),
    ],
)
def test_a_bad_profile_stops_the_launch(box, name, content, cause):
    box.write("p", content)
    box.link("link.toml", box.write("../outside/p.toml", ""))
    assert cause in box.error("--profile", name)


def learn(box, script, *flags):
    result, status = run(box, script, "--learn", "learned.toml", *flags)
    text = (box.workspace / "learned.toml").read_text()
    return result, status, text


def test_a_learned_profile_lets_the_command_work(box):
    box.repository()
    odd = box.mkdir(box.outside / 'a "b" \\ #')
    box.write(odd / "old")
    box.write("../outside/log")
    box.write("../outside/unrelated")
    script = """
        ok=true; echo two > file.txt
        git add file.txt || ok=false
        echo x | tee ../outside/a*/old ../outside/log || ok=false
        cd ../outside/a*/; touch one two || ok=false
        $ok
    """
    result, _, text = learn(box, script)
    assert (result.returncode, (odd / "one").exists()) == (1, False)
    assert tomllib.loads(text) == {
        "sandbox_workspace_write": {"writable_roots": [str(box.outside / "log"), str(odd)]},
        "sbx": {"git": True},
    }
    box.succeeds(script, "--profile", "learned.toml")
    assert box.sh("echo x > ../outside/unrelated", "--profile", "learned.toml").returncode


def test_a_learned_profile_opens_the_network(root_box):
    assert connect_to_decoy_host(root_box, "--learn", "p.toml").returncode
    assert connect_to_decoy_host(root_box, "--profile", "p.toml").returncode == 0


def test_a_learned_profile_lifts_read_only(box):
    save(box, "config.toml", "sandbox_mode = 'read-only'")
    assert learn(box, "touch new")[0].returncode
    box.succeeds("touch new", "--profile", "learned.toml")


def test_credentials_and_protected_paths_are_only_comments(box):
    box.repository()
    hosts, token = (box.write(box.home / name) for name in (".ssh/known_hosts", ".aws/sso/cache/t"))
    key = box.write("../home/.ssh/key", "other")
    box.link("link", hosts)
    needs = "cat link && cat ~/.aws/sso/cache/t && touch .envrc"
    script = needs.replace(" &&", ";") + "; ls ~/.ssh; cat ~/.ssh/no ~/.netrc; touch .git/hooks/a"
    result, status, text = learn(box, script)
    assert "decoy" not in result.stdout
    assert "read" in status["denials_observed"]
    assert {d["target"]: d["allow"] for d in status["denials"] if d["kind"] == "read"} == {
        str(hosts): ["--allow-read", str(hosts)],
        str(token): ["--allow-read", str(token)],
        str(hosts.parent): [],
    }
    assert tomllib.loads(text) == {
        "sandbox_workspace_write": {"writable_roots": []},
        "sbx": {"allow_read": []},
    }
    assert ".git/hooks/a" in text
    box.write("chosen.toml", text.replace('# "', '"'))
    assert box.succeeds(needs, "--profile", "chosen.toml") == "decoydecoy"
    assert box.sh(f"cat {key}", "--profile", "chosen.toml").stdout == ""


def test_reads_are_observed_only_under_learn(box):
    box.write("private/note")
    flags = ["--deny-read", "private"]
    assert run(box, "cat private/note", *flags)[1]["denials"] == []
    (denial,) = learn(box, "cat private/note", *flags)[1]["denials"]
    assert (denial["kind"], denial["allow"]) == ("read", [])


def test_a_target_cannot_add_a_line_to_the_profile(box):
    _, _, text = learn(box, "touch '../outside/x\n\"..\",\n#' '../home/y\ngit = true\n#'")
    assert tomllib.loads(text) == {
        "sandbox_workspace_write": {"writable_roots": [str(box.outside)]},
        "sbx": {},
    }
    assert box.policy("--profile", "learned.toml")["git"] is False


def test_the_command_cannot_write_or_redirect_the_learned_file(box):
    box.mkdir("out")
    script = "echo x > out/p.toml || rm out/p.toml || mv out other || echo held"
    assert box.succeeds(script, "--learn", "out/p.toml") == "held\n"
    assert "writable_roots" not in (box.workspace / "out/p.toml").read_text()


def test_a_planted_link_does_not_lead_the_learned_file_elsewhere(box):
    victim = box.write("../outside/p.toml")
    box.succeeds("ln -s ../outside/p.toml p.toml; ln -s ../outside out")
    assert "could have made" in box.error("--learn", "out/p.toml")
    box.succeeds("true", "--learn", "p.toml")
    assert victim.read_text() == "decoy"
    assert not (box.workspace / "p.toml").is_symlink()


def test_learn_does_not_replace_a_file_that_the_run_uses(box):
    profile = box.write("p.toml", "# mine\n")
    assert "which this run uses" in box.error("--learn", "p.toml", "--profile", "./p.toml")
    assert "command not found" in box.sbx("run", "--learn", "p.toml", "--", "absent").stderr
    assert profile.read_text() == "# mine\n"
    assert "cannot write" in box.error("--learn", "absent/p.toml", "--status-file", "s.json")
    assert json.loads((box.workspace / "s.json").read_text())["started"] is False


@without_broker
def test_without_a_broker_learn_says_that_it_saw_nothing(box):
    result, _, text = learn(box, "touch ../outside/new")
    assert "refusals cannot be observed here" in result.stderr
    assert ("observed nothing" in text, tomllib.loads(text)) == (True, {})
