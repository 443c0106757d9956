"""The check table, judged over made-up facts through `sbx doctor --facts`."""

import json
import re
import subprocess

import pytest

import troubleshooting
from box import ROOT
from doctor_facts import LINUX, WINDOWS, changed
from doctor_faults import ON_LINUX, ON_WINDOWS

SBX = ROOT / "build/native/bin/sbx"
FAULTS = [
    pytest.param(healthy, check, place, *fault, id=f"{check}-{place}")
    for healthy, table in [(LINUX, ON_LINUX), (WINDOWS, ON_WINDOWS)]
    for check, faults in table.items()
    for place, fault in enumerate(faults)
]


def doctor(*words):
    return subprocess.run([SBX, "doctor", *words], capture_output=True, encoding="utf-8")


def table():
    return {check["id"]: check for check in json.loads(doctor("--list", "--json").stdout)["checks"]}


@pytest.fixture
def judge(tmp_path):
    def run(facts, *words):
        saved = tmp_path / "facts.json"
        saved.write_text(json.dumps({"schema": "sbx-doctor/1", "host": {}, "facts": facts}))
        return doctor("--facts", saved, *words)

    return run


def checks_of(result):
    return {check["id"]: check for check in json.loads(result.stdout)["checks"]}


@pytest.mark.parametrize("facts", [LINUX, WINDOWS], ids=["linux", "windows"])
def test_healthy_facts_trip_no_rule(judge, facts):
    result = judge(facts, "--json", "--strict")
    expected = [name for name, check in table().items() if check["os"] in (None, facts["os"])]
    statuses = {name: check["status"] for name, check in checks_of(result).items()}
    assert statuses == dict.fromkeys(expected, "ok")
    assert result.returncode == 0
    assert "?" not in result.stdout


@pytest.mark.parametrize(("healthy", "name", "place", "changes", "status", "words"), FAULTS)
def test_a_fault_trips_its_rule(judge, healthy, name, place, changes, status, words):
    result = judge(changed(healthy, changes), "--json", name)
    [check] = checks_of(result).values()
    said = f"{check['summary']}\n{check['fix']}"
    assert (check["status"], result.returncode) == (status, int(status == "fail"))
    assert [problem["rule"] for problem in check["problems"]] == [place] * (status != "skip")
    assert bool(check["fix"]) == (status != "skip")
    assert words in said
    assert "?" not in said, "a text names a fact that is not there"


def test_every_rule_has_a_fault():
    tested = {name: len(faults) for name, faults in (ON_LINUX | ON_WINDOWS).items()}
    assert tested == {name: len(check["rules"]) for name, check in table().items()}


def test_every_check_in_the_sources_is_listed():
    sources = "".join(path.read_text() for path in ROOT.glob("src/doctor/checks_*.c"))
    assert sorted(re.findall(r'\.id = "([^"]+)"', sources)) == sorted(table())


def test_every_check_that_an_error_names_exists():
    pattern = r'(?:sbx_advise\(\s*[^,]+,|check =|sbx_refusal_add\(\w+,)\s*"([^"]+)"'
    named = {
        name for path in ROOT.glob("src/**/*.c") for name in re.findall(pattern, path.read_text())
    }
    assert {"linux.nested", "token.restricted", "config.valid"} <= named
    assert named <= set(table())


def test_the_troubleshooting_page_is_current():
    page = troubleshooting.PAGE.read_text(encoding="utf-8")
    assert page == troubleshooting.render(SBX), "run: python3 ci/troubleshooting.py"
    assert "ERROR_LOGON_FAILURE (1326)" in page


@pytest.mark.parametrize("os", ["linux", "windows"])
def test_no_check_is_ok_without_its_facts(judge, os):
    checks = checks_of(judge({"os": os}, "--json"))
    assert {check["status"] for check in checks.values()} == {"warn"}


@pytest.mark.parametrize("junk", [7, "text", None, [1], {"enforced": True}])
def test_a_fact_of_the_wrong_shape_spoils_its_own_check_alone(judge, junk):
    checks = checks_of(judge(WINDOWS | {"token": junk}, "--json"))
    assert [name for name, check in checks.items() if check["status"] != "ok"] == [
        "token.restricted"
    ]


