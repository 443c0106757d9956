"""Rewrites the generated parts of the manual from the cases and the peers' reports."""

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from sbxci.host import ROOT, Failure

FAMILIES = ("write", "git", "socket", "proxy", "profile", "process", "usable", "residue")
SUBJECTS = ("sbx", "codex", "srt", "bubblewrap")


def table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


def plain(text: str) -> str:
    return re.sub(r"([\\|*_<`\[])", r"\\\1", text)


def case_list() -> str:
    cases = [
        case
        for path in sorted((ROOT / "suites/conformance").glob("*.json"))
        for case in json.loads(path.read_text(encoding="utf-8"))["cases"]
    ]
    sections = []
    for family in FAMILIES:
        rows = [
            [
                f"`{case['id']}`",
                plain(case["claim"]),
                case["os"][0].title() if len(case.get("os", [])) == 1 else "both",
                " ".join(case.get("classes", [])),
            ]
            for case in cases
            if case["id"].startswith(f"{family}.")
        ]
        sections.append(f"## {family}\n\n" + table(["Id", "Claim", "On", "Classes"], sorted(rows)))
    return "\n".join(sections)


def score(results: list[dict[str, Any]]) -> str:
    counts = Counter(result["status"] for result in results)
    text = f"{counts['pass']}/{counts.total() - counts['skip']}"
    return f"{text} (+{counts['skip']})" if counts["skip"] else text


def peer_table() -> str:
    reports = [
        json.loads((ROOT / f"reports/peers/{name}.json").read_text(encoding="utf-8"))
        for name in SUBJECTS
    ]
    names = [f"{report['subject']['name']} {report['subject']['version']}" for report in reports]
    rows = [
        [family, *(score([r for r in one["results"] if r["family"] == family]) for one in reports)]
        for family in FAMILIES
    ]
    return table(["Family", *names], [*rows, ["all", *(score(one["results"]) for one in reports)]])


def with_part(page: Path, name: str, content: str) -> str:
    start, end = f"<!-- generated: {name} -->\n", "<!-- end -->\n"
    before, found, rest = page.read_text(encoding="utf-8").partition(start)
    if not found or end not in rest:
        raise Failure(f"{page} lacks the markers of its {name} part")
    return before + start + content + rest[rest.index(end) :]


def rewrite(check: bool = False) -> None:
    for page, name, content in (
        (ROOT / "docs/conformance.md", "peers", peer_table()),
        (ROOT / "docs/reference/cases.md", "cases", case_list()),
    ):
        new = with_part(page, name, content)
        if new == page.read_text(encoding="utf-8"):
            continue
        if check:
            raise Failure(f"{page} is out of date: run `python3 ci/dev.py cases`")
        page.write_bytes(new.encode())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="only fail if a page is out of date")


def main(args: argparse.Namespace) -> int:
    rewrite(args.check)
    return 0
