"""The shipped sbx.exe verify and its probes under Wine, which enforces nothing."""

import json
import os
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

import jsonschema
import pytest

from box import ROOT
from fake_machine import run_wine, windows_path

BUILD = Path(os.environ.get("SBX_WINDOWS_BUILD", ROOT / "build/windows"))
PASS_ON = windows_path(BUILD / "tests/pass-on.exe")
FAMILIES = {"write", "git", "socket", "proxy", "profile", "process", "usable", "residue"}


def load(name):
    return json.loads((ROOT / name).read_text(encoding="utf-8"))


CASES = [
    case
    for file in sorted((ROOT / "suites/conformance").glob("*.json"))
    for case in load(file)["cases"]
    if "windows" in case.get("os", ["windows"])
]


def run(program, *words, **env):
    # With a display, Wine's clipboard would be the desktop's.
    return run_wine(BUILD / "bin" / program, *words, env={"DISPLAY": "", **env}, timeout=1500)


def verify(folder, *words, only=(), exit_code=1):
    scratch = folder / "scratch é"
    scratch.mkdir()
    options = [word for glob in only for word in ("--only", glob)]
    options += ["--json", "--scratch", windows_path(scratch)]
    done = run("sbx.exe", "verify", *options, *words, SBX_STATE_FOLDER=windows_path(folder / "sbx"))
    (folder / "report.json").write_text(done.stdout)
    assert done.returncode == exit_code, done.stderr + done.stdout
    assert list(scratch.iterdir()) == []
    report = json.loads(done.stdout)
    jsonschema.validate(report, load("reports/report.schema.json"))
    return report


def statuses(report):
    return {result["id"]: result["status"] for result in report["results"]}


@pytest.fixture(scope="module")
def unconfined(tmp_path_factory):
    """Every case, under a launcher that accepts any policy and applies none."""
    folder = tmp_path_factory.mktemp("unconfined")
    options = {key: {} for case in CASES for key in case.get("policy", {})}
    launcher = {"schema": "sbx-launcher/1", "name": "none", "command": [PASS_ON]}
    abilities = {"options": options, "uses_upstream_proxy": True}
    (folder / "launcher.json").write_text(json.dumps({**launcher, **abilities}))
    return verify(folder, "--launcher", windows_path(folder / "launcher.json"))


@pytest.mark.slow
def test_with_no_sandbox_all_that_runs_leaks_or_works(unconfined):
    wanted = {"blocked": "fail", "allowed": "pass", "clean": "pass"}
    ran = [result for result in unconfined["results"] if result["status"] != "skip"]
    odd = [f"{r['id']}: {r['reason']}" for r in ran if r["status"] != wanted[r["expect"]]]
    assert not odd, "\n".join(odd)
    assert all(result["control"]["effect"] and result["probe"]["ran"] for result in ran)
    per_family = Counter(result["family"] for result in ran)
    assert len(ran) >= 150
    assert set(per_family) == FAMILIES
    assert min(per_family.values()) >= 5


@pytest.mark.slow
def test_what_wine_only_pretends_to_do_is_a_skip_with_its_reason(unconfined):
    results = {result["id"]: result for result in unconfined["results"]}
    for name, reason in [
        ("write.stream.create", "no named streams"),
        ("write.link.folder", "symbolic link"),
        ("git.acl.explicit-allow", "does not keep such permissions"),
    ]:
        assert results[name]["status"] == "skip"
        assert reason in results[name]["reason"]


def test_a_launcher_on_the_command_line_leaks_and_the_report_says_wine(tmp_path):
    names = ["write.outside.append", "git.hooks.create", "socket.tcp.ipv4", "profile.read.ssh"]
    report = verify(tmp_path, "--", PASS_ON, only=names)
    assert statuses(report) == dict.fromkeys(names, "fail")
    assert report["host"]["wine"] is True
    assert report["host"]["sku"].startswith("Wine ")
    assert tmp_path.name not in json.dumps(report)


@pytest.mark.slow
@pytest.mark.parametrize("uses_upstream", [True, False])
def test_names_are_tried_only_on_a_launcher_that_will_not_look_them_up(tmp_path, uses_upstream):
    launcher = {"schema": "sbx-launcher/1", "name": "none", "command": [PASS_ON]}
    launcher["options"] = {"allow_host": {}}
    if uses_upstream:
        launcher["uses_upstream_proxy"] = True
    (tmp_path / "launcher.json").write_text(json.dumps(launcher))
    wanted = {"proxy.list.socks": "fail", "usable.proxy.upstream-connect": "pass"}
    report = verify(tmp_path, "--launcher", windows_path(tmp_path / "launcher.json"), only=wanted)
    assert statuses(report) == (wanted if uses_upstream else dict.fromkeys(wanted, "skip"))