def test_a_topic_that_could_not_be_read_gives_its_error(judge):
    facts = {name: value for name, value in WINDOWS.items() if name != "sessions"}
    result = judge(facts | {"errors": {"sessions": "LSA is away"}})
    assert "accounts.leftovers: could not be checked: LSA is away" in result.stdout


def test_the_check_that_an_error_names_fails(judge):
    refusal = {"check": "reads.leases", "message": "a lease", "fix": "Wait."}
    check = checks_of(judge(WINDOWS | {"refusals": [refusal]}, "--json"))["reads.leases"]
    assert (check["status"], check["summary"], check["fix"]) == ("fail", "a lease", "Wait.")


def test_the_text_has_a_line_per_area_then_problems_and_a_count(judge):
    facts = changed(LINUX, {"placeholders": [f"/work/{n}" for n in range(7)]})
    result = judge(
        facts, "workspace.placeholders", "workspace.roots", "config.valid", "token.restricted"
    )
    leftovers = [
        f"workspace.placeholders: a killed run left the placeholder /work/{n}" for n in range(5)
    ]
    assert result.stdout.splitlines() == [
        "ok    config     linux mode, from the defaults",
        "skip  token      for windows only",
        "warn  workspace  1 ok, 1 with a warning",
        *(f"      warn  {line}" for line in leftovers),
        "            Let sbx repair it:",
        "              sbx doctor --fix",
        "            and 2 more",
        "",
        "4 checks: 2 ok, 1 skipped, 1 with a warning",
    ]
    assert (result.returncode, judge(facts, "--strict").returncode) == (0, 1)


def test_a_name_stays_text_in_a_command_and_on_the_terminal(judge):
    name = "C:\\a'; calc \u2019$x\n\x1b[2J"
    result = judge(changed(WINDOWS, {"tree/closed": [name]}))
    assert "icacls 'c:\\a''; calc \u2019\u2019$x\\x0a\\x1b[2j' /reset" in result.stdout.lower()
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "saved.json"),
        (b'{"schema": "sbx-report/1"}', "sbx-report/1"),
        (b'{"schema": "sbx-doctor/1", "facts": {}}', "facts.os"),
        ('{"schema": "sbx-doctor/1"}'.encode("utf-16"), "UTF-8"),
        (b" " * (4 * 1024 * 1024 + 1), "saved.json"),
    ],
    ids=["empty", "a report", "no os", "UTF-16", "too big"],
)
def test_a_file_that_holds_no_facts_is_bad_input(tmp_path, content, words):
    (tmp_path / "saved.json").write_bytes(content)
    result = doctor("--facts", tmp_path / "saved.json")
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr


def test_a_bom_and_crlf_change_nothing(judge, tmp_path):
    text = json.dumps({"schema": "sbx-doctor/1", "facts": LINUX}, indent=1)
    (tmp_path / "saved.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert doctor("--facts", tmp_path / "saved.json").stdout == judge(LINUX).stdout != ""


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("nonsense", "no check for linux is called nonsense"),
        ("token", "no check for linux is called token"),
        ("--fix", "takes no --fix"),
        ("--network", "no POLICY flag"),
        ("--list", "--list does not look at this machine"),
    ],
)
def test_bad_usage(judge, word, cause):
    result = judge(LINUX, word)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("changes", "failed", "words"),
    [
        ({}, [], "did not look"),
        ({"error": "no map", "apparmor_restriction": 1}, ["linux.namespaces"], "sudo sbx setup"),
        (
            {"error": "no map", "container": "Docker"},
            ["linux.namespaces", "linux.container"],
            "map",
        ),
    ],
)
def test_facts_saved_by_the_first_release(judge, changes, failed, words):
    settings = ("max_user_namespaces", "unprivileged_userns_clone", "apparmor_restriction")
    facts = {
        name: topic for name, topic in LINUX.items() if name not in ("surroundings", "network")
    }
    facts["probes"] = {name: trial for name, trial in LINUX["probes"].items() if name != "proxy"}
    facts["kernel"] = {key: fact for key, fact in LINUX["kernel"].items() if "broker" not in key}
    facts["namespaces"] = dict.fromkeys(("error", "container", *settings)) | changes
    result = judge(facts, "--json")
    checks = checks_of(result)
    assert [name for name, check in checks.items() if check["status"] == "fail"] == failed
    assert checks["linux.nested"]["status"] == checks["linux.wsl"]["status"] == "skip"
    assert words in result.stdout
    assert "could not be checked" not in result.stdout
