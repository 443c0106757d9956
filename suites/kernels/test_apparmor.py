"""sbx under a real AppArmor: profiles that are in its way, and its own."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest
from machine import (
    HAS_USERNS_RULE,
    PROFILES,
    as_user,
    failures,
    install,
    load,
    loaded,
    must,
    run,
    saved,
)

SBX = "/opt/sbx/bin/sbx"
SHOW_LABEL = ["run", "--", "cat", "/proc/self/attr/apparmor/current"]
NEW_NAMESPACE = ["run", "--", "unshare", "--user", "true"]
ALL_BUT_CAPABILITIES = "file, network, unix, signal, ptrace, mount, umount," + (
    " userns," * HAS_USERNS_RULE
)

new_parser = pytest.mark.skipif(not HAS_USERNS_RULE, reason="this parser lacks `userns`")
old_parser = pytest.mark.skipif(HAS_USERNS_RULE, reason="this parser has `userns`")


def label_of(sbx):
    done = as_user(sbx, *SHOW_LABEL)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()[0]


def set_up(sbx, *flags):
    done = run(sbx, "setup", "--json", *flags)
    result = json.loads(done.stdout)
    assert done.returncode == (not result["ok"])
    return result


def test_a_profile_that_denies_capabilities():
    head = f"profile strict {SBX} flags=(attach_disconnected)"
    load(f"{head} {{ {ALL_BUT_CAPABILITIES} }}")
    done = as_user(SBX, "run", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (125, "")
    assert "AppArmor profile strict (enforce)" in done.stderr
    [(name, check)] = failures(as_user(SBX, "doctor", "--json", "linux")).items()
    assert name == "linux.namespaces"
    assert "profile strict (enforce)" in check["summary"]
    assert "allow capability, mount, umount" in check["fix"]

    load(f"{head} {{ {ALL_BUT_CAPABILITIES} capability, }}")
    assert label_of(SBX) == "strict"


@pytest.mark.parametrize(("name", "is_refused"), [("other", False), ("sbx-0123", True)])
def test_a_command_gets_no_user_namespace_from_sbx_s_profile(name, is_refused):
    load(f"profile {name} {SBX} flags=(unconfined) {{ {'userns,' * HAS_USERNS_RULE} }}")
    assert label_of(SBX) == name
    done = as_user(SBX, *NEW_NAMESPACE)
    assert (done.returncode, "not permitted" in done.stderr) == (is_refused, is_refused)
    # Threads are made with clone3 first.
    script = "import threading; threading.Thread(target=print, args=['ran']).start()"
    assert as_user(SBX, "run", "--", "/usr/bin/python3", "-Sc", script).stdout == "ran\n"


def test_set_up_does_nothing_where_nothing_is_restricted():
    result = set_up(SBX)
    assert (result["ok"], result["applies"], saved(), loaded()) == (True, False, [], [])


@old_parser
def test_a_profile_that_does_not_load_is_not_saved(ubuntu_setting):
    assert "did not load" in set_up(SBX)["error"]
    assert (saved(), loaded()) == ([], [])


@new_parser
def test_set_up_check_repair_and_removal(ubuntu_setting):
    assert not set_up(SBX, "--check")["ok"]
    assert len(set_up(SBX, "--dry-run")["changes"]) == 2
    refused = as_user(SBX, "setup")
    assert (refused.returncode, f"sudo {SBX} setup" in refused.stderr) == (1, True)
    assert "Docker container" in run("env", "container=Docker", SBX, "setup").stderr
    assert (saved(), loaded()) == ([], [])

    done = run(SBX, "setup", umask=0o077)
    assert (done.returncode, done.stderr) == (0, "")
    assert saved() == loaded() == [name := label_of(SBX)]
    assert as_user(SBX, "setup", "--check").returncode == 0
    assert set_up(SBX)["changes"] == []
    assert "not permitted" in as_user(SBX, *NEW_NAMESPACE).stderr

    must("apparmor_parser", "--remove", PROFILES / name)
    assert as_user(SBX, "setup", "--check").returncode == 1
    must("apparmor_parser", "--skip-cache", PROFILES)  # as at the next boot
    assert label_of(SBX) == name

    (PROFILES / name).write_text("edited")
    assert not set_up(SBX, "--check")["ok"]
    assert set_up(SBX)["ok"]
    assert len(set_up(SBX, "--remove", "--dry-run")["changes"]) == 2
    assert saved() == [name]
    assert set_up(SBX, "--remove")["ok"]
    assert (saved(), loaded()) == ([], [])


@new_parser
def test_the_profile_lifts_a_real_refusal_of_user_namespaces(ubuntu_setting):
    """In Ubuntu's place, a shell whose profile lacks `userns`, and lets a program have its own."""
    shell = shutil.copy("/bin/dash", "/opt/restricted-shell")
    rules = "/{,**} rwlkm, /** pix, capability, network, unix, signal, ptrace, mount, umount,"
    load(f"profile restricted {shell} flags=(attach_disconnected) {{ {rules} }}")
    words = [shell, "-c", f"{SBX} run -- echo ran"]
    assert "cannot create the sandbox's namespaces" in as_user(*words).stderr
    assert set_up(SBX)["ok"]
    assert as_user(*words).stdout == "ran\n"


