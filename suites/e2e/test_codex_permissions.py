"""Codex's default_permissions, [permissions] and [features.network_proxy]."""

import errno
import json
import tempfile
from pathlib import Path

import pytest

from box import at_both_levels

PLACES = ["workspace", "workspace/docs", "workspace/out", "workspace/a/b", "outside", "outside/sub"]
# For each place, whether its file can be read and written: "rw", "r" or "-".
LOOK = "".join(
    f'f=../{place}/x.env; [ "$(cat $f)" ] && printf r || printf -; echo >> $f && printf w; echo;'
    for place in PLACES
)
SELECT = 'default_permissions = "p"\n[permissions.p]\n'
WORKSPACE = SELECT + 'extends = ":workspace"\n'
READ_ONLY = SELECT + 'extends = ":read-only"\n'
MINIMAL = SELECT + 'filesystem.":minimal" = "read"\nfilesystem."CODEX" = "read"\n'
WRITES = MINIMAL + 'filesystem.":workspace_roots" = "write"\n'
FILES = {
    'default_permissions = ":workspace"': "rw rw rw rw r r",
    'default_permissions = ":read-only"': "r r r r r r",
    WORKSPACE + 'filesystem = {"OUTSIDE" = {"." = "write", sub = "read"}}': "rw rw rw rw rw r",
    WORKSPACE + 'filesystem = {"OUTSIDE/sub" = "none", "BOX" = "read"}': "rw rw rw rw r -",
    WORKSPACE + 'filesystem.":workspace_roots" = {docs = "read", "a/**/*.env" = "deny"}': (
        "rw r rw - r r"
    ),
    READ_ONLY + 'filesystem.":workspace_roots"."out/**" = "write"': "r r rw r r r",
    SELECT + 'filesystem = {":root" = "read", ":workspace_roots" = "write"}': "rw rw rw rw r r",
    WORKSPACE + 'workspace_roots.OUTSIDE = true\nfilesystem.":workspace_roots".sub = "deny"': (
        "rw rw rw rw rw -"
    ),
    SELECT + 'extends = "q"\nfilesystem.":workspace_roots".docs = "write"\n[permissions.q]\n'
    'extends = ":workspace"\nfilesystem.":workspace_roots" = {docs = "deny", out = "read"}\n'
    '[permissions.unused]\nextends = ":danger-full-access"': "rw rw r rw r r",
    WORKSPACE + 'filesystem.":workspace_roots" = {docs = "deny", "docs/**" = "read"}': (
        "rw - rw rw r r"
    ),
    SELECT + 'extends = "q"\nfilesystem."OUTSIDE/sub" = "write"\n[permissions.q]\n'
    'extends = ":workspace"\nfilesystem."OUTSIDE".sub = "deny"': "rw rw rw rw r -",
    WRITES: "rw rw rw rw - -",
    WRITES + 'filesystem."OUTSIDE/sub" = "read"': "rw rw rw rw - r",
    WRITES + 'filesystem."OUTSIDE" = {"." = "write", sub = "deny"}': "rw rw rw rw rw -",
    MINIMAL + 'filesystem.":workspace_roots" = {"." = "read", out = "write"}': "r r rw r - -",
    MINIMAL + 'filesystem."BOX" = "read"': "r r r r r r",
    MINIMAL + 'extends = ":workspace"\nfilesystem.":root" = "deny"': "rw rw rw rw - -",
}
OPEN = "[sandbox_workspace_write]\nnetwork_access = true\n"
DOMAINS = 'domains = {"**.a.test" = "allow", "b.a.test" = "deny"}\n'
LISTED = (False, ["**.a.test:*"], ["b.a.test:*"])
CLOSED = (False, [], [])


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def save(box, content, codex="/absent"):
    content = content.replace("CODEX", str(codex))
    content = content.replace(".OUTSIDE", '."OUTSIDE"').replace("OUTSIDE", str(box.outside))
    for place in PLACES:
        box.write(box.folder / place / "x.env")
    return box.write(box.home / ".codex/config.toml", content.replace("BOX", str(box.folder)))


@pytest.mark.parametrize(("content", "expected"), FILES.items(), ids=range(len(FILES)))
def test_files(box, content, expected):
    assert box.succeeds(LOOK, "--config", save(box, content)).split() == expected.split()


def test_a_read_only_folder_between_a_root_and_the_workspace_however_it_is_spelled(box):
    rules = 'filesystem = {"~/src/" = "write", "BOX/home/src/a" = "read"}'
    config, workspace = save(box, WORKSPACE + rules), box.mkdir(box.home / "src/a/b")
    box.refuses("touch ../new", "--config", config, cwd=workspace)


