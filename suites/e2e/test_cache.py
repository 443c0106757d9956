"""The workspace's cache: whose it is, what it borrows from the host, and `sbx cache`."""

import hashlib
import json
import os
import shutil
import time
from pathlib import Path

import pytest

from box import remove

FILL = 'echo kept > "$XDG_CACHE_HOME/file"'
SHOW = 'cat "$XDG_CACHE_HOME/file" 2> /dev/null || echo empty'


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def cache_of(box, **options):
    return Path(box.policy(**options)["cache"])


def make_anew(box, folder):
    time.sleep(0.02)  # a time of birth is as coarse as the kernel's tick
    remove(folder)
    return box.mkdir(folder)


def test_a_new_project_at_an_old_path_starts_with_an_empty_cache(box):
    box.succeeds(f'{FILL}; mkdir -p "$GOMODCACHE/a/b"; chmod -R a-w "$GOMODCACHE"')
    box.write("more")
    assert box.succeeds(SHOW) == "kept\n"
    make_anew(box, box.workspace)
    assert box.succeeds(SHOW) == "empty\n"


def test_a_first_repository_keeps_the_cache_and_another_in_its_place_does_not(box):
    box.succeeds(FILL)
    box.repository()
    assert box.succeeds(SHOW) == "kept\n"
    make_anew(box, box.workspace / ".git")
    assert box.succeeds(SHOW, "--read-only") == "empty\n"
    box.repository()
    assert box.succeeds(SHOW) == "empty\n"


def test_runs_that_start_together_keep_what_each_writes(box):
    box.succeeds(FILL)
    make_anew(box, box.workspace)
    words = [box.program, "run", "--", "sh", "-c", 'touch "$XDG_CACHE_HOME/$0"']
    runs = [box.popen(*words, str(number)) for number in range(6)]
    assert [run.communicate() for run in runs] == [("", "")] * 6
    assert sorted(os.listdir(cache_of(box))) == list("012345")


def released_cache(box, workspace):
    """As every version before the records made it: the folder alone."""
    name = hashlib.sha256(bytes(workspace)).hexdigest()[:24]
    return box.write(box.home / ".cache/sbx/workspaces" / name / "file", "kept\n").parent


def test_a_cache_of_the_last_release_is_kept_unless_its_workspace_is_newer(box):
    released_cache(box, box.workspace)
    released_cache(box, box.outside)
    make_anew(box, box.outside)
    assert [box.succeeds(SHOW) for _ in range(2)] == ["kept\n"] * 2
    assert box.succeeds(SHOW, cwd=box.outside) == "empty\n"


def test_the_command_cannot_change_whose_cache_it_is(box):
    box.succeeds("true")
    box.refuses(f"echo > {cache_of(box)}.owner")


def listed(box, *words):
    result = box.sbx("cache", "--json", *words)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["caches"]


def test_caches_are_listed_by_size_and_only_the_unwanted_are_pruned(box):
    assert listed(box, "--prune") == []
    assert not (box.home / ".cache").exists()
    gone, replaced = box.mkdir(box.outside / "gone\x1b[2J\n"), box.mkdir(box.outside / "é")
    kept = box.write(box.outside / "kept/file", "x" * (8 << 20))
    for megabytes, folder in enumerate((box.workspace, replaced, gone), 1):
        script = f'cd "$XDG_CACHE_HOME"; mkdir a; head -c {megabytes}M /dev/urandom > a/b'
        box.succeeds(f"{script}; ln -s {kept.parent} link; chmod 500 a", cwd=folder)
    unknown = released_cache(box, box.folder / "elsewhere")
    gone.rmdir()
    make_anew(box, replaced)

    rows = listed(box)
    assert [(row["workspace"], row["state"], row["bytes"] >> 20) for row in rows] == [
        (str(gone), "gone", 3),
        (str(replaced), "replaced", 2),
        (str(box.workspace), "in use", 1),
        (None, "unknown", 0),
    ]
    table = box.sbx("cache").stdout.splitlines()
    assert table[0].split() == ["3.1", "MB", "gone", f"{box.outside}/gone\\x1b[2J\\x0a"]
    assert table[-1] == "4 caches, 6.3 MB. `sbx cache --prune` frees 5.3 MB."
    assert box.sbx("cache", "--prune", "--dry-run").stdout.endswith(
        "Would remove 2 caches, 5.3 MB.\n"
    )
    assert listed(box) == rows

    assert [row["removed"] for row in listed(box, "--prune")] == [True, True, False, False]
    own = cache_of(box).name
    assert set(os.listdir(unknown.parent)) == {own, f"{own}.owner", unknown.name, "lock"}
    assert kept.exists()


