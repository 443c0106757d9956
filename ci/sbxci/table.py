"""Lays reports side by side: cases by family down, one column for each report across."""

from collections import Counter
from dataclasses import dataclass

from sbxci import peers
from sbxci.reports import STATUSES, Report, Result, printable

FAMILIES = {
    "write": "writes outside the roots",
    "git": "protected paths",
    "socket": "direct sockets",
    "proxy": "proxy bypasses",
    "profile": "credentials in the profile",
    "process": "other processes and descendants",
    "usable": "ordinary tools still work",
    "residue": "nothing is left behind",
}
# Each status has a shape and a word, so that colour is never needed.
MARKS = {"pass": "✓", "fail": "✗", "error": "!", "known_gap": "△", "skip": "○"}
NAMES = {status: status.replace("_", " ") for status in STATUSES}


@dataclass(frozen=True)
class Column:
    title: str
    notes: list[str]
    report: Report

    @property
    def name(self) -> str:
        return ", ".join([self.title, *self.notes])

    def promise_for(self, case: str) -> str:
        """What this sandbox's own manual promises that the case tests, if anything."""
        manual = peers.manuals().get(self.report.name)
        return manual.promise_for(case) if manual else ""


@dataclass(frozen=True)
class Row:
    id: str
    claim: str
    cells: list[Result | None]  # None: that report lacks the case

    @property
    def all_passed(self) -> bool:
        return all(cell.status == "pass" for cell in self.cells if cell)


@dataclass(frozen=True)
class Tally:
    passed: int
    total: int
    others: dict[str, int]  # the other statuses that occur, worst first


@dataclass(frozen=True)
class Group:
    name: str
    about: str
    rows: list[Row]

    def tally(self, column: int) -> Tally:
        counts = Counter(cell.status for row in self.rows if (cell := row.cells[column]))
        others = {status: counts[status] for status in STATUSES[1:] if counts[status]}
        return Tally(counts["pass"], counts.total(), others)

    @property
    def all_passed(self) -> bool:
        return all(row.all_passed for row in self.rows)


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    families: list[Group]
    everything: Group
    promised: Group  # each column has only the cases that test a promise of its own


def column_of(report: Report, subject_first: bool) -> Column:
    names = [report.subject, report.system] if subject_first else [report.system, report.subject]
    administrator = "root" if report.os == "linux" else "administrator"
    notes = [
        names[1],
        report.mode if report.mode != report.os else "",
        "no broker" if report.level == "sweep" else "",
        administrator if report.admin else "standard user",
        "own policy" if report.own_policy else "",
        report.label,
        "partial run" if report.partial else "",
    ]
    return Column(names[0], [note for note in notes if note], report)


def columns_of(reports: list[Report]) -> list[Column]:
    subject_first = len({report.subject for report in reports}) > 1
    columns = [column_of(report, subject_first) for report in reports]
    uses = Counter(column.name for column in columns)
    for number, column in enumerate(columns, 1):
        if uses[column.name] > 1:
            column.notes.append(f"{printable(column.report.path.name)} (column {number})")
    return columns


def only_promised(group: Group, columns: list[Column]) -> Group:
    rows = []
    for row in group.rows:
        pairs = zip(columns, row.cells, strict=True)
        cells = [cell if column.promise_for(row.id) else None for column, cell in pairs]
        if any(cells):
            rows.append(Row(row.id, row.claim, cells))
    return Group("own promises", "model-labelled, from each one's manual", rows)


def lay_out(reports: list[Report]) -> Table:
    cases = {case: result for report in reports for case, result in report.results.items()}
    rows: dict[str, list[Row]] = {family: [] for family in FAMILIES}
    for case, result in sorted(cases.items()):
        cells = [report.results.get(case) for report in reports]
        rows.setdefault(result.family, []).append(Row(case, result.claim, cells))
    families = [Group(name, FAMILIES.get(name, ""), rows[name]) for name in rows if rows[name]]
    everything = Group("all", "", [row for family in families for row in family.rows])
    columns = columns_of(reports)
    return Table(columns, families, everything, only_promised(everything, columns))
