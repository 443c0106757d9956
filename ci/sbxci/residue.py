"""Looks for what `sbx setup --remove` left, with Windows' own tools and none of sbx's code."""

import os
import re
from pathlib import Path

from sbxci import host
from sbxci.host import Failure

WINDOWS_NT = r"HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion"
# Windows changes these by itself too, so only a new line that names sbx counts.
LISTINGS = {
    "accounts": ["net", "user"],
    "groups": ["net", "localgroup"],
    "firewall": ["netsh", "advfirewall", "firewall", "show", "rule", "name=all"],
    "WFP": ["netsh", "wfp", "show", "filters", "file=-"],
    "profiles": ["reg", "query", rf"{WINDOWS_NT}\ProfileList", "/s"],
    "logon screen": ["reg", "query", rf"{WINDOWS_NT}\Winlogon", "/s"],
    "registry": ["reg", "query", r"HKLM\SOFTWARE"],
}

# The place for the listings that failed. It keeps one of them from costing the others.
UNLISTED = "not listed"

Snapshot = dict[str, set[str]]


def lines_of(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines()}


def take(homes: list[Path]) -> Snapshot:
    snapshot: Snapshot = {UNLISTED: set()}
    for name, command in LISTINGS.items():
        try:
            snapshot[name] = lines_of(host.output(command))
            if not any(snapshot[name]):
                raise Failure(f"`{host.shown(command)}` printed nothing")
        except Failure as failure:
            snapshot[UNLISTED].add(str(failure))
    for folder in (os.environ["PROGRAMDATA"], os.environ["PROGRAMFILES"], str(homes[0].parent)):
        snapshot[folder] = set(os.listdir(folder))
    for path in [path for home in homes for path in (home, *home.iterdir())]:
        listing = host.capture(["icacls", path]).stdout.replace(str(path), "")
        snapshot[f"ACL of {path}"] = {line for line in lines_of(listing) if ":(" in line}
    return snapshot


def is_ours(place: str, line: str) -> bool:
    """icacls prints a bare SID for a synthetic one, and for an account that is gone."""
    marks = r"sbx|^S-1-|^OWNER RIGHTS|\(DENY\)" if place.startswith("ACL of ") else "sbx"
    return re.search(marks, line, re.IGNORECASE) is not None


def left_behind(before: Snapshot, after: Snapshot) -> list[str]:
    unlisted = before.get(UNLISTED, set()) | after.get(UNLISTED, set())
    return [f"{UNLISTED}: {why}" for why in sorted(unlisted)] + [
        f"{place}: {line}"
        for place, lines in after.items()
        for line in sorted(lines - before.get(place, set()))
        if place != UNLISTED and is_ours(place, line)
    ]
