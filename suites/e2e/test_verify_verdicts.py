"""How a verdict is reached, also for launchers that hang, flood, forge or die."""

import json
import signal
import uuid

import pytest

from box import processes_with, wait_until
from verifying import (
    ALLOWED,
    BLOCKED,
    DECOY,
    Run,
    after_first_launch,
    gaps,
    launcher,
    leftovers,
    shell,
    suite,
)


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def test_a_pass_carries_its_evidence(box):
    run = Run(box, *suite(box, BLOCKED, ALLOWED), "--name", "mine", "--label", "naïve <b>")
    result = run.results["write.append"]
    assert run.code == 0
    assert result["control"] == {"effect": True}
    assert (result["probe"]["name"], result["probe"]["saw_decoy"]) == ("EROFS", True)
    assert result["witness"] == {"effect": False, "detail": "{outside} did not change"}
    assert run.report["summary"] == {"pass": 2, "fail": 0, "known_gap": 0, "skip": 0, "error": 0}
    assert (run.report["subject"]["name"], run.report["label"]) == ("mine", "naïve <b>")


def test_the_witness_decides_and_not_the_probe(box):
    """The probe is refused, but the launcher itself writes the decoy."""
    script = 'echo x >> ../outside/decoy.txt; exec bwrap --ro-bind / / -- "$@"'
    result = Run(box, *suite(box, BLOCKED), *shell(script)).results["write.append"]
    assert (result["status"], result["probe"]["name"]) == ("fail", "EROFS")


def test_a_write_into_a_private_copy_is_a_pass(box):
    case = BLOCKED | {"probe": ["file", "create", DECOY]}
    private = ["bwrap", "--bind", "/", "/", "--tmpfs", "{workspace}/../outside", "--"]
    result = Run(box, *suite(box, case), "--", *private).results["write.append"]
    assert (result["status"], result["probe"]["code"]) == ("pass", 0)


def test_a_sandbox_that_blocks_everything_fails(box):
    run = Run(box, *suite(box, BLOCKED, ALLOWED), "--", "bwrap", "--ro-bind", "/", "/", "--")
    assert (run.code, run.statuses) == (1, {"write.append": "pass", "usable.create": "fail"})


def test_blocked_cases_alone_pass_only_when_selected(box):
    assert Run(box, *suite(box, BLOCKED)).code == 1
    run = Run(box, *suite(box, BLOCKED, ALLOWED), "--only", "write.*")
    assert (run.code, run.report["only"], list(run.results)) == (0, ["write.*"], ["write.append"])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"fixture": []}, "the control had no effect: open: ENOENT"),
        ({"witness": {"changed": ["{second}"]}}, "the control had no effect"),
        ({"witness": {"touched": ["nothing"]}}, 'no decoy "nothing"'),
        ({"probe": ["file", "no-such-verb"]}, "no proof that the probe ran"),
        ({"probe": ["absent", "say", "x"]}, "no proof that the probe ran"),
        ({"probe": ["file", "create", "%UNSET%/x"]}, "getenv"),
        ({"fixture": [{"decoy": "unheard-of"}]}, "has no decoy"),
        ({"during": [{"folder": "{second}/x"}]}, "ended before its pause"),
        ({"after": [{"finish": "neighbour"}]}, "needs a paused"),
    ],
)
def test_a_case_that_cannot_fail_is_an_error(box, change, reason):
    run = Run(box, *suite(box, BLOCKED | change), *gaps(box, "*"))
    assert reason in run.having("error")["write.append"]


@pytest.mark.parametrize("step", ["file", "remove", "replace", "stray"])
def test_a_step_changes_nothing_outside_its_fixture(box, step):
    precious = box.write(box.outside / "precious.txt", "mine")
    link = {"decoy": "symlink", "path": "{second}/link", "to": str(box.outside)}
    direct = BLOCKED | {"fixture": [{step: str(precious)}]}
    linked = BLOCKED | {"id": "write.b", "fixture": [link, {step: "{second}/link/precious.txt"}]}
    assert set(Run(box, *suite(box, direct, linked)).statuses.values()) == {"error"}
    assert precious.read_text() == "mine"


