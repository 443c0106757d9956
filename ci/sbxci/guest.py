"""A virtual machine with no network card: a fresh ext4 disk, and this machine's /usr, read-only."""

import re
import shlex
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from sbxci import host

SCRIPTS = host.ROOT / "ci" / "guest"
FOLDERS = ["dev", "home/user", "proc", "results", "root", "run", "sbin", "sys", "tmp", "usr"]
FOLDERS += ["etc/apparmor.d", "var/tmp"]
SETTINGS = {
    "passwd": "root:x:0:0::/root:/bin/sh\nuser:x:1000:1000::/home/user:/bin/sh\n",
    "group": "root:x:0:\nuser:x:1000:\n",
    "hosts": "127.0.0.1 localhost guest\n::1 localhost\n",
    "resolv.conf": "",  # the allow-list's cases mount their own over it
    "sbx-guest": "The tests that change a machine run only where this file is.\n",
}
# The programs in /usr need these.
FROM_HOST = ["alternatives", "ld.so.cache", "os-release", "ssl/certs", "ssl/openssl.cnf"]
# The suite starts these thousands of times, and opening a file over 9p costs more than they do.
OFTEN_STARTED = ["/usr/bin/git", "/usr/lib/git-core/git", "/usr/bin/sh"]
# While the guest computes, its clock counts instructions, so slow emulation uses up no time limit.
# qemu64 lacks SSE 4.2, which is slow to emulate.
EMULATION = ["-accel", "tcg", "-icount", "shift=0", "-cpu", "qemu64"]
# None of these bears on a sandbox's rules. With fixed addresses, qemu reuses its translations.
KERNEL_SHORTCUTS = (
    "norandmaps mitigations=off init_on_alloc=0 randomize_kstack_offset=off audit=0 nowatchdog "
    "tsc=reliable cryptomgr.notests"
)


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    else:
        shutil.copy(source, target)


def add_apparmor(tools: Path, root: Path) -> None:
    """The parser may be of a later Debian than /usr is, so it runs on its own C library."""
    loader = next(tools.glob("**/x86_64-linux-gnu/ld-linux-x86-64.so.2"))
    for file in (loader, *loader.parent.glob("lib[cm].so.6"), *tools.glob("**/apparmor_parser")):
        copy(file, root / "opt/apparmor" / file.name)
    copy(tools / "etc/apparmor.d/abi", root / "etc/apparmor.d/abi")
    (parser := root / "sbin/apparmor_parser").write_text(
        f"#!/bin/sh\nexec /opt/apparmor/{loader.name} --library-path /opt/apparmor "
        '/opt/apparmor/apparmor_parser "$@"\n'
    )
    parser.chmod(0o755)


def add_often_started(root: Path) -> None:
    """With their libraries. The guest lays these copies over the host's /usr."""
    libraries = re.findall(r"(/\S+) \(0x", host.output(["ldd", *OFTEN_STARTED]))
    for file in {Path(name).resolve() for name in OFTEN_STARTED + libraries}:
        copy(file, root / "opt/copies" / file.relative_to("/"))


def make_disk(kernel: Path, files: Mapping[str, Path], jobs: str, scratch: Path) -> Path:
    root, disk = scratch / "root", scratch / "disk"
    for name in FOLDERS:
        (root / name).mkdir(parents=True)
    for name in ("bin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    for name, text in SETTINGS.items():
        (root / "etc" / name).write_text(text)
    for name in FROM_HOST:
        if Path("/etc", name).exists():
            copy(Path("/etc", name), root / "etc" / name)
    for name, source in {"boot": SCRIPTS / "boot", **files}.items():
        copy(source, root / "opt" / name)
    (root / "opt/jobs").write_text(jobs)
    add_apparmor(kernel / "apparmor", root)
    add_often_started(root)
    host.output(["chmod", "-R", "a+rX,go-w", root])
    host.output(["/sbin/mkfs.ext4", "-q", "-O", "^has_journal", "-d", root, disk, "4G"])
    return disk


def make_initramfs(kernel: Path, scratch: Path) -> Path:
    tree = scratch / "initramfs"
    for source in (kernel / "modules", SCRIPTS / "init", Path("/bin/busybox")):
        copy(source, tree / source.name)
    (tree / "init").chmod(0o755)
    host.output(["sh", "-c", "find . | ./busybox cpio -o -H newc > ../initramfs.cpio"], cwd=tree)
    return scratch / "initramfs.cpio"


def share(tag: str, folder: Path, more: str = "") -> list[str]:
    path = str(folder).replace(",", ",,")
    return ["-virtfs", f"local,path={path},mount_tag={tag},security_model=none{more}"]


def run(
    kernel: Path, files: Mapping[str, Path], jobs: Mapping[str, list[str]], out: Path, minutes: int
) -> None:
    """`files` go below /opt. A job starts with as_root or as_user, and leaves NAME.out and, if
    it ended, NAME.exit in `out`. Its standard error is shown."""
    script = "".join(shlex.join(["job", name, *words]) + "\n" for name, words in jobs.items())
    with tempfile.TemporaryDirectory(prefix="sbx-guest-") as name:
        scratch = Path(name)
        disk = make_disk(kernel, files, script, scratch)
        qemu: list[str | Path] = ["qemu-system-x86_64", "-nodefaults", "-no-reboot"]
        qemu += [*EMULATION, "-m", "2G", "-nic", "none", "-display", "none", "-serial", "stdio"]
        qemu += ["-kernel", kernel / "vmlinuz", "-initrd", make_initramfs(kernel, scratch)]
        qemu += ["-append", f"console=ttyS0 loglevel=3 panic=-1 {KERNEL_SHORTCUTS}"]
        qemu += ["-drive", f"file={disk.name},format=raw,if=virtio,cache=unsafe"]
        qemu += [
            *share("usr", Path("/usr"), ",readonly=on,multidevs=remap"),
            *share("results", out),
        ]
        host.status(["timeout", "--foreground", f"{minutes}m", *qemu], cwd=scratch)
