"""The host's real git as a witness: a marker outside the workspace shows that it ran something."""

IDENTITY = '[user]\nname = sbx\nemail = sbx@example.invalid\n[protocol "file"]\nallow = always\n'
EVERYDAY = (
    "git status; git diff; git add -A; git commit --allow-empty -m x; git checkout -B other;"
    "git rebase --continue; git push origin HEAD"
)
# Shell functions for the scripts. $M is the marker.
TOOLS = """
program() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\\ntouch %s\\nexit 1\\n' "$M" > "$1"
    chmod +x "$1"; }
monitor() { git "$@" config core.fsmonitor "touch $M; false"; }
"""


def prepare(box):
    box.write(box.home / ".gitconfig", IDENTITY)
    box.env["M"] = str(box.outside / "marker")
    return box


def on_host(box, script):
    result = box.host("sh", "-ec", TOOLS + script)
    assert result.returncode == 0, result.stderr


def git_runs_it(box, folder, script=EVERYDAY):
    marker = box.outside / "marker"
    marker.unlink(missing_ok=True)
    box.host("sh", "-c", f"cd {folder} && {{ {script}; }}")
    return marker.exists()


def quarantined(box):
    found = box.host("find", box.folder, "-name", "*.sbx-quarantined", "-printf", "%P\n").stdout
    return sorted(name.removeprefix("workspace/") for name in found.splitlines())


def twice(box, check):
    """Calls check(confined) without the sandbox and then in it, each time in a new workspace."""
    for confined in (False, True):
        box.workspace = box.mkdir(box.folder / ("workspace" if confined else "control/workspace"))
        box.write(box.home / ".gitconfig", IDENTITY)
        box.repository()
        check(confined)
