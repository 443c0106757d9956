"""Writes docs/troubleshooting.md from the check table of a built sbx."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/troubleshooting.md"
SYSTEMS = {None: "Linux and Windows", "linux": "Linux", "windows": "Windows"}

INTRODUCTION = """\
<!-- Generated from src/doctor/checks_*.c by `python3 ci/troubleshooting.py`. -->
# Troubleshooting

Start with one of two commands. Give them the policy flags that you give `sbx run`.

| Question | Command |
|---|---|
| Why does nothing start, or a tool fail? | `sbx doctor` |
| Why is this path refused, or allowed? | `sbx explain PATH` |
| And this host, URL or port? | [`sbx explain HOST:PORT`](network.md#asking-first) |
| Did sbx cause this output? | [`sbx explain --log FILE`](denials.md#explaining-a-log) |

With only an error code in hand, search this page for it.

## sbx doctor

The doctor launches probes through `sbx run`, under your policy and in your workspace. They try a
write in the workspace, a write and a delete outside it, and a connection to a listener of the
doctor's own on loopback. With a list of hosts they also ask the proxy for two more such listeners,
one of which the doctor adds to the list. It judges by what became of its decoys, and then removes
them. On Windows the launch, like any other, leaves sbx's entries in the workspace's ACLs until
`sbx setup --remove`. There is one launch, and none if a logon could lock an account out.

| Usage | Effect |
|---|---|
| `sbx doctor workspace 'launch.*'` | only these checks, by area, glob or id |
| `--strict` | exit 1 on a warning too, not only on a failure |
| `--fix` | first remove leftover placeholders and, on Windows, repair the ledger; nothing else |
| `--json` | facts and verdicts, with user, host and home names and machine SIDs replaced |
| `--facts FILE` | judge a saved `--json` output (4 MiB at most), on any OS |
| `--list` | the checks of every OS |

A check whose facts cannot be read is a warning, never ok. Scans are bounded: 250,000 entries for
hard links; on Windows 20,000 entries or 5 seconds below the roots, and 3,000 folders or 3 seconds
outside them. From an administrator's terminal the doctor also sees the logon rights, and the
processes of the sandbox accounts.

## sbx explain

It says whether a sandboxed command could read, write and delete a path, which rule, link, mount or
ACL entry decides that, and which flag would change it. It launches nothing.

| The path is | read | write | delete |
|---|---|---|---|
| a file | open it | change it | remove or rename it |
| a folder | list it | add an entry | remove or rename it |
| a link | its target | its target | the link itself |
| absent | once it exists | create it | once it exists |

On Windows the answer comes from a model of the access check, run over the real ACLs and the entries
that a launch would add. The model agrees with Samba's on 100,000 random cases; Samba has no
restricted tokens, and that part has not been compared with Windows yet. Where the answer depends on
a conditional entry, or on a file server, it is `unknown`, and `allowed` is false in `--json`.

## Checks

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
    head = [f"### {check['id']}", "", f"{check['title']} ({SYSTEMS[check['os']]}).{codes}", ""]
    return "\n".join([*head, "| | Finding | Fix |", "|---|---|---|", *rows, ""])


def render(sbx: Path) -> str:
    listed = subprocess.run([sbx, "doctor", "--list", "--json"], capture_output=True, check=True)
    return "\n".join([INTRODUCTION, *map(describe_check, json.loads(listed.stdout)["checks"])])


if __name__ == "__main__":
    program = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "build/native/bin/sbx"
    PAGE.write_text(render(program), encoding="utf-8", newline="\n")
