"""The kernel and the AppArmor tools of a Debian release, unpacked into the cache."""

import lzma
import re
import shutil
import tempfile
from pathlib import Path

from sbxci import debian_sources, host
from sbxci.host import Failure

RELEASES = {"6.1": "bookworm", "6.12": "trixie"}
# ext4 asks for its checksum by name at run time, and so does not list it as a dependency.
MODULES = ["virtio_pci", "virtio_blk", "9p", "9pnet_virtio", "overlay", "crc32c_generic", "ext4"]
MODULES += ["vsock"]  # for the cases that open such a socket; the machine has no such device


def keep_modules(tree: Path, folder: Path) -> None:
    """Numbers the files in the order in which they must be loaded."""
    files = {path.name.split(".")[0].replace("-", "_"): path for path in tree.rglob("*.ko*")}
    kept: list[str] = []

    def keep(name: str) -> None:
        if name in kept or name not in files:  # the latter: it is built in
            return
        content = files[name].read_bytes()
        content = lzma.decompress(content) if files[name].suffix == ".xz" else content
        for needed in re.findall(rb"\0depends=([\w,-]+)", content):
            for other in needed.decode().split(","):
                keep(other.replace("-", "_"))
        (folder / f"{len(kept):02}-{name}.ko").write_bytes(content)
        kept.append(name)

    folder.mkdir()
    for name in MODULES:
        keep(name)


def fetch(series: str) -> Path:
    """A folder with vmlinuz, modules/, and apparmor/, which has the parser and its C library."""
    folder = host.CACHE / "kernels" / series
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    host.say(f"Downloading Linux {series} of Debian {RELEASES[series]}, into {folder}")
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        scratch, made = Path(name), Path(name) / "made"
        sources = debian_sources.of_release(RELEASES[series])
        lists = {
            file: text.replace("deb-src", "deb [arch=amd64]") for file, text in sources.items()
        }
        options = [*debian_sources.private_state(lists, scratch), "-oDir::State::status=/dev/null"]
        host.output(["apt-get", *options, "update"])
        depends = host.output(["apt-cache", *options, "depends", "linux-image-amd64"])
        image = re.search(rf"linux-image-{re.escape(series)}\.\S+", depends)
        if not image:
            raise Failure(f"Debian {RELEASES[series]} has no Linux {series}:\n{depends}")
        host.output(["apt-get", *options, "download", image[0], "apparmor", "libc6"], cwd=scratch)
        made.mkdir()
        for deb in scratch.glob("*.deb"):
            tree = scratch / "kernel" if deb.name.startswith("linux") else made / "apparmor"
            host.output(["dpkg-deb", "--extract", deb, tree])
        shutil.copyfile(next(scratch.glob("kernel/boot/vmlinuz-*")), made / "vmlinuz")
        keep_modules(scratch / "kernel", made / "modules")
        made.rename(folder)
    return folder
