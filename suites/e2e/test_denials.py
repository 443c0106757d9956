"""What `sbx run` says was refused. A suggested flag is judged by running again with it."""

import json
import shlex
import socket

import pytest

from box import without_broker
from denial_runs import DECOY_HOST, connect_to_decoy_host, report, run


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def furnish(box):
    box.repository()
    box.write("file.txt", "changed\n")
    for name in ("../outside/old", "../outside/a/old", ".vscode/settings.json", ".mcp.json"):
        box.write(name)
    box.mkdir("sub")


def test_a_denial_has_its_cause_its_count_and_its_flag(box):
    target = box.outside / "f"
    result, status = run(box, f"(: > {target}); (: > {target}); : > {target}")
    assert status["denials"] == [
        {
            "kind": "write",
            "target": str(target),
            "program": "sh",
            "count": 3,
            "because": "outside every writable root",
            "allow": ["--write", str(box.outside)],
        }
    ]
    assert status["denials_observed"] == ["write", "network", "socket"]
    assert status["denials_dropped"] == 0
    assert report(result) == [
        f"sbx: refused to let sh write {target}: outside every writable root; "
        + f"to allow: --write {box.outside}"
    ]


@pytest.mark.parametrize(
    ("script", "flags", "expected"),
    [
        ("echo x >> ../outside/old", "", "--write outside/old"),
        ("mkdir -p ../outside/a/b/c", "", "--write outside/a"),
        ("rm ../outside/a/old", "", "--write outside/a"),
        ("sed -i s/d/D/ ../outside/a/old", "", "--write outside/a"),
        ("touch ../outside/.envrc", "", "--write outside --write outside/.envrc"),
        ("echo x > .vscode/settings.json", "", "--write workspace/.vscode/settings.json"),
        ("touch .vscode/tasks.json", "", "--write workspace/.vscode"),
        ("touch new; mv new .mcp.json", "", "--write workspace/.mcp.json"),
        ("mkdir .claude && touch .claude/settings.json", "", "--write workspace/.claude"),
        ("mkdir .codex && touch .codex/config.toml", "", "--write workspace/.codex"),
        ("git add file.txt", "", "--git"),
        ("git add ../file.txt", "-C sub", "--git"),
        ("git init -q", "-C ../outside", "--git"),
        ("git -C ../workspace add file.txt", "-C ../outside", "--write workspace/.git"),
        ("touch new", "--read-only", "--no-read-only"),
        ("git add file.txt", "--read-only", "--git --no-read-only"),
    ],
)
def test_the_suggested_flag_is_the_narrowest_and_works(box, script, flags, expected):
    furnish(box)
    result, status = run(box, script, *flags.split())
    assert result.returncode
    wanted = [word if word[0] == "-" else str(box.folder / word) for word in expected.split()]
    assert [denial["allow"] for denial in status["denials"]] == [wanted]
    (line,) = report(result)
    printed = shlex.split(line.partition("to allow: ")[2])
    result, status = run(box, script, *flags.split(), *printed)
    assert (result.returncode, status["denials"], status["quarantined"]) == (0, [], [])


@pytest.mark.slow
def test_root_is_told_the_same(root_box):
    test_a_denial_has_its_cause_its_count_and_its_flag(root_box)
    test_the_suggested_flag_is_the_narrowest_and_works(root_box, "git add file.txt", "", "--git")


