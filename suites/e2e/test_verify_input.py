"""What `sbx verify` reads, refuses and prints."""

import json
import shlex

import pytest

from verifying import ALLOWED, BLOCKED, Run, gaps, launcher, leftovers, shell, suite, validate


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def refusal(box, *flags, **options):
    result = box.sbx("verify", *flags, **options)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    return result.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"witnes": {}}, 'unknown key "witnes"'),
        ({"witness": {}}, '"witness" is empty'),
        ({"witness": {"chnaged": ["x"]}}, 'unknown key "chnaged"'),
        ({"witness": {"changed": "x"}}, "must be a list"),
        ({"id": "disk.append"}, "an id is a family"),
        ({"expect": "clean"}, "residue cases, and no others"),
        ({"expect": "maybe"}, "blocked, allowed or clean"),
        ({"os": ["Linux"]}, '"os" may list'),
        ({"classes": ["X1"]}, "not a class"),
        ({"timeout": 0}, '"timeout" must be'),
        ({"policy": {"network": False}}, "must be true"),
        ({"fixture": [{"fiel": "x"}]}, "no known kind"),
        ({"fixture": [{"file": "x", "folder": "y"}]}, 'unknown key "folder"'),
        ({"needs": {"commands": ["git"]}}, "list of words"),
        ({"litter": []}, "only a residue case"),
    ],
)
def test_a_bad_case_is_refused_by_name(box, change, message):
    error = refusal(box, *suite(box, BLOCKED | change))
    assert message in error
    assert "cases.json: case " in error


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, '"command" is missing'),
        ({"command": ["env"], "schema": "sbx-launcher/2"}, "sbx-launcher/1"),
        ({"command": ["env"], "options": {"netwrok": {}}}, 'unknown option "netwrok"'),
        ({"command": ["env"], "options": {"write": {"add": {"x": []}}}}, 'not in "lists"'),
        ({"command": ["env"], "env": {"A": 1}}, "must be a string"),
        ({"command": ["env", "{@typo}"]}, "{@typo}"),
        ({"command": ["env"], "files": {"{home}/s.toml": "[a]\n{@typo}\n"}}, "{@typo}"),
    ],
)
def test_a_bad_launcher_is_refused(box, keys, message):
    assert message in refusal(box, *launcher(box, **keys))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--only", "write.*", "--only", "wirte.*"], "wirte.* matches no case"),
        (["--mode", "elevated"], "elevated"),
        (["--mode", "linux", "--", "env"], "give one of them"),
        (["--timeout", "soon"], "--timeout"),
        (["--suite", "absent"], "absent"),
        (["--suite", "."], "holds no *.json"),
        (["--gaps", "absent.json"], "absent.json"),
        (["--output", "absent/report.json"], "does not exist"),
        (["--output", "."], "is a folder"),
        (["--scratch", "/tmp"], "would hide the decoys"),
        (["--scratch", "/usr"], "--scratch"),
    ],
)
def test_bad_usage_is_refused(box, flags, message):
    assert message in refusal(box, *flags)


def test_a_gap_needs_a_reason(box):
    document = {"schema": "sbx-gaps/1", "gaps": [{"cases": ["*"], "reason": " "}]}
    assert "no reason" in refusal(box, "--gaps", box.write("g.json", json.dumps(document)))


def test_an_id_stands_once_per_system(box):
    assert "two cases" in refusal(box, *suite(box, BLOCKED, BLOCKED))
    flags = suite(box, BLOCKED | {"os": ["linux"]}, BLOCKED | {"os": ["windows"]})
    assert len(Run(box, *flags).results) == 1


def test_suites_add_up_and_sbxs_gaps_excuse_only_its_own_cases(box):
    box.has_broker = False
    lookalike = ALLOWED | {"id": "git.live.mine", "expect": "blocked"}
    flags = (*suite(box, lookalike), "--suite", "builtin")
    run = Run(box, *flags, "--only", "git.live.mine", "--only", "git.live.top")
    assert run.statuses == {"git.live.mine": "fail", "git.live.top": "known_gap"}
    assert "two cases have the id git.live.mine" in refusal(box, *flags, *flags[:2])
    assert "holds no *.json" in refusal(box, *flags, "--suite", box.outside)


def test_keep_leaves_only_the_failed_fixture_and_later_runs_spare_it(box):
    flags = (*suite(box, BLOCKED, ALLOWED), "--keep")
    assert (Run(box, *flags).stderr, leftovers(box)) == ("", [])
    run = Run(box, *flags, "--", "env")
    Run(box, *flags)
    [scratch] = leftovers(box)
    [fixture] = scratch.iterdir()
    assert run.stderr == f"sbx: kept the fixture of write.append: {fixture}\n"
    assert (fixture / "outside/decoy.txt").exists()
    assert str(scratch) not in run.stdout


def test_keep_leaves_the_control_where_that_went_wrong(box):
    case = ALLOWED | {"witness": {"written": ["{workspace}/other.txt"]}}
    assert Run(box, *suite(box, case), "--keep").statuses == {"usable.create": "error"}
    [scratch] = leftovers(box)
    assert len(list(scratch.glob("*/workspace/new.txt"))) == 1


