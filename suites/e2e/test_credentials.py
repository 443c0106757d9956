"""The default credentials: the list, the variables that move it, and links."""

import pytest

from box import ROOT

DEFAULTS = ROOT / "src/policy/defaults"


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def rows(name, *systems):
    heading, found = "", []
    for line in (DEFAULTS / name).read_text().splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif line and not line.startswith("#") and (not systems or heading.startswith(systems)):
            found.append(line.split(" = "))
    return found


def readable(box, *flags, **options):
    """The files with a secret that a command finds, anywhere in the box."""
    found = box.succeeds(f"cd {box.folder}; grep -rls SECRET .; true", *flags, **options)
    return sorted(path.removeprefix("./") for path in found.splitlines())


def plant(box, home, *systems):
    paths = [row[0].replace("*", "backup") for row in rows("credentials.txt", *systems)]
    for path in paths:
        is_folder = any(other.startswith(path + "/") for other in paths)
        box.write(home / path / ("file" if is_folder else ""), "SECRET")


@pytest.mark.parametrize("neighbours", [[], ["é"], range(300)], ids=["few", "accent", "many"])
@pytest.mark.parametrize("mode", [0o700, 0o300], ids=["listable", "unlistable"])
def test_a_credential_is_found_whatever_the_listing_of_its_folder(box, neighbours, mode):
    secrets = [box.home / ".netrc", box.home / ".config/gh/hosts.yml"]
    for path in secrets:
        box.write(path, "SECRET")
    for folder in (box.home, box.home / ".config"):
        for name in neighbours:
            box.write(folder / str(name))
        folder.chmod(mode)
    box.succeeds("test -e ~/.netrc -a -d ~/.config/gh && ! test -s ~/.netrc")
    assert box.succeeds("ls -A ~/.config/gh") == ""


def test_every_row_is_hidden_and_its_neighbours_are_not(box):
    plant(box, box.home, "any", "linux")
    neighbours = ["home/.cache/huggingface/hub/model", "home/.fly/bin/fly", "home/.m2/repository/a"]
    for path in neighbours:
        box.write(box.folder / path, "SECRET")
    assert readable(box) == neighbours


def test_every_move_names_a_row():
    paths = [row[0] + "/" for row in rows("credentials.txt")]
    parts = [row[1].removesuffix("/..") for row in rows("credential-moves.txt") if row[1:]]
    assert [part for part in parts if not any(p.startswith(part + "/") for p in paths)] == ["."]


def test_under_wsl_the_windows_profile_is_hidden_too(box):
    profile = box.outside / "Users/a"
    plant(box, profile, "any", "windows")
    box.write(profile / "Documents/notes", "SECRET")
    env = {"PATH": f"{box.env['PATH']}:{profile}/AppData/Local/Microsoft/WindowsApps"}
    assert readable(box, env=env) == ["outside/Users/a/Documents/notes"]


def test_profiles_on_the_c_drive_need_no_variable(root_box):
    box = root_box
    for path in ("a/AppData/Roaming/GitHub CLI/hosts.yml", "a/.ssh/id", "a/notes"):
        box.write(box.outside / "c/Users" / path, "SECRET")
    script = f'mount --bind {box.outside} /mnt && "$0" run -- grep -rls SECRET /mnt'
    found = box.host("unshare", "--mount", "sh", "-c", script, box.program)
    assert found.stdout == "/mnt/c/Users/a/notes\n", found.stderr


@pytest.mark.parametrize(
    ("name", "value", "files"),
    [
        ("KUBECONFIG", "{}/a::{}/b", ["a", "b"]),
        ("KUBECONFIG", "../outside/a", ["a"]),
        ("AWS_CONFIG_FILE", "~/../outside/a", ["a"]),
        ("npm_config_userconfig", "{}/a", ["a"]),
        ("NPM_CONFIG_USERCONFIG", "{}/a", ["a"]),
        ("PASSWORD_STORE_DIR", "{}/store/", ["store/a.gpg"]),
        ("HF_HOME", "{}", ["token", "stored_tokens"]),
        ("CLAUDE_CONFIG_DIR", "{}", [".credentials.json", ".claude.json", ".claude.json.backup"]),
        ("KAGGLE_CONFIG_DIR", "{}", ["kaggle.json"]),
        ("MINIKUBE_HOME", "{}", [".minikube/ca.key"]),
        ("MINIKUBE_HOME", "{}/.minikube", [".minikube/ca.key"]),
        ("XDG_RUNTIME_DIR", "{}", ["containers/auth.json"]),
        ("HISTFILE", "/dev/null", []),
    ],
)
def test_a_variable_moves_its_credential_and_nothing_else(box, name, value, files):
    for path in [*files, "other"]:
        box.write(box.outside / path, "SECRET")
    assert readable(box, env={name: value.replace("{}", str(box.outside))}) == ["outside/other"]


