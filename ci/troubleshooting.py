"""Writes docs/reference/checks.md from the check table of a built sbx."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/reference/checks.md"
SYSTEMS = {None: "Linux and Windows", "linux": "Linux", "windows": "Windows"}

INTRODUCTION = """\
<!-- Generated from src/doctor/checks_*.c by `python3 ci/troubleshooting.py`. -->
# The doctor's checks

What [`sbx doctor`](../troubleshooting.md) can find, with its error codes and its fix.
The doctor fills in the words in capitals. Commands for Windows are for PowerShell.
"""


def name_fields(text: str) -> str:
    """A field such as {quoted /policy.workspace} becomes WORKSPACE."""

    def name(field: re.Match[str]) -> str:
        unnamed = "PATH" if field[1].startswith("quoted") else "…"
        return re.split(r"[ ./]", field[1])[-1].upper() or unnamed

    return re.sub(r"\{([^}]*)\}", name, text)


def describe_rule(rule: dict[str, Any]) -> str:
    advice, *commands = name_fields(rule["fix"]).split("\n")
    fix = " ".join([advice, *(f"`{command}`" for command in commands)])
    return f"| {rule['status']} | {name_fields(rule['says'])} | {fix} |"


def describe_check(check: dict[str, Any]) -> str:
    codes = f" Errors: {check['codes']}." if check["codes"] else ""
    rows = [describe_rule(rule) for rule in check["rules"] if rule["fix"]]
    head = [f"## {check['id']}", "", f"{check['title']} ({SYSTEMS[check['os']]}).{codes}", ""]
    return "\n".join([*head, "| | Finding | Fix |", "|---|---|---|", *rows, ""])


def render(sbx: Path) -> str:
    listed = subprocess.run([sbx, "doctor", "--list", "--json"], capture_output=True, check=True)
    return "\n".join([INTRODUCTION, *map(describe_check, json.loads(listed.stdout)["checks"])])


if __name__ == "__main__":
    program = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "build/native/bin/sbx"
    PAGE.write_text(render(program), encoding="utf-8", newline="\n")
