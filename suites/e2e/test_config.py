"""config.toml."""

import resource

import pytest

CONFIG = """\
model = "any"
sandbox_mode = "workspace-write"
[mcp_servers.sbx]
command = "x"
env = { SANDBOX = "1" }
[projects."/some/where"]
trust_level = "trusted"
[sandbox_workspace_write]
writable_roots = ["résumé 文/"]
network_access = true
exclude_slash_tmp = true
exclude_tmpdir_env_var = false
[windows]
sandbox = "unelevated"
[shell_environment_policy]
inherit = "all"
exclude = ["aws_*"]
[sbx]
protect = ["résumé 文/keep"]
deny_read = ["~/diary"]
allow_read = ["~/.npmrc"]
unset_env = ["*_TOKEN"]
"""


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def save(box, content):
    return box.write(box.home / ".config/sbx/config.toml", content)


@pytest.mark.parametrize(
    "content", [CONFIG, "\ufeff" + CONFIG.replace("\n", "\r\n")], ids=["clean", "notepad"]
)
def test_every_key(box, content):
    extra = box.mkdir(save(box, content).parent / "résumé 文")
    policy = box.policy("--write", box.outside)
    assert policy["writable_roots"] == [str(extra), str(box.outside), str(box.workspace)]
    assert policy["network"] is True
    assert str(extra / "keep") in policy["protected"]
    assert str(box.home / "diary") in policy["deny_read"]
    assert str(box.home / ".npmrc") not in policy["deny_read"]
    env = {"AWS_KEY": "a", "GH_TOKEN": "b", "OTHER": "c", "KEPT": "d"}
    assert (
        box.succeeds("echo $AWS_KEY$GH_TOKEN$OTHER$KEPT", "--unset-env", "OT?ER", env=env) == "d\n"
    )


def test_codexs_own_settings_may_speak_of_the_sandbox(box):
    save(
        box,
        """
        include_permissions_instructions = false
        approval_policy = { granular = { sandbox_approval = true, request_permissions = false } }
        features = { network_proxy = false, request_permissions_tool = true }
        windows = { sandbox = "elevated", sandbox_private_desktop = true }
        tools.web_search.allowed_domains = ["a.test"]
        mcp_servers.network-tools.env.SANDBOX_URL = "a"
        projects."/home/a/sandbox".trust_level = "trusted"
        profiles.no-network.model = "any"
        [[hooks.PermissionRequest]]
        matcher = "a"
        """,
    )
    assert box.policy()["network"] is False


def test_read_only_mode(box):
    save(box, 'sandbox_mode = "read-only"')
    box.refuses("touch file")