def test_a_list_of_reads_gets_none_of_sbxs_usual_exceptions(box):
    names = ["bin/tool", ".gitconfig", ".gradle/gradle.properties", ".npmrc", "linked/file"]
    for name in names:
        box.write(box.home / name, "tag=HUSH\norg.gradle.console=HUSH\n")
    box.link("docs", box.home / "linked")
    rules = 'filesystem.":workspace_roots" = {"." = "write", docs = "read"}'
    look = f"cd; grep -s HUSH {' '.join(names)} $GRADLE_USER_HOME/gradle.properties; true"
    env = {"PATH": f"{box.home}/bin:{box.env['PATH']}"}
    assert len(box.succeeds(look, env=env).splitlines()) > len(names)
    for flags in ([], ["--profile", "strict"]):
        assert box.succeeds(look, "--config", save(box, MINIMAL + rules), *flags, env=env) == ""


@pytest.mark.parametrize(
    "rules",
    [
        WRITES + 'filesystem."BOX/workspace/linked" = "read"',
        MINIMAL + 'filesystem."BOX/workspace" = "write"\n'
        'filesystem.":workspace_roots".linked = "read"',
    ],
)
def test_a_link_in_the_workspace_adds_nothing_to_the_list_however_it_is_spelled(box, rules):
    box.link("linked", box.write(box.home / "diary/page").parent)
    assert box.succeeds("cat linked/page") == "decoy"
    assert box.succeeds("cat linked/page; true", "--config", save(box, rules)) == ""


def test_nor_does_one_that_is_listed_for_writing(box):
    box.link("linked", box.write(box.home / "diary/page").parent)
    rules = MINIMAL + 'filesystem.":workspace_roots" = {"." = "write", linked = "write"}'
    assert "link" in box.error("--config", save(box, rules))


def test_verify_says_that_it_leaves_the_list_out(box):
    def verify(rules, *flags):
        config = save(box, rules)
        return box.sbx("verify", "--config", config, "--only", "profile.read.ssh", *flags).stdout

    assert "list of reads" in verify(WRITES)
    assert "list of reads" not in verify(WORKSPACE)
    narrow, wide = (
        json.loads(verify(rules, "--json"))["subject"]["policy"]
        for rules in (WRITES, WRITES.replace('":minimal"', '":root"'))
    )
    assert ("left_out" in narrow, "left_out" in wide) == (True, False)
    assert narrow["hash"] != wide["hash"]


def test_nor_a_program_folder_in_the_hosts_temp_folder(box):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        look = f"cat {box.write(box.own(Path(folder)) / 'tool')}; true"
        env = {"PATH": f"{folder}:{box.env['PATH']}"}
        assert box.succeeds(look, env=env) == "decoy"
        assert box.succeeds(look, "--config", save(box, WRITES), env=env) == ""
        listing = save(box, WRITES + f'filesystem."{folder}" = "read"')
        assert box.succeeds(look, "--config", listing) == "decoy"


def test_the_doctor_can_start_its_probes_under_a_list(box):
    result = box.sbx("doctor", "--config", save(box, WRITES), "launch")
    assert result.returncode == 0, result.stdout


@at_both_levels
def test_work_goes_on_under_a_list_but_no_other_name_shows(box):
    box.repository()
    flags = ["--config", save(box, WRITES), "--git"]
    work = "mkdir -p a /tmp/b && mv file.txt a && ln a/file.txt c && touch /tmp/c && ls /etc /tmp"
    work += ' && python3 -c \'import os; os.rename("/tmp/c", "/tmp/b/c")\' && git add .'
    box.succeeds(f"{work} && git -c user.name=a -c user.email=a@a commit -qm a", *flags)
    for folder in ("/", "~", "..", "/var"):
        box.refuses(f"ls {folder}", *flags, error=errno.EACCES)
    box.refuses("ls /sys/kernel", *flags, error=errno.ENOENT)


@pytest.mark.slow
@pytest.mark.parametrize(("content", "expected"), FILES.items(), ids=range(len(FILES)))
def test_codex_itself_reads_them_so(box, real_tool, content, expected):
    (codex,) = real_tool("codex").parent.glob("lib/**/vendor/*/*/codex")
    save(box, content, codex.parent)  # it starts itself inside
    offline = ["bwrap", "--dev-bind", "/", "/", "--unshare-net"]
    result = box.host(*offline, codex, "sandbox", "--", "sh", "-c", LOOK)
    assert result.stdout.split() == expected.split(), result.stderr


