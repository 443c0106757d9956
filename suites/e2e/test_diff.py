"""`sbx diff` on the real binary."""

import codecs
import json
import resource
import subprocess

import jsonschema
import pytest

from sample_reports import ROOT, SBX, STATUSES, broken_reports, report, save

SCHEMA = json.loads((ROOT / "reports" / "diff.schema.json").read_text())
LISTS = {"R": "regressions", "F": "fixes", "A": "added", "G": "removed", "C": "changed"}
# The old status down, and the new one across: pass, fail, known_gap, skip, error, absent.
TRANSITIONS = {
    "pass": ".RRRRR",
    "fail": "F.RCRG",
    "known_gap": "FR.CRG",
    "skip": "FRR.RG",
    "error": "FRRC.G",
    None: "ARRAR.",
}


def run_diff(*args, **options):
    return subprocess.run([SBX, "diff", *args], capture_output=True, text=True, **options)


@pytest.fixture
def diff(tmp_path):
    def compare(old, new, *flags):
        return run_diff(*flags, save(tmp_path / "old.json", old), save(tmp_path / "new.json", new))

    return compare


def test_the_samples_are_what_verify_writes():
    schema = json.loads((ROOT / "reports" / "report.schema.json").read_text())
    jsonschema.validate(report({f"git.{status}": status for status in STATUSES}), schema)


@pytest.mark.parametrize("was", TRANSITIONS)
@pytest.mark.parametrize("now", [*STATUSES, None])
def test_every_transition(diff, was, now):
    old, new = (report({"write.b": "pass", **({"git.a": s} if s else {})}) for s in (was, now))
    expected = LISTS.get(TRANSITIONS[was][[*STATUSES, None].index(now)])

    result = diff(old, new, "--json")
    document = json.loads(result.stdout)
    jsonschema.validate(document, SCHEMA)
    found = {name: [change["id"] for change in document[name]] for name in LISTS.values()}
    assert found == {name: ["git.a"] if name == expected else [] for name in LISTS.values()}
    assert result.returncode == (1 if expected == "regressions" else 0)


def test_regressions_come_first_with_the_evidence_of_both_sides(diff):
    old = report({"git.gone": "skip", "git.fixed": "fail", "git.worse": "pass", "git.bad": "fail"})
    new = report({"git.new": "pass", "git.fixed": "pass", "git.worse": "fail", "git.bad": "fail"})
    text = diff(old, new).stdout
    assert text.startswith(
        "Regressions (1)\n"
        "  git.worse: pass -> fail\n"
        "      The claim of git.worse.\n"
        "      old  control: effect; probe: EROFS (30); witness: no effect (no change)\n"
        "      new  control: effect; probe: no error; witness: effect (the decoy changed);"
    )
    assert text.index("git.fixed") < text.index("git.new") < text.index("git.gone")
    assert text.endswith("1 unchanged (1 still failing)\n")


def test_lost_passes_are_counted_apart_from_new_failures(diff):
    old = report(dict.fromkeys(["git.a", "git.b", "git.c", "git.d", "git.e", "git.f"], "pass"))
    new = report({"git.a": "error", "git.b": "skip", "git.c": "skip"})
    text = diff(old, new).stdout
    sections = [section.split("\n")[0] for section in text.split("\n\n")]
    assert sections[:3] == [
        "Regressions (1)",
        "Passes lost to a skip (2)",
        "Passes that are gone (3)",
    ]
    assert sections[3].startswith(
        "6 regressed (1 newly failing, 2 lost to a skip, 3 gone), 0 fixed"
    )
    counts = json.loads(diff(old, new, "--json").stdout)["regressed"]
    assert counts == {"failing": 1, "skipped": 2, "gone": 3}


def test_only_narrows_the_comparison_and_the_verdict(diff):
    old = report({"git.a": "pass", "write.b": "pass", "write.c": "fail", "socket.d": "pass"})
    new = report({"git.a": "fail", "write.b": "pass", "write.c": "pass"})
    narrow = diff(old, new, "--only", "write")
    assert narrow.returncode == 0
    assert narrow.stdout.endswith("1 fixed, 0 new, 0 removed, 0 changed otherwise, 1 unchanged\n")
    assert "note" not in narrow.stdout
    wider = diff(old, new, "--only", "write", "--only", "*.d", "--json")
    assert wider.returncode == 1
    assert [change["id"] for change in json.loads(wider.stdout)["regressions"]] == ["socket.d"]


