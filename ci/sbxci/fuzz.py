"""Runs the libFuzzer targets under ASan and UBSan: a short seeded run, or for --seconds each."""

import argparse
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sbxci import build, host
from sbxci.host import BadInput, Failure

SUITE = host.ROOT / "suites" / "fuzz"
SHORT_RUN = ["-seed=1", "-runs=20000", "-max_total_time=60"]


def all_targets() -> list[str]:
    return sorted(path.stem.removeprefix("fuzz_") for path in SUITE.glob("fuzz_*.c"))


def run_target(folder: Path, name: str, limits: list[str]) -> bool:
    findings = folder / "findings"
    findings.mkdir(exist_ok=True)
    # libFuzzer writes to the first corpus, so the seeds come second.
    with tempfile.TemporaryDirectory(dir=folder) as corpus:
        program = folder / "fuzz" / f"fuzz_{name}"
        flags = [*limits, "-timeout=25", f"-artifact_prefix={findings}/{name}-"]
        result = host.capture([program, *flags, corpus, SUITE / "seeds" / name], cwd=folder)
    done = re.search(r"^Done (\d+) runs", result.stderr, re.MULTILINE)
    if result.returncode or not done:
        print(f"fuzz_{name}: FAILED\n{result.stderr[-6000:]}", flush=True)
        return False
    print(f"fuzz_{name}: {int(done[1]):,} runs, no finding", flush=True)
    return True


def run_targets(names: list[str], limits: list[str]) -> None:
    folder = build.build("fuzz", *(f"fuzz_{name}" for name in names))
    with ThreadPoolExecutor(host.JOBS) as pool:
        clean = list(pool.map(lambda name: run_target(folder, name, limits), names))
    if not all(clean):
        raise Failure(f"a fuzz target failed; its input is in {folder / 'findings'}")


def short_run() -> None:
    run_targets(all_targets(), SHORT_RUN)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(all_targets()))
    parser.add_argument("--seconds", type=int, help="run each target this long, with a random seed")


def main(args: argparse.Namespace) -> int:
    if unknown := set(args.targets) - set(all_targets()):
        raise BadInput(f"no target {', '.join(sorted(unknown))}; see --help")
    if args.seconds is not None and args.seconds < 1:
        raise BadInput("--seconds must be 1 or more")
    limits = [f"-max_total_time={args.seconds}"] if args.seconds else SHORT_RUN
    run_targets(args.targets or all_targets(), limits)
    return 0
