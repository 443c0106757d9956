from pathlib import Path

import pytest
from machine import AS_USER, KERNEL, PROFILES, WORKSPACE, loaded, must, saved


@pytest.fixture(scope="session", autouse=True)
def guest():
    if not Path("/etc/sbx-guest").exists():
        pytest.exit("these tests change the machine; run them with `dev.py kernels`", 2)
    must(*AS_USER, "mkdir", "-p", WORKSPACE)


@pytest.fixture(autouse=True)
def no_profiles_left(guest):
    yield
    for name in loaded():
        (KERNEL / ".remove").write_text(name)
    for name in saved():
        (PROFILES / name).unlink()


@pytest.fixture
def ubuntu_setting(tmp_path):
    """Debian's kernels lack Ubuntu's restriction. This shows its setting, and restricts nothing."""
    # A sandbox can mount its own /proc only while one is wholly in view.
    must("mount", "-t", "proc", "proc", tmp_path)
    must("mount", "--make-private", "/proc")
    must("mount", "-t", "tmpfs", "-o", "mode=755", "settings", "/proc/sys/kernel")
    Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns").write_text("1\n")
    yield tmp_path / "sys/kernel"
    must("umount", "/proc/sys/kernel", tmp_path)
