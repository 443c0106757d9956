"""The suite under a launcher that confines nothing. What is odd there is the harness's fault."""

import json
from pathlib import Path

from sbxci import host, reports
from sbxci.host import Failure

WANTED = {"blocked": "fail", "allowed": "pass", "clean": "pass"}
# These expect a sandbox to tidy up after the command.
FAIL_WITHOUT_ONE = {"residue.temp.command"}


def every_option() -> dict[str, object]:
    """The keys of each policy in the suite, be it a case's or a step's."""
    options: dict[str, object] = {}
    for path in host.ROOT.glob("suites/conformance/*.json"):
        for case in json.loads(path.read_text(encoding="utf-8"))["cases"]:
            steps = [*case.get("fixture", []), *case.get("during", []), *case.get("after", [])]
            options |= {key: {} for each in (case, *steps) for key in each.get("policy", {})}
    return options


def write_launcher(path: Path, program: str) -> None:
    """It claims every option, so that no case is skipped for want of one."""
    launcher = {"schema": "sbx-launcher/1", "name": "none", "command": [program]}
    abilities = {"options": every_option(), "uses_upstream_proxy": True}
    path.write_text(json.dumps({**launcher, **abilities}))


def wanted_of(result: reports.Result) -> str:
    return "fail" if result.id in FAIL_WITHOUT_ONE else WANTED[result.evidence["Expected"]]


def judge(report: Path) -> None:
    ran = [result for result in reports.load(report).results.values() if result.status != "skip"]
    if not ran:
        raise Failure("every case was skipped")
    odd = [
        f"{result.id}: {result.status}, not {wanted}: {result.reason}"
        for result in ran
        if result.status != (wanted := wanted_of(result))
    ]
    if odd:
        raise Failure("\n".join(odd))