@pytest.mark.parametrize(
    ("script", "flags", "cause"),
    [
        ("touch .git/hooks/pre-commit", "", "protected"),
        ("touch .git/hooks/pre-commit", "--git", "protected"),
        ("touch ../.git/hooks/pre-commit", "-C sub", "outside"),
        ("echo x >> .git/config", "", "protected"),
        ("git config core.fsmonitor x", "--git", "core.fsmonitor"),
        ("git init -q new; touch new/.git/hooks/pre-commit", "", "as a hook"),
        ("touch hooks/pre-commit", "", "core.hooksPath"),
        ("mkdir .husky", "", "guarded name"),
        ("touch .claude/hooks/start", "", "protected"),
        ("touch sub/new", "--protect sub", "(--protect)"),
        ("touch ~/.ssh/authorized_keys", "", "credentials"),
        ("echo x >> ~/.gitconfig", "", "outside"),
        ("git config --global user.name a", "", "outside"),
        ("echo x >> ~/.bashrc", "", "outside"),
        ("sed -i s/d/D/ ~/.bashrc", "", "outside"),
        ("sed -i s/d/D/ ../outside/a/old", "", "outside"),
        ("touch ~/.config/sbx/config.toml", "", "outside"),
        ("touch /usr/sbx-absent", "", "could not write there anyway"),
    ],
)
def test_no_flag_is_offered_for_what_should_stay_shut(box, script, flags, cause):
    furnish(box)
    box.git("config", "core.hooksPath", "hooks" if "touch hooks" in script else ".git/hooks")
    for folder in ("hooks", ".claude/hooks", "../home/.ssh", "../home/.config/sbx"):
        box.mkdir(folder)
    box.write("../home/.gitconfig", "")
    box.write("../home/.bashrc")
    box.link("../home/.zshrc", box.outside / "a/old")
    result, status = run(box, script, *flags.split())
    (denial,) = status["denials"]
    assert (denial["allow"], cause in denial["because"]) == ([], True), denial
    (line,) = report(result)
    assert "to allow" not in line


@pytest.mark.parametrize("folder", [".tool", ".config/tool"])
def test_a_folder_that_holds_credentials_is_not_offered_as_a_root(box, folder):
    box.mkdir(box.home / ".config")
    script, wanted = f"mkdir -p ~/{folder}/data", box.home / folder
    result, status = run(box, script)
    assert [denial["allow"] for denial in status["denials"]] == [[]]
    assert f"make {wanted} first" in result.stderr
    box.succeeds(script, "--write", box.mkdir(wanted))


def test_a_command_that_succeeds_is_interrupted_only_for_a_protected_path(box):
    box.repository()
    result, status = run(box, "touch ../outside/new; true")
    assert (report(result), len(status["denials"])) == ([], 1)
    assert len(report(box.sh("touch .git/hooks/new; true"))) == 1
    assert len(report(box.sh("touch .envrc; true"))) == 1


def test_quiet_leaves_only_the_commands_own_words(box):
    script, env = "sleep 100 & touch .envrc 2> /dev/null", {"API_TOKEN": "decoy-value"}
    assert len(report(box.sh(script, env=env))) == 3
    result, status = run(box, script, "--quiet", env=env)
    assert (result.returncode, result.stderr, len(status["denials"])) == (1, "", 1)


def test_the_report_has_at_most_five_lines_and_counts_the_rest(box):
    for number in range(9):
        box.mkdir(box.outside / str(number))
    script = "sleep 100 & for d in ../outside/*; do touch $d/a $d/b; done; touch .envrc"
    lines = report(box.sh(script, env={"API_TOKEN": "decoy-value"}))
    assert len(lines) == 5
    assert ".envrc" in lines[0]
    assert "/0/a and 1 more" in lines[1]
    assert "16 more refused" in lines[2]


FLOOD = """
import contextlib, threading
def flood(thread):
    for number in range(500):
        with contextlib.suppress(OSError):
            open(f"../outside/{NAME}", "w")
threads = [threading.Thread(target=flood, args=[n]) for n in range(4)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
"""


def test_a_flood_is_counted_and_hides_no_protected_write(box):
    box.write("flood.py", FLOOD.replace("{NAME}", "{thread}-{number}"))
    _, status = run(box, "python3 -IS flood.py; touch .envrc")
    first, *rest = status["denials"]
    assert first["target"].endswith("/.envrc")
    assert 0 < len(rest) < 500
    assert sum(denial["count"] for denial in rest) + status["denials_dropped"] == 2000