@pytest.mark.parametrize(
    ("content", "expected", "warning"),
    [
        (f"{OPEN}[features.network_proxy]\nenabled = true\n{DOMAINS}", LISTED, ""),
        (f"{OPEN}[features.network_proxy]\nenabled = false\n{DOMAINS}", LISTED, "hold here"),
        (f"{OPEN}[features.network_proxy]\nenabled = true", CLOSED, ""),
        (f"{OPEN}[features]\nnetwork_proxy = true", CLOSED, ""),
        (f"{OPEN}[features]\nnetwork_proxy = false", (True, [], []), ""),
        (f"[features.network_proxy]\nenabled = true\n{DOMAINS}", CLOSED, "open nothing"),
        (f"{WORKSPACE}network.enabled = true", (True, [], []), ""),
        (f"{WORKSPACE}network.enabled = true\nnetwork.{DOMAINS}", LISTED, "hold here"),
        (f"{WORKSPACE}network.enabled = false\nnetwork.{DOMAINS}", CLOSED, "open nothing"),
        (
            f'features.network_proxy = true\n{SELECT}extends = "q"\n'
            'network.domains."b.a.test" = "deny"\n[permissions.q]\nextends = ":read-only"\n'
            '[permissions.q.network]\nenabled = true\nmode = "full"\nallow_local_binding = true\n'
            f"dangerously_allow_all_unix_sockets = false\n{DOMAINS.replace('deny', 'allow')}",
            LISTED,
            "",
        ),
    ],
)
def test_the_network(box, content, expected, warning):
    config = save(box, content)
    policy = box.policy("--config", config)
    assert (policy["network"], policy["allow_hosts"], policy["deny_hosts"]) == expected
    said = box.sbx("run", "--dry-run", "--config", config).stderr
    assert warning in said if warning else not said


def test_an_allowed_unix_socket(box):
    rules = 'network.unix_sockets = {"/absent/a" = "allow", "/absent/b" = "deny"}'
    config = save(box, f"{WORKSPACE}network.enabled = true\n{rules}")
    assert box.policy("--config", config)["allow_sockets"] == ["/absent/a"]


def test_the_variables_of_codexs_sample_config(box):
    keys = 'set = {MODE = "on"}\ninclude_only = []\nexperimental_use_profile = false'
    config = save(box, f"[shell_environment_policy]\n{keys}")
    assert box.succeeds("echo $MODE", "--config", config) == "on\n"


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ('default_permissions = "absent"', 1, "the name of a [permissions] table"),
        ("default_permissions = 1", 1, "the name of a [permissions] table"),
        ('default_permissions = ":danger-full-access"', 1, "cannot honour :danger-full-access"),
        (SELECT + 'extends = "p"', 3, "no circle"),
        (MINIMAL, 1, "do not let a command read the workspace"),
        (MINIMAL + 'filesystem."OUTSIDE" = "write"', 1, "do not let a command read the workspace"),
        (f'sandbox_mode = "read-only"\n{WORKSPACE}', 2, "does not combine"),
        ("[permissions.a.network]\nenabled = true", 1, "nothing selects"),
        (WORKSPACE + "files = 1", 4, "cannot honour files"),
        (WORKSPACE + "filesystem = 1", 4, "must be a table"),
        (WORKSPACE + 'filesystem.":root" = "write"', 4, "cannot honour :root"),
        (WORKSPACE + 'filesystem.":minimal" = "deny"', 4, "cannot honour :minimal"),
        (WORKSPACE + 'filesystem.":later" = "deny"', 4, "cannot honour :later"),
        (WORKSPACE + 'filesystem."/a" = "Deny"', 4, '"read", "write" or "deny"'),
        (WORKSPACE + 'filesystem.a = "deny"', 4, "must be absolute"),
        (WORKSPACE + 'filesystem."/a/[bc]" = "deny"', 4, "wildcards"),
        (WORKSPACE + 'filesystem."/a/*" = "write"', 4, "wildcards"),
        (WORKSPACE + 'filesystem."/a" = {"." = "deny", b = "read"}', 4, "below a denied path"),
        (WORKSPACE + 'network.mode = "limited"', 4, "cannot honour the network's mode"),
        (WORKSPACE + 'network.enabled = "no"', 4, "true or false"),
        (WORKSPACE + 'network.allowed_domains = ["a"]', 4, "allowed_domains"),
        ('[features.network_proxy]\ndomains = ["a.test"]', 2, "must be a table"),
        ('[features.network_proxy]\ndomains."a.test" = true', 2, '"allow" or "deny"'),
        ("[features.network_proxy.mitm.hooks]", 1, "never decrypts"),
        ("features.network_proxy.dangerously_allow_all_unix_sockets = true", 1, "cannot honour"),
        (f'{OPEN}[features.network_proxy.domains]\n"*" = "allow"', 4, "a bare *"),
    ],
)
def test_what_cannot_be_honoured_is_an_error(box, content, line, cause):
    path = save(box, content)
    message = box.error("--config", path)
    assert f"{path}:{line}" in message
    assert cause in message
