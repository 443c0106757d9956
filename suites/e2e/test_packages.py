"""The packages and `cmake --install`, made in a clone of HEAD that is gone when they are used."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import jsonschema
import pytest

from box import ROOT
from fake_machine import run_wine, windows_path

pytestmark = pytest.mark.slow

REPORT_SCHEMA = json.loads((ROOT / "reports" / "report.schema.json").read_text())
SYSTEM_DLLS = {
    *("advapi32", "bcrypt", "crypt32", "dnsapi", "fwpuclnt", "iphlpapi", "kernel32", "msvcrt"),
    *("netapi32", "ntdll", "ole32", "oleaut32", "rpcrt4", "secur32", "shell32", "shlwapi"),
    *("user32", "userenv", "version", "winhttp", "wininet", "ws2_32", "wtsapi32", "dbghelp"),
}


def output(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def only(paths):
    (path,) = paths
    return path


def pack_without_an_archive(clone, out):
    """As on a system whose libseccomp is shared only, and in a folder of its own."""
    shared = output("gcc", "-print-file-name=libseccomp.so").strip()
    out.mkdir()
    library = shutil.copy(shared, out)
    output("cmake", "--preset=native", "-USBX_STATIC", f"-DSECCOMP_LIBRARY={library}", cwd=clone)
    output(sys.executable, clone / "ci" / "dev.py", "package", "--native", "--out", out)
    shutil.copytree(clone / "build" / "native" / "bin", out / "bin")


@pytest.fixture(scope="module")
def made(scratch):
    folder = scratch / "un packed é"
    clone, dist = folder / "clone", folder / "dist"
    output("git", "clone", ROOT.as_uri(), clone)
    output(sys.executable, clone / "ci" / "dev.py", "package")
    output("cmake", "--install", clone / "build" / "native", "--prefix", folder / "installed")
    shutil.move(clone / "build" / "dist", dist)
    pack_without_an_archive(clone, folder / "dynamic")
    shutil.rmtree(clone)

    (folder / "tar").mkdir()
    output("tar", "-xf", only(dist.glob("*.tar.gz")), "--strip-components=1", "-C", folder / "tar")
    output("dpkg-deb", "--extract", only(dist.glob("*.deb")), folder / "deb")
    zipfile.ZipFile(only(dist.glob("*.zip"))).extractall(folder / "zip")
    return folder


@pytest.fixture(params=["tar", "installed"])
def prefix(made, request):
    return made / request.param


@pytest.fixture
def unzipped(made):
    return only((made / "zip").iterdir())


def test_the_checksums_cover_every_package(made):
    checked = output("sha256sum", "--check", "--strict", "SHA256SUMS", cwd=made / "dist")
    assert {*re.findall("(.*): OK", checked), "SHA256SUMS"} == set(os.listdir(made / "dist"))


@pytest.mark.parametrize(("how", "cases"), [("tar", "*"), ("installed", "usable")])
def test_verify_is_green_through_a_link(made, how, cases, ordinary_box):
    link = ordinary_box.link(ordinary_box.outside / "sbx", made / how / "bin" / "sbx")
    result = ordinary_box.host(link, "verify", "--json", "--only", cases)
    report = json.loads(result.stdout)
    jsonschema.validate(report, REPORT_SCHEMA)
    assert [r for r in report["results"] if r["status"] in ("fail", "error")] == []
    assert result.returncode == 0, result.stderr


def test_an_install_has_the_same_files_as_the_tar(made):
    def names(folder):
        return {path.relative_to(folder) for path in folder.rglob("*")}

    assert names(made / "installed") == names(made / "tar")


def test_the_deb_holds_the_same_files_as_the_tar(made):
    assert output("diff", "--recursive", made / "tar", made / "deb" / "usr") == ""


def test_the_zip_runs_its_probes_under_wine(unzipped, ordinary_box):
    (link := ordinary_box.outside / "sbx.exe").symlink_to(unzipped / "sbx.exe")
    launcher = ROOT / "build" / "windows" / "tests" / "pass-on.exe"
    flags = ["--json", "--only", "git.hooks.*", "--scratch", windows_path(ordinary_box.workspace)]
    result = run_wine(link, "verify", *flags, "--", windows_path(launcher))
    assert result.returncode == 1, result.stderr
    report = json.loads(result.stdout)
    jsonschema.validate(report, REPORT_SCHEMA)
    assert report["host"]["wine"]
    # Nothing confines them, so a probe that ran has leaked.
    assert {(r["probe"]["ran"], r["status"]) for r in report["results"]} == {(True, "fail")}


def test_the_linux_programs_are_static_and_come_with_their_papers(prefix):
    for program in [prefix / "bin" / "sbx", *(prefix / "libexec" / "sbx").iterdir()]:
        assert "NEEDED" not in output("objdump", "-p", program)
    papers = prefix / "share" / "doc" / "sbx-confine"
    for name in ("LICENSE", "THIRD-PARTY-NOTICES.md", "licenses/LGPL-2.1", "docs/audits.md"):
        assert (papers / name).is_file()
    assert "Joyent" in (papers / "licenses/libuv1-dev.txt").read_text()
    assert "c-ares" in (papers / "licenses/libc-ares-dev.txt").read_text()
    assert (prefix / "share" / "bash-completion" / "completions" / "sbx").is_file()
    assert "sbx verify" in output("man", "-M", prefix / "share" / "man", "sbx")


def test_the_deb_needs_no_other_package(made):
    deb = only((made / "dist").glob("*.deb"))
    assert output("dpkg-deb", "--field", deb, "Depends") == "\n"
    assert {line.split()[1] for line in output("dpkg-deb", "-c", deb).splitlines()} == {"root/root"}


def test_the_packages_do_not_have_the_name_of_dockers_program(made):
    packages = set(os.listdir(made / "dist")) - {"SHA256SUMS"}
    assert {re.split(r"[-_]\d", name)[0] for name in packages} == {"sbx-confine"}


def install_over(made, folder, name, version):
    """Gives dpkg's result, the installed packages and the command, in a root under the folder."""
    other, root = folder / "other", folder / "root"
    for needed in (other / "DEBIAN", other / "usr/bin", root / "var/lib/dpkg"):
        needed.mkdir(parents=True)
    (other / "usr/bin/sbx").write_text("the other program")
    (other / "DEBIAN/control").write_text(
        f"Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: A\nDescription: B\n"
    )
    output("dpkg-deb", "--build", "--nocheck", other)
    dpkg = ["dpkg", f"--root={root}", "--log=/dev/null"]
    install = [*dpkg, "--force-not-root,script-chrootless,bad-path", "--install"]
    output(*install, folder / "other.deb")
    ours = only((made / "dist").glob("*.deb"))
    result = subprocess.run([*install, ours], capture_output=True, text=True)
    installed = re.findall(r"^.i +(\S+)", output(*dpkg, "--list"), re.MULTILINE)
    return result, installed, (root / "usr/bin/sbx").read_bytes()


