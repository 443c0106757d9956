"""What the sandbox accounts may read, on the fake machine."""

import pytest

from fake_machine import USER, windows_path
from windows_world import DELETE, READ, WRITE, World, plant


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