def test_a_config_in_the_workspace_is_not_read(box):
    for name in ("config.toml", "sbx/config.toml", ".codex/config.toml", ".config/sbx/config.toml"):
        box.write(name, CONFIG)
    assert box.policy(env={"XDG_CONFIG_HOME": "."})["network"] is False


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("\n[sbx", 2, "Error while parsing"),
        ("clé = 1", 1, "Error while parsing"),
        ("sandbox_mode = 3", 1, "must be"),
        ('sandbox_mode = "danger-full-access"', 1, "no danger-full-access"),
        ('sandbox_mode = "readonly"', 1, '"read-only"'),
        ('Sandbox_Mode = "read-only"', 1, "Write it as sandbox_mode"),
        ('sandbox-mode = "read-only"', 1, "Write it as sandbox_mode"),
        ('[profiles.safe]\nsandbox_mode = "read-only"', 2, "at the top level"),
        ('[[hooks]]\ndeny_read = ["x"]', 2, "under [sbx]"),
        ('deny_read = ["x"]', 1, "under [sbx]"),
        ('[SBX]\ndeny_read = ["x"]', 1, "Write it as sbx"),
        ("sbx = 1", 1, "must be a table"),
        ('[sbx]\n\ndeny_reads = ["x"]', 3, "unknown key deny_reads"),
        ('[sbx]\ndeny_read = "x"', 2, "a list of strings"),
        ('[sbx]\ndeny_read = [\n"x",\n4]', 4, "each item of deny_read"),
        ('[sbx]\ndeny_read = [""]', 2, "not empty"),
        ('[sbx]\ndeny_read = ["a\\u0000b"]', 2, "control character"),
        ("[sbx]\nnetwork_access = false", 2, "under [sandbox_workspace_write]"),
        ("[sandbox_workspace_write]\nnetwork = false", 2, "unknown key network"),
        ('[sandbox_workspace_write]\nnetwork_access = "no"', 2, "true or false"),
        ('[sandbox_workspace_write]\nwritable_roots = ["C:\\dev\\x"]', 2, "single quotes"),
        ('[sandbox_workspace_write]\nwritable_roots = ["C:\\temp\\new"]', 2, "single quotes"),
        ('[shell_environment_policy]\ninherit = "none"', 2, "cannot honour"),
        ('[shell_environment_policy]\ninclude_only = ["PATH"]', 2, "include_only"),
        ("[profiles.a.features.network_proxy]\nenabled = true", 1, "are allow_hosts, deny_hosts"),
        ("[permissions.a.network]\nenabled = true", 1, "cannot honour permissions"),
        ('[sbx]\nallowed_hosts = ["a.test"]', 2, "are allow_hosts, deny_hosts"),
        ('[sandbox_workspace_write]\nallowed_domains = ["a"]', 2, "are allow_hosts, deny_hosts"),
        ('allowedDomains = ["a.test"]', 1, "are allow_hosts, deny_hosts"),
        ('sandbox_permissions = ["disk-full-read-access"]', 1, "cannot honour"),
        ('sandbox = "read-only"', 1, "under [windows]"),
        ("[sandbox_workspace_writ]\nx = 1", 1, "cannot honour"),
        ('[shell_enviroment_policy]\ninherit = "none"', 1, "cannot honour"),
        ('[projects."/a"]\nnetwork = false', 2, "cannot honour"),
        ("[[rules]]\nnetworkAccess = false", 2, "cannot honour"),
        ('[sbx]\nset_env = ["A=b"]', 2, "must be a table"),
        ("[sbx.set_env]\nPORT = 3000", 2, "PORT must be text"),
        ('[sbx.set_env]\n"A=b" = "c"', 2, "hold ="),
        ('[sbx.set_env]\nTOOLS = "C:\\tools"', 2, "single quotes"),
        (b'# caf\xe9\nmodel = "x"', 1, "Save it as UTF-8"),
    ],
)
def test_errors_name_the_file_and_line(box, content, line, cause):
    path = save(box, content)
    message = box.error()
    assert f"{path}:{line}: " in message
    assert cause in message
    assert "sbx doctor config.valid" in message


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf_16_says_to_save_as_utf_8(box, encoding):
    save(box, CONFIG.encode(encoding))
    assert "Save it as UTF-8" in box.error()


def test_a_named_config_must_exist(box):
    assert "absent.toml: No such file" in box.error("--config", "absent.toml")


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("#" * (2 << 20), "limit of 1048576 bytes"),
        ("a = " + "[" * 100_000, "nested value depth"),
        ("a." * 400_000 + "a = 1", "nested deeper than the limit of 32"),
        ("[" + '"a" . ' * 100_000 + "a]", "nested deeper than the limit of 32"),
        (f"[sbx]\nprotect = {[str(n) for n in range(10_001)]}", "limit of 10000"),
        (f"[sbx]\ndeny_read = {[str(n) for n in range(10_001)]}", "limit of 10000"),
    ],
    ids=["size", "arrays", "keys", "tables", "protect", "deny_read"],
)
def test_past_a_limit_the_config_is_refused(box, content, cause):
    save(box, content)
    assert cause in box.error(preexec_fn=cap_memory_and_time)


def test_an_endless_config_is_refused(box):
    assert "larger than the limit" in box.error(
        "--config", "/dev/zero", preexec_fn=cap_memory_and_time
    )


def test_thousands_of_protected_paths_all_hold(box):
    names = [f"f{n}" for n in range(3000)]
    for name in names:
        box.write(name)
    save(box, f"[sbx]\nprotect = {[str(box.workspace / name) for name in names]}")
    box.write("free")
    assert box.succeeds('for f in f*; do [ -w "$f" ] && echo "$f"; done') == "free\n"
