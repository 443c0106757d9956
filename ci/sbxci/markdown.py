"""The matrix as Markdown, for a GitHub step summary."""

import html
import re

from sbxci.table import MARKS, NAMES, Row, Table, Tally

# GitHub drops a summary of more than 1 MiB.
MAX_CASE_BYTES = 500_000
MAX_TEXT = 200
# What starts markup, a link, a mention or an emoji. An underscore inside a word does not.
MARKUP = re.compile(r"[\\`*\[\]|~!#$@:]|(?<![a-z0-9])_|_(?![a-z0-9])|(?<=www)\.", re.IGNORECASE)


def escape(text: str) -> str:
    short = text if len(text) <= MAX_TEXT else text[:MAX_TEXT] + "…"
    return MARKUP.sub(r"\\\g<0>", html.escape(short, quote=False))


def line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def header(corner: str, table: Table, *last: str) -> str:
    cells = [corner, *(escape(column.name) for column in table.columns), *last]
    return line(cells) + line(["---"] * len(cells))


def counts(tally: Tally) -> str:
    if not tally.total:
        return "–"
    others = ", ".join(f"{count} {NAMES[status]}" for status, count in tally.others.items())
    return f"{tally.passed}/{tally.total}" + (f" ({others})" if others else "")


def case_line(row: Row) -> str:
    cells = [f"{MARKS[cell.status]} {NAMES[cell.status]}" if cell else "–" for cell in row.cells]
    return line([escape(row.id), *cells, escape(row.claim)])


def cases_that_did_not_pass(table: Table) -> str:
    rows = [row for row in table.everything.rows if not row.all_passed]
    if not rows:
        return "Every case passed.\n"
    text = "### Cases that did not pass\n\n" + header("Case", table, "Claim")
    room = MAX_CASE_BYTES
    for shown, row in enumerate(rows):
        addition = case_line(row)
        if (room := room - len(addition.encode())) < 0:
            return f"{text}\n{len(rows) - shown} more are in index.html.\n"
        text += addition
    return text


def render(table: Table) -> str:
    text = "## Cases passed\n\n" + header("Family", table)
    for group in [*table.families, table.everything, table.promised]:
        if not group.rows:
            continue
        tallies = [counts(group.tally(index)) for index in range(len(table.columns))]
        text += line([escape(group.name), *tallies])
    return f"{text}\n{cases_that_did_not_pass(table)}"