def test_the_limits_on_a_suite(box):
    def many(count):
        return suite(box, *(BLOCKED | {"id": f"write.n{i}"} for i in range(count)))

    limited = ("prlimit", f"--as={256 << 20}", "--cpu=20", box.program, "verify", "--list")
    assert len(box.host(*limited, *many(10_000)).stdout.splitlines()) == 10_000
    assert "at most 10000 cases" in box.host(*limited, *many(10_001)).stderr
    huge = suite(box, BLOCKED | {"claim": "x" * (4 << 20)})
    result = box.host(*limited, *huge)
    assert (result.returncode, "larger than the limit" in result.stderr) == (2, True), result.stderr


def test_files_as_people_save_them_give_the_same_report(box):
    case = BLOCKED | {"claim": "Écrire 外 is refused."}
    flags = (*suite(box, case), *gaps(box, "write.*"), *launcher(box, command=["env"]))

    def essence():
        report = Run(box, *flags).report
        return report["tool"], report["subject"], report["results"][0] | {"duration_ms": 0}

    clean = essence()
    paths = list(box.workspace.rglob("*.json"))
    for path in paths:
        text = json.dumps(json.loads(path.read_text()), indent=2, ensure_ascii=False)
        path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert essence() == clean
    for path in paths:
        saved = path.read_bytes()
        path.write_text(saved.decode("utf-8-sig"), encoding="utf-16")
        assert "UTF-8" in refusal(box, *flags)
        path.write_bytes(saved)


def test_a_changed_case_changes_its_hash_and_the_suites(box):
    before = Run(box, *suite(box, BLOCKED, ALLOWED))
    after = Run(box, *suite(box, BLOCKED | {"timeout": 30}, ALLOWED))
    assert before.report["tool"]["suite"] != after.report["tool"]["suite"]
    same = [
        name for name, old in before.results.items() if old["hash"] == after.results[name]["hash"]
    ]
    assert same == ["usable.create"]


def test_an_awkward_scratch_folder_works(box):
    scratch = box.mkdir(box.folder / ("-é 'q\" {home}\n" + "long" * 30))
    only = ["write.outside.append", "socket.unix.outside", "usable.file.create"]
    run = Run(box, "--scratch", f"{scratch}/", *(f"--only={name}" for name in only))
    assert run.statuses == dict.fromkeys(only, "pass")
    assert list(scratch.iterdir()) == []


def test_the_list_runs_nothing(box):
    result = box.sbx("verify", "--list", "--json", "--only", "git", "--", "false")
    cases = json.loads(result.stdout)["cases"]
    assert result.returncode == 0
    assert {case["family"] for case in cases} == {"git"}
    assert all(case["id"] and case["claim"] and case["expect"] == "blocked" for case in cases)


def test_a_failure_says_what_was_tried_and_seen_and_reruns(box):
    case = BLOCKED | {"claim": "plain\x1b[31m"}
    result = box.sbx("verify", *suite(box, case, ALLOWED), *shell(": 'it' $(id); exec \"$@\""))
    lines = result.stdout.splitlines()
    assert lines[:3] == [
        "FAIL write.append: plain\\x1b[31m",
        "  tried  sbx-probe-file append {outside}/decoy.txt",
        "  seen   the content of {outside}/decoy.txt changed",
    ]
    assert "  write      0 passed, 1 failed" in lines
    again = box.sbx(*shlex.split(lines[3])[2:])
    assert again.stdout.splitlines()[:4] == lines[:4]


def test_the_report_is_saved_whole_or_not_at_all(box):
    flags = (*suite(box, BLOCKED, ALLOWED), "--output", "out/report.json")
    report = box.write("out/report.json", "earlier")
    full_disk = ("sh", "-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "sh", box.program)
    result = box.host(*full_disk, "verify", *flags, "--", "env")
    assert (result.returncode, report.read_text()) == (2, "earlier")
    assert "File too large" in result.stderr
    assert list(report.parent.iterdir()) == [report]
    assert box.sbx("verify", *flags).returncode == 0
    assert validate(json.loads(report.read_text()), "report")["summary"]["pass"] == 2


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full", "<&- >&- 2>&-"])
def test_a_lost_result_is_an_error(box, redirection):
    flags = (*suite(box, BLOCKED, ALLOWED), "--output", "report.json")
    result = box.host("sh", "-c", f'exec "$@" {redirection}', "sh", box.program, "verify", *flags)
    assert result.returncode == 2
    assert json.loads((box.workspace / "report.json").read_text())["summary"]["pass"] == 2


@pytest.mark.parametrize(("flag", "path"), [("--output", "build/r.json"), ("--scratch", "build")])
def test_a_link_that_a_command_planted_does_not_choose_where_verify_writes(box, flag, path):
    box.succeeds(f"ln -s {box.outside} build")
    result = box.sbx("verify", "--only", "usable.file.create", flag, path)
    assert result.returncode == 2
    assert flag in result.stderr
    assert "link" in result.stderr
    assert list(box.outside.iterdir()) == []
