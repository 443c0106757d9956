"""What one leg of the CI matrix runs, in order, and the record of how each step ended."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sbxci.host import BadInput
from sbxci.legs import ACCOUNTS, Leg
from sbxci.reports import printable

SCHEMA = "sbx-leg/1"
MAX_BYTES = 1 << 20
# The name has no "sbx" in it, so that the search for residue does not find it.
STANDARD_USER = "ci-standard"


@dataclass(frozen=True)
class Step:
    name: str
    account: str
    arguments: list[str]  # of sbx
    report: str | None = None  # the file that gets its stdout
    judged: bool = True


def checks_of(leg: Leg, account: str, mode: str) -> list[Step]:
    windows = leg.os == "windows"
    flags = ["--mode", mode] if windows else []
    # Which cases can run on Linux depends on the kernel; there the baseline guards against skips.
    verify = ["verify", *flags, *["--strict"] * windows, "--json", "--label", leg.preset]
    return [
        Step(f"doctor ({account}, {mode})", account, ["doctor", *flags]),
        Step(f"verify ({account}, {mode})", account, verify, leg.report_file(account, mode)),
    ]


def steps_of(leg: Leg, account: str) -> list[Step]:
    if leg.os == "linux":
        return checks_of(leg, account, "linux")
    # Nobody is there to answer UAC, so the administrator acts for the standard user.
    whose = ["--user", STANDARD_USER] if account == "standard" else []
    # The user's own part comes first. It ends in a refusal, where it would need UAC.
    own_part = [Step("remove ACEs (standard)", account, ["setup", "--remove"], judged=False)]
    return [
        *checks_of(leg, account, "unelevated"),
        Step(f"setup ({account})", "admin", ["setup", *whose]),
        Step(f"setup --check ({account})", account, ["setup", "--check"]),
        *checks_of(leg, account, "elevated"),
        *(own_part if whose else []),
        Step(f"setup --remove ({account})", "admin", ["setup", "--remove", *whose]),
    ]


def run_all(leg: Leg, run: Callable[[Step], int]) -> dict[str, int]:
    """Goes on after a failure: the later reports are evidence too, and removal must happen."""
    ended = [(step, run(step)) for account in ACCOUNTS for step in steps_of(leg, account)]
    return {step.name: code for step, code in ended if step.judged}


def required_names(leg: Leg) -> list[str]:
    names = [step.name for account in ACCOUNTS for step in steps_of(leg, account) if step.judged]
    return names + (["tests", "access model", "nothing is left"] if leg.os == "windows" else [])


def save(codes: dict[str, int], path: Path) -> None:
    path.write_text(json.dumps({"schema": SCHEMA, "exit_codes": codes}, indent=2) + "\n")


def load(path: Path) -> dict[str, object]:
    try:
        with path.open("rb") as file:
            record = json.loads(file.read(MAX_BYTES))
        if record["schema"] != SCHEMA:
            raise ValueError(f"the schema is not {SCHEMA}")
        return dict(record["exit_codes"])
    except OSError as error:
        raise BadInput(f"cannot read {path.name}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise BadInput(printable(f"{path.name} is not a leg's record: {error}")) from error
