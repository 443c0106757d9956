"""What vcpkg.json pins, and a vcpkg that can supply it."""

import json
import os
import shutil
from pathlib import Path

from sbxci import host

MANIFEST = json.loads((host.ROOT / "vcpkg.json").read_text(encoding="utf-8"))
BASELINE: str = MANIFEST["builtin-baseline"]
VERSIONS: dict[str, str] = {pin["name"]: pin["version"] for pin in MANIFEST["overrides"]}
REPOSITORY = "https://github.com/microsoft/vcpkg"
TOOLCHAIN = "scripts/buildsystems/vcpkg.cmake"


def knows_baseline(root: Path) -> bool:
    if not (root / TOOLCHAIN).exists():
        return False
    # Visual Studio's copy has no ports of its own, and fetches the baseline by itself.
    if (root / "vcpkg-bundle.json").exists():
        return True
    # A clone takes its list of versions from the commit that is checked out.
    git = ["git", f"--git-dir={root / '.git'}"]
    return host.capture([*git, "merge-base", "--is-ancestor", BASELINE, "HEAD"]).returncode == 0


def fetch_pinned() -> Path:
    """The toolchain file fetches vcpkg.exe when it is first used."""
    root = host.CACHE / f"vcpkg-{BASELINE[:10]}"
    if not knows_baseline(root):
        host.say(f"Fetching vcpkg {BASELINE[:10]} from {REPOSITORY}, into {root}")
        host.output(["git", "init", "--quiet", root])
        git = ["git", "-c", "core.longpaths=true"]
        host.output([*git, "fetch", "--depth=1", REPOSITORY, BASELINE], cwd=root)
        host.output([*git, "checkout", "--force", "--detach", BASELINE], cwd=root)
    return root


def find(studio: Path | None) -> Path:
    """The user's own, or else Visual Studio's, or else the pinned one."""
    names = ("VCPKG_ROOT", "VCPKG_INSTALLATION_ROOT")
    roots = [Path(value) for name in names if (value := os.environ.get(name))]
    if program := shutil.which("vcpkg"):
        roots.append(Path(program).parent)
    for root in dict.fromkeys(roots):
        if knows_baseline(root):
            return root
        host.say(f"Not using {root}: it is no vcpkg that has the commit {BASELINE[:10]}")
    if studio and knows_baseline(studio / "VC/vcpkg"):
        return studio / "VC/vcpkg"
    return fetch_pinned()
