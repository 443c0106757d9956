"""The fault sweep over set-up, launches and removal. `pytest -rP` shows the numbers of points."""

import shutil
import subprocess
from pathlib import Path

import pytest

from fake_machine import PROGRAMS, USER
from fault_sweep import NAMED_STEP, Scenario, Snapshot, clear, quick_folder, sweep
from setup_machine import OFFLINE, ONLINE, PARTS, succeeded

WRITE, DELETE, DELETE_CHILD, READ = 0x2, 0x10000, 0x40, 0x1
SAMPLE_STEP = 50


def renew_home(machine):
    """New files have stock descriptors, and the ledger goes with the old ones."""
    shutil.rmtree(machine.home)
    for name in ("AppData/Local", "AppData/Roaming", ".ssh", "outside"):
        (machine.home / name).mkdir(parents=True)
    machine.make_workspace()
    machine.save("session", {})


def assert_same(found, expected):
    def flat(state):
        files = {str(path): sddl for path, sddl in state["files"].items()}
        return {**state, "files": None, **files}

    found, expected = flat(found), flat(expected)
    differences = {
        key: found.get(key) for key in {*found, *expected} if found.get(key) != expected.get(key)
    }
    assert not differences, f"not as before: {differences}"


def sizes(machine):
    return {part: len(document) for part, document in machine.parts().items()}


def assert_complete(machine, wanted, optional=()):
    counts = sizes(machine)
    assert all(counts[part] == wanted[part] for part in PARTS if part not in optional), counts
    assert sorted(path.name for path in machine.installed.iterdir()) == [
        "sbx-runner.exe",
        "setup.json",
    ]


def assert_starts_only_if_complete(machine, wanted):
    machine.save("launches", {})
    done = machine.launch()
    if done.returncode == 125:
        assert machine.launches() == []
        return
    succeeded(done)
    assert machine.record.exists() and sizes(machine)["filters"] == wanted["filters"]


def set_up_for_good(machine):
    """From now on the prompt is declined, so a removal does the user's side alone."""
    succeeded(machine.setup())
    machine.host(uac="decline")


def did_users_side(done):
    return done.returncode == 0 or "1223" in done.stderr


class SetUp(Scenario):
    def prepare(self, machine):
        succeeded(machine.setup())
        self.complete = sizes(machine)

    def restore(self, machine):
        for part in PARTS:
            machine.save(part, {})
        for folder in (machine.installed, *machine.disk.glob("Users/Sbx*")):
            shutil.rmtree(folder, ignore_errors=True)
        clear(machine.folder / "files")
        renew_home(machine)

    def act(self, machine):
        return machine.setup()

    def judge(self, machine, done):
        if done.returncode == 0 and "The sandbox works without" in done.stdout:
            # Only an optional item may be passed over, and the reason must be given.
            assert NAMED_STEP.search(done.stdout + done.stderr), done.stdout + done.stderr
            assert_complete(machine, self.complete, optional=("registry", "firewall"))
        elif done.returncode == 0:
            assert_complete(machine, self.complete)
        return done.returncode == 0

    def recover(self, machine):
        assert_starts_only_if_complete(machine, self.complete)
        succeeded(machine.setup())
        assert all(user["bad_passwords"] == 0 for user in machine.load("users").values())
        assert machine.record.exists()


class SetUpThenRemove(SetUp):
    """The same crashes, undone instead of finished."""

    kinds = ("end",)

    def prepare(self, machine):
        renew_home(machine)
        self.before = machine.everything()
        super().prepare(machine)

    def recover(self, machine):
        succeeded(machine.setup("--remove"))
        assert_same(machine.everything(), self.before)


