"""A machine that cannot confine a command does not start it."""

import os

import pytest


def with_bwrap(box, script):
    box.write(box.outside / "bwrap", f"#!/bin/sh\n{script}\n", 0o755)
    return {"PATH": f"{box.outside}:{box.env['PATH']}"}


def test_without_bubblewrap(box):
    message = box.error(env={"PATH": str(box.outside)})
    assert "apt-get install bubblewrap" in message
    assert "sbx doctor linux.bubblewrap" in message
    assert os.listdir(box.workspace) == []


def test_without_user_namespaces(ordinary_box):
    box = ordinary_box
    outer = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"]
    result = box.host(*outer, box.program, "run", "--", "echo", "started")
    assert (result.returncode, result.stdout) == (125, "")
    assert "Allow user namespaces" in result.stderr
    assert "sbx doctor linux.namespaces" in result.stderr


@pytest.mark.parametrize("script", ["exit 0", "echo 'bwrap: Unknown option' >&2; exit 1"])
def test_a_broken_bubblewrap(box, script):
    assert "bubblewrap did not start the sandbox" in box.error(env=with_bwrap(box, script))


@pytest.mark.parametrize("namespace", ["net", "ipc", "uts"])
def test_a_bubblewrap_that_leaves_a_namespace_out(box, namespace):
    drop = f'for word; do shift; [ "$word" = --unshare-{namespace} ] || set -- "$@" "$word"; done'
    env = with_bwrap(box, f'{drop}; exec /usr/bin/bwrap "$@"')
    assert f"the host's {namespace} namespace" in box.error(env=env)


@pytest.mark.parametrize("flags", [[], ["--read-only"]])
def test_a_bubblewrap_planted_in_the_workspace_is_passed_over(box, flags):
    box.write("bin/bwrap", f"#!/bin/sh\n: > {box.outside}/escaped\n", 0o755)
    box.succeeds("true", *flags, env={"PATH": f"bin:{box.workspace}/bin:{box.env['PATH']}"})
    assert os.listdir(box.outside) == []


@pytest.mark.parametrize(
    ("injection", "cause"),
    [
        ("landlock_create_ruleset:error=ENOSYS", "needs Landlock"),
        ("landlock_add_rule:error=ENOMEM", "Landlock rule"),
        ("landlock_restrict_self:error=EPERM", "enforce the Landlock ruleset"),
        ("seccomp:error=EINVAL", "seccomp filter"),
        ("seccomp:retval=0", "seccomp filter"),
        ("close_range:error=ENOSYS", "inherited descriptors"),
        ("move_mount:error=EPERM", "cannot mount"),
        ("mount_setattr:error=ENOSYS", "cannot change mounts"),
        ("mount_setattr:retval=0", "sbx: "),
    ],
)
def test_a_step_that_fails_or_only_pretends_to_work(box, injection, cause):
    strace = ["strace", "-f", "-o", "/dev/null", "-e", f"inject={injection}"]
    result = box.host(*strace, box.program, "run", "--", "echo", "started")
    assert (result.returncode, result.stdout) == (125, "")
    assert cause in result.stderr
    assert os.listdir(box.workspace) == []


def test_the_inner_stage_refuses_to_run_on_the_host(box):
    result = box.sbx("internal", "init", "0", "2")
    assert result.returncode == 125
    assert "new PID namespace" in result.stderr
