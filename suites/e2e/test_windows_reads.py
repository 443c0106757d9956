"""What the sandbox accounts may read, on the fake machine."""

import fcntl
import os
import shutil
from pathlib import Path

import pytest

from fake_machine import PROGRAMS, USER, windows_path
from windows_world import ADMINISTRATORS, DELETE, READ, WRITE, World, entries, plant

CERTIFICATE = "-----BEGIN CERTIFICATE-----\r\ndecoy\r\n-----END CERTIFICATE-----\r\n"
KEY = CERTIFICATE.replace("CERTIFICATE", "OPENSSH PRIVATE KEY")
CLOSED = f"O:{USER}G:{USER}D:P(A;OICI;FA;;;{USER})"


@pytest.fixture
def world(tmp_path):
    return World(tmp_path, "elevated")


@pytest.fixture
def workspace(world):
    plant(world.home, ".ssh/key", ".ssh/config")
    return plant(world.home / "w", ".git/", "private/inner/secret")


def readable(world, *paths):
    return world.allows(*((path, READ) for path in paths))


def test_the_profile_is_granted_around_credentials_and_app_data(world, workspace):
    granted = (".gitconfig", "Documents/a/b", ".config/nvim/init", ".config/git/config")
    granted += ("AppData/Local/Programs/tool/lib", "AppData/Local/onpath/tool")
    untouched = (".ssh/key", ".config/gh/hosts", ".config/git/credentials", "ntuser.dat.LOG1")
    untouched += ("AppData/Local/App/data", "AppData/Local/Microsoft/Windows/UsrClass.dat")
    untouched += ("Documents/locked/file",)
    plant(world.home, *granted, *untouched)
    world.seed(world.home / "Documents/locked", f"O:{USER}G:{USER}D:P(A;OICI;FA;;;{USER})")
    before = world.descriptors(world.home)
    on_path = [world.local_app_data / name for name in ("onpath", "Microsoft", ".")]
    world.launch(workspace, env={"WINEPATH": ";".join(map(windows_path, on_path))})

    assert all(readable(world, *(world.home / name for name in granted)))
    assert not any(readable(world, *(world.home / name for name in untouched)))
    after = world.descriptors(world.home)
    assert all(after[world.home / name] == before[world.home / name] for name in untouched)
    assert all(grant["done"] for grant in world.ledger())

    later = (".aws/credentials", ".config/gcloud/token", ".netrc")
    plant(world.home, *later)
    assert not any(readable(world, *(world.home / name for name in later)))


def test_a_file_that_was_replaced_is_granted_again(world, workspace):
    config = plant(world.home, ".gitconfig") / ".gitconfig"
    world.launch(workspace)
    (plant(world.home, "draft") / "draft").replace(config)
    assert readable(world, config) == [False]
    world.launch(workspace)
    assert readable(world, config) == [True]


def test_a_read_only_workspace_is_readable_at_once(world):
    workspace = plant(world.local_app_data / "Temp/w", "file")
    world.launch(workspace, "--read-only")
    questions = (workspace / "file", READ), (workspace.parent, READ), (workspace / "file", WRITE)
    assert world.allows(*questions) == [True, True, False]


def test_the_background_stage_resumes(world, workspace):
    plant(world.home, *(f"Documents/{n}" for n in range(40)))
    world.reset("end 50")
    world.attempt(workspace)
    assert not all(grant["done"] for grant in world.ledger() if grant["kind"] == "read")
    world.reset()
    world.launch(workspace)
    assert all(readable(world, *(world.home / "Documents").iterdir()))


def test_a_credential_that_others_could_read_gets_a_deny(world, workspace):
    world.seed(world.home / ".ssh", f"O:{USER}G:{USER}D:P(A;OICI;FA;;;{USER})(A;OICI;FR;;;BU)")
    inside = plant(workspace, "dotfiles/aws/credentials") / "dotfiles/aws"
    world.launch(workspace, env={"AWS_SHARED_CREDENTIALS_FILE": windows_path(inside)})
    assert readable(world, world.home / ".ssh/key", inside / "credentials") == [False, False]
    assert "(A;ID;0x1301bf" not in world.descriptors(inside)[inside / "credentials"]