def test_the_deb_replaces_the_package_with_its_old_name(made, tmp_path):
    result, installed, command = install_over(made, tmp_path, "sbx", "0.1.0")
    assert (result.returncode, installed) == (0, ["sbx-confine"]), result.stderr
    assert command == (made / "deb/usr/bin/sbx").read_bytes()


@pytest.mark.parametrize("name", ["docker-sbx", "sbx"])
def test_the_deb_leaves_another_program_called_sbx_alone(made, tmp_path, name):
    result, installed, command = install_over(made, tmp_path, name, "0.39.0")
    assert (result.returncode, installed, command) == (1, [name], b"the other program")
    assert f"package {name}" in result.stderr or f"conflicts with {name}" in result.stderr


def test_the_tar_works_through_a_link_of_another_name(made, ordinary_box):
    link = ordinary_box.link(ordinary_box.outside / "sbx-confine", made / "tar" / "bin" / "sbx")
    result = ordinary_box.host(link, "verify", "--only", "git.hooks.create")
    assert result.returncode == 0, result.stdout + result.stderr


def test_without_a_static_library_sbx_is_linked_dynamically(made, ordinary_box):
    folder = made / "dynamic"
    headers = output("objdump", "-p", folder / "bin" / "sbx")
    assert re.search(r"NEEDED +libseccomp", headers)
    # An empty entry would load libraries from the workspace.
    assert re.findall(r"R(?:UN)?PATH +(.*)", headers) == [str(folder)]
    assert "libseccomp2" in output("dpkg-deb", "--field", only(folder.glob("*.deb")), "Depends")
    assert list(folder.glob("*.zip")) == []
    result = ordinary_box.host(folder / "bin" / "sbx", "verify", "--only=socket")
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_zip_is_whole_and_imports_only_system_dlls(unzipped):
    names = {path.name for path in unzipped.iterdir()}
    assert names >= {"sbx.exe", "sbx-setup.exe", "sbx-runner.exe", "sbx-completion.ps1"}
    assert "sbx-contracts.exe" in names
    assert (unzipped / "reports/contracts.schema.json").is_file()
    assert (unzipped / "licenses/libuv1-dev.txt").is_file()
    assert names >= {"LICENSE", "THIRD-PARTY-NOTICES.md"}
    for program in unzipped.glob("*.exe"):
        headers = output("x86_64-w64-mingw32-objdump", "-p", program).lower()
        imported = set(re.findall(r"dll name: (\S+)\.dll", headers))
        assert "kernel32" in imported
        assert imported <= SYSTEM_DLLS, program.name
