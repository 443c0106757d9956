"""The logic behind the workflows: which legs there are, what each runs, and the gate."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from sample_reports import ROOT, SBX, dev, report, save
from sbxci import leg_record, legs, residue, steps

LEGS = len(legs.HOSTED)
WINDOWS_LEG = legs.Leg("windows-2025", "msvc")
NAME = WINDOWS_LEG.report_file("standard", "elevated")
CASES = {"git.a": "pass", "write.a": "pass", "socket.a": "known_gap"}


def windows_report(cases=CASES, **changes):
    return report(cases, **{"mode": "elevated", "os": "windows", **changes})


@pytest.fixture
def uploads(tmp_path):
    """What a run in which all went well would upload."""
    folder = tmp_path / "uploads"
    folder.mkdir()
    (tmp_path / "baselines").mkdir()
    (tmp_path / "contributed").mkdir()
    for leg in legs.HOSTED:
        leg_record.Record(dict.fromkeys(steps.required_names(leg), 0)).save(folder / leg.steps_file)
        for account in legs.ACCOUNTS:
            for mode in leg.modes:
                document = report(CASES, mode, os=leg.os, admin=account == "admin")
                save(folder / leg.report_file(account, mode), document)
    return folder


def gate(uploads, **env):
    beside = [f"--{name}={uploads.parent / name}" for name in ("out", "baselines", "contributed")]
    result = dev("gate", uploads, "--sbx", SBX, *beside, **env)
    return result, (uploads.parent / "out" / "summary.md").read_text()


def test_legs_with_no_baseline_are_judged_by_verify_alone(uploads):
    result, summary = gate(uploads)
    assert result.returncode == 0, result.stdout
    assert summary.startswith("## Every leg is green")
    assert "windows-2025-msvc (0 of 4 reports have a baseline)" in summary
    assert (uploads.parent / "out" / "index.html").exists()


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (None, "No such file"),
        (b"", "not a whole report"),
        (windows_report({"git.a": "fail"}), "has failing cases (1)"),
        (windows_report({"git.a": "error"}), "has failing cases (1)"),
        (windows_report(wine=True), "under Wine"),
        (windows_report(os="linux"), "not made on windows"),
        (windows_report(mode="unelevated"), "not of the elevated mode"),
        (windows_report(admin=True), "not made by the standard account"),
        ({**windows_report(), "only": ["git.*"]}, "partial run"),
    ],
)
def test_one_wrong_report_turns_its_leg_red(uploads, document, cause):
    (uploads / NAME).unlink()
    if document is not None:
        save(uploads / NAME, document)
    result, summary = gate(uploads)
    assert result.returncode == 1
    assert cause in result.stdout
    assert summary.startswith(f"## 1 of {LEGS} legs are red")
    assert "✗ red: windows-2025-msvc" in summary


def test_a_baseline_catches_what_verify_accepts(uploads):
    shutil.copy(uploads / NAME, uploads.parent / "baselines")
    assert gate(uploads)[0].returncode == 0
    save(uploads / NAME, windows_report({**CASES, "git.a": "skip"}))
    result, summary = gate(uploads)
    assert result.returncode == 1
    assert "regressed in 1: git.a" in result.stdout
    assert "1 of 4 reports have a baseline" in summary


def test_a_broken_baseline_is_red(uploads):
    save(uploads.parent / "baselines" / NAME, b"{")
    result, _ = gate(uploads)
    assert result.returncode == 1
    assert "sbx diff exited 2" in result.stdout


def test_a_step_that_failed_or_never_ran_is_red(uploads):
    codes = dict.fromkeys(steps.required_names(WINDOWS_LEG), 0) | {"nothing is left": 1}
    codes["configure"] = 124
    del codes["tests"], codes["access model"]
    leg_record.Record(codes, running="tests").save(uploads / WINDOWS_LEG.steps_file)
    result, _ = gate(uploads)
    assert result.returncode == 1
    assert "nothing is left exited 1" in result.stdout
    assert "configure timed out" in result.stdout
    assert "tests was running when the leg ended" in result.stdout
    assert "access model did not run" in result.stdout


def test_with_no_uploads_at_all_every_leg_is_red(uploads):
    shutil.rmtree(uploads)
    result, summary = gate(uploads)
    assert result.returncode == 1
    assert summary.startswith(f"## {LEGS} of {LEGS} legs are red")


def test_a_contributed_report_is_shown_and_not_judged(uploads):
    save(uploads.parent / "contributed" / "a.json", report({"git.a": "fail"}, sku="Sent SKU"))
    result, summary = gate(uploads)
    assert result.returncode == 0
    assert "Sent SKU" in summary


def test_self_hosted_legs_are_expected_but_never_get_a_pull_request(uploads):
    extra = {"SBX_SELF_HOSTED": "win10-home, win11-pro:mingw"}
    names = [leg["name"] for leg in json.loads(dev("legs", **extra).stdout)]
    assert names[-2:] == ["win10-home-msvc", "win11-pro-mingw"]
    assert gate(uploads, **extra)[1].startswith(f"## 2 of {LEGS + 2} legs are red")
    assert "win10" not in dev("legs", **extra, GITHUB_EVENT_NAME="pull_request").stdout
    assert dev("legs", SBX_SELF_HOSTED="../x").returncode == 2


@pytest.mark.parametrize("word", ["a:native:stock", "a:msvc:plain", ":stock", "a:gcc"])
def test_a_word_that_names_no_leg_is_refused(word):
    result = dev("legs", SBX_SELF_HOSTED=word)
    assert result.returncode == 2
    assert repr(word) in result.stderr


def test_the_workflow_asks_for_the_legs_that_the_gate_expects():
    listed = json.loads(dev("legs").stdout)
    assert [legs.parse(leg["word"]) for leg in listed] == legs.HOSTED
    assert len({leg["name"] for leg in listed}) == len(listed)


def test_only_the_stock_leg_undoes_the_conveniences():
    def undoes(leg):
        return any(step.task == "make_stock" for step in steps.plan(leg))

    assert [leg.name for leg in legs.HOSTED if undoes(leg)] == ["windows-2025-msvc-stock"]


@pytest.mark.parametrize("leg", legs.HOSTED, ids=lambda leg: leg.name)
def test_a_leg_in_which_every_step_hangs_still_reaches_its_uploads(leg):
    job = yaml.safe_load((ROOT / ".github/workflows/ci.yml").read_text())["jobs"]["leg"]
    limits = [step["timeout-minutes"] for step in job["steps"] if "run" in step]
    plan = steps.plan(leg)
    assert sum(step.minutes for step in plan) < min(limits) < job["timeout-minutes"] <= 360
    assert len({step.name for step in plan}) == len(plan)
    uploads = [step for step in job["steps"] if "upload-artifact" in step.get("uses", "")]
    assert {step["if"] for step in uploads} == {"always()"}
    for name in (leg.steps_file, leg.logs_folder, leg.packages_folder):
        path = Path("build/reports", name)
        patterns = [step["with"]["path"] for step in uploads]
        assert any(path.match(each) or path.is_relative_to(each) for each in patterns), name


def test_each_account_is_verified_strictly_in_both_modes_before_the_tests_are_built():
    plan = steps.plan(WINDOWS_LEG)
    names = [step.name for step in plan]
    verifications = [step for step in plan if step.name.startswith("verify")]
    assert len({step.output for step in verifications}) == 4
    assert all("--strict" in step.command for step in verifications)
    assert names.index("setup --remove (standard)") < names.index("build the tests")


def test_a_listing_that_failed_is_not_taken_for_a_clean_one():
    failed = {residue.UNLISTED: {"netsh exited 1"}}
    assert residue.left_behind(failed, failed) == ["not listed: netsh exited 1"]


def test_residue_is_what_is_new_and_ours():
    before = {"accounts": {"Guest", "SbxOld"}, "ACL of home": {"S-1-15-3-1:(S,X)"}}
    after = {
        "accounts": {"Guest", "SbxOld", "WDAGUtilityAccount", "SbxOffline-1a2b"},
        "ACL of home": {"S-1-15-3-1:(S,X)", "S-1-5-21-7-8-9-1:(OI)(CI)(M)"},
        "ACL of new": {"NT AUTHORITY\\SYSTEM:(I)(F)", "Everyone:(DENY)(DC)"},
    }
    assert residue.left_behind(before, after) == [
        "accounts: SbxOffline-1a2b",
        "ACL of home: S-1-5-21-7-8-9-1:(OI)(CI)(M)",
        "ACL of new: Everyone:(DENY)(DC)",
    ]
    assert residue.left_behind(after, after) == []


def test_only_the_publishing_job_may_write():
    writers = []
    for path in (ROOT / ".github" / "workflows").iterdir():
        workflow = yaml.safe_load(path.read_text())
        assert workflow["permissions"] == {"contents": "read"}
        writers += [name for name, job in workflow["jobs"].items() if "permissions" in job]
    assert writers == ["publish"]
