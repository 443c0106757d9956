"""`sbx profiles`, and the profiles `strict` and `github`."""

import json
import re

import pytest

from box import ROOT

NAMES = sorted(path.stem for path in (ROOT / "src/policy/profiles").iterdir())


def test_each_is_listed_and_a_printed_copy_gives_the_same_policy(ordinary_box):
    box = ordinary_box
    assert re.findall(r"^(\w+) +\w+", box.sbx("profiles").stdout, re.MULTILINE) == NAMES
    for name in NAMES:
        copy = box.write(box.outside / "copy.toml", box.sbx("profiles", name).stdout)
        builtin = box.policy("--profile", name)
        assert builtin["profiles"] == [name]
        assert box.policy("--profile", copy) | {"profiles": [name]} == builtin != box.policy()


def test_the_users_own_are_listed_and_replace_a_built_in_one(ordinary_box):
    box = ordinary_box
    own = box.write(box.home / ".config/sbx/profiles/strict.toml", "\ufeff# Mine\x1b\r\n")
    assert f"strict     Mine\\x1b ({own})\n" in box.sbx("profiles").stdout
    (listed,) = json.loads(box.sbx("profiles", "--json", "strict").stdout)["profiles"]
    assert (listed["file"], listed["summary"]) == (str(own), "Mine\x1b")
    unknown = box.sbx("profiles", "../config")
    assert (unknown.returncode, "There are: claude" in unknown.stderr) == (2, True)
    own.write_text("")
    assert box.policy("--profile", "strict")["hide_home"] is False


def test_a_command_cannot_plant_a_profile_in_place_of_a_built_in_one(ordinary_box):
    flags = ["--config", ordinary_box.write("sbx.toml", "")]
    ordinary_box.succeeds("mkdir profiles; touch profiles/strict.toml", *flags)
    assert "both a built-in profile and" in ordinary_box.error(*flags, "--profile", "strict")


def readable(box, names, *flags, env=None):
    """Those of the home folder's files that show their content."""
    script = "cd; for f in $NAMES; do grep -qs decoy $f && echo $f; done; true"
    env = {"NAMES": " ".join(names)} | (env or {})
    return box.succeeds(script, *flags, env=env).split()


def test_github_opens_its_token_and_no_other(box):
    names = [".config/gh/hosts.yml", ".ssh/key", ".git-credentials", ".config/glab-cli/config.yml"]
    for name in names:
        box.write(box.home / name)
    assert readable(box, names, "--profile", "github") == names[:1]
    box.refuses("echo 'pager: x' > ~/.config/gh/config.yml", "--profile", "github")
    env = {"GH_TOKEN": "a", "NPM_TOKEN": "b"}
    assert box.succeeds("echo $GH_TOKEN$NPM_TOKEN", "--profile", "github", env=env) == "a\n"


def test_strict_leaves_the_roots_installs_and_harmless_settings(box):
    kept = ["src/app/file", "data/file", ".cargo/bin/tool", ".nvm/a/b", "opt/bin/tool"]
    kept += ["dotfiles/inputrc", "named/file", ".ssh/known_hosts", ".dotnet/tool"]
    hidden = [".bashrc", "Documents/a/b", "src/other/file", ".cargo/credentials.toml", "opt/note"]
    hidden += ["dotfiles/secrets", ".ssh/key", ".dotnet/kubeconfig", ".config/app/settings"]
    for name in kept + hidden:
        box.write(box.home / name)
    box.link(box.home / ".inputrc", "dotfiles/inputrc")
    box.link(box.home / "shortcut", "Documents/a/b")
    box.workspace = box.home / "src/app"
    names = [*kept, ".inputrc", *hidden, "shortcut"]
    flags = ["--write", "~/data", "--keep-read", "~/named", "--allow-read", "~/.ssh/known_hosts"]
    env = {"PATH": f"{box.home}:{box.home}/opt/bin:{box.env['PATH']}"}
    env["KUBECONFIG"] = str(box.home / ".dotnet/kubeconfig")
    assert readable(box, names, "--profile", "strict", *flags, env=env) == [*kept, ".inputrc"]
    assert "shortcut" in readable(box, names, "--profile", "strict", "--no-hide-home")
    box.succeeds('touch new ~/data/new "$XDG_CACHE_HOME/new"', "--profile", "strict", *flags)
    explained = box.sbx("explain", "--profile", "strict", box.home / ".bashrc").stdout
    assert "the home folder, by profile strict" in explained


def test_strict_hides_what_the_host_adds_during_the_run(box):
    box.workspace = box.mkdir(box.home / "src/app")
    saved = box.write(box.home / ".bashrc")
    script = "echo ready; read go; cat ~/later ~/.bashrc ~/src/later/file; echo end"
    with box.start(script, "--profile", "strict") as process:
        box.write(box.home / "draft").replace(saved)
        box.write(box.home / "later")
        box.write(box.home / "src/later/file")
        assert process.communicate("\n")[0] == "end\n"


def test_a_link_planted_on_the_search_path_opens_nothing(box):
    box.write(box.home / "Documents/note")
    env = {"PATH": f"{box.workspace}/bin:{box.env['PATH']}"}
    box.succeeds("ln -s ~/Documents bin", "--profile", "strict", env=env)
    assert readable(box, ["Documents/note"], "--profile", "strict", env=env) == []


def test_ghs_settings_stay_read_only_among_the_dotfiles(box):
    box.link(box.home / ".config/gh", box.write("gh/config.yml").parent)
    box.refuses("echo 'pager: x' > gh/config.yml", "--profile", "github")


def test_tools_keep_their_places_and_harmless_settings_under_strict(box):
    box.write(box.home / ".cache/ms-playwright/chromium-1/chrome", "browser")
    box.write(box.home / ".npmrc", "ignore-scripts=true\n//a.test/:_authToken=secret\n")
    box.write(box.home / ".m2/settings.xml", "<settings><offline>true</offline></settings>")
    script = "touch /tmp/new && cat $PLAYWRIGHT_BROWSERS_PATH/*/chrome ~/.npmrc ~/.m2/settings.xml"
    seen = box.succeeds(script, "--profile", "strict")
    shown = [word in seen for word in ("browser", "ignore-scripts", "<offline>", "secret")]
    assert shown == [True, True, True, False]


def test_git_works_under_strict(box):
    box.write(box.home / ".gitconfig", "[user]\nname = Ann\nemail = ann@example.invalid\n")
    box.workspace = box.mkdir(box.repository(box.home / "src/app") / "sub")
    box.succeeds("git commit -q --allow-empty -m next", "--profile", "strict", "--git")
    assert box.git("log", "-1", "--format=%an") == "Ann\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["claude", "strict"])
def test_the_doctor_finds_nothing_wrong_with_one(ordinary_box, name):
    result = ordinary_box.sbx("doctor", "--profile", name)
    assert (result.returncode, "workspace.roots" in result.stdout) == (0, False), result.stdout
