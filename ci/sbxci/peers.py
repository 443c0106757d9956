"""The sandboxes that sbx is compared with, and which cases test a promise of their own."""

import functools
import json
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from sbxci.host import ROOT

LAUNCHERS = ROOT / "reports/launchers"
PROMISES = ROOT / "reports/promises.json"
SUBJECTS = ("sbx", "codex", "srt", "landstrip", "firejail", "bubblewrap")


@dataclass(frozen=True)
class Promise:
    text: str
    globs: list[str]  # the last one that matches decides, and with a "!" says no

    def covers(self, case: str) -> bool:
        matching = [glob for glob in self.globs if fnmatchcase(case, glob.removeprefix("!"))]
        return bool(matching) and not matching[-1].startswith("!")


@dataclass(frozen=True)
class Manual:
    read: list[str]
    promises: list[Promise]

    def promise_for(self, case: str) -> str:
        return next((promise.text for promise in self.promises if promise.covers(case)), "")


def report_path(name: str) -> Path:
    return ROOT / f"reports/peers/{name}.json"


@functools.cache
def manuals() -> dict[str, Manual]:
    """By the subject's name in a report."""
    document = json.loads(PROMISES.read_text(encoding="utf-8"))

    def spelt_out(words: list[str]) -> list[str]:
        groups = document["groups"]
        return [glob for word in words for glob in (groups[word[1:]] if word[0] == "@" else [word])]

    return {
        name: Manual(
            peer["read"],
            [Promise(one["promise"], spelt_out(one["cases"])) for one in peer["promises"]],
        )
        for name, peer in document["peers"].items()
    }