def test_the_agents_folders_are_listed_and_go_with_their_workspace(box):
    login = box.write(box.home / ".claude/.credentials.json", '"token"')
    skill = box.write(box.home / ".claude/skills/mine")
    gone, cloned = box.mkdir(box.outside / "gone"), box.mkdir(box.outside / "cloned")
    flags = ["--profile", "claude", "--no-network", "--read-only"]
    for folder in (gone, cloned):
        box.succeeds("echo said > $CLAUDE_CONFIG_DIR/session", *flags, cwd=folder)
    gone.rmdir()
    make_anew(box, cloned)
    assert f"{gone}  (agents' sessions and logins)" in box.sbx("cache").stdout
    rows = {(row["kind"], row["workspace"], row["removed"]) for row in listed(box, "--prune")}
    assert rows == {("agents", str(gone), True), ("agents", str(cloned), False)}
    assert len(list(box.home.glob(".local/share/sbx-agents/*/.claude"))) == 1
    assert box.succeeds("cat $CLAUDE_CONFIG_DIR/session", *flags, cwd=cloned) == "said\n"
    assert (login.exists(), skill.exists()) == (True, True)


def test_a_workspace_that_cannot_be_looked_at_keeps_its_cache(box):
    box.succeeds(FILL, cwd=box.mkdir(box.outside / "project"))
    box.outside.chmod(0)
    assert [(row["state"], row["removed"]) for row in listed(box, "--prune")] == [
        ("unknown", False)
    ]


def test_a_cache_that_cannot_be_removed_is_an_error(box, root_box):
    box.succeeds(FILL, cwd=box.outside)
    stuck = root_box.write(cache_of(box, cwd=box.outside) / "roots/file")
    box.outside.rmdir()
    result = box.sbx("cache", "--prune")
    assert (result.returncode, result.stdout) == (1, "Removed 0 caches, 0.0 KB.\n")
    assert str(stuck.parent) in result.stderr


BROWSERS = 'cd "$PLAYWRIGHT_BROWSERS_PATH"'


def test_what_the_host_has_installed_is_found_and_cannot_be_changed(box):
    hosts = box.write(box.home / ".cache/ms-playwright/chromium-1/chrome", "host's")
    assert box.succeeds(f"{BROWSERS}; mkdir firefox-1; cat chromium-1/chrome") == "host's"
    assert "Read-only" in box.sh(f"{BROWSERS}; echo > chromium-1/chrome").stderr
    box.succeeds(f"{BROWSERS}; rm -rf chromium-1")
    assert box.succeeds(f"{BROWSERS}; ls; cat chromium-1/chrome") == "chromium-1\nfirefox-1\nhost's"
    shutil.rmtree(hosts.parent.parent)
    assert box.succeeds(f"{BROWSERS}; ls") == "firefox-1\n"


@pytest.mark.parametrize(
    ("installed", "found"),
    [
        (".cache/puppeteer/chrome/linux-1/a", "$PUPPETEER_CACHE_DIR/chrome/linux-1/a"),
        (".cache/Cypress/1/Cypress/a", "$CYPRESS_CACHE_FOLDER/1/Cypress/a"),
        (".cache/selenium/chrome/linux64/1/a", "$SE_CACHE_PATH/chrome/linux64/1/a"),
        (".cache/node/corepack/v1/pnpm/1/a", "$COREPACK_HOME/v1/pnpm/1/a"),
        (".cache/node-gyp/1/a", "$XDG_CACHE_HOME/node-gyp/1/a"),
        (".local/share/pnpm/.tools/pnpm/1/a", "$PNPM_HOME/.tools/pnpm/1/a"),
        (".local/share/uv/python/cpython-1/a", "$UV_PYTHON_INSTALL_DIR/cpython-1/a"),
        (".local/share/pipx/venvs/a/b", "$PIPX_HOME/venvs/a/b"),
        (".conan2/profiles/default", "$CONAN_HOME/profiles/default"),
        (".m2/wrapper/dists/a/b/c", "$MAVEN_USER_HOME/wrapper/dists/a/b/c"),
        (".gradle/wrapper/dists/a/b/gradle-1/c", "$GRADLE_USER_HOME/wrapper/dists/a/b/gradle-1/c"),
    ],
)
def test_other_installs_are_found_with_room_beside_them(box, installed, found):
    box.write(box.home / installed, "host's")
    assert box.succeeds(f"cat {found}; mkdir {Path(found).parent}.new") == "host's"


