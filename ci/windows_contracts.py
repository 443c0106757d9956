"""Writes the tables of docs/reference/contracts.md from the list of a built sbx-contracts.exe."""

import json
import os
import subprocess
import sys
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Any

from sbxci import wine

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/reference/contracts.md"
BEGIN = "<!-- Generated from src/contracts by `python3 ci/windows_contracts.py`. -->\n"
END = "<!-- End of the generated part. -->\n"

# By the first part of an id.
TOPICS = {
    "token": "Tokens",
    "access": "Access to files",
    "acl": "DACLs on files",
    "file": "Holding, linking and finding files",
    "process": "Processes",
    "job": "Jobs",
    "desktop": "Desktops, the session and devices",
    "session": "Desktops, the session and devices",
    "device": "Desktops, the session and devices",
    "account": "Accounts",
    "logon": "The runner",
    "socket": "The network",
    "filter": "The network",
}

Contract = dict[str, Any]


def risk(contract: Contract) -> str:
    mode = contract["stops_first_launch"]
    if mode is None:
        return "no"
    mode = "both modes" if mode == "both" else mode
    return f"{mode} ({contract['grounds']})" if contract["grounds"] else f"**{mode}**"


def describe(contract: Contract) -> str:
    name = f"`{contract['id']}`" + " (set-up)" * contract["needs_setup"]
    cells = [name, contract["claim"], contract["supports"], risk(contract)]
    return "| " + " | ".join(cells).replace("\\", "\\\\") + " |\n"


def tables(contracts: list[Contract]) -> str:
    grounds = Counter(entry["grounds"] for entry in contracts if entry["stops_first_launch"])
    text = (
        f"There are {len(contracts)} contracts. A different answer to {grounds.total()} of them"
        " stops a first launch. Of those, other\nsandboxes that run on Windows rely on"
        f" {grounds['others rely on it']}, and {grounds['documented']} more follow from"
        f" Microsoft's documentation.\nThe other {grounds[None]}, in bold, have neither.\n"
    )
    for topic, members in groupby(contracts, lambda contract: TOPICS[contract["id"].split(".")[0]]):
        text += f"\n## {topic}\n\n| Id | Claim | What rests on it | Stops a first launch |\n"
        text += "|---|---|---|---|\n" + "".join(map(describe, members))
    return text


def render(listing: str) -> str:
    """The page, with tables for this output of `sbx-contracts.exe --list --json`."""
    before, rest = PAGE.read_text(encoding="utf-8").split(BEGIN)
    after = rest.split(END)[1]
    return before + BEGIN + tables(json.loads(listing)["contracts"]) + END + after


def list_contracts(program: Path) -> str:
    command = [str(program), "--list", "--json"]
    if os.name == "nt":
        return subprocess.check_output(command, encoding="utf-8")
    wine.prepare()
    env = {**os.environ, **wine.ENVIRONMENT}
    return subprocess.check_output([*wine.WINE, *command], encoding="utf-8", env=env)


if __name__ == "__main__":
    built = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "build/windows/bin/sbx-contracts.exe"
    PAGE.write_text(render(list_contracts(built)), encoding="utf-8", newline="\n")
