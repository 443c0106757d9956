"""The compilers and libraries of the cross-builds. The libraries are built once, from source."""

import shutil
import tempfile
from pathlib import Path

from sbxci import debian_sources, host, packages, vcpkg
from sbxci.host import Unavailable

LIBRARIES = {
    "jansson": ["-DJANSSON_BUILD_DOCS=OFF", "-DJANSSON_EXAMPLES=OFF", "-DJANSSON_WITHOUT_TESTS=ON"],
    # cmocka 1.1.5 reads the first setting, and later versions the second.
    "cmocka": ["-DWITH_STATIC_LIB=ON", "-DBUILD_SHARED_LIBS=OFF", "-DWITH_EXAMPLES=OFF"],
    "libuv1": ["-DBUILD_TESTING=OFF", "-DLIBUV_BUILD_SHARED=OFF"],
}
TOML_HEADERS = "include/toml++"

# The compiler of GitHub's windows-2025 image, and the Debian release with vcpkg.json's versions.
UCRT_COMPILER = "gxx_impl_win-64=15.2"
UCRT_SOURCES = "forky"
UCRT_VERSIONS = {name: pin for name, pin in vcpkg.VERSIONS.items() if name != "libuv"}
# No release of Debian has vcpkg's libuv. This one has the nearest before it, and will keep that.
UCRT_LIBUV_SOURCES = "trixie"
UCRT_PREFIX = host.CACHE / "mingw-ucrt"


def build_libraries(scratch: Path, toolchain: str, prefix: Path, toml_headers: Path) -> None:
    for name, settings in LIBRARIES.items():
        source, build = debian_sources.unpack(name, scratch), scratch / f"{name}-build"
        common = [f"-DCMAKE_INSTALL_PREFIX={prefix}", "-DCMAKE_BUILD_TYPE=Release"]
        common += ["-GNinja", "--toolchain", str(host.ROOT / "cmake" / toolchain)]
        host.output(["cmake", "-S", source, "-B", build, *common, *settings])
        host.output(["cmake", "--build", build, "--target", "install"])
    shutil.copytree(toml_headers, prefix / TOML_HEADERS, dirs_exist_ok=True)


def prepare() -> None:
    """For the presets that use Debian's own MinGW and library versions."""
    packages.install(packages.NATIVE + packages.CROSS)
    prefix = host.CACHE / "mingw"
    stamp = prefix / "built-from"
    if stamp.exists() and stamp.read_text() == repr(LIBRARIES):
        return
    if not shutil.which("apt-get"):
        raise Unavailable(f"it needs Jansson, cmocka, libuv and toml++ for MinGW in {prefix}")
    host.say(f"Cross-building {', '.join(LIBRARIES)} from Debian's sources, into {prefix}")
    prefix.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=host.CACHE) as folder:
        debian_sources.download(debian_sources.of_this_machine(), LIBRARIES, Path(folder))
        build_libraries(Path(folder), "mingw.cmake", prefix, Path("/usr") / TOML_HEADERS)
    stamp.write_text(repr(LIBRARIES))


def require_pinned_versions(scratch: Path) -> None:
    others = [
        f"{name} {found}, not {pinned}"
        for name, pinned in UCRT_VERSIONS.items()
        if (found := debian_sources.version(name, scratch)) != pinned
    ]
    if others:
        raise Unavailable(
            f"Debian {UCRT_SOURCES} has {'; '.join(others)}. "
            "Move the baseline and the overrides in vcpkg.json to those versions"
        )


def prepare_ucrt() -> None:
    """For the preset that is most like a build on Windows: the UCRT, and vcpkg.json's versions."""
    packages.install([*packages.NATIVE, "xz-utils"])
    packages.conda_environment("ucrt-gcc", UCRT_COMPILER)
    stamp = UCRT_PREFIX / "built-from"
    wanted = repr((UCRT_COMPILER, UCRT_VERSIONS, UCRT_LIBUV_SOURCES, LIBRARIES))
    if stamp.exists() and stamp.read_text() == wanted:
        return
    lists = debian_sources.of_release(UCRT_SOURCES)
    host.say(f"Cross-building the libraries of Debian {UCRT_SOURCES}, into {UCRT_PREFIX}")
    with tempfile.TemporaryDirectory(dir=host.CACHE) as folder:
        scratch = Path(folder)
        debian_sources.download(lists, UCRT_VERSIONS, scratch)
        require_pinned_versions(scratch)
        debian_sources.download(debian_sources.of_release(UCRT_LIBUV_SOURCES), ["libuv1"], scratch)
        # The headers keep the dates of their archives, so Ninja would not see that they changed.
        for stale in (UCRT_PREFIX, host.BUILD / "windows-ucrt"):
            shutil.rmtree(stale, ignore_errors=True)
        toml = debian_sources.unpack("tomlplusplus", scratch)
        build_libraries(scratch, "mingw-ucrt.cmake", UCRT_PREFIX, toml / TOML_HEADERS)
    stamp.write_text(wanted)