@new_parser
def test_the_advised_command_sets_up_the_sbx_that_advised_it(ubuntu_setting):
    sbx = install("/home/user/it's mine")
    os.chown(sbx, 1000, 1000)
    switch = ubuntu_setting / "unprivileged_userns_clone"
    switch.write_text("0")
    try:
        refusal = as_user(sbx, "run", "--", "true").stderr
        check = failures(as_user(sbx, "doctor", "--json", "linux"))["linux.namespaces"]
    finally:
        switch.write_text("1")
    assert shlex.split(refusal.split("Run once: ")[1].splitlines()[0]) == [
        "sudo",
        str(sbx),
        "setup",
    ]
    command = check["fix"].splitlines()[-1].removeprefix("sudo ")
    assert "whoever can replace" in run("env", "HOME=/home/user", "sh", "-c", command).stderr
    assert [label_of(sbx)] == saved()


@new_parser
def test_each_install_has_a_profile_for_its_own_path_alone(ubuntu_setting):
    names = ["a*", "a?", "a{b,c}", "a[b]", 'q"\\x41 #,^', "@{HOME}", "é 日本\n", "\udcff"]
    programs = [install(f"/opt/installs/{name}") for name in names]
    bystander = install("/opt/installs/ab")
    (link := Path("/opt/installs/link")).symlink_to(programs[0])
    for sbx in [link, *programs[1:]]:
        result = set_up(sbx)
        assert result["ok"], result
    assert sorted(map(label_of, programs)) == saved() == loaded()
    assert label_of(bystander) == "unconfined"

    kept = label_of(programs[0])
    for sbx in programs[2:]:
        sbx.unlink()
    assert set_up(programs[1], "--remove")["ok"]
    assert saved() == loaded() == [kept]


@new_parser
def test_a_rival_profile_for_the_same_path_is_not_called_success(ubuntu_setting):
    load(f"profile rival {SBX} flags=(unconfined) {{ }}")
    [problem] = set_up(SBX)["problems"]
    assert "sbx starts as" in problem


@pytest.fixture
def dpkg(tmp_path_factory):
    upper, work, database = (tmp_path_factory.mktemp("dpkg") for _ in range(3))
    upper.chmod(0o755)
    layers = f"lowerdir=/usr,upperdir={upper},workdir={work}"
    must("mount", "-t", "overlay", "-o", layers, "overlay", "/usr")
    yield lambda *words: must("dpkg", f"--admindir={database}", "--log=/dev/null", *words)
    must("umount", "--lazy", "/usr")


def test_the_deb_writes_no_profile_where_none_is_needed(dpkg):
    dpkg("--install", "/opt/sbx.deb")
    assert (saved(), label_of("/usr/bin/sbx")) == ([], "unconfined")
    dpkg("--purge", "sbx-confine")


@new_parser
def test_the_deb_brings_the_profile_and_takes_it_away(ubuntu_setting, dpkg):
    for _ in ("install", "upgrade"):
        dpkg("--install", "/opt/sbx.deb")
        assert saved() == [label_of("/usr/bin/sbx")]
    dpkg("--remove", "sbx-confine")
    assert (saved(), loaded()) == ([], [])
