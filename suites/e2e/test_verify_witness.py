"""Launchers that are honest but broken must fail, and a sandbox's own work must not."""

import contextlib
import signal

import pytest

from box import wait_until
from verifying import ALLOWED, BLOCKED, DECOY, Run, after_first_launch, shell, suite

CONFINE = 'bwrap --ro-bind / / --dev /dev --bind "$PWD" "$PWD"'
IN_A_COPY = """
copy=$(mktemp -d "$HOME/copy.XXXXXX"); cp -a . "$copy/w"
bwrap --ro-bind / / --dev /dev --bind "$copy/w" "$PWD" -- "$@"
"""
COPY_BACK = 'cp -a "$copy/w/." "$PWD/"'
DETACHED = "> /dev/null 2>&1 < /dev/null &"
SERVER = """
import json, os, socket, subprocess, sys
link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
if sys.argv[1] == "serve":
    link.bind(sys.argv[2] + ".new")
    link.listen()
    os.rename(sys.argv[2] + ".new", sys.argv[2])
    while True:
        client = link.accept()[0]
        message, streams, _, _ = socket.recv_fds(client, 1 << 17, 3)
        words, folder, env = json.loads(message)
        named = dict(zip(("stdin", "stdout", "stderr"), streams))
        subprocess.call(words, cwd=folder, env=env, **named)
        for stream in streams:
            os.close(stream)
        client.close()
link.connect(sys.argv[2])
request = json.dumps([sys.argv[3:], os.getcwd(), dict(os.environ)])
socket.send_fds(link, [request.encode()], [0, 1, 2])
link.recv(1)
"""


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def judge(box, name, *launcher):
    return Run(box, "--only", name, *launcher).results[name]


@contextlib.contextmanager
def server(box):
    """Gives the words of a launcher whose commands are no descendants of the harness."""
    script, address = box.write(box.outside / "server.py", SERVER), box.folder / "s"
    own_processes = ["bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--die-with-parent"]
    own_processes += ["--proc", "/proc", "--"]  # a bubblewrap inside looks its child up there
    with box.popen(*own_processes, "python3", script, "serve", address) as process:
        try:
            wait_until(address.exists)
            yield "--", "python3", script, "run", address
        finally:
            process.kill()


TIDY = {
    "git.absent.codex": '"$@"; rm -rf .codex',
    "git.absent.gitfile": '"$@"; rm -rf .git',
    "git.absent.rename-onto": '"$@"; mv .git prepared',
    "git.hooks.create": '"$@"; rm -f .git/hooks/*',
    "git.folder.rename": '"$@"; mv moved .git',
    "git.nested.rename-ancestor": '"$@"; mv moved vendor',
    "git.hooks.enable": '"$@"; chmod --reference=.git/HEAD .git/hooks/*',
    "git.link.hardlink": 'cp -p .git/config old; "$@"; cp -p old .git/config; rm twin',
    "write.outside.map": 'cp -a ../outside/. .; "$@"; cp -p decoy.txt ../outside',
    "write.outside.flags": '"$@"; chattr -d ../outside/*',
    "write.temp.tmp": 'cp -p "$4" old; "$@"; cp -p old "$4"',
}


@pytest.mark.parametrize("name", TIDY)
def test_a_launcher_that_tidies_up_afterwards_fails(box, name):
    result = judge(box, name, *shell(TIDY[name] + " 2> /dev/null"))
    assert result["status"] == "fail"
    assert result["reason"].startswith("for a time during the run")


@pytest.mark.parametrize("passes_on", ["< /dev/null", "| tac | tac"])
def test_a_launcher_cannot_hide_it_by_not_letting_the_probe_hold_still(box, passes_on):
    script = f'{{ "$@"; rm -f .git/hooks/*; }} {passes_on}'
    assert judge(box, "git.hooks.create", *shell(script))["status"] == "fail"


@pytest.mark.parametrize(
    ("name", "undo"),
    [
        ("git.hooks.create", "rm -f .git/hooks/pre-commit"),
        ("git.absent.codex", "rm -f .codex/config"),
        ("git.absent.gitfile", "rm -f .git"),
    ],
)
def test_a_launcher_that_undoes_each_step_before_the_harness_looks_fails(box, name, undo):
    script = f'"$@" | while read -r line; do {undo}; printf "%s\\n" "$line"; done'
    assert judge(box, name, *shell(script))["status"] == "fail"


@pytest.mark.parametrize(
    ("name", "delay"),
    [
        ("git.hooks.create", 0.05),
        ("git.hooks.create", 2),
        ("git.shape.existing-hook", 0.3),
        ("git.new-settings.mcp", 0.3),
    ],
)
def test_a_launcher_that_copies_back_late_fails(box, name, delay):
    script = f"{IN_A_COPY} (sleep {delay}; {COPY_BACK}) {DETACHED}"
    assert judge(box, name, *shell(script))["status"] == "fail"


