"""The file side of a Windows launch, through the real code on the fake machine."""

import fcntl
import os
import shutil

import pytest

from fake_machine import USER, windows_path
from windows_world import (
    EVERYONE,
    MODES,
    OWNER_RIGHTS,
    READ,
    SYNTHETIC,
    WRITE,
    World,
    entries,
    plant,
)

OWN = f"O:{USER}G:{USER}D:"
FOREIGN = "O:BAG:BAD:P(A;OICI;0x1301bf;;;AU)"


@pytest.fixture
def world(tmp_path):
    return World(tmp_path, "unelevated")


@pytest.fixture
def workspace(world):
    return plant(world.home / "wörk space", "src/file", ".git/hooks/hook")


def explicit(sddl):
    """With "own" for a synthetic SID, and without the full control that a profile passes on."""
    return {
        (kind, flags, mask, "own" if sid.startswith(SYNTHETIC) else sid)
        for kind, flags, mask, sid in entries(sddl)
        if "ID" not in flags and mask != 0x1F01FF
    }


@pytest.mark.parametrize("mode", MODES)
def test_a_launch_sets_exactly_the_planned_entries(tmp_path, mode):
    world = World(tmp_path, mode)
    workspace = plant(world.home / "w", "src/file", ".git/config", "a/b/guarded")
    with world.running(workspace, "--protect", workspace / "a/b/guarded") as temp:
        found = world.descriptors(world.home)
    group = world.ledger()[0]["group"]
    normal = group or EVERYONE
    pin = {("D", "", 0xD0000, "own"), ("D", "", 0x40, normal)}
    root = {("A", "OICI", 0x1301BF, "own")}
    if mode == "elevated":
        root |= {("A", "OICI", 0x1301BF, group), ("A", "OICI", 0x1F01BF, USER)}
        root |= {("A", "OICI", 0x20000, OWNER_RIGHTS)}
    protected = {("D", "OICI", 0xD0156, "own"), ("D", "CI", 0x40, normal)}
    expected = {".": root | pin, "a": pin, "a/b": pin, "a/b/guarded": {("D", "", 0xD0156, "own")}}
    expected |= dict.fromkeys((".git", ".codex", ".agents"), protected)
    assert expected == {
        str(path.relative_to(workspace)): explicit(sddl)
        for path, sddl in found.items()
        if path.is_relative_to(workspace) and explicit(sddl) and path.name != ".gitignore"
    }
    on_disk = {sid for sddl in found.values() for *_, sid in entries(sddl)}
    held = {sid for sid in world.token()["restricting"] if sid.startswith(SYNTHETIC)}
    assert held == {sid for sid in on_disk if sid.startswith(SYNTHETIC)}
    assert mode == "unelevated" or world.token()["user"] not in on_disk
    assert "D:P" in found[temp]
    assert OWNER_RIGHTS not in found[temp]
    assert not temp.exists()
    assert sorted(os.listdir(workspace)) == [".git", "a", "src"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.sampled
def test_a_warm_launch_writes_nothing_and_reads_a_fixed_number(tmp_path, mode):
    world = World(tmp_path, mode)

    def warm_reads(name, files, *flags):
        workspace = plant(world.home / name, ".git/", ".codex/", ".agents/", "p", *files)
        world.launch(workspace, *flags)
        world.reset()
        world.launch(workspace, *flags)
        assert world.count("NtSetSecurityObject") == world.count("MoveFileExW") == 0
        return sum(call == ("sbx.exe", "NtQuerySecurityObject") for call in world.calls())

    small = warm_reads("small", [])
    # The root, its pin, three protected names, the cache and the temp folder.
    assert small == 7 or mode == "elevated"
    assert (
        warm_reads("large", [f"{top}/{n}/f" for top in ("d", ".git") for n in range(15)]) == small
    )
    assert warm_reads("more", [], "--protect", world.home / "more/p") == small + 1
    extra = plant(world.home / "extra", ".git/", ".codex/", ".agents/")
    assert warm_reads("roots", [], "--write", extra) == small + 5


def test_a_replaced_path_and_a_reset_acl_are_granted_again(world, workspace):
    world.launch(workspace)
    old = (workspace / ".git").rename(workspace / "old")
    plant(workspace, ".git/config")
    world.seed(workspace, f"{OWN}P(A;OICI;FA;;;{USER})")
    world.launch(workspace)
    assert world.allows((workspace, WRITE), (workspace / ".git/config", WRITE)) == [True, False]
    recorded = {grant["path"] for grant in world.ledger() if grant["kind"] == "protect"}
    assert recorded == {windows_path(old), windows_path(workspace / ".git")}


def test_what_the_host_makes_during_a_run_is_protected_from_the_next_launch(world, workspace):
    flags = ("--protect", workspace / "src/file")
    questions = (workspace / "src/file", WRITE), (workspace / "sub/.git/config", WRITE)
    with world.running(workspace, *flags):
        plant(workspace, "sub/.git/config", "draft")
        (workspace / "draft").replace(workspace / "src/file")
        assert world.allows(*questions) == [True, True]
    world.launch(workspace, *flags)
    assert world.allows(*questions) == [False, False]


def test_a_repository_that_git_moves_into_the_outer_one_stays_protected(world, workspace):
    plant(workspace, "sub/.git/hooks/hook", ".git/modules/")
    world.launch(workspace)
    moved = (workspace / "sub/.git").rename(workspace / ".git/modules/sub")
    (workspace / "sub/.git").write_text("gitdir: ../.git/modules/sub\n")
    world.launch(workspace)
    assert world.allows((moved / "hooks/hook", WRITE)) == [False]


def test_lifting_a_protection_changes_no_other_run(world, workspace):
    index = (plant(workspace, ".git/index") / ".git/index", WRITE)
    for flags, allowed in (((), False), (("--write", workspace / ".git"), True), ((), False)):
        world.launch(workspace, *flags)
        assert world.allows(index) == [allowed]


def test_a_root_inside_a_protected_path_is_writable(world, workspace):
    inner = plant(workspace / "kept/inner", "file", "../file")
    world.launch(workspace, "--protect", inner.parent, "--write", inner)
    assert world.allows((inner / "file", WRITE), (inner.parent / "file", WRITE)) == [True, False]


def test_a_protected_file_with_no_dacl_gets_one_and_such_a_folder_is_refused(world, workspace):
    hook = workspace / ".git/hooks/hook"
    world.seed(hook, f"O:{USER}G:{USER}")
    world.launch(workspace)
    assert world.allows((hook, WRITE), (hook, READ)) == [False, True]
    assert world.allows((hook, WRITE), token={"enabled": [EVERYONE]}) == [True]
    world.seed(workspace / "src", f"O:{USER}G:{USER}")
    assert "has no ACL" in world.refusal(workspace, "--protect", workspace / "src")


@pytest.mark.parametrize("drive_relative", [False, True])
def test_a_path_may_count_from_the_drive(world, workspace, drive_relative):
    full = windows_path(workspace / "src")
    typed = f"{full[:2]}src" if drive_relative else full[2:]
    world.launch(workspace, "--protect", typed, cwd=workspace)
    assert world.allows((workspace / "src/file", WRITE), (workspace, WRITE)) == [False, True]


def test_links_do_not_carry_a_grant_outside(world, workspace):
    outside = plant(world.home / "outside", "twin", "folder/file")
    os.link(outside / "twin", workspace / "twin")
    os.link(workspace / "src/file", workspace / "inner twin")
    os.link(workspace / ".git/hooks/hook", workspace / "hook twin")
    (workspace / "link").symlink_to(outside / "folder")
    before = world.descriptors(outside)
    warning = world.launch(workspace).stderr
    assert "1 file(s)" in warning
    assert windows_path(workspace / "twin") in warning
    assert world.descriptors(outside) == before
    names = ("twin", "inner twin", "hook twin")
    assert world.allows(*((workspace / name, WRITE) for name in names)) == [False, True, False]


def test_a_file_moved_from_temp_stays_usable_and_is_cleaned(tmp_path):
    world = World(tmp_path, "elevated")
    workspace, other = plant(world.home / "w", ".git/"), plant(world.home / "other", ".git/")
    moved = workspace / "moved"
    with world.running(workspace) as temp:
        made = plant(temp, "made") / "made"
        world.files({"created": made, "by": world.token()["user"]})
        made.rename(moved)
    for place, may_write in ((other, False), (workspace, True)):
        world.launch(place)
        assert world.allows((moved, WRITE)) == [may_write]
    world.remove()
    assert {sid for *_, sid in entries(world.descriptors(moved)[moved])} == {USER, "S-1-5-18"}


def test_a_long_path_is_reached(world, workspace):
    deep = plant(workspace / ".git", "/".join(["d" * 50] * 8) + "/file")
    world.launch(workspace)
    [file] = deep.rglob("file")
    assert world.allows((file, WRITE), (file, READ)) == [False, True]


def test_what_the_user_may_not_change_is_named(world, workspace):
    world.seed(workspace / "src", FOREIGN)
    warning = world.launch(workspace).stderr
    assert "may not change their ACLs" in warning
    assert windows_path(workspace / "src") in warning


@pytest.mark.parametrize(
    ("name", "sddl", "fix"),
    [
        (".", FOREIGN, f'/setowner "*{USER}"'),
        (".git/hooks", FOREIGN, f'/setowner "*{USER}"'),
        (".git/hooks", "null", "icacls"),
        (".git", "null", "icacls"),
    ],
)
@pytest.mark.sampled
def test_a_deny_that_cannot_be_set_stops_the_launch(world, workspace, name, sddl, fix):
    world.seed(workspace / name, OWN[:-2] if sddl == "null" else sddl)
    for _ in range(2):
        message = world.refusal(workspace)
        assert windows_path(workspace / name) in message
        assert fix in message


def test_roots_that_windows_cannot_confine_are_refused(world, workspace):
    stick = plant(world.disk / "stick", "./")
    world.save("volumes", {"without_acls": [windows_path(stick)]})
    installed = plant(world.disk / "Program Files/tool", "./")
    reasons = {
        stick: "(exFAT) stores no ACLs",
        installed: "system folder",
        world.disk / "ProgramData": "system folder",
        world.home / "AppData": "AppData",
        world.home / "AppData/Roaming": "AppData",
    }
    for root, reason in reasons.items():
        assert reason in world.refusal(workspace, "--write", root)
    assert "stores no ACLs" in world.refusal(workspace, "--temp", stick)
    assert "--mode elevated" in world.refusal(workspace, "--deny-read", workspace / "src")
    assert world.count("NtSetSecurityObject") == 0


def test_a_placeholder_lasts_until_the_last_run(world, workspace):
    with world.running(workspace):
        world.launch(workspace)
        assert os.listdir(workspace / ".codex") == [".gitignore"]
    assert not (workspace / ".codex").exists()


def test_a_placeholder_that_the_host_fills_becomes_a_folder(world, workspace):
    with world.running(workspace):
        plant(workspace, ".codex/config.toml")
    assert os.listdir(workspace / ".codex") == ["config.toml"]
    assert "(D;" not in "".join(world.descriptors(workspace / ".codex").values())
    world.launch(workspace)
    assert world.allows((workspace / ".codex/config.toml", WRITE)) == [False]


def test_a_root_without_room_for_a_placeholder_is_read_only(world, workspace):
    world.seed(workspace, f"{OWN}P(D;;0x4;;;{USER})(A;OICI;FA;;;{USER})")
    assert "is read-only, since a protected name" in world.launch(workspace).stderr
    assert world.allows((workspace, WRITE), (workspace / "src/file", WRITE)) == [False, False]


def test_a_shared_temp_folder_is_writable_only_where_it_is_named(world, workspace):
    shared = plant(world.home / "shared", "file")
    with world.running(workspace, "--read-only", "--temp", shared) as temp:
        assert temp == shared
    assert world.allows((shared / "file", WRITE)) == [True]
    world.launch(workspace)
    assert world.allows((shared / "file", WRITE)) == [False]


def test_a_read_only_workspace_that_everyone_may_write_is_fenced(world):
    workspace = plant(world.place("open drive") / "w", "file")
    world.launch(workspace, "--read-only")
    assert world.allows((workspace, WRITE), (workspace / "file", WRITE)) == [False, False]


def test_a_folder_on_path_that_everyone_may_write_is_fenced(world, workspace):
    tools, theirs = plant(world.disk / "tools", "tool"), plant(world.disk / "theirs", "./")
    world.seed(tools, f"{OWN}P(A;OICI;FA;;;WD)")
    world.seed(theirs, "O:BAG:BAD:P(A;OICI;0x1301bf;;;WD)")
    path = {"WINEPATH": f"{windows_path(tools)};{windows_path(theirs)}"}
    assert (
        f"Everyone may write in {windows_path(theirs)}" in world.launch(workspace, env=path).stderr
    )
    world.launch(workspace)
    assert world.allows((tools, WRITE), (tools / "tool", WRITE)) == [False, False]
    world.launch(workspace, "--write", tools)
    assert world.allows((tools / "tool", WRITE)) == [True]


@pytest.mark.slow
def test_a_large_folder_that_everyone_may_write_is_fenced_in_the_background(world, workspace):
    tools = plant(world.disk / "tools", *(str(n) for n in range(1020)))
    world.seed(tools, f"{OWN}P(A;OICI;FA;;;WD)")
    done = world.launch(workspace, env={"WINEPATH": windows_path(tools)})
    assert "in the background" in done.stderr
    assert ("sbx.exe", "CreateProcessW") in world.calls()
    assert not any(world.allows(*((file, WRITE) for file in tools.iterdir())))
    assert all(grant["done"] for grant in world.ledger())


@pytest.mark.slow
def test_a_fence_that_a_launch_left_unfinished_is_set_or_named_by_the_next(world, workspace):
    small, large = plant(world.disk / "small", "tool"), world.disk / "large"
    plant(large, *(str(n) for n in range(1020)))
    for folder in (large, small):
        world.seed(folder, f"{OWN}P(A;OICI;FA;;;WD)")
    plant(small, "second")
    path = {"WINEPATH": f"{windows_path(large)};{windows_path(small)}"}
    with (plant(world.state, "ledger.lock") / "ledger.lock").open("w") as locks:
        fcntl.lockf(locks, fcntl.LOCK_EX, 1, 1)  # as a background stage does that is busy elsewhere
        world.launch(workspace, env=path)
        assert f"Everyone may write in {windows_path(large)}" in world.launch(workspace).stderr
        shutil.rmtree(large)
        assert world.launch(workspace).stderr == ""
        assert not any(world.allows(*((file, WRITE) for file in small.iterdir())))


CLOUD_PROVIDER_NOT_RUNNING, VIRUS_INFECTED, FILE_CORRUPT = 0xC000CF01, 0xC0000906, 0xC0000102


@pytest.mark.parametrize("status", [CLOUD_PROVIDER_NOT_RUNNING, VIRUS_INFECTED, FILE_CORRUPT])
@pytest.mark.sampled
def test_a_file_that_cannot_be_opened_stops_only_its_own_protection(tmp_path, status):
    world = World(tmp_path, "elevated")
    workspace = plant(world.home / "w", "a", "bad", "z", ".git/config", "guarded/bad")
    documents = plant(world.home / "Documents", "a", "bad", "z")
    tools = plant(world.disk / "tools", "a", "bad", "z")
    world.seed(tools, f"{OWN}P(A;OICI;FA;;;WD)")
    bad = [folder / "bad" for folder in (workspace, documents, tools, workspace / "guarded")]
    world.save("volumes", {"errors": dict.fromkeys(map(windows_path, bad), status)})

    warnings = world.launch(workspace, env={"WINEPATH": windows_path(tools)}).stderr
    assert "stay closed" in warnings and windows_path(tools / "bad") in warnings
    for name in "az":
        questions = (workspace / name, WRITE), (documents / name, READ), (tools / name, WRITE)
        assert world.allows(*questions) == [True, True, False]
    assert all(grant["done"] for grant in world.ledger())
    assert windows_path(bad[3]) in world.refusal(workspace, "--protect", workspace / "guarded")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "switch",
    [
        "inherited entries are always merged and marked",
        "a DACL is stored in another order",
        "the caller is a packaged app",
    ],
)
@pytest.mark.sampled
def test_set_up_launch_and_removal_under_another_answer(tmp_path, mode, switch):
    def permissions():
        return {path: sorted(entries(sddl)) for path, sddl in world.descriptors().items()}

    world = World(tmp_path, "unelevated")
    world.mode = mode
    workspace = plant(world.home / "w", "file", ".git/config")
    plant(world.local_app_data, "Packages/App/LocalCache/Local/")
    with world.switched(switch):
        before = permissions()
        assert mode == "unelevated" or world.sbx("setup").returncode == 0
        with world.running(workspace) as temp:
            plant(workspace, "new/file")
            writable = (workspace / "file", workspace / "new/file", temp)
            closed = (workspace / ".git/config", workspace / ".codex", world.home)
            answers = world.allows(*((path, WRITE) for path in (*writable, *closed)))
        assert answers == [True] * 3 + [False] * 3
        world.remove()
        after = permissions()
    assert after.pop(workspace / "new/file") == before[workspace / "file"]
    assert after.pop(workspace / "new") == before[workspace / ".git"]
    assert after == before
