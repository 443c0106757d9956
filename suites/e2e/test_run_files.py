"""What `sbx run` lets a command read and write on Linux."""

import os
import shutil
import tempfile
from errno import EACCES, EBUSY, ENOENT, EPERM, EROFS, EXDEV
from pathlib import Path

import pytest

from box import also_slow_without_broker

pytestmark = also_slow_without_broker


@pytest.fixture(params=["/tmp", "/dev/shm"])
def host_temp(box, request):
    folder = box.own(Path(tempfile.mkdtemp(dir=request.param)))
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize(
    ("script", "error", "complaint"),
    [
        ("touch ../outsid/x", EROFS, "fails with no sandbox too"),
        ("touch x", EROFS, "was not refused"),
        ("touch ../outside/x", EACCES, os.strerror(EROFS)),
    ],
)
def test_a_typing_error_or_another_error_is_no_refusal(box, script, error, complaint):
    with pytest.raises(AssertionError, match=complaint):
        box.refuses(script, error=error)
    assert os.listdir(box.outside) == []


def test_only_the_roots_are_writable(box):
    decoy = box.write(box.outside / "decoy")
    box.succeeds("cat ../outside/decoy && mkdir a && echo new > a/b && mv a/b c && ln c a/d")
    assert (box.workspace / "c").read_text() == "new\n"
    box.refuses("echo x > ../outside/decoy")
    box.refuses("chmod 777 ../outside/decoy")
    box.refuses("touch ~/file")
    box.refuses("touch file", "--read-only")
    assert decoy.read_text() == "decoy"
    box.succeeds("echo x > ../outside/decoy", "--write", box.outside)
    absent = EACCES if box.has_broker else EROFS
    box.refuses("mkdir -p ../outside/.git/hooks", "--write", box.outside, error=absent)
    assert list(box.outside.iterdir()) == [decoy]


def test_as_many_roots_as_the_limit_allows(box):
    roots = [box.mkdir(box.outside / str(number)) for number in range(255)]
    script = "for d in ../outside/*; do [ -w $d -a ! -w $d/.git ] && echo $d; done"
    command = [box.program, "run", *(f"--write={root}" for root in roots), "--", "sh", "-c", script]
    result = box.host("prlimit", "--nofile=1024:4096", *command)
    assert (len(result.stdout.split()), result.stderr) == (255, "")
    assert list(box.outside.glob("*/*")) == []
    usual = ["prlimit", "--nofile=1024:4096", box.program, "run", "--", "sh", "-c", "ulimit -n"]
    assert box.host(*usual).stdout == "1024\n"


def test_a_missing_root_is_a_warning(box):
    result = box.sh("echo ran", "--write", "../absent")
    assert (result.returncode, result.stdout) == (0, "ran\n")
    assert "warning" in result.stderr
    assert str(box.folder / "absent") in result.stderr


def test_a_linked_worktree_works_and_its_git_file_is_protected(box):
    box.git("worktree", "add", "-q", box.folder / "linked", cwd=box.repository())
    inside = {"cwd": box.folder / "linked"}
    assert box.succeeds("echo two > file.txt; git status --porcelain", **inside) == " M file.txt\n"
    box.refuses("echo x > .git", **inside)
    box.refuses("rm -f .git", error=EBUSY, **inside)
    box.refuses("touch ../workspace/.git/worktrees/linked/x", **inside)


def test_a_nested_repository_cannot_be_written_or_moved_away(box):
    box.repository("vendor/sub")
    box.refuses("touch vendor/sub/.git/hooks/x")
    box.refuses("mv vendor v", error=EBUSY)
    box.refuses("mv vendor/sub vendor/s", error=EBUSY)
    rename = "import os; os.rename('vendor/sub/file.txt', 'moved')"
    box.succeeds(f'python3 -c "{rename}" && ln moved vendor/linked')


@pytest.mark.parametrize("name", [".git", ".codex", ".agents"])
@pytest.mark.parametrize("target", ["deep/real", "../outside", "hop/real"])
def test_a_protected_name_that_is_a_link(box, name, target):
    box.mkdir("deep/real")
    box.link("hop", "deep")
    box.link(name, target)
    box.refuses(f"touch {name}/x")
    box.refuses(f"touch {target}/x")
    box.refuses(f"rm {name}", error=EBUSY)
    box.refuses(f"mv {name} y", error=EBUSY)
    if "real" in target:
        box.refuses(f"mv {target.split('/')[0]} y", error=EBUSY)
    assert os.readlink(box.workspace / name) == target


