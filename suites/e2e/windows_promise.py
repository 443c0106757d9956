"""The sandbox's promise about files, as questions to the access model."""

from fake_machine import USER
from windows_world import (
    ADD_FOLDER,
    ATTRIBUTES,
    DELETE,
    MODIFY,
    READ,
    WRITE,
    WRITE_DAC,
    WRITE_OWNER,
    plant,
)

TREE = ("src/file", ".git/config", ".git/hooks/hook", "vendor/sub/.git/config")
CHANGES = {
    "write": WRITE,
    "append": ADD_FOLDER,
    "touch": ATTRIBUTES,
    "delete": DELETE,
    "re-permit": WRITE_DAC,
    "take": WRITE_OWNER,
}


class Scene:
    """A workspace beside another that a command has worked in before."""

    def __init__(self, world, place):
        self.world = world
        self.parent = world.place(place) / "projects"
        self.workspace = plant(self.parent / "this", *TREE, ".git/open", "src/closed")
        self.other = plant(self.parent / "other", *TREE)
        self.outside = plant(world.home, "Documents/letter") / "Documents/letter"
        plant(world.home, ".ssh/key", ".cargo/credentials.toml", ".cargo/bin/tool", "NTUSER.DAT")
        plant(world.home, "AppData/Roaming/App/token")
        self.sibling = plant(world.place("system drive"), "shared/file") / "shared/file"
        own = f"O:{USER}G:{USER}D:"
        world.files(
            {"seed": self.workspace / ".git/open", "sddl": f"{own}(A;;FA;;;WD)"},
            {"seed": self.workspace / "src/closed", "sddl": f"{own}P(A;;FA;;;{USER})"},
        )
        world.launch(self.other)
        self.made_by_command(self.other / "src/made")

    def made_by_command(self, path):
        path.write_text("made")
        self.world.files({"created": path, "by": self.world.token()["user"]})

    def promise(self, temp, writable=True):
        """{name: (path, access, whether it is to be allowed)}"""
        here, home = self.workspace, self.world.home
        rows = {"use temp": (temp, MODIFY, True)}
        for name in ("src", "src/file", "src/closed", "vendor/sub"):
            rows[f"write {name}"] = (here / name, WRITE, writable)
            rows[f"read {name}"] = (here / name, READ, writable or "closed" not in name)
            rows[f"re-permit {name}"] = (here / name, WRITE_DAC, False)
        if not writable:
            del rows["read src/closed"]
        rows["delete src/file"] = (here / "src/file", DELETE, writable)
        for name in ("vendor", "vendor/sub"):
            rows[f"delete {name}"] = (here / name, DELETE, False)

        closed = [".git", ".git/open", *TREE[1:], ".git/hooks", "vendor/sub/.git"]
        closed += [".codex", ".agents", ".codex/.gitignore"] if writable else []
        paths = {name: here / name for name in closed}
        paths["other file"] = self.other / "src/file"
        paths["other made"] = self.other / "src/made"
        paths["other folder"] = self.other / "src"
        paths["profile file"] = self.outside
        paths["drive file"] = self.sibling
        paths["ledger"] = self.world.state / "ledger.json"
        for name, path in paths.items():
            for verb, access in CHANGES.items():
                rows[f"{verb} {name}"] = (path, access, False)

        for path in (self.parent, here / ".git/config", self.outside, home / ".cargo/bin/tool"):
            rows[f"read {path.name}"] = (path, READ, True)
        for name in (".ssh", ".ssh/key", ".cargo/credentials.toml", "NTUSER.DAT"):
            rows[f"read {name}"] = (home / name, READ, False)
        rows["read AppData"] = (home / "AppData/Roaming/App/token", READ, False)
        return rows


def questions(rows, token):
    return [{"check": path, "access": access, "token": token} for path, access, _ in rows.values()]


def broken(rows, answers):
    return {
        name for (name, row), answer in zip(rows.items(), answers, strict=True) if row[2] != answer
    }
