"""A machine that cannot confine a command does not start it."""

import pytest

from box import also_slow_without_broker

pytestmark = also_slow_without_broker


def test_no_other_program_is_needed(box):
    assert box.sbx("run", "--", "/bin/true", env={"PATH": str(box.outside)}).returncode == 0


def test_without_user_namespaces(ordinary_box):
    box = ordinary_box
    outer = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"]
    result = box.host(*outer, box.program, "run", "--", "echo", "started")
    assert (result.returncode, result.stdout) == (125, "")
    assert "Allow user namespaces" in result.stderr
    assert "sbx doctor linux.namespaces" in result.stderr


@pytest.mark.parametrize(
    ("injection", "cause"),
    [
        ("landlock_create_ruleset:error=ENOSYS", "needs Landlock"),
        ("landlock_add_rule:error=ENOMEM", "Landlock rule"),
        ("landlock_restrict_self:error=EPERM", "enforce the Landlock ruleset"),
        ("seccomp:error=EINVAL", "seccomp filter"),
        ("seccomp:retval=0", "seccomp filter"),
        ("close_range:error=ENOSYS", "inherited descriptors"),
        ("unshare:error=ENOSPC", "cannot create the sandbox's namespaces"),
        ("unshare:retval=0", "the host's mnt namespace"),
        ("setns:error=EPERM", "cannot enter the sandbox's network"),
        ("setns:retval=0", "the host's net namespace"),
        ("mount:error=EACCES", "cannot change mounts"),
        ("ioctl:error=EPERM", "loopback"),
        ("move_mount:error=EPERM", "cannot mount"),
        ("move_mount:retval=0:when=1", "/proc was the host's"),
        ("mount_setattr:error=ENOSYS", "cannot mount"),
        ("mount_setattr:retval=0", "was not read-only when read back"),
    ],
)
def test_a_step_that_fails_or_only_pretends_to_work(box, injection, cause):
    assert cause in box.error_under(injection)


def test_mounts_that_stay_tied_to_the_hosts_stop_the_launch(root_box):
    outer = ["unshare", "--mount", "sh", "-c", 'mount --make-rshared / && exec "$@"', "-"]
    strace = ["strace", "-f", "-o", "/dev/null", "-e", "inject=mount:retval=0"]
    command = [root_box.program, "run", "--", "true"]
    assert root_box.host(*outer, *command).returncode == 0
    assert "tied to the host's" in root_box.host(*outer, *strace, *command).stderr


def test_the_first_process_shows_nothing_of_sbxs_command_line_or_variables(box):
    shown = box.sh("cat /proc/1/cmdline /proc/1/environ", env={"A_TOKEN": "decoy"})
    assert shown.stdout.strip("\0") == "sbx"
    assert "environ: Permission denied" in shown.stderr


def test_root_under_another_number_cannot_write_the_kernels_settings(root_box):
    disguise = ["unshare", "--map-user=1000", "--map-group=1000"]
    check = ["test", "-w", "/proc/sys/vm/swappiness"]
    assert root_box.host(*disguise, *check).returncode == 0
    assert root_box.host(*disguise, root_box.program, "run", "--", *check).returncode == 1