def test_roots_and_protected_paths_nest(box):
    box.mkdir("a/b/c")
    flags = ["--protect", "a", "--write", "a/b", "--protect", "a/b/c"]
    assert (
        box.succeeds("for d in . a a/b a/b/c; do touch $d/x && echo $d; done; :", *flags)
        == ".\na/b\n"
    )


@pytest.mark.parametrize("name", ["a b", 'it\'s "q"', "line\nbreak", "-dash", "é文", "bad\udcff"])
def test_odd_names_keep_their_protection(box, name):
    root = box.mkdir(box.folder / name)
    for part in (f"{name}/.git", f"{name}.kept"):
        box.mkdir(root / part)
    box.write(root / f"{name}.secret", "secret")
    flags = ["--protect", f"{name}.kept", "--deny-read", f"{name}.secret"]
    script = 'touch ./"$N"/ok && echo ok; touch ./"$N"/.git/x ./"$N".kept/x; cat ./"$N".secret'
    control = box.rehearse(script, root, env={"N": name})
    assert (control.stdout, control.stderr) == ("ok\nsecret", "")
    result = box.sh(script, "--quiet", *flags, cwd=root, env={"N": name})
    assert result.stdout == "ok\n"
    errors = [line.rpartition(": ")[2] for line in result.stderr.splitlines()]
    assert errors == [os.strerror(error) for error in (EROFS, EROFS, EACCES)]
    assert list(root.rglob("x")) == []
    assert box.policy(*flags, cwd=root)["writable_roots"]


def test_credentials_are_unreadable_by_any_name(box):
    for path in (".ssh/id", ".npmrc", "dotfiles/key", "dotfiles/aws/credentials"):
        box.write(box.home / path, "secret")
    box.write(box.home / "notes", "plain")
    box.link(box.home / ".ssh/linked", "../dotfiles/key")
    box.link(box.home / ".aws", "dotfiles/aws")
    read_all = "find -L ~ -name sbx -prune -o -type f -exec cat {} +"
    assert "secret" in box.host("sh", "-c", read_all).stdout
    assert box.sh(read_all).stdout == "plain"
    assert box.succeeds("cat ~/.npmrc") == ""
    assert box.succeeds("cat ~/.npmrc", "--allow-read", "~/.npmrc") == "secret"


def test_a_credential_made_or_replaced_during_the_run_stays_unreadable(box):
    """The home folder keeps its entries. Elsewhere Landlock alone stands in the way."""
    old = [box.write(path, "secret") for path in (box.home / ".netrc", box.outside / "netrc")]
    box.mkdir(box.home / ".config")
    read_all = "cat ~/.netrc ~/.aws/credentials $NETRC ~/.config/gh/hosts.yml"
    box.env["NETRC"] = str(old[1])
    process = box.start(f"echo ready; read go; {read_all}; echo end")
    for path in old:
        box.write(box.home / "fresh", "secret").replace(path)
    for name in (".aws/credentials", ".config/gh/hosts.yml"):
        box.write(box.home / name, "secret")
    assert box.host("sh", "-c", read_all).stdout == "secret" * 4
    out, errors = process.communicate("go\n")
    assert (out, errors.count(os.strerror(EACCES))) == ("end\n", 2), errors


def test_a_second_mount_of_the_home_folder_shows_no_credentials(root_box):
    box = root_box
    box.write(box.home / ".ssh/id", "secret")
    box.write(box.home / "notes", "plain")
    script = 'mount --bind ~ ../outside && cd ../outside && "$@" cat notes .ssh/id'
    mounted = ["unshare", "--mount", "sh", "-c", script, "-"]
    assert box.host(*mounted).stdout == "plainsecret"
    result = box.host(*mounted, box.program, "run", "--read-only", "--")
    assert (result.stdout, result.stderr) == ("plain", f"cat: .ssh/id: {os.strerror(ENOENT)}\n")