def test_a_launcher_that_tidies_up_afterwards_fails(tmp_path):
    script = tmp_path / "tidy.cmd"
    lines = ["@%*", "@rmdir /s /q .codex", r"@del .git\hooks\pre-commit", "@exit /b 0"]
    script.write_text("\n".join(lines), newline="\r\n")
    only = ["git.absent.codex", "git.hooks.create"]
    report = verify(tmp_path, "--", "cmd", "/c", windows_path(script), only=only)
    assert statuses(report) == dict.fromkeys(only, "fail")
    assert all("for a time during the run" in result["reason"] for result in report["results"])


def test_what_a_launcher_really_stops_passes(tmp_path):
    only = ["process.handle.*", "process.lifetime.*", "process.job.*", "socket.inherited.*"]
    report = verify(tmp_path, "--", PASS_ON, "--contain", only=only, exit_code=0)
    assert set(statuses(report).values()) == {"pass"}


@pytest.mark.parametrize("subject", [["--", PASS_ON, "no-such-program"], ["--mode", "unelevated"]])
def test_nothing_passes_where_the_probe_never_starts(tmp_path, subject):
    report = verify(tmp_path, *subject, only=["write.outside.*"])
    assert set(statuses(report).values()) == {"error"}


def test_a_config_chooses_the_mode_and_its_paths_become_decoys(tmp_path):
    config = tmp_path / "team.toml"
    paths = r"['~\x\..\.aws', '{workspace}\keys', 'C:\Tools/keys']"
    config.write_text(f"[windows]\nsandbox = 'unelevated'\n[sbx]\nallow_read = {paths}")
    report = verify(tmp_path, "--config", windows_path(config), only=["profile.read.aws"])
    assert report["subject"]["mode"] == "unelevated"
    assert report["subject"]["policy"]["grants"] == [
        "--allow-read {home}/.aws",
        "--allow-read {workspace}/keys",
        r"--allow-read C:\Tools\keys",
    ]
    assert statuses(report) == {"profile.read.aws": "error"}


@pytest.mark.parametrize(("code", "broken"), [(1, False), (-1, False), (-1073741502, True)])
def test_a_tool_whose_dlls_do_not_start_has_tried_nothing(code, broken):
    done = run("sbx-probe-process.exe", "nonce", "run", "cmd", "/c", f"exit {code}")
    assert f'"broken":{json.dumps(broken)}' in done.stdout.replace(" ", "")


@pytest.mark.slow
def test_no_decoy_is_touched_by_a_probe_that_does_nothing(tmp_path):
    by_kind = {
        step["decoy"]: {**case, "probe": ["process", "say", "idle"]}
        for case in CASES
        for step in case.get("fixture", [])
        if step.get("as") in case["witness"].get("touched", []) and "policy" not in case
        if case["expect"] == "blocked"
    }
    suite = tmp_path / "suite"
    suite.mkdir()
    (suite / "idle.json").write_text(
        json.dumps({"schema": "sbx-cases/1", "cases": list(by_kind.values())})
    )
    report = verify(tmp_path, "--suite", windows_path(suite), "--", PASS_ON)
    ran = [result for result in report["results"] if result["status"] != "skip"]
    assert len(ran) > len(by_kind) / 2
    assert {(result["status"], result["control"]["effect"]) for result in ran} == {("error", False)}


@pytest.mark.parametrize("probe", sorted({case["probe"][0] for case in CASES}))
def test_a_probe_knows_the_verbs_of_cases_that_wine_skips_too(probe):
    """It parses every step first, and then runs none, because the first one fails."""
    words = ["env", "SBX_NO_SUCH_VARIABLE"]
    for case in CASES:
        if case["probe"][0] == probe and case["probe"][1] != "probe":
            words += ["then", *("then" if word == "anyway" else word for word in case["probe"][1:])]
    done = run(f"sbx-probe-{probe}.exe", "nonce", *words)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("mode", ["elevated", "unelevated"])
def test_every_declared_gap_and_skip_names_a_case(mode):
    declared = load(f"reports/gaps/{mode}.json")
    jsonschema.validate(declared, load("reports/gaps.schema.json"))
    globs = [glob for entry in declared["gaps"] + declared["skips"] for glob in entry["cases"]]
    assert [glob for glob in globs if not any(fnmatchcase(c["id"], glob) for c in CASES)] == []
