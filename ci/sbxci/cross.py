"""The libraries for the MinGW cross-build, built once from Debian's source packages."""

import re
import shutil
import tempfile
from pathlib import Path

from sbxci import host, packages
from sbxci.host import Failure

PREFIX = host.CACHE / "mingw"
LIBRARIES = {
    "jansson": ["-DJANSSON_BUILD_DOCS=OFF", "-DJANSSON_EXAMPLES=OFF", "-DJANSSON_WITHOUT_TESTS=ON"],
    "cmocka": ["-DWITH_STATIC_LIB=ON", "-DWITH_EXAMPLES=OFF"],
}
# Copied last, so that it also marks the prefix as whole.
TOML_HEADERS = PREFIX / "include" / "toml++"


def as_source_list(text: str) -> str:
    """Turns apt sources, in the one-line or the deb822 format, into their deb-src twins."""
    text = re.sub(r"(?m)^Types:.*$", "Types: deb-src", text)
    return re.sub(r"(?m)^[ \t]*deb(?=\s)", "deb-src", text)


def download_sources(scratch: Path) -> None:
    """Uses a private copy of apt's state, so it needs no root and changes no setting."""
    for folder in ("parts", "lists/partial", "cache"):
        (scratch / folder).mkdir(parents=True)
    apt_folder = Path("/etc/apt")
    for path in [*apt_folder.glob("sources.list"), *apt_folder.glob("sources.list.d/*")]:
        (scratch / "parts" / path.name).write_text(as_source_list(path.read_text()))
    apt = [
        "apt-get",
        "-oDir::Etc::SourceList=/dev/null",
        f"-oDir::Etc::SourceParts={scratch}/parts",
        f"-oDir::State::Lists={scratch}/lists",
        f"-oDir::Cache={scratch}/cache",
    ]
    # A third party's repository may have no sources; the download says whether that matters.
    host.capture([*apt, "update"], cwd=scratch)
    host.output([*apt, "source", "--download-only", *LIBRARIES], cwd=scratch)


def build_library(name: str, scratch: Path) -> None:
    archive = next(path for path in scratch.glob(f"{name}_*.orig.tar.*") if path.suffix != ".asc")
    source, build = scratch / name, scratch / f"{name}-build"
    source.mkdir()
    host.output(["tar", "-xf", archive, "--strip-components=1", "-C", source])
    toolchain = host.ROOT / "cmake" / "mingw.cmake"
    settings = [f"-DCMAKE_INSTALL_PREFIX={PREFIX}", "-DCMAKE_BUILD_TYPE=Release", *LIBRARIES[name]]
    host.output(
        ["cmake", "-GNinja", "-S", source, "-B", build, "--toolchain", toolchain, *settings]
    )
    host.output(["cmake", "--build", build, "--target", "install"])


def prepare() -> None:
    packages.install(packages.NATIVE + packages.CROSS)
    if TOML_HEADERS.exists():
        return
    if not shutil.which("apt-get"):
        raise Failure(f"the cross-build needs Jansson, cmocka and toml++ for MinGW in {PREFIX}")
    host.say(f"Cross-building {' and '.join(LIBRARIES)} from Debian's sources, into {PREFIX}")
    PREFIX.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=host.CACHE) as folder:
        scratch = Path(folder)
        download_sources(scratch)
        for name in LIBRARIES:
            build_library(name, scratch)
        shutil.copytree("/usr/include/toml++", scratch / "toml++")
        (scratch / "toml++").rename(TOML_HEADERS)