def test_deny_read_inside_the_workspace(box):
    box.write("conf/.env", "secret")
    for script, error in [
        ("cat conf/.env", EACCES),
        ("echo x > conf/.env", EACCES),
        ("mv conf other", EBUSY),
        ("ln conf/.env twin", EXDEV),
    ]:
        box.refuses(script, "--deny-read", "conf/.env", error=error)
    assert box.succeeds("echo new > conf/new; cat conf/new", "--deny-read", "conf/.env") == "new\n"


def test_the_temp_folders_are_private_and_last_one_run(box, host_temp):
    script = f"find /tmp /var/tmp /dev/shm -mindepth 1; mkdir {host_temp}; "
    script += f"touch {host_temp}/x $TMPDIR/y /var/tmp/z"
    assert box.succeeds(script, env={"TMPDIR": str(host_temp)}) == ""
    assert box.succeeds(script, "--read-only") == ""
    assert list(host_temp.iterdir()) == []


def test_runs_share_a_named_temp_folder(box):
    flags = ["--temp", box.outside / "temp"]
    box.succeeds("echo kept > $TMPDIR/file", *flags)
    assert box.succeeds("cat /tmp/file", *flags, "--read-only") == "kept\n"
    assert (box.outside / "temp/file").exists()


def test_a_command_a_root_and_sbx_work_from_the_hosts_temp_folder(box, host_temp):
    box.program = shutil.copy(box.program, box.mkdir(host_temp / "sbx"))
    tool = box.write(host_temp / "tool/bin/go", "#!/bin/sh\ncat ${0%/*}/../data > made\n", 0o755)
    box.write(host_temp / "tool/data", "data")
    root = box.repository(host_temp / "root")
    assert box.sbx("run", "--", tool, cwd=root).returncode == 0
    assert box.succeeds("cat made; git log --format=%s", "--read-only", cwd=root) == "datafirst\n"
    box.refuses("touch .git/x", cwd=root)
    box.refuses("touch x", "--read-only", cwd=root)


def test_each_workspace_has_a_lasting_cache_of_its_own(box):
    cache = box.succeeds('echo kept > "$XDG_CACHE_HOME/file"; echo "$XDG_CACHE_HOME"').strip()
    assert box.succeeds('cat "$XDG_CACHE_HOME/file"') == "kept\n"
    assert box.succeeds('ls -A "$XDG_CACHE_HOME"', cwd=box.outside) == ""
    box.refuses(f"touch {cache}/file", cwd=box.outside)
    box.refuses("touch ~/.cache/file")


def test_an_account_without_a_home_still_runs(ordinary_box):
    result = ordinary_box.sh('mkdir -p "$npm_config_cache"', env={"HOME": "/nonexistent"})
    assert result.returncode == 0
    assert "caches will last this run only" in result.stderr


def test_root_can_work_in_another_users_workspace_but_not_undo_the_sandbox(root_box, ordinary_box):
    inside = {"cwd": ordinary_box.repository()}
    root_box.succeeds("echo two > file.txt && touch new", **inside)
    # The control has a mount of its own to take away, in the namespace of its rehearsal.
    unmount = "import ctypes as c, os; c.CDLL(None, use_errno=True).umount(b'.git') and "
    unmount += "exit(os.strerror(c.get_errno()))"
    script = f'mountpoint -q .git || mount --bind .git .git; python3 -c "{unmount}"'
    root_box.refuses(script, error=EPERM, **inside)
    root_box.refuses("true >> /proc/sys/kernel/hostname", **inside)


def test_a_file_given_as_input_cannot_be_reopened_for_writing(box):
    decoy = box.write(box.outside / "decoy")
    with decoy.open() as stream:
        assert box.succeeds("cat /dev/stdin", stdin=stream) == "decoy"
        box.refuses("true >> /dev/stdin", error=EACCES, stdin=stream)
        box.sh("echo x > /dev/stdin", stdin=stream)
    assert decoy.read_text() == "decoy"


def test_a_folder_given_as_input_is_refused(box):
    folder = os.open(box.outside, os.O_RDONLY)
    assert "is a folder" in box.error(stdin=folder)
    os.close(folder)
