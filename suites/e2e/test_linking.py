"""What the compiler and the linker made: which files call which, and what each program holds."""

import json
import re
import subprocess
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
NM = {"native": "nm", "windows": "x86_64-w64-mingw32-nm"}
MAPS = ROOT / "build/windows/maps"

POLICY = r"libsbx_policy\.a"
CXX = r"lib(stdc|supc)\+\+\.a|\.cpp\.obj"
LEDGER = r"\((ledger|store)\.c\.obj\)"
PROXY = r"libsbx_proxy\.a|libuv"


def calls_between(nm, objects):
    """For each source in {object file: source}, the others whose symbols it uses."""
    listing = subprocess.check_output([nm, "-APg", *objects], text=True)
    rows = re.findall(r"^(.*): (\w+) (\w)", listing, re.MULTILINE)
    home = {symbol: objects[file] for file, symbol, kind in rows if kind != "U"}
    calls = {source: set() for source in objects.values()}
    for file, symbol, kind in rows:
        if kind == "U" and symbol in home:
            calls[objects[file]].add(home[symbol])
    return calls


def circle_in(calls):
    try:
        TopologicalSorter(calls).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


def compiled(preset, *folders):
    """By the compilation database, since a build folder keeps the objects of deleted sources."""
    found = {}
    for entry in json.loads((ROOT / "build" / preset / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        output = re.search(r" -o (\S+)", entry["command"])
        is_chosen = any(source.is_relative_to(ROOT / folder) for folder in folders)
        if is_chosen and source.suffix in (".c", ".cpp") and source.name != "main.c":
            found[str(Path(entry["directory"], output[1]))] = str(source.relative_to(ROOT))
    return found


def test_a_circle_of_three_is_found_and_a_chain_is_not(tmp_path):
    def circle_of(**callees):
        for name, callee in callees.items():
            text = f"int {callee}(void); int {name}(void) {{ return {callee}(); }}"
            (tmp_path / f"{name}.c").write_text(text)
            subprocess.run(["cc", "-c", f"{name}.c"], cwd=tmp_path, check=True)
        return circle_in(calls_between("nm", {str(tmp_path / f"{n}.o"): n for n in callees}))

    assert circle_of(a="b", b="c", c="elsewhere") == []
    assert set(circle_of(a="b", b="c", c="a")) == {"a", "b", "c"}


@pytest.mark.parametrize("preset", NM)
def test_no_files_of_the_product_call_one_another_in_a_circle(preset):
    calls = calls_between(NM[preset], compiled(preset, "src"))
    assert "src/base/arena.c" in calls["src/base/text.c"]
    assert circle_in(calls) == []


@pytest.mark.parametrize("preset", NM)
def test_no_files_of_a_probe_call_one_another_in_a_circle(preset):
    for folder in filter(Path.is_dir, (ROOT / "probes").iterdir()):
        assert circle_in(calls_between(NM[preset], compiled(preset, "probes/common", folder))) == []


def held_by(program, pattern):
    """The members of libraries that the linker took, as "libx.a(y.c.obj)"."""
    text = (MAPS / f"{program}.map").read_text(errors="replace")
    members = set(re.findall(r"^(?:\S*/)?(lib[^/\s]*\.a\(\S+\))", text, re.MULTILINE))
    assert "libsbx_base.a(arena.c.obj)" in members
    return sorted(member for member in members if re.search(pattern, member))


@pytest.mark.parametrize("helper", ["sbx-setup", "sbx-runner"])
@pytest.mark.parametrize(
    "part", [POLICY, CXX, LEDGER, PROXY], ids=["policy", "c++", "ledger", "proxy"]
)
def test_a_helper_holds_no_policy_engine_no_cxx_no_ledger_and_no_proxy(helper, part):
    assert held_by("sbx", part)
    assert held_by(helper, part) == []


def test_the_probes_hold_only_base():
    beyond_base = rf"libsbx_(?!base\.)|{CXX}|{PROXY}"
    probes = [folder.parent.name for folder in ROOT.glob("probes/*/windows")]
    probes.remove("common")
    assert probes and held_by("sbx", beyond_base)
    assert [found for name in probes for found in held_by(f"sbx-probe-{name}", beyond_base)] == []
