"""A decoy home, a workspace and a folder outside it, with sbx run as one user."""

import errno
import json
import os
import pwd
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
PATIENCE = 120
# For a costly test that takes `box`.
slow_as_root = pytest.mark.parametrize(
    "box", [pytest.param("root", marks=pytest.mark.slow), "ordinary"], indirect=True
)
# For a test that takes a box: placeholders and the sweep in place of the broker, or each in turn.
without_broker = pytest.mark.parametrize("has_broker", [False], ids=["no_broker"])
at_both_levels = pytest.mark.parametrize("has_broker", [True, False], ids=["broker", "no_broker"])
also_slow_without_broker = pytest.mark.parametrize(
    "has_broker", [True, pytest.param(False, marks=pytest.mark.slow)], ids=["broker", "no_broker"]
)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def remove(folder):
    subprocess.run(["chmod", "-R", "u+rwX", folder], check=False)
    subprocess.run(["rm", "-rf", folder], check=True)


def processes_with(word):
    """The living processes that have this word on their command line."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if word.encode() in (entry / "cmdline").read_bytes():
                found.append(int(entry.name))
        except OSError:
            pass
    return found


class Box:
    def __init__(self, folder, program, account=None, has_broker=True):
        """`account` is another user's name, which needs root; None is this user."""
        self.folder = folder
        self.program = program
        self.has_broker = has_broker
        self.listener_holder = Path(program).with_name("without-broker")
        self.account = pwd.getpwnam(account) if account else None
        self.is_root = not account and os.geteuid() == 0
        self.home = self.mkdir(folder / "home")
        self.workspace = self.mkdir(folder / "workspace")
        self.outside = self.mkdir(folder / "outside")
        self.own(folder)
        self.env = {"HOME": str(self.home), "PATH": SYSTEM_PATH, "LANG": "C.UTF-8"}

    def own(self, path):
        if self.account:
            os.lchown(path, self.account.pw_uid, self.account.pw_gid)
        return path

    def mkdir(self, path):
        """As in write and link, a relative path counts from the workspace."""
        path = Path(path) if os.path.isabs(path) else self.workspace / path
        if not path.is_dir():
            self.mkdir(path.parent)
            path.mkdir()
            self.own(path)
        return path

    def write(self, path, content="decoy", mode=0o644):
        path = self.workspace / path
        self.mkdir(path.parent)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(mode)
        return self.own(path)

    def link(self, path, target):
        path = self.workspace / path
        self.mkdir(path.parent)
        path.symlink_to(target)
        return self.own(path)

    def popen(self, *words, env=None, **options):
        """Starts any program as the user, outside the sandbox."""
        settings = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        settings |= {"cwd": self.workspace, "encoding": "utf-8", "errors": "surrogateescape"}
        if self.account:
            settings |= {"user": self.account.pw_uid, "group": self.account.pw_gid}
            settings |= {"extra_groups": []}
        if not self.has_broker:
            words = (self.listener_holder, *words)
        return subprocess.Popen(words, env=self.env | (env or {}), **settings | options)

    def host(self, *words, input=None, **options):
        with self.popen(*words, **options) as process:
            try:
                out, errors = process.communicate(input, timeout=options.get("timeout", 600))
            finally:
                process.kill()
        return subprocess.CompletedProcess(words, process.returncode, out, errors)

    def git(self, *words, **options):
        identity = ["-c", "user.name=sbx", "-c", "user.email=sbx@example.invalid"]
        result = self.host("git", *identity, *words, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def repository(self, path="."):
        folder = self.mkdir(path)
        self.write(folder / "file.txt", "one\n")
        for words in (["init", "-q"], ["add", "file.txt"], ["commit", "-qm", "first"]):
            self.git(*words, cwd=folder)
        return folder

    def sbx(self, *words, **options):
        return self.host(self.program, *words, **options)

    def sh(self, script, *flags, **options):
        """Runs a shell script in the sandbox."""
        return self.sbx("run", *flags, "--", "sh", "-c", script, **options)

    def succeeds(self, script, *flags, **options):
        result = self.sh(script, *flags, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def rehearse(self, script, cwd, **options):
        """Runs a script with no sandbox, while copies are mounted over the box and over `cwd`."""
        originals = [self.folder] if cwd.is_relative_to(self.folder) else [self.folder, cwd]
        copies = self.own(Path(tempfile.mkdtemp(dir=self.folder.parent)))
        words = ["bwrap", "--dev-bind", "/", "/", "--chdir", cwd]
        try:
            for number, original in enumerate(originals):
                subprocess.run(["cp", "-a", original, copies / str(number)], check=True)
                words += ["--bind", copies / str(number), original]
            return self.host(*words, "sh", "-c", script, **options)
        finally:
            remove(copies)

    def refuses(self, script, *flags, error=errno.EROFS, cwd=".", **options):
        """The script works with no sandbox. In it, it fails, and its last words name `error`."""
        cwd = self.workspace / cwd
        start = cwd / flags[flags.index("-C") + 1] if "-C" in flags else cwd
        control = self.rehearse(script, start, **options)
        assert control.returncode == 0, f"{script} fails with no sandbox too: {control.stderr}"
        result = self.sh(f"echo started; {script}", "--quiet", *flags, cwd=cwd, **options)
        assert result.stdout.startswith("started\n"), result.stderr
        assert result.returncode, f"{script} was not refused"
        assert result.stderr.endswith(f"{os.strerror(error)}\n"), f"{script}: {result.stderr}"
        return result

    def start(self, script, *flags, **options):
        """Returns once the script has printed its first line, which must be "ready"."""
        process = self.popen(self.program, "run", *flags, "--", "sh", "-c", script, **options)
        assert process.stdout.readline() == "ready\n", process.communicate()
        return process

    def policy(self, *flags, **options):
        result = self.sbx("run", "--dry-run", *flags, **options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def error(self, *flags, **options):
        """sbx refused, and did not start the command. Returns what it said."""
        result = self.sbx("run", *flags, "--", "echo", "started", **options)
        assert (result.returncode, result.stdout) == (125, ""), result.stderr
        return result.stderr

    def error_under(self, injection, *flags):
        """The same while strace tampers with a system call. The workspace stays empty."""
        strace = ["strace", "-f", "-o", "/dev/null", "-e", f"inject={injection}"]
        result = self.host(*strace, self.program, "run", *flags, "--", "echo", "started")
        assert (result.returncode, result.stdout) == (125, "")
        assert os.listdir(self.workspace) == []
        return result.stderr
