"""The shipped Windows executables, under plain Wine."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from fake_machine import PROGRAMS, run_wine
from sbxci import wine

SHIPPED = PROGRAMS.parent / "bin"
NAMES = ("sbx.exe", "sbx-setup.exe", "sbx-runner.exe", "sbx-contracts.exe")
# Windows maps these from System32 whatever lies beside a program.
KNOWN_DLLS = {
    "advapi32",
    "kernel32",
    "msvcrt",
    "ntdll",
    "ole32",
    "oleaut32",
    "rpcrt4",
    "shell32",
    "shlwapi",
    "user32",
    "ws2_32",
}


def sbx(*words, folder=SHIPPED, cwd=None):
    return run_wine(folder / "sbx.exe", *words, cwd=cwd)


def test_set_up_notices_that_wine_made_no_account(tmp_path):
    done = sbx("setup")
    assert done.returncode == 1
    assert "NetUserAdd reported success, but the read-back failed" in done.stderr
    assert not list((wine.PREFIX / "drive_c/Program Files").glob("sbx-*"))

    refused = sbx("run", "--", "cmd", "/c", "echo>started", cwd=tmp_path)
    assert refused.returncode == 125
    assert "sbx setup" in refused.stderr
    assert not list(tmp_path.iterdir())


def test_the_helper_is_sought_beside_the_real_program_and_nowhere_else(tmp_path):
    shutil.copy(SHIPPED / "sbx.exe", tmp_path)
    done = sbx("setup", folder=tmp_path, cwd=SHIPPED)
    assert done.returncode == 1
    assert f"{tmp_path.name}\\sbx-setup.exe is missing" in done.stderr


def manifest_of(name):
    [text] = re.findall(rb"<assembly .*?</assembly>", (SHIPPED / name).read_bytes(), re.DOTALL)
    return ElementTree.fromstring(text)


@pytest.mark.parametrize("name", NAMES)
def test_manifest_and_version(name):
    manifest = manifest_of(name)
    assert manifest.find(".//{*}requestedExecutionLevel").get("level") == "asInvoker"
    assert manifest[0].tag.endswith("}assemblyIdentity")
    assert manifest.find(".//{*}longPathAware").text == "true"
    version = sbx("--version").stdout.split()[1]
    content = (SHIPPED / name).read_bytes()
    for key, value in (("FileVersion", version), ("OriginalFilename", name)):
        key, value = (re.escape(f"{text}\0".encode("utf-16-le")) for text in (key, value))
        assert re.search(key + b"\0*" + value, content)


@pytest.mark.parametrize("name", NAMES)
def test_every_import_comes_from_system32(name):
    command = ["x86_64-w64-mingw32-objdump", "-p", SHIPPED / name]
    imports = set(
        re.findall(r"dll name: (\S+)\.dll", subprocess.check_output(command, text=True).lower())
    )
    pinned = {
        file.get("name").removesuffix(".dll") for file in manifest_of(name).findall("{*}file")
    }
    assert "kernel32" in imports
    assert imports - KNOWN_DLLS - pinned == set()
