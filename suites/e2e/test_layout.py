"""The shape of the tree: which folder may include which, and how long a file may be."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# Each may include only itself and those after it.
LAYERS = [
    "contracts",
    "cli",
    "doctor",
    "verify",
    "setup",
    "runner",
    "sandbox",
    "proxy",
    "windows_launch",
    "windows_grants",
    "access",
    "cache",
    "sweep",
    "policy",
    "base",
]
OS_FOLDERS = {"windows", "linux"}
MOST_LINES = 500


def files_under(*folders, suffixes=(".c", ".cpp", ".h")):
    found = [p for name in folders for p in (ROOT / name).rglob("*") if p.suffix in suffixes]
    assert found
    return {path.relative_to(ROOT): path.read_text(encoding="utf-8") for path in found}


def forbidden_includes(path, text):
    allowed = ["base"] if path.parts[0] == "probes" else LAYERS[LAYERS.index(path.parts[1]) :]
    for name in re.findall(r'^\s*#\s*include\s*["<](.+)[">]', text, re.MULTILINE):
        parts = name.split("/")
        ours = parts[0] in LAYERS
        from_shared_code = ours and OS_FOLDERS & set(parts) and not OS_FOLDERS & set(path.parts)
        if ".." in parts or (ours and parts[0] not in allowed) or from_shared_code:
            yield name


@pytest.mark.parametrize(
    ("path", "name", "forbidden"),
    [
        ("src/policy/a.c", "base/text.h", False),
        ("src/policy/a.c", "policy/b.h", False),
        ("src/policy/a.c", "sandbox/run.h", True),
        ("src/policy/a.c", "../cli/output.h", True),
        ("src/policy/a.c", "base/windows/wide.h", True),
        ("src/policy/windows/a.c", "base/windows/wide.h", False),
        ("probes/a.c", "base/text.h", False),
        ("probes/a.c", "policy/policy.h", True),
    ],
)
def test_the_rule_tells_good_includes_from_bad(path, name, forbidden):
    assert list(forbidden_includes(Path(path), f'#include "{name}"\n')) == [name] * forbidden


def test_no_folder_includes_one_above_it():
    files = files_under("src", "probes").items()
    assert [f"{p}: {name}" for p, text in files for name in forbidden_includes(p, text)] == []


def test_cmake_links_the_layers_in_the_same_order():
    call = re.search(r"sbx_add_layers\(([^)]*)\)", (ROOT / "CMakeLists.txt").read_text())
    assert call[1].split() == LAYERS[::-1]
    assert {path.name for path in (ROOT / "src").iterdir()} <= set(LAYERS)


def test_shared_code_does_not_ask_which_os_it_is_on():
    asks = re.compile(r"^\s*#\s*(el)?if.*\b(_WIN32|__linux__)\b", re.MULTILINE)
    shared = {p: text for p, text in files_under("src").items() if not OS_FOLDERS & set(p.parts)}
    assert [str(path) for path, text in shared.items() if asks.search(text)] == []


def test_no_source_file_is_too_long():
    files = files_under("src", "probes", "suites", "ci", suffixes=(".c", ".cpp", ".h", ".py"))
    assert [str(path) for path, text in files.items() if text.count("\n") > MOST_LINES] == []
