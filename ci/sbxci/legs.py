"""Prints the legs of the CI matrix as JSON, for GitHub Actions."""

import argparse
import json
import os
import re
from dataclasses import dataclass

from sbxci.host import BadInput
from sbxci.windows_tools import PRESETS as WINDOWS_PRESETS

ACCOUNTS = ("admin", "standard")


@dataclass(frozen=True)
class Leg:
    runner: str
    preset: str
    stock: bool = False  # with the runner's conveniences undone

    @property
    def label(self) -> str:
        return self.preset + "-stock" * self.stock

    @property
    def name(self) -> str:
        return f"{self.runner}-{self.label}"

    @property
    def word(self) -> str:
        """What `parse` reads."""
        return f"{self.runner}:{self.preset}" + ":stock" * self.stock

    @property
    def os(self) -> str:
        return "windows" if self.preset in WINDOWS_PRESETS else "linux"

    @property
    def modes(self) -> tuple[str, ...]:
        return ("unelevated", "elevated") if self.os == "windows" else ("linux",)

    @property
    def steps_file(self) -> str:
        return f"{self.name}.steps.json"

    @property
    def logs_folder(self) -> str:
        return f"logs/{self.name}"

    @property
    def packages_folder(self) -> str:
        return f"packages/{self.name}"

    def report_file(self, account: str, mode: str) -> str:
        return f"{self.name}.{account}.{mode}.json"


HOSTED = [
    Leg("windows-2022", "msvc"),
    Leg("windows-2022", "mingw"),
    Leg("windows-2025", "msvc"),
    Leg("windows-2025", "mingw"),
    Leg("windows-2025", "msvc", stock=True),
    Leg("windows-11-arm", "msvc-arm64"),
    Leg("ubuntu-24.04", "native"),
    Leg("ubuntu-24.04-arm", "native"),
]


def parse(word: str) -> Leg:
    """LABEL, LABEL:PRESET or, on Windows, LABEL:PRESET:stock."""
    runner, _, preset = word.removesuffix(":stock").partition(":")
    leg = Leg(runner, preset or "msvc", word.endswith(":stock"))
    presets = [*WINDOWS_PRESETS, *["native"] * (not leg.stock)]
    if not re.fullmatch(r"\w[\w.-]*", runner) or leg.preset not in presets:
        raise BadInput(f"{word!r} is not LABEL[:PRESET[:stock]], with one of {', '.join(presets)}")
    return leg


def planned() -> list[Leg]:
    """The hosted legs, and those in SBX_SELF_HOSTED. A pull request never reaches the latter."""
    words = os.environ.get("SBX_SELF_HOSTED", "").replace(",", " ").split()
    self_hosted = [parse(word) for word in words]
    if os.environ.get("GITHUB_EVENT_NAME") == "pull_request":
        return HOSTED
    return list(dict.fromkeys(HOSTED + self_hosted))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "SBX_SELF_HOSTED adds legs: runner labels, each with an optional :PRESET."


def main(args: argparse.Namespace) -> int:
    print(
        json.dumps(
            [{"name": leg.name, "runner": leg.runner, "word": leg.word} for leg in planned()]
        )
    )
    return 0
