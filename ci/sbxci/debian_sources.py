"""Debian's source packages, fetched with a private copy of apt's state: no root, no setting."""

import platform
import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from sbxci import host
from sbxci.host import Unavailable


def as_source_list(text: str) -> str:
    """Turns apt sources, in the one-line or the deb822 format, into their deb-src twins."""
    text = re.sub(r"(?m)^Types:.*$", "Types: deb-src", text)
    return re.sub(r"(?m)^[ \t]*deb(?=\s)", "deb-src", text)


def of_this_machine() -> dict[str, str]:
    """The source lists, by file name."""
    apt_folder = Path("/etc/apt")
    paths = [*apt_folder.glob("sources.list"), *apt_folder.glob("sources.list.d/*")]
    return {path.name: as_source_list(path.read_text()) for path in paths}


def of_release(codename: str) -> dict[str, str]:
    """The same for another release of Debian, at the mirror that this machine uses."""
    if shutil.which("apt-get") and (system := platform.freedesktop_os_release())["ID"] == "debian":
        query = ["indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"]
        for line in host.output(["apt-get", *query]).splitlines():
            release, _, mirror = line.partition(" ")
            if release == system.get("VERSION_CODENAME") and "debian" in Path(mirror).name:
                return {"other.list": f"deb-src {mirror} {codename} main\n"}
    raise Unavailable(f"it needs sources from Debian {codename}, and apt has no mirror of Debian")


def private_state(lists: dict[str, str], scratch: Path) -> list[str]:
    """The options that make apt read these lists, and keep its state in `scratch`."""
    for folder in ("parts", "lists/partial", "cache"):
        (scratch / folder).mkdir(parents=True)
    for name, text in lists.items():
        (scratch / "parts" / name).write_text(text)
    return [
        "-oDir::Etc::SourceList=/dev/null",
        f"-oDir::Etc::SourceParts={scratch}/parts",
        f"-oDir::State::Lists={scratch}/lists",
        f"-oDir::Cache={scratch}/cache",
    ]


def download(lists: dict[str, str], names: Iterable[str], scratch: Path) -> None:
    apt = ["apt-get", *private_state(lists, Path(tempfile.mkdtemp(dir=scratch)))]
    # A third party's repository may have no sources; the download says whether that matters.
    host.capture([*apt, "update"], cwd=scratch)
    host.output([*apt, "source", "--download-only", *names], cwd=scratch)


def archive(name: str, scratch: Path) -> Path:
    return next(path for path in scratch.glob(f"{name}_*.orig.tar.*") if path.suffix != ".asc")


def version(name: str, scratch: Path) -> str:
    """The maker's version, without Debian's mark for a repacked archive."""
    return re.split(r"\+|\.orig\.", archive(name, scratch).name.removeprefix(f"{name}_"))[0]


def unpack(name: str, scratch: Path) -> Path:
    source = scratch / name
    source.mkdir()
    host.output(["tar", "-xf", archive(name, scratch), "--strip-components=1", "-C", source])
    return source
