"""Judges the reports of all CI legs, and writes the matrix with the verdict in summary.md."""

import argparse
import json
from dataclasses import dataclass, field
from pathlib import Path

from sbxci import build, host, journal, leg_record, legs, markdown, matrix, packages, reports, steps
from sbxci.host import BadInput
from sbxci.legs import ACCOUNTS, Leg
from sbxci.reports import Report, printable
from sbxci.table import lay_out


@dataclass
class Verdict:
    leg: Leg
    problems: list[str] = field(default_factory=list)
    reports: list[Report] = field(default_factory=list)
    compared: int = 0


def how_it_ended(name: str, saved: leg_record.Record) -> str:
    if name not in saved.exit_codes:
        return "was running when the leg ended" if name == saved.running else "did not run"
    code = saved.exit_codes[name]
    return "timed out" if code == journal.TIMED_OUT else f"exited {printable(code)}"


def failed_steps(leg: Leg, folder: Path) -> list[str]:
    try:
        saved = leg_record.load(folder / leg.steps_file)
    except BadInput as error:
        return [str(error)]
    failed = [name for name in steps.required_names(leg) if saved.exit_codes.get(name) != 0]
    return [f"{name} {how_it_ended(name, saved)}" for name in failed]


def faults_of(report: Report, leg: Leg, account: str, mode: str) -> list[str]:
    failing = sum(result.status in ("fail", "error") for result in report.results.values())
    faults = {
        "was made under Wine": report.wine,
        f"was not made on {leg.os}": report.os != leg.os,
        f"is not of the {mode} mode": report.mode != mode,
        f"was not made by the {account} account": report.admin != (account == "admin"),
        "is of a partial run": report.partial,
        f"has failing cases ({failing})": failing > 0,
    }
    return [f"{report.path.name} {fault}" for fault, found in faults.items() if found]


def regressions(sbx: Path, baseline: Path, report: Path) -> list[str]:
    result = host.capture([sbx, "diff", "--json", baseline.resolve(), report.resolve()])
    if result.returncode == 0:
        return []
    if result.returncode != 1:
        return [printable(f"sbx diff exited {result.returncode}: {result.stderr.strip()}")]
    cases = [printable(change["id"]) for change in json.loads(result.stdout)["regressions"]]
    return [f"{report.name} regressed in {len(cases)}: {', '.join(cases)}"]


def judge(leg: Leg, folder: Path, baselines: Path, sbx: Path) -> Verdict:
    verdict = Verdict(leg, failed_steps(leg, folder))
    for account, mode in [(account, mode) for account in ACCOUNTS for mode in leg.modes]:
        name = leg.report_file(account, mode)
        try:
            report = reports.load(folder / name)
        except BadInput as error:
            verdict.problems.append(str(error))
            continue
        verdict.reports.append(report)
        verdict.problems += faults_of(report, leg, account, mode)
        if (baselines / name).exists():
            verdict.compared += 1
            verdict.problems += regressions(sbx, baselines / name, report.path)
    return verdict


def render(verdicts: list[Verdict]) -> str:
    red = sum(bool(verdict.problems) for verdict in verdicts)
    text = f"## {red} of {len(verdicts)} legs are red\n\n" if red else "## Every leg is green\n\n"
    for verdict in verdicts:
        colour = "✗ red" if verdict.problems else "✓ green"
        compared = f"{verdict.compared} of {len(verdict.reports)} reports have a baseline"
        text += f"- {colour}: {markdown.escape(verdict.leg.name)} ({compared})\n"
        text += "".join(f"  - {markdown.escape(problem)}\n" for problem in verdict.problems)
    return text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kept = host.ROOT / "reports"
    parser.add_argument("folder", type=Path, metavar="REPORTS", help="what the legs uploaded")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="for the matrix")
    parser.add_argument("--baselines", type=Path, default=kept / "baselines", metavar="DIR")
    parser.add_argument(
        "--contributed",
        type=Path,
        default=kept / "contributed",
        metavar="DIR",
        help="reports that are shown, and not judged",
    )
    parser.add_argument("--sbx", type=Path, metavar="FILE", help="default: build one")


def main(args: argparse.Namespace) -> int:
    packages.need_python_modules("jinja2")
    if not args.baselines.is_dir():
        raise BadInput(f"the baselines folder {args.baselines} does not exist")
    sbx = (args.sbx or build.sbx_in(build.build(build.native_preset(), "sbx"))).resolve()
    verdicts = [judge(leg, args.folder, args.baselines, sbx) for leg in legs.planned()]

    shown = [report for verdict in verdicts for report in verdict.reports]
    shown += [reports.load(path) for path in sorted(args.contributed.glob("*.json"))]
    summary = render(verdicts)
    args.out.mkdir(parents=True, exist_ok=True)
    if shown:
        table = lay_out(shown)
        matrix.write(table, args.out)
        summary += "\n" + markdown.render(table)
    (args.out / "summary.md").write_text(summary, encoding="utf-8")

    for verdict in verdicts:
        print(f"{'red' if verdict.problems else 'green':5} {verdict.leg.name}")
        print("".join(f"      {problem}\n" for problem in verdict.problems), end="")
    return 1 if any(verdict.problems for verdict in verdicts) else 0
