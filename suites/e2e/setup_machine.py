"""A fake machine, seen as the tests of `sbx setup` need it."""

import hashlib
import json

from fake_machine import PROGRAMS, USER, FakeMachine

COMMAND = PROGRAMS / "command.exe"
OTHER_USER = "S-1-5-21-0-0-0-1001"
AS_ADMINISTRATOR = {"SBX_FAKE_ELEVATED": USER}
PARTS = ("users", "groups", "members", "rights", "registry", "filters", "firewall", "session")
USER_LIST = "Winlogon\\SpecialAccounts\\UserList"


def tag_of(sid):
    return hashlib.sha256(sid.encode()).hexdigest()[:9]


TAG = tag_of(USER)
OFFLINE, ONLINE, GROUP = (f"Sbx{kind}-{TAG}" for kind in ("Offline", "Online", "Users"))


def succeeded(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done


class SetupMachine(FakeMachine):
    def __init__(self, folder):
        super().__init__(folder)
        self.installed = self.disk / f"Program Files/sbx-{TAG}"
        self.record = self.installed / "setup.json"
        self.workspace = self.home / "project"
        self.make_workspace()

    def make_workspace(self):
        (self.workspace / ".git").mkdir(parents=True)

    def setup(self, *words, **options):
        return self.sbx("setup", *words, **options)

    def launch(self, *flags, action=("exit", "0")):
        return self.sbx("run", *flags, "--", COMMAND, *action, cwd=self.workspace)

    def launches(self):
        return self.load("launches").get("launches", [])

    def items(self, *words, **options):
        report = json.loads(self.setup("--check", "--json", *words, **options).stdout)
        return {item["id"]: item for item in report["items"]}

    def faults(self, *words, **options):
        """The status of each item that is not as it should be."""
        items = self.items(*words, **options).items()
        fine = ("present", "skipped")
        return {name: item["status"] for name, item in items if item["status"] not in fine}

    def edit(self, part, change):
        document = self.load(part)
        change(document)
        self.save(part, document)

    def host(self, **settings):
        self.save("host", settings)

    def sid(self, account):
        return self.load("users")[account]["sid"]

    def parts(self):
        return {part: self.load(part) for part in PARTS}

    def everything(self):
        """Every part, file and descriptor. The log of launches is the fake's own."""
        return {**self.parts(), "files": self.descriptors()}

    def changed(self):
        return [call for _, call in self.changes()]