def test_a_relative_value_counts_from_the_workspace_too(box):
    box.write("kube", "SECRET")
    assert readable(box, "-C", box.workspace, cwd=box.outside) == ["workspace/kube"]
    assert readable(box, "-C", box.workspace, cwd=box.outside, env={"KUBECONFIG": "kube"}) == []


def test_links_are_followed_at_any_depth_and_from_one_to_the_next(box):
    for path in ("deep", "keys/id", "chained", "logins", "other"):
        box.write(box.outside / path, "SECRET")
    box.link(box.home / ".ssh" / "/".join("d" * 100) / "id", box.outside / "deep")
    box.link(box.home / ".ssh/keys", "../../outside/keys")
    box.link(box.outside / "keys/old/id", "../../chained")
    box.link(box.outside / "keys/back", box.home / ".ssh")
    box.link(box.outside / "keys/loop", "loop")
    box.link(box.home / ".mozilla/firefox/default/logins.json", box.outside / "logins")
    assert readable(box) == ["outside/other"]
    explained = box.sbx("explain", "../outside/keys/id").stdout
    assert f"through the link {box.home}/.ssh/keys" in explained
    assert readable(box, "--allow-read", "~/.ssh") == [
        f"outside/{name}" for name in ("chained", "deep", "keys/id", "other")
    ]


def test_the_target_of_a_dangling_link_is_unreadable_once_it_appears(box):
    box.link(box.home / ".ssh/id", box.outside / "id")
    process = box.start(f"echo ready; read go; cat {box.outside}/id")
    box.write(box.outside / "id", "SECRET")
    out, errors = process.communicate("\n")
    assert (out, "Permission denied" in errors) == ("", True)


@pytest.mark.parametrize("target", ["/", "/usr", "/etc", "/tmp", "..", "../..", "../../workspace"])
def test_a_link_to_what_every_command_needs_gets_a_warning(box, target):
    box.write(box.home / ".ssh/id", "SECRET")
    box.link(box.home / ".ssh/link", target)
    result = box.sh("touch made /tmp/made && cat ~/.ssh/id; grep -c root /etc/passwd")
    assert (result.returncode, "SECRET" in result.stdout) == (0, False)
    assert f"though the link {box.home}/.ssh/link" in result.stderr


def test_links_to_programs_and_certificates_hide_nothing(box):
    tool = box.write(box.home / "python/bin/python", "#!/bin/sh\necho ran\n", 0o755)
    for name, target in {"a": tool, "b": "/bin/sh", "c": "/usr/lib", "d": "/etc/ssl/certs"}.items():
        box.link(box.home / ".config/gcloud/virtenv/bin" / name, target)
    result = box.sh(str(tool))
    assert (result.stdout, result.stderr) == ("ran\n", "")


def test_a_linked_folder_that_holds_the_workspace_is_hidden_around_it(box):
    box.write(box.outside / "dotfiles/id", "SECRET")
    project = box.write(box.outside / "dotfiles/projects/a/file", "SECRET").parent
    box.link(box.home / ".ssh/keys", box.outside / "dotfiles")
    assert readable(box, "-C", project) == ["outside/dotfiles/projects/a/file"]


@pytest.mark.slow
def test_a_huge_profile_is_searched_from_the_top(box):
    profile = box.home / ".config/chromium/Default"
    for number in range(21_000):
        (profile / f"Cache/{number}").mkdir(parents=True)
    box.link(profile / "Cookies", box.write(box.outside / "cookies", "SECRET"))
    box.write(box.outside / "other", "SECRET")
    assert readable(box) == ["outside/other"]
    (profile / "Cache").rename(box.mkdir(box.home / ".ssh") / "many")
    assert "more folders than the limit of 20000" in box.error()


def test_a_file_whose_tool_would_fail_on_an_empty_one_shows_a_stand_in(box):
    box.link(box.home / ".m2/settings.xml", box.write(box.outside / "maven.xml", "SECRET"))
    box.write(box.home / ".config/composer/auth.json", "SECRET")
    script = "cat ~/.m2/settings.xml ~/.config/composer/auth.json"
    assert box.succeeds(script) == "<settings/>{}"
    box.refuses("echo changed > ~/.m2/settings.xml")


@pytest.mark.slow
def test_a_second_mount_that_comes_while_the_policy_is_resolved_is_hidden(root_box):
    box, log = root_box, root_box.outside / "calls"
    box.write(box.home / ".netrc", "SECRET")
    box.write(box.home / "notes", "SECRET")
    slow = f"strace -f -o {log} -P /proc/self/mountinfo -P {box.workspace}/.git -e trace=all"
    script = f"""
    mount -t tmpfs none /mnt; mkdir /mnt/home; : > {log}
    {slow} -e inject=newfstatat:delay_enter=2s:when=1 "$0" run -- grep -rls SECRET /mnt &
    until grep -qs mountinfo {log}; do sleep 0.05; done
    sleep 0.2; mount --bind {box.home} /mnt/home; wait
    """
    found = box.host("unshare", "--mount", "sh", "-ec", script, box.program).stdout
    assert found == "/mnt/home/notes\n"
