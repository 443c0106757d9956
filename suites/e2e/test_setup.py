"""`sbx setup` on Linux, and the cases that docs/windows.md names."""

import fnmatch
import json
import re

import pytest

from box import ROOT


@pytest.mark.parametrize(
    "flags", [[], ["--check"], ["--remove"], ["--dry-run", "--allow-loopback"]]
)
def test_nothing_is_set_up_where_apparmor_restricts_nothing(ordinary_box, flags):
    done = ordinary_box.sbx("setup", *flags)
    assert done.returncode == 0
    assert done.stdout.startswith("Nothing needs ")
    result = json.loads(ordinary_box.sbx("setup", "--json", *flags).stdout)
    assert (result["ok"], result["applies"], result["changes"]) == (True, False, [])


@pytest.mark.parametrize("flag", ["--check", "--allow-loopback"])
def test_flags_that_contradict_removal(ordinary_box, flag):
    done = ordinary_box.sbx("setup", "--remove", flag)
    assert done.returncode == 2
    assert flag in done.stderr


def test_the_windows_page_names_real_cases():
    files = (ROOT / "suites/conformance").glob("*.json")
    ids = [case["id"] for file in files for case in json.loads(file.read_text())["cases"]]
    families = "|".join({name.split(".")[0] for name in ids})
    named = re.findall(rf"`((?:{families})\.[a-z0-9.*-]+)`", (ROOT / "docs/windows.md").read_text())
    assert named
    assert [pattern for pattern in named if not fnmatch.filter(ids, pattern)] == []
