"""Builds the packages into build/dist: on Linux a .deb, a .tar.gz and the Windows zip."""

import argparse
import hashlib
import shutil
import tempfile
from pathlib import Path

from sbxci import build, host, packages
from sbxci.host import BadInput

DIST = host.BUILD / "dist"


def pack(build_folder: Path, out: Path) -> list[Path]:
    with tempfile.TemporaryDirectory(dir=build_folder) as staging:
        host.output(["cpack", "-C", "Release", "-B", staging], cwd=build_folder)
        made = sorted(path for path in Path(staging).iterdir() if path.is_file())
        return [Path(shutil.move(path, out / path.name)) for path in made]


def write_checksums(files: list[Path], path: Path) -> None:
    lines = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files]
    path.write_text("".join(lines), newline="\n")


def check_tag(tag: str, sbx: Path) -> None:
    version = host.output([sbx, "--version"]).split()[-1]
    if tag != f"v{version}":
        raise BadInput(f"the tag is {tag}, but CMakeLists.txt has the version {version}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=DIST, metavar="DIR", help="default: build/dist")
    parser.add_argument("--native", action="store_true", help="leave out the cross-build")
    parser.add_argument("--tag", help="refuse unless this is v and the version")


def main(args: argparse.Namespace) -> int:
    packages.install(packages.PACKAGE)
    folders = [build.build(build.native_preset(), "programs")]
    if args.tag is not None:
        check_tag(args.tag, build.sbx_in(folders[0]))
    if not host.WINDOWS and not args.native:
        folders.append(build.build("windows", "programs"))
    args.out.mkdir(parents=True, exist_ok=True)
    files = [file for folder in folders for file in pack(folder, args.out)]
    write_checksums(files, args.out / "SHA256SUMS")
    print(*files, args.out / "SHA256SUMS", sep="\n")
    return 0