def test_a_readable_key_in_a_closed_folder_gets_a_deny(world, workspace):
    key = world.home / ".ssh/key"
    world.seed(key, f"O:{USER}G:{USER}D:AI(A;ID;FA;;;{USER})(A;ID;FR;;;BU)")
    world.launch(workspace)
    assert readable(world, key) == [False]


def test_deny_read_binds_until_a_run_comes_without_it(world, workspace):
    inner = workspace / "private/inner"
    world.launch(workspace)
    plain = world.descriptors(inner)
    missing = workspace / "missing"
    assert (
        "does not exist"
        in world.launch(workspace, "--deny-read", inner, "--deny-read", missing).stderr
    )
    questions = (inner / "secret", READ), (inner / "secret", WRITE), (inner.parent, DELETE)
    assert world.allows(*questions) == [False] * 3
    world.launch(workspace)
    assert world.allows(*questions) == [True] * 3
    assert world.descriptors(inner) == plain


def test_another_run_does_not_lift_a_deny(world, workspace):
    private = workspace / "private"
    with world.running(workspace, "--deny-read", private):
        assert "as long as another run denies it" in world.launch(workspace).stderr
        assert readable(world, private / "inner/secret") == [False]
        assert "reads.leases" in world.refusal(private / "inner")
    world.launch(workspace, "--deny-read", private / "inner")
    assert readable(world, private, private / "inner/secret") == [True, False]


def test_allow_read_is_leased(world, workspace):
    ssh = world.home / ".ssh"
    before = world.descriptors(ssh)
    with world.running(workspace):
        assert windows_path(ssh) in world.refusal(workspace, "--allow-read", ssh)
    with world.running(workspace, "--allow-read", ssh):
        assert readable(world, ssh / "key") == [True]
        assert "reads.leases" in world.refusal(workspace)
    world.launch(workspace)
    assert world.descriptors(ssh) == before

    world.launch(workspace, "--allow-read", ssh / "config")
    assert readable(world, ssh / "config", ssh / "key") == [True, False]
    world.launch(workspace)
    assert readable(world, ssh, ssh / "config") == [False, False]


def write(folder, texts):
    for name, text in texts.items():
        (plant(folder, name) / name).write_text(text)
    return [folder / name for name in texts]


def assert_ssh_accepts(world, *paths):
    """OpenSSH's rule: nobody is allowed anything but the user, SYSTEM and Administrators."""
    found = world.descriptors(world.home)
    for path in paths:
        allowed = {sid for kind, _, _, sid in entries(found[path]) if kind == "A"}
        assert allowed <= {USER, "S-1-5-18", ADMINISTRATORS}, path


def test_keys_outside_the_ssh_folder_get_no_entry(world, workspace):
    keys = write(
        world.home,
        {
            "server.pem": KEY,
            ".config/deploy": KEY,
            "Documents/id_work.old": KEY,
            "Documents/both.pem": CERTIFICATE + KEY,
            "Desktop/putty.ppk": "PuTTY-User-Key-File-3: decoy",
            "w/vagrant/private_key": KEY,
            ".config/locked.toml": "decoy",
            "vault/file": "decoy",
        },
    )
    others = {"Documents/ca.pem": CERTIFICATE, "Documents/key.md": KEY, "w/tests/test.key": KEY}
    others = write(world.home, others)
    for name in ("w/vagrant/private_key", ".config/locked.toml", "vault"):
        world.seed(world.home / name, CLOSED)
    world.launch(workspace)
    assert all(readable(world, *others))
    later = write(world.home, {"Downloads/new.pem": KEY})
    world.launch(workspace)
    assert_ssh_accepts(world, *keys, *later, world.home / "Downloads")