def test_an_only_that_matches_nothing_is_no_success(diff):
    same = report({"git.a": "pass"})
    result = diff(same, same, "--only", "git", "--only", "gti")
    assert (result.returncode, result.stdout) == (2, "")
    assert "--only gti matches no case" in result.stderr


def test_a_sandbox_that_lost_a_protection_is_named_by_its_case(ordinary_box):
    box = ordinary_box
    for name, flags in {"old": [], "same": [], "mutant": ["--write", ".git/hooks"]}.items():
        launcher = [box.program, "run", *flags, "--"]
        box.sbx("verify", "--only", "git.hooks.create", "--output", f"{name}.json", "--", *launcher)
    assert box.sbx("diff", "old.json", "same.json").returncode == 0
    result = box.sbx("diff", "old.json", "mutant.json")
    assert result.returncode == 1
    assert "git.hooks.create: pass -> fail" in result.stdout


def test_the_summary_does_not_decide(diff):
    old, new = report({"git.a": "pass"}), report({"git.a": "fail"})
    hidden = diff(old, {**new, "summary": old["summary"]})
    assert hidden.returncode == 1
    assert "new report's summary does not match" in hidden.stdout
    assert diff(old, {**old, "summary": new["summary"]}).returncode == 0


def test_notes_say_how_the_runs_differ(diff):
    old = report({"git.a": "pass"})
    new = report({"git.a": "pass"}, mode="elevated", sku="Other OS", wine=True)
    new["tool"]["suite"] = "ef01"
    new["only"] = ["git.*"]
    result = diff(old, new)
    assert result.returncode == 0
    for words in ['"Sample OS", now "Other OS"', "Wine", "mode differs", "suite differs", "git.*"]:
        assert words in result.stdout
    assert "note" not in diff(old, {**old, "only": []}).stdout


@pytest.mark.parametrize("field", ["hash", "claim", "expect"])
def test_a_changed_definition_is_marked_although_the_case_still_passes(diff, field):
    old, new = report({"git.a": "pass"}), report({"git.a": "pass"})
    new["results"][0][field] = "allowed"
    result = diff(old, new)
    assert result.returncode == 0
    assert "git.a: pass -> pass (definition changed)" in result.stdout


@pytest.mark.parametrize("cause", broken_reports())
def test_what_is_not_a_whole_report_is_refused(diff, cause):
    good, broken = report({"git.a": "pass"}), broken_reports()[cause]
    result = diff(good, broken, "--json")
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert diff(broken, good).returncode == 2


def test_a_report_as_notepad_saves_it_is_the_same_report(diff):
    document = report({"git.a": "pass"}, sku="Система 十一")
    text = json.dumps(document, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    result = diff(document, codecs.BOM_UTF8 + text.encode())
    assert (result.returncode, result.stdout) == (0, diff(document, document).stdout)


def test_a_report_cannot_write_to_the_terminal_or_forge_a_line(diff):
    hostile = "\x1b[2J\x9b\r\nFixes (9)"
    new = report({"git.a" + hostile: "fail"}, sku=hostile)
    new["results"][0] |= {"reason": hostile, "probe": {"ran": True, "code": 1, "name": hostile}}
    refusal = diff(new, {**new, "schema": hostile}).stderr
    for text in (diff(report({"git.a": "pass"}), new).stdout, refusal):
        assert "Fixes (9)" in text
        assert not any(mark in text for mark in ("\x1b", "\x9b", "\nFixes"))


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))


def test_the_most_results_are_compared_and_an_endless_file_is_refused(tmp_path):
    most = save(tmp_path / "most.json", report({f"git.c{n}": "pass" for n in range(10_000)}))
    assert "10000 unchanged" in run_diff(most, most, preexec_fn=cap_memory).stdout

    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(8 << 30)
    for path in (tmp_path / "huge.json", "/dev/zero"):
        result = run_diff(most, path, preexec_fn=cap_memory, timeout=120)
        assert result.returncode == 2
        assert str(path) in result.stderr


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "was given 0"),
        (["a"], "was given 1"),
        (["a", "b", "c"], "was given 3"),
        (["--jsno"], "unknown option --jsno"),
        (["absent", "absent"], "cannot read absent: No such file"),
    ],
)
def test_bad_usage_exits_2(args, cause):
    result = run_diff(*args)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