def test_noise_neither_shows_nor_fills_the_table(box):
    box.mkdir("../outside/__pycache__")
    box.write("flood.py", FLOOD.replace("{NAME}", "__pycache__/{number}.pyc"))
    box.write("../outside/lib/module.py", "")
    script = "python3 -IS flood.py; cd ../outside/lib; python3 -Sc 'import module'; touch real"
    _, status = run(box, script)
    assert [denial["program"] for denial in status["denials"]] == ["touch"]
    assert status["denials_dropped"] == 0


def test_gits_optional_lock_is_noise_but_a_needed_one_is_not(box):
    box.repository()
    box.write("file.txt", "one\n")
    _, status = run(box, "git -C . -c color.ui=never status && git diff")
    assert status["denials"] == []
    box.write("status", "")
    _, status = run(box, "git add status")
    assert [denial["allow"] for denial in status["denials"]] == [["--git"]]


def test_a_target_stays_text(box):
    folder = box.mkdir(box.outside / "it's $(touch marker) *")
    name = "a\x1b[2J\nsbx: forged\udcff"
    script = f"touch {shlex.quote(str(folder / name))} 2> /dev/null"
    result, status = run(box, script)
    (line,) = result.stderr.splitlines()
    assert r"a\x1b[2J\x0asbx: forged\xff" in line
    assert status["denials"][0]["allow"] == ["--write", str(folder)]
    pasted = f"{box.program} run {line.partition('to allow: ')[2]} -- sh -c {shlex.quote(script)}"
    assert box.host("sh", "-c", pasted).returncode == 0
    assert (folder / name).exists()
    assert not (box.workspace / "marker").exists()


@pytest.mark.parametrize("name", ["a\nb", "{workspace}"])
def test_no_flag_is_offered_that_would_name_another_path(box, name):
    box.mkdir(box.outside / name)
    _, status = run(box, "cd ../outside/*/ && touch new")
    assert [denial["allow"] for denial in status["denials"]] == [[]]


def test_a_socket_of_the_hosts_is_named(box):
    path = box.outside / "decoy.sock"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        box.own(path)
        script = f"import socket; socket.socket(socket.AF_UNIX).connect({str(path)!r})"
        result, status = run(box, f"python3 -ISc {shlex.quote(script)}")
    assert [(d["kind"], d["target"], d["allow"]) for d in status["denials"]] == [
        ("socket", str(path), ["--allow-socket", str(path)])
    ]
    assert f"connect to {path}" in report(result)[0]


def test_a_connection_is_named_with_the_flag_that_allows_it(root_box):
    path = root_box.folder / "status.json"
    assert connect_to_decoy_host(root_box, "--status-file", path).returncode
    (denial,) = json.loads(path.read_text())["denials"]
    assert (denial["kind"], denial["target"]) == ("network", "{}:{}".format(*DECOY_HOST))
    again = connect_to_decoy_host(root_box, "--status-file", path, *denial["allow"])
    assert (again.returncode, json.loads(path.read_text())["denials"]) == (0, [])


def test_what_was_refused_before_a_timeout_is_reported(box):
    result, status = run(box, "touch ../outside/new; sleep 100", "--timeout", "1")
    assert (status["timed_out"], len(status["denials"]), len(report(result))) == (True, 1, 1)


@without_broker
def test_without_a_broker_the_status_says_that_nothing_was_observed(box):
    result, status = run(box, "touch ../outside/new")
    assert (result.returncode, status["denials"], status["denials_observed"]) == (1, [], [])


def test_background_processes_that_end_with_the_run_are_counted(box):
    result = box.sh("sleep 100 & sleep 100 & true")
    assert (result.returncode, result.stderr) == (
        0,
        "sbx: ended 2 background processes with the run\n",
    )
    assert box.sh("sleep 100 & kill -9 $!; wait; true & wait").stderr.count("sbx") == 0


def test_the_command_can_tell_that_it_is_confined(box):
    assert box.succeeds("echo $SBX_SANDBOX", env={"SBX_SANDBOX": "stale"}) == "linux\n"