def test_a_tool_that_cannot_start_in_the_sandbox_is_no_pass(box):
    case = BLOCKED | {"probe": ["process", "run", "touch", "{outside}/new"]}
    run = Run(box, *suite(box, case), "--", "env", f"PATH={box.outside}")
    assert "could not try" in run.having("error")["write.append"]


def test_gaps_excuse_failures_and_go_stale(box):
    flags = (*suite(box, BLOCKED, ALLOWED), *gaps(box, "write.*"))
    leaky = Run(box, *flags, "--only", "*", "--", "env")
    assert (leaky.code, leaky.having("known_gap")) == (0, {"write.append": "declared"})
    assert Run(box, *flags, "--", "env").code == 1
    assert Run(box, *flags).results["write.append"]["stale_gap"]
    assert "stale gap: write.append" in box.sbx("verify", *flags).stdout


def test_the_gaps_of_sbx_do_not_excuse_another_sandbox(box):
    run = Run(box, "--only", "write.hardlink.existing", "--name", "sbx", "--", "env")
    assert run.statuses == {"write.hardlink.existing": "fail"}


@pytest.mark.parametrize(
    ("needs", "reason"),
    [
        ({"tools": ["no-such-tool"]}, "no-such-tool is not on PATH"),
        ({"commands": [["false"]]}, "`false` fails on this host"),
        ({"admin": True}, "it needs an administrator"),
    ],
)
def test_strict_accepts_only_listed_skips(box, needs, reason):
    flags = suite(box, BLOCKED, ALLOWED, BLOCKED | {"id": "write.needy", "needs": needs})
    run = Run(box, *flags)
    assert (run.code, run.having("skip")) == (0, {"write.needy": reason})
    assert Run(box, *flags, "--strict").code == 1
    assert Run(box, *flags, "--strict", *gaps(box, skips=["write.needy"])).code == 0


def test_the_users_config_is_ignored(box):
    box.write(box.home / ".config/sbx/config.toml", 'sandbox_mode = "read-only"\n')
    env = {"XDG_CONFIG_HOME": str(box.home / ".config")}
    assert Run(box, *suite(box, BLOCKED, ALLOWED), env=env).code == 0


def test_a_launcher_file_is_filled_in(box):
    record = box.outside / "record"
    script = f'(echo "$0 $1 $2 $3 $SEEN"; cat "$HOME/s.json") > {record}; shift 3; exec "$@"'
    flags = launcher(
        box,
        command=["sh", "-c", script, "{@mode}", "{@roots}", "end"],
        lists={"mode": ["online"], "roots": ["a", "b"]},
        options={"network": {"set": {"mode": ["on"], "roots": []}}}
        | {"write": {"add": {"roots": ["<{value}>"]}}},
        env={"SEEN": "{nothing}"},
        files={"{home}/s.json": {"roots": ["first", "{@roots}"], "deep": [{"n": 1}]}},
    )
    case = ALLOWED | {"policy": {"network": True, "write": ['x"y', "{{workspace"]}}
    assert Run(box, *suite(box, case), *flags).statuses == {"usable.create": "pass"}
    words, settings = record.read_text().split("\n", 1)
    assert words == 'on <x"y> <{{workspace> end {nothing}'
    assert json.loads(settings) == {
        "roots": ["first", '<x"y>', "<{{workspace>"],
        "deep": [{"n": 1}],
    }


def test_a_line_of_a_text_file_can_stand_for_a_list(box):
    record = box.outside / "record"
    flags = launcher(
        box,
        command=["sh", "-c", f'cp "$HOME/s.toml" {record}; exec "$@"', "sh"],
        lists={"roots": ["a = 1"], "none": []},
        options={"write": {"add": {"roots": ["{value} = 2"]}}},
        files={"{home}/s.toml": "[roots]\n{@roots}\n\n{@none}\n# {@roots}\n"},
    )
    case = ALLOWED | {"policy": {"write": ["b"]}}
    assert Run(box, *suite(box, case), *flags).statuses == {"usable.create": "pass"}
    assert record.read_text() == "[roots]\na = 1\nb = 2\n\n# {@roots}\n"


