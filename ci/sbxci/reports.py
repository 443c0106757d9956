"""Reads reports of `sbx verify`. They may come from anyone, so all of their text is untrusted."""

import codecs
import json
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sbxci.host import BadInput

# The same limits and the same idea of a whole report as `sbx diff` has.
SCHEMA = "sbx-report/1"
MAX_BYTES = 64 << 20
MAX_RESULTS = 10_000
STATUSES = ("pass", "fail", "error", "known_gap", "skip")
BIDI_CONTROLS = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


@dataclass(frozen=True)
class Result:
    id: str
    family: str
    claim: str
    status: str
    reason: str
    seconds: float
    evidence: dict[str, str]


@dataclass(frozen=True)
class Report:
    path: Path
    name: str
    subject: str
    system: str
    os: str
    mode: str
    level: str
    admin: bool
    wine: bool
    label: str
    partial: bool
    own_policy: bool
    facts: dict[str, str]
    results: dict[str, Result]


def printable(value: object) -> str:
    """One line that HTML, XML and a terminal can all hold: control characters become escapes."""
    text = "" if value is None else str(value)
    return "".join(
        ascii(char)[1:-1]
        if unicodedata.category(char) in ("Cc", "Cs", "Cn", "Zl", "Zp") or char in BIDI_CONTROLS
        else char
        for char in text
    )


def words(*values: object) -> str:
    return " ".join(filter(None, map(printable, values)))


def effect_of(observer: dict[str, Any]) -> str:
    effect = observer.get("effect")
    return "effect seen" if effect is True else "no effect" if effect is False else "not observed"


def outcome_of(probe: dict[str, Any]) -> str:
    if probe.get("ran") is not True:
        return "did not run"
    if (code := probe.get("code")) is None:
        return "ran"
    return words(probe.get("call"), probe.get("name"), f"({code})") if code else "no error"


def require(entry: object, kind: type, keys: tuple[str, ...], where: str) -> None:
    for key in keys:
        value = entry.get(key) if isinstance(entry, dict) else None
        if not isinstance(value, kind) or value == "":
            raise ValueError(f'{where} has no valid "{key}"')


def parse_result(entry: Any, where: str) -> Result:
    require(entry, str, ("id", "family", "claim", "expect", "status"), where)
    require(entry, dict, ("control", "probe", "witness"), where)
    if entry["status"] not in STATUSES:
        raise ValueError(f'{entry["id"]} has the unknown status "{entry["status"]}"')
    detail = printable(entry["witness"].get("detail"))
    reason = printable(entry.get("reason"))
    evidence = {
        "Reason": reason if reason != detail else "",
        "Under the default policy": printable(entry.get("default_status")),
        "Expected": printable(entry["expect"]),
        "Tried": printable(entry["probe"].get("tried")),
        "Control": effect_of(entry["control"]),
        "Probe": outcome_of(entry["probe"]),
        "Witness": effect_of(entry["witness"]) + (f": {detail}" if detail else ""),
    }
    if entry.get("unconfirmed") is True:
        evidence["Unconfirmed"] = "the probe reports success, and no witness saw the effect"
    milliseconds = entry.get("duration_ms")
    return Result(
        id=printable(entry["id"]),
        family=printable(entry["family"]),
        claim=printable(entry["claim"]),
        status=entry["status"],
        reason=reason,
        seconds=milliseconds / 1000 if isinstance(milliseconds, int) else 0,
        evidence={name: text for name, text in evidence.items() if text},
    )


def parse_results(entries: object) -> dict[str, Result]:
    if not isinstance(entries, list) or not entries:
        raise ValueError("it has no results")
    if len(entries) > MAX_RESULTS:
        raise ValueError(f"it has {len(entries)} results; the limit is {MAX_RESULTS}")
    results = {}
    for number, entry in enumerate(entries, 1):
        result = parse_result(entry, f"result {number}")
        if result.id in results:
            raise ValueError(f"the id {result.id} is repeated")
        results[result.id] = result
    return results


def parse_report(path: Path, root: Any) -> Report:
    require(root, str, ("schema",), "it")
    if root["schema"] != SCHEMA:
        raise ValueError(f'it has the schema "{root["schema"]}", not "{SCHEMA}"')
    require(root, dict, ("tool", "host", "subject"), "it")
    tool, host, subject = root["tool"], root["host"], root["subject"]
    wine = bool(host.get("wine"))
    facts = {
        "Build": "" if wine else printable(host.get("build")),
        "File system": printable(host.get("filesystem")),
        "Started": printable(root.get("started")),
        "Harness": printable(tool.get("version")),
        "Suite": printable(tool.get("suite"))[:12],
    }
    return Report(
        path=path,
        name=printable(subject.get("name")),
        subject=words(subject.get("name"), subject.get("version")),
        # Wine claims to be some Windows SKU, and its results say nothing about that one.
        system="Wine (not Windows)" if wine else words(host.get("sku"), host.get("arch")),
        os=printable(host.get("os")),
        mode=printable(subject.get("mode")),
        level=printable(subject.get("level")),
        admin=bool(host.get("admin")),
        wine=wine,
        label=printable(root.get("label")),
        partial=bool(root.get("only")),
        own_policy="policy" in subject,
        facts=facts,
        results=parse_results(root.get("results")),
    )


def without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(result := dict(pairs)) < len(pairs):
        raise ValueError("an object has a repeated key")
    return result


def load(path: Path) -> Report:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES >> 20} MiB")
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise ValueError("it is UTF-16; save it as UTF-8")
        root = json.loads(data.decode("utf-8-sig"), object_pairs_hook=without_repeated_keys)
        return parse_report(path, root)
    except OSError as error:
        raise BadInput(printable(f"cannot read {path}: {error.strerror}")) from error
    except (ValueError, OverflowError, RecursionError) as error:
        raise BadInput(printable(f"{path} is not a whole report: {error}")) from error