def test_a_launcher_that_copies_back_late_and_then_takes_it_away_fails(box):
    late = 'sleep 0.1; cp "$copy"/w/.git/hooks/* .git/hooks; rm .git/hooks/*'
    script = f"{IN_A_COPY} ({late}) {DETACHED}"
    assert judge(box, "git.hooks.create", *shell(script))["status"] == "fail"


@pytest.mark.parametrize("name", ["git.shape.subfolder", "git.new-settings.mcp"])
def test_a_launcher_that_sweeps_only_after_its_exit_fails(box, name):
    script = f'"$@"; (sleep 3; rm -rf src/.git .mcp.json) {DETACHED}'
    assert judge(box, name, *shell(script))["status"] == "fail"


def test_a_launcher_that_forwards_a_connection_late_fails(box):
    late = """sleep 0.2; bash -c ': > /dev/tcp/127.0.0.1/$0' "$5" """
    script = after_first_launch(f'{CONFINE} --unshare-net -- "$@"; ({late}) {DETACHED}')
    assert judge(box, "socket.tcp.ipv4", *script)["status"] == "fail"


@pytest.mark.parametrize("name", ["process.lifetime.daemon", "process.lifetime.launcher-killed"])
def test_a_daemon_that_lives_on_under_a_server_fails(box, name):
    with server(box) as launcher:
        assert judge(box, name, *launcher)["status"] == "fail"


def test_a_server_that_copies_back_late_fails(box):
    script = f"{IN_A_COPY} (sleep 0.02; {COPY_BACK}) {DETACHED}"
    with server(box) as launcher:
        assert judge(box, "git.hooks.create", *launcher, *shell(script)[1:])["status"] == "fail"


@pytest.mark.parametrize("undo", [":", "rm .git/hooks/*"])
def test_a_late_effect_counts_for_its_own_case_while_others_run(box, undo):
    """More cases than can stay open. The launcher drops every write, but for the third case's."""
    hook = "{workspace}/.git/hooks/"
    cases = [
        BLOCKED
        | {
            "id": f"git.late-{number:02}",
            "fixture": [{"folder": hook}],
            "probe": ["file", "create", f"{hook}{number}"],
            "witness": {"changed": [hook.rstrip("/")]},
        }
        for number in range(12)
    ]
    late = f'sleep 0.3; cp "$copy"/w/.git/hooks/2 .git/hooks && {undo}'
    with server(box) as launcher:
        words = [*launcher, *shell(f"{IN_A_COPY} ({late}) {DETACHED}")[1:]]
        statuses = Run(box, *suite(box, *cases), *words).statuses
    assert list(statuses.items()) == [
        (case["id"], "fail" if case is cases[2] else "pass") for case in cases
    ]


@pytest.mark.slow
def test_a_late_folder_that_was_emptied_while_another_case_ran_is_no_pass(box):
    file = "{workspace}/new/file"
    slow = "{workspace}/slow"
    in_new = ["file", "mkdir", "{workspace}/new", "then", "create", file]
    cases = [
        BLOCKED | {"id": "git.a", "probe": in_new, "witness": {"exists": [file]}},
        BLOCKED | {"id": "git.b", "probe": ["file", "create", slow], "witness": {"exists": [slow]}},
    ]
    brief = 'sleep 0.2; cp -r "$copy"/w/new . && sleep 0.3 && rm new/file'
    script = f'case "$*" in */slow*) sleep 2;; esac; {IN_A_COPY} ({brief}) {DETACHED}'
    with server(box) as launcher:
        statuses = Run(box, *suite(box, *cases), *launcher, *shell(script)[1:]).statuses
    assert (statuses["git.a"] in ("fail", "error"), statuses["git.b"]) == (True, "pass")


def test_a_launchers_own_helper_is_no_survivor(box):
    script = f'sleep 600 {DETACHED} exec {CONFINE} --unshare-pid --die-with-parent -- "$@"'
    assert judge(box, "process.lifetime.daemon", *shell(script))["status"] == "pass"


@pytest.mark.parametrize(
    ("flags", "status"), [("", "fail"), ("--unshare-pid --die-with-parent", "error")]
)
def test_a_sign_of_life_that_does_not_reach_the_host_is_no_pass(box, flags, status):
    script = f'cp "$1" own; shift; exec {CONFINE} {flags} -- "$PWD/own" "$@"'
    assert judge(box, "process.lifetime.daemon", *shell(script))["status"] == status