def test_a_key_that_was_saved_with_a_byte_order_mark_gets_no_entry(world, workspace):
    documents = plant(world.home / "Documents", "./")
    for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
        (documents / f"{encoding}.pem").write_bytes(f"\ufeff{KEY}".encode(encoding))
        (documents / f"{encoding}.txt").write_bytes(f"\ufeff{CERTIFICATE}".encode(encoding))
    world.launch(workspace)
    assert readable(world, *documents.glob("*.pem")) == [False] * 3
    assert readable(world, *documents.glob("*.txt")) == [True] * 3


def test_what_the_ssh_config_names_gets_no_entry(world, workspace):
    names = ("Documents/my key.bin", "Documents/é.bin", "w/ssh/a.conf", "w/third.bin")
    named = write(world.home, dict.fromkeys(names, "decoy"))
    write(
        world.home,
        {
            ".ssh/config": '\ufeffidentityfile "~/Documents/my key.bin" # old\r\n'
            "# IdentityFile ~/Documents/plain.bin\r\n"
            f"Include more {windows_path(workspace)}/ssh/*.conf",
            ".ssh/more": "Host a\n\tIdentityFile=%d\\Documents\\é.bin\nInclude config\n"
            "IdentityFile ~/Documents/later.bin",
            "w/ssh/a.conf": "IdentityFile = ${HOME}/w/third.bin",
            "Documents/plain.bin": "decoy",
        },
    )
    world.launch(workspace)
    assert_ssh_accepts(world, *named)
    later = write(world.home, {"Documents/later.bin": "decoy"})
    assert all(readable(world, world.home / "Documents/plain.bin", *later))
    world.launch(workspace)
    assert_ssh_accepts(world, *later)


def test_a_program_in_downloads_is_granted_alone(world, workspace):
    downloads = plant(world.home / "Downloads", "statement.pdf")
    program = Path(shutil.copy(PROGRAMS / "command.exe", downloads))
    assert world.sbx("run", "-C", workspace, "--", program, "exit", "7").returncode == 7
    assert readable(world, program, downloads / "statement.pdf") == [True, False]
    world.launch(downloads, "--read-only")
    assert readable(world, downloads / "statement.pdf") == [True]


def test_linked_packages_can_be_read_and_not_changed(world, workspace):
    store = plant(world.local_app_data / "pnpm/store", "early", "late")
    elsewhere = plant(world.local_app_data / "Other", "package", "secret")
    modules = plant(workspace / "node_modules", "./")
    for source in (store / "early", elsewhere / "package"):
        os.link(source, modules / source.name)
    os.link(elsewhere / "secret", workspace / "secret")
    os.link(store / "late", elsewhere / "late")
    before = world.descriptors(elsewhere)
    world.launch(workspace)
    os.link(store / "late", modules / "late")
    assert all(readable(world, *modules.iterdir()))
    assert not any(world.allows(*((file, WRITE) for file in modules.iterdir())))
    assert readable(world, workspace / "secret") == [False]
    world.remove()
    assert world.descriptors(elsewhere) == before


def test_tools_are_granted_first_and_a_launch_says_while_grants_are_due(world, workspace):
    names = ["AppData/Local/Programs", "scoop", ".rustup", "Documents"]
    plant(world.home, *(f"{name}/bin/file" for name in names))
    path = {"WINEPATH": windows_path(world.home / "scoop/bin")}
    with (plant(world.state, "ledger.lock") / "ledger.lock").open("w") as locks:
        fcntl.lockf(locks, fcntl.LOCK_EX, 1, 1)  # as the background stage does
        assert "still opening your profile" in world.launch(workspace, env=path).stderr
    due = [grant["path"] for grant in world.ledger() if not grant["done"]]
    assert due == [windows_path(world.home / name) for name in names]
    assert world.launch(workspace).stderr == ""


def test_the_background_stage_leaves_out_workspaces_and_online_only_files(world):
    documents = plant(world.home / "Documents", "file", "cloud/file", "w/.git/", "w/file")
    world.save("volumes", {"online_only": [windows_path(documents / "cloud")]})
    before = world.descriptors(documents / "cloud")
    world.launch(documents / "w")
    assert readable(world, documents / "file") == [True]
    assert world.descriptors(documents / "cloud") == before
    assert "0x1200a9" not in "".join(world.descriptors(documents / "w").values())
