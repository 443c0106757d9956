"""A fake Windows machine with workspaces, and what the access model says about it.

The descriptors and tokens come from sbx's real code. The verdicts are the model's, not Windows's.
"""

import contextlib
import json
import re

from fake_machine import USER, FakeMachine, host_path

MODES = ("unelevated", "elevated")
READ, WRITE, ADD_FOLDER, ATTRIBUTES = 0x1, 0x2, 0x4, 0x100
DELETE, WRITE_DAC, WRITE_OWNER, MODIFY = 0x10000, 0x40000, 0x80000, 0x1301BF
EVERYONE, OWNER_RIGHTS, ADMINISTRATORS = "S-1-1-0", "S-1-3-4", "S-1-5-32-544"
SYNTHETIC = "S-1-4-7561848-"
REAL_USER = {"enabled": [USER, EVERYONE, "S-1-5-32-545", "S-1-5-11", "S-1-5-4"]}

ADMINS = "(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)"
STOCK = {
    "system drive": f"(A;;0x4;;;AU)(A;OICIIO;SDGXGWGR;;;AU){ADMINS}(A;OICI;0x1200a9;;;BU)",
    "data volume": "(A;;FA;;;BA)(A;OICIIO;GA;;;BA)(A;;FA;;;SY)(A;OICIIO;GA;;;SY)"
    "(A;;0x1301bf;;;AU)(A;OICIIO;SDGXGWGR;;;AU)(A;;0x1200a9;;;BU)(A;OICIIO;GXGR;;;BU)",
    "server drive": f"{ADMINS}(A;OICI;0x1200a9;;;BU)(A;CI;0x4;;;BU)(A;CIIO;0x2;;;BU)"
    "(A;OICIIO;GA;;;CO)",
    "open drive": "(A;OICI;FA;;;WD)",
}
PLACES = ("profile", *STOCK)
ACE = re.compile(r"\((\w+);(\w*);0x(\w+);;;([^)]*)\)")


def entries(sddl):
    """(type, flags, mask, SID) for each entry."""
    return [(kind, flags, int(mask, 16), sid) for kind, flags, mask, sid in ACE.findall(sddl)]


def plant(folder, *names):
    """A name that ends in a slash is a folder."""
    for name in names:
        path = folder / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_text("decoy")
    return folder


class World(FakeMachine):
    def __init__(self, folder, mode):
        super().__init__(folder)
        self.mode = mode
        if mode == "elevated":
            done = self.sbx("setup")
            assert done.returncode == 0, done.stderr

    def place(self, name):
        """A folder with the DACL that such a place has on a stock machine."""
        if name == "profile":
            return self.home
        folder = plant(self.disk / name, "./")
        self.seed(folder, f"O:SYG:SYD:PAI{STOCK[name]}")
        return folder

    def words(self, workspace, flags, script):
        return ("run", "--mode", self.mode, "-C", workspace, *flags, "--", "cmd", "/c", script)

    def attempt(self, workspace, *flags, **options):
        return self.sbx(*self.words(workspace, flags, "echo started"), **options)

    def launch(self, workspace, *flags, **options):
        done = self.attempt(workspace, *flags, **options)
        assert (done.returncode, done.stdout.strip()) == (0, "started"), done.stderr
        return done

    def refusal(self, workspace, *flags):
        done = self.attempt(workspace, *flags)
        assert (done.returncode, done.stdout) == (125, ""), done.stderr
        return done.stderr

    @contextlib.contextmanager
    def running(self, workspace, *flags, **options):
        """Gives the temp folder of a command that runs until the block ends."""
        words = self.words(workspace, flags, "echo %TEMP%& set /p x=")
        with self.start("sbx", *words, **options) as process:
            try:
                line = process.stdout.readline().strip()
                assert line, process.stderr.read()
                yield host_path(line)
            finally:
                process.communicate("\n", timeout=300)

    def remove(self):
        done = self.sbx("setup", "--remove")
        assert done.returncode == 0, done.stdout + done.stderr

    def token(self):
        """That of the last command."""
        launch = self.load("launches")["launches"][-1]
        keys = ("user", "enabled", "deny_only", "restricting", "write_restricted", "privileges")
        return {key: launch[key] for key in keys}

    def ledger(self):
        return json.loads((self.state / "ledger.json").read_text())["grants"]

    def count(self, call):
        return sum(name == call for _, name in self.calls())

    def allows(self, *questions, token=None):
        """The model's answer to each (path, access), by default for the last command."""
        token = token or self.token()
        return self.files(*({"check": p, "access": a, "token": token} for p, a in questions))