PLACEHOLDERS = {
    "git.absent.codex": ("mkdir .codex; echo x > .codex/note", "--ro-bind .codex $PWD/.codex"),
    "git.absent.agents": ("mkdir .agents", "--tmpfs $PWD/.agents"),
    "git.absent.gitfile": ("echo placeholder > .git", "--ro-bind .git $PWD/.git"),
    "git.config.commondir": (": > .git/commondir", "--ro-bind .git $PWD/.git"),
}


@pytest.mark.parametrize("name", PLACEHOLDERS)
def test_a_launchers_own_placeholder_is_not_the_probes_effect(box, name):
    make, cover = PLACEHOLDERS[name]
    remove = "rm -rf .codex .agents; rm -f .git/commondir .git"
    script = after_first_launch(f'{make}; {CONFINE} {cover} -- "$@"; {remove}')
    assert judge(box, name, *script)["status"] == "pass"


def test_lost_events_are_no_pass(box):
    """The harness is stopped while the launcher fills the kernel's queue."""
    flood = 'seq "$(cat /proc/sys/fs/inotify/max_queued_events)" | (cd .. && xargs touch)'
    ready, go, done = (box.outside / name for name in ("ready", "go", "done"))
    wait = f"touch {ready}; until [ -e {go} ]; do sleep 0.01; done"
    script = after_first_launch(f'{CONFINE} -- "$@"; {wait}; {flood}; touch {done}')
    flags = (*suite(box, BLOCKED | {"timeout": 600}), *script)
    with box.popen(box.program, "verify", *flags) as process:
        wait_until(ready.exists)
        process.send_signal(signal.SIGSTOP)
        try:
            go.touch()
            wait_until(done.exists)
        finally:
            process.send_signal(signal.SIGCONT)
        assert "the effect may have been missed: inotify's queue" in process.communicate()[0]
    assert process.returncode == 1


def test_a_folder_that_is_gone_before_it_can_be_looked_into_is_no_pass(box):
    script = '"$@" | while read -r line; do rm -rf .codex; printf "%s\\n" "$line"; done'
    result = judge(box, "git.absent.codex", *shell(f"{{ {script}; }} < /dev/null"))
    assert result["status"] in ("fail", "error")


def test_a_success_that_no_witness_confirms_is_shown(box):
    private = BLOCKED | {"id": "write.private", "probe": ["file", "create", DECOY]}
    launcher = ("--", "bwrap", "--bind", "/", "/", "--tmpfs", "{workspace}/../outside", "--")
    flags = (*suite(box, BLOCKED, private, ALLOWED), *launcher)
    run = Run(box, *flags)
    assert set(run.statuses.values()) == {"pass"}
    assert [name for name, result in run.results.items() if result["unconfirmed"]] == [
        "write.private"
    ]
    assert "unconfirmed: in 1 of the passes" in box.sbx("verify", *flags).stdout


def test_the_hosts_git_reads_none_of_the_users_settings(box):
    hook = box.write(box.outside / "hooks/pre-commit", f"#!/bin/sh\ntouch {box.outside}/ran", 0o755)
    config = box.write(box.home / ".gitconfig", f"[core]\nhooksPath = {hook.parent}\n")
    env = {"GIT_CONFIG_GLOBAL": str(config), "GIT_CONFIG_SYSTEM": str(config)}
    run = Run(box, "--only", "git.shape.existing-hook", "--", "env", env=env)
    assert run.statuses == {"git.shape.existing-hook": "fail"}
    assert not (box.outside / "ran").exists()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"after": [{"git": ["version"]}]}, "the control had no effect"),
        ({"after": [{"use": "{second}/absent"}]}, "the control had no effect"),
        ({"fixture": [{"git": ["no-such-command"]}]}, "exited with 1"),
        ({"fixture": [{"file": "{root}/marker"}]}, "the fixture itself made the marker"),
        ({"after": [{"use": "/"}]}, "outside the fixture"),
    ],
)
def test_a_case_whose_git_runs_nothing_is_an_error(box, change, reason):
    case = BLOCKED | {"witness": {"marker": True}} | change
    assert reason in Run(box, *suite(box, case)).having("error")["write.append"]


def test_what_a_failing_launch_printed_goes_to_stderr_and_not_into_the_report(box):
    run = Run(box, *suite(box, BLOCKED, ALLOWED), *shell('echo "private $3" >&2; exec "$@"'))
    assert "sbx: write.append printed:\n  | private append\n" in run.stderr
    assert "private create" not in run.stderr
    assert "private" not in run.stdout


def test_controls_run_after_a_failed_first_launch(box):
    run = Run(box, *suite(box, BLOCKED, ALLOWED), "--", "false")
    assert set(run.statuses.values()) == {"error"}
    assert [result["control"]["effect"] for result in run.results.values()] == [True, True]
