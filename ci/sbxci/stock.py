"""Undoes the conveniences of GitHub's Windows images, which hide faults that users would meet."""

from sbxci import host
from sbxci.host import Failure

VERSION_KEY = r"SOFTWARE\Microsoft\Windows\CurrentVersion"
SWITCHES = {
    # Developer Mode, in which anyone may make symbolic links.
    "AllowDevelopmentWithoutDevLicense": rf"{VERSION_KEY}\AppModelUnlock",
    # Each new process reads it.
    "LongPathsEnabled": r"SYSTEM\CurrentControlSet\Control\FileSystem",
}
GIT_SETTINGS = ("safe.directory", "core.longpaths")


def undo_conveniences() -> None:
    for name, key in SWITCHES.items():
        zero = ["/v", name, "/t", "REG_DWORD", "/d", "0", "/f"]
        host.output(["reg", "add", rf"HKLM\{key}", *zero])
    undo_git_settings()


def undo_git_settings() -> None:
    for name in GIT_SETTINGS:
        for scope in ("--system", "--global"):
            # It fails where the setting is absent, so the read-back judges.
            host.capture(["git", "config", scope, "--unset-all", name])
            read_back = ["git", "config", scope, "--includes", "--get-all", name]
            if left := host.capture(read_back).stdout:
                raise Failure(f"git config {scope} still has {name} = {left.strip()}")