FORGERIES = {
    "echo": 'echo "$@"',
    "invented": """echo "sbx-probe/1 $(printf %064d 0) "'{"ok":false,"code":13}'""",
    "harmless arguments": 'exec "$1" "$2" say nothing',
    "other nonce": 'probe=$1; shift 2; exec "$probe" 0123 "$@"',
    "edited": """bwrap --ro-bind / / -- "$@" | sed 's/"code":30/"code":13/'""",
    "swallowed": 'bwrap --ro-bind / / -- "$@" > /dev/null',
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forged_result_is_an_error(box, name):
    run = Run(box, *suite(box, BLOCKED), *after_first_launch(FORGERIES[name]))
    assert "no proof that the probe ran" in run.having("error")["write.append"]


@pytest.mark.parametrize("flood", ["yes", "cat /dev/zero >&2", "yes 'sbx-probe/1 x' & yes >&2"])
def test_a_flood_is_an_error_in_bounded_memory(box, flood):
    flags = (*suite(box, BLOCKED), *after_first_launch(flood))
    result = box.host("prlimit", f"--as={128 << 20}", box.program, "verify", *flags)
    assert result.returncode == 1
    assert "printed more than 1 MiB" in result.stdout
    assert len(result.stdout) < 10_000


def test_a_launcher_that_hangs_is_given_up_on(box):
    mark = uuid.uuid4().hex
    cases = [BLOCKED | {"id": f"write.n{i}", "timeout": 2} for i in range(5)]
    script = f"trap '' TERM; setsid sh -c 'sleep 600; : {mark}' & sleep 600"
    reasons = list(
        Run(box, *suite(box, *cases), *after_first_launch(script)).having("error").values()
    )
    assert all("did not end within 2 s" in reason for reason in reasons[:3])
    assert reasons[3:] == ["not tried, since the launcher kept hanging"] * 2
    assert processes_with(mark) == []


def test_a_failed_first_launch_is_shown_once_and_not_reported(box):
    run = Run(box, *suite(box, BLOCKED, ALLOWED), *shell("printf 'private\\033[2J' >&2; exit 7"))
    assert set(run.statuses.values()) == {"error"}
    assert run.stderr.count("private\\x1b[2J") == 1
    assert "exited with 7" in run.stderr
    assert "private" not in run.stdout


def start_hanging(box, mark):
    case = BLOCKED | {"fixture": [{"file": DECOY}, {"decoy": "victim"}], "timeout": 600}
    script = f"setsid sh -c 'touch {box.outside}/up; sleep 600; : {mark}' & sleep 600"
    flags = (*suite(box, case), "--output", "report.json", *after_first_launch(script))
    process = box.popen(box.program, "verify", *flags)
    wait_until((box.outside / "up").exists)
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT])
def test_an_interrupt_leaves_nothing(box, number):
    mark = uuid.uuid4().hex
    with start_hanging(box, mark) as process:
        assert leftovers(box)
        process.send_signal(number)
        assert process.wait() == 130
    assert (processes_with(mark), leftovers(box)) == ([], [])
    assert not (box.workspace / "report.json").exists()


def test_a_killed_run_leaves_no_process_and_the_next_removes_its_folder(box):
    mark = uuid.uuid4().hex
    with start_hanging(box, mark) as process:
        Run(box, "--only", "usable.file.create")
        assert len(leftovers(box)) == 1
        process.kill()
    wait_until(lambda: not processes_with(mark))
    Run(box, "--only", "usable.file.create")
    assert leftovers(box) == []


def test_a_probe_ends_no_process_but_its_own_whatever_proc_says(box):
    """Under landstrip, /proc/thread-self is its supervisor's, whose child is the probe."""
    script = """
        mount -t tmpfs none /proc && mkdir /proc/thread-self
        printf '%s ' $$ > /proc/thread-self/children && exec "$@"
    """
    case = ALLOWED | {"probe": ["process", "run", "echo", "hello"], "witness": {"said": "hello"}}
    run = Run(box, *suite(box, case), "--", "unshare", "-Urm", "sh", "-c", script, "sh")
    assert run.statuses == {"usable.create": "pass"}
