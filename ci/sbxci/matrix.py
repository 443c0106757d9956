"""Writes index.html, summary.md and junit.xml from reports of `sbx verify`."""

import argparse
from pathlib import Path

from sbxci import junit, markdown, packages, reports
from sbxci.host import BadInput
from sbxci.table import MARKS, NAMES, Table, lay_out


def render_page(table: Table) -> str:
    import jinja2  # dev.py must start without it

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("matrix.html").render(table=table, marks=MARKS, names=NAMES)


def write(table: Table, folder: Path) -> None:
    files = {
        "index.html": render_page(table),
        "summary.md": markdown.render(table),
        "junit.xml": junit.render(table),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise BadInput(f"cannot write into {folder}: {error.strerror}") from error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="made if absent")
    parser.add_argument("reports", nargs="+", type=Path, metavar="REPORT", help="one column each")


def main(args: argparse.Namespace) -> int:
    packages.need_python_modules("jinja2")
    write(lay_out([reports.load(path) for path in args.reports]), args.out)
    print(args.out / "index.html")
    return 0
