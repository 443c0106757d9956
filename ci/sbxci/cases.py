"""Rewrites the generated parts of the manual from the cases and the peers' reports."""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

from sbxci import peers, reports
from sbxci.host import ROOT, Failure
from sbxci.reports import Report, Result
from sbxci.table import lay_out

FAMILIES = ("write", "git", "socket", "proxy", "profile", "process", "usable", "residue")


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


def score(results: list[Result]) -> str:
    counts = Counter(result.status for result in results)
    text = f"{counts['pass']}/{counts.total() - counts['skip']}"
    return f"{text} (+{counts['skip']})" if counts["skip"] else text


def peer_table(recorded: list[Report]) -> str:
    matrix = lay_out(recorded)
    rows = []
    for group in [*matrix.families, matrix.everything, matrix.promised]:
        columns = zip(*(row.cells for row in group.rows), strict=True)
        results = [[cell for cell in column if cell] for column in columns]
        rows.append([group.name, *(score(some) if some else "" for some in results)])
    return table(["Family", *(report.subject for report in recorded)], rows)


def promise_row(report: Report, promise: peers.Promise) -> list[str]:
    results = [result for result in report.results.values() if promise.covers(result.id)]
    misses = [
        f"`{result.id}`" + (" (error)" if result.status == "error" else "")
        for result in results
        if result.status not in ("pass", "skip")
    ]
    return [plain(promise.text), score(results), ", ".join(misses)]


def promise_list(recorded: list[Report]) -> str:
    sections = []
    for report in recorded:
        if manual := peers.manuals().get(report.name):
            rows = [promise_row(report, promise) for promise in manual.promises]
            sections.append(
                f"## {report.subject}\n\nRead: {plain('; '.join(manual.read))}.\n\n"
                + table(["Promise", "Passed", "Missed"], rows)
            )
    return "\n".join(sections)


def with_part(page: Path, name: str, content: str) -> str:
    start, end = f"<!-- generated: {name} -->\n", "<!-- end -->\n"
    before, found, rest = page.read_text(encoding="utf-8").partition(start)
    if not found or end not in rest:
        raise Failure(f"{page} lacks the markers of its {name} part")
    return before + start + content + rest[rest.index(end) :]


def rewrite(check: bool = False) -> None:
    recorded = [reports.load(peers.report_path(name)) for name in peers.SUBJECTS]
    for page, name, content in (
        (ROOT / "docs/peers.md", "peers", peer_table(recorded)),
        (ROOT / "docs/reference/promises.md", "promises", promise_list(recorded)),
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
