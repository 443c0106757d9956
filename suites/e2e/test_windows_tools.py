"""Tools' places and settings, and `sbx cache`, in sbx.exe under Wine with the fake machine."""

import json

import pytest

from fake_machine import host_path, windows_path
from windows_world import MODES, READ, WRITE, World, plant

pytestmark = pytest.mark.slow


def variables(world, workspace):
    done = world.sbx(*world.words(workspace, [], "set"))
    assert done.returncode == 0, done.stderr
    return {k.upper(): v for k, _, v in (line.partition("=") for line in done.stdout.splitlines())}


@pytest.mark.parametrize("mode", MODES)
def test_tools_get_a_place_and_settings_but_no_token(tmp_path, mode):
    world = World(tmp_path, mode)
    browser = (
        plant(world.local_app_data, "ms-playwright/chromium-1/a") / "ms-playwright/chromium-1/a"
    )
    plant(world.home, ".gradle/", ".m2/repository/", ".cargo/config.toml")
    (world.home / ".npmrc").write_bytes(b"\xef\xbb\xbfignore-scripts=true\r\n_auth=HUSH\r\n")
    (world.home / ".gradle/gradle.properties").write_text("org.gradle.daemon=false\nkey=HUSH")
    (world.home / ".m2/settings.xml").write_text("<settings><servers>HUSH</servers></settings>")
    env = variables(world, plant(world.place("data volume") / "w", "file"))

    cache = host_path(env["XDG_CACHE_HOME"])
    for name in ("GOPATH", "PNPM_HOME", "PYTHONUSERBASE", "PLAYWRIGHT_BROWSERS_PATH"):
        assert host_path(env[name]).parent == cache
    assert windows_path(cache / "go/bin") in env["PATH"].split(";")
    assert f"tail={windows_path(world.home / '.m2/repository')}" in env["MAVEN_OPTS"]
    assert (cache / "gradle/gradle.properties").read_text() == "org.gradle.daemon=false\n"
    assert (cache / "cargo/config.toml").read_text() == "decoy"
    assert not any("HUSH" in path.read_text() for path in cache.rglob("*") if path.is_file())
    assert world.allows((cache / "gradle", WRITE), (browser, WRITE)) == [True, False]
    if mode == "elevated":
        copy = host_path(env["NPM_CONFIG_USERCONFIG"])
        assert copy.read_text() == "ignore-scripts=true\n"
        assert host_path(env["MAVEN_ARGS"].split('"')[1]).read_text().startswith("<settings>")
        reads = [(path, READ) for path in (copy, browser, world.home / ".npmrc")]
        assert world.allows(*reads) == [True, True, False]
    else:
        assert "NPM_CONFIG_USERCONFIG" not in env


def test_a_new_project_gets_a_new_cache_and_a_gone_one_is_pruned(tmp_path):
    world = World(tmp_path, "unelevated")
    workspace = plant(world.home / "w", "file")
    kept = plant(host_path(variables(world, workspace)["XDG_CACHE_HOME"]), "kept") / "kept"
    world.launch(workspace)
    assert kept.exists()
    workspace.rename(world.home / "former")
    world.launch(plant(workspace, "file"))
    assert not kept.exists()

    plant(kept.parent, "a/five")
    workspace.rename(world.home / "later")
    (row,) = json.loads(world.sbx("cache", "--prune", "--json").stdout)["caches"]
    assert row == {
        "path": windows_path(kept.parent),
        "workspace": windows_path(workspace),
        "kind": "tools",
        "state": "gone",
        "bytes": len("decoy"),
        "removed": True,
    }
    assert not kept.parent.exists()
    world.remove()