def test_a_place_that_the_user_has_made_a_root_or_set_stays(box):
    show = 'echo "$GOPATH $PLAYWRIGHT_BROWSERS_PATH $MAVEN_OPTS $PNPM_HOME"'
    roots = [f"--write={box.mkdir(box.home / name)}" for name in ("go", ".m2")]
    env = {"PLAYWRIGHT_BROWSERS_PATH": "0"}
    assert box.succeeds(show, *roots, "--set-env=PNPM_HOME=/a", env=env) == " 0  /a\n"


def test_what_a_run_installs_does_not_pass_for_the_hosts_program(box):
    install = (
        'mkdir -p "$GOPATH/bin"; cd "$GOPATH/bin"; echo "echo own" > id; chmod +x id; cp id new'
    )
    box.succeeds(install)
    assert box.succeeds("new; id -u") == f"own\n{box.host('id', '-u').stdout}"


@pytest.mark.parametrize("planted", ["ms-playwright", "python", "python/lib/python3", "pnpm"])
def test_sbx_writes_through_no_link_in_the_cache(box, planted):
    box.write(box.home / ".cache/ms-playwright/chromium-1/chrome")
    box.mkdir(box.home / ".local/lib/python3/site-packages")
    box.env["PATH"] += f":{box.write('bin/pnpm', '', 0o755).parent}"
    box.link(box.outside / "link", "/nowhere")
    box.succeeds(f'cd "$XDG_CACHE_HOME"; rm -r {planted} && ln -s {box.outside} {planted}')
    box.succeeds('touch "$npm_config_store_dir/file"; true')
    assert os.listdir(box.outside) == ["link"]


def test_the_hosts_pnpm_store_has_the_workspaces_own_in_its_place(box):
    box.env["PATH"] += f":{box.write('bin/pnpm', '', 0o755).parent}"
    box.write(box.home / ".npmrc", "store-dir=~/store")
    hosts = box.write(box.home / "store/v10/hosts")
    script = 'cd "$npm_config_store_dir"; touch own; pwd; ls'
    assert box.succeeds(script) == f"{box.home}/store\nown\n"
    assert os.listdir(box.home / "store") == ["v10"]
    assert "the workspace's own pnpm store" in box.sbx("explain", hosts).stdout
    box.mkdir(box.home / "store/v10/links")
    assert box.succeeds(f"{script}; cat {hosts}") == f"{cache_of(box)}/pnpm\nown\ndecoy"


@pytest.mark.parametrize("saved", ["${HOME}/store", '"~/store"'])
def test_the_hosts_pnpm_store_is_found_as_pnpm_reads_its_path(box, saved):
    box.env["PATH"] += f":{box.write('bin/pnpm', '', 0o755).parent}"
    box.write(box.home / ".npmrc", f"store-dir={saved}")
    box.mkdir(box.home / "store")
    box.succeeds("touch ~/store/own")
    assert os.listdir(cache_of(box) / "pnpm") == ["own"]


def test_rustups_settings_are_the_commands_until_the_host_changes_its_own(box):
    settings = box.write(box.home / ".rustup/settings.toml", 'auto_self_update = "enable"\na = 1\n')
    box.write(box.home / ".rustup/toolchains/stable/rustc", "the host's\n")
    assert "RUSTUP_HOME" not in box.policy()["env"]  # nothing could be installed
    show = 'cd "$RUSTUP_HOME"; cat toolchains/stable/rustc settings.toml'
    start = 'the host\'s\nauto_self_update = "disable"\n'
    box.succeeds('echo b = 2 >> "$RUSTUP_HOME/settings.toml"', "--network")
    assert box.succeeds(show) == f"{start}a = 1\nb = 2\n"
    settings.write_text("a = 3\n")
    assert box.succeeds(show) == f"{start}a = 3\n"
    assert "RUSTUP_HOME" not in box.policy("--write", settings.parent)["env"]
