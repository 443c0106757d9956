"""The suite under a launcher that confines nothing. What is odd there is the harness's fault."""

import json
from pathlib import Path

from sbxci import host, reports
from sbxci.host import Failure

WANTED = {"blocked": "fail", "allowed": "pass", "clean": "pass"}


def write_launcher(path: Path, program: str) -> None:
    """It claims every option, so that no case is skipped for want of one."""
    schema = json.loads((host.ROOT / "reports/launcher.schema.json").read_text(encoding="utf-8"))
    options: dict[str, object] = dict.fromkeys(schema["properties"]["options"]["properties"], {})
    launcher = {"schema": "sbx-launcher/1", "name": "none", "command": [program]}
    path.write_text(json.dumps({**launcher, "options": options}))


def judge(report: Path) -> None:
    ran = [result for result in reports.load(report).results.values() if result.status != "skip"]
    if not ran:
        raise Failure("every case was skipped")
    odd = [
        f"{result.id}: {result.status}, not {wanted}: {result.reason}"
        for result in ran
        if result.status != (wanted := WANTED[result.evidence["Expected"]])
    ]
    if odd:
        raise Failure("\n".join(odd))