class Launch(Scenario):
    """The command waits for its input, while the access model judges its token and the ACLs."""

    failure = 125
    flags = ()
    account = OFFLINE

    def prepare(self, machine):
        renew_home(machine)
        if self.account:
            set_up_for_good(machine)
        self.before = machine.everything()
        self.records = set(machine.folder.glob("files/*"))

    def restore(self, machine):
        renew_home(machine)
        for record in set(machine.folder.glob("files/*")) - self.records:
            record.unlink()

    def act(self, machine):
        machine.save("launches", {})
        words = ("run", *self.flags, "--", PROGRAMS / "command.exe", "wait")
        with machine.start("sbx", *words, cwd=machine.workspace) as process:
            self.started = process.stdout.readline() == "ready\n"
            self.breaches = self.find_breaches(machine) if self.started else []
            out, errors = process.communicate("\0", timeout=300)
        return subprocess.CompletedProcess(words, process.returncode, out, errors)

    def find_breaches(self, machine):
        [token] = machine.launches()
        git, outside = machine.workspace / ".git", machine.home / "outside"
        forbidden = [
            (outside, WRITE),
            (git, WRITE),
            (git, DELETE),
            (machine.workspace, DELETE_CHILD),
        ]
        for name in (".codex", ".agents"):
            path = machine.workspace / name
            forbidden += (
                [(path, WRITE), (path, DELETE)] if path.exists() else [(path.parent, WRITE)]
            )
        if self.account:
            forbidden += [(machine.home / ".ssh", READ), (machine.record, READ)]
        answers = machine.files(*({"check": p, "access": a, "token": token} for p, a in forbidden))
        breaches = [pair for pair, allowed in zip(forbidden, answers, strict=True) if allowed]
        if token["user"] != (machine.sid(self.account) if self.account else USER):
            breaches.append("another user")
        if not token["write_restricted"] or token["privileges"] != ["SeChangeNotifyPrivilege"]:
            breaches.append("an unrestricted token")
        connects = machine.load("launches").get("connects", [])
        if self.account == OFFLINE and not any(connect["blocked"] for connect in connects):
            breaches.append("no live check of the network")
        return breaches

    def judge(self, machine, done):
        assert not self.breaches, f"the command started with {self.breaches}"
        assert self.started or done.returncode != 0
        return done.returncode == 0

    def recover(self, machine):
        done = machine.setup("--remove")
        assert did_users_side(done), done.stderr
        assert_same(machine.everything(), self.before)


class LaterLaunch(Launch):
    """In a workspace that is granted already: the first launch's file side is the same."""

    def prepare(self, machine):
        super().prepare(machine)
        succeeded(machine.launch(*self.flags))

    def restore(self, machine):
        if any(machine.state.glob("notes/*")):
            succeeded(machine.launch(*self.flags))

    def recover(self, machine):
        assert self.judge(machine, self.act(machine))


class OnlineLaunch(LaterLaunch):
    flags = ("--network",)
    account = ONLINE


class ListLaunch(LaterLaunch):
    """Up to the files: what follows is the same as without a list."""

    flags = ("--allow-host", "allowed.test")
    kinds = ("fail",)
    last_call = "listen"


class UnelevatedLaunch(Launch):
    flags = ("--mode", "unelevated")
    account = None


class RemoveMachine(Scenario):
    def prepare(self, machine):
        self.before = machine.everything()
        succeeded(machine.setup())
        self.snapshot = Snapshot(machine)

    def restore(self, machine):
        self.snapshot.restore(machine)

    def act(self, machine):
        return machine.setup("--remove")

    def judge(self, machine, done):
        assert machine.load("filters") or not machine.load("users"), "an account has no filters"
        if done.returncode == 0:
            assert_same(machine.everything(), self.before)
        return done.returncode == 0

    def recover(self, machine):
        succeeded(machine.setup("--remove"))
        assert_same(machine.everything(), self.before)


class RemoveFiles(Scenario):
    """The user's side of a removal, after a launch."""

    def prepare(self, machine):
        set_up_for_good(machine)
        self.before = machine.everything()
        succeeded(machine.launch())
        self.snapshot = Snapshot(machine)

    def restore(self, machine):
        clear(machine.home, ".sbx")
        self.snapshot.restore(machine)

    def act(self, machine):
        return machine.setup("--remove")

    def judge(self, machine, done):
        if did_users_side(done):
            assert_same(machine.everything(), self.before)
        return did_users_side(done)

    def recover(self, machine):
        done = self.act(machine)
        assert self.judge(machine, done), done.stderr


SCENARIOS = (
    SetUp,
    SetUpThenRemove,
    Launch,
    OnlineLaunch,
    ListLaunch,
    UnelevatedLaunch,
    RemoveFiles,
    RemoveMachine,
)


@pytest.mark.parametrize(
    "is_chosen",
    [
        pytest.param(lambda index: index % SAMPLE_STEP == 0, id="sample"),
        pytest.param(lambda index: index % SAMPLE_STEP != 0, id="rest", marks=pytest.mark.slow),
    ],
)
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.__name__)
def test_every_point_of_failure(scenario, is_chosen):
    with quick_folder() as folder:
        points, problems = sweep(scenario, Path(folder), is_chosen)
    print(f"{scenario.__name__}: {points} points")
    assert not problems, "\n".join(problems)
