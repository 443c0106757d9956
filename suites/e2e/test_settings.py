"""The harmless settings beside a hidden token, and dotfiles that the host saves during a run."""

import errno
import json
import os
import shutil
from xml.etree import ElementTree

import pytest
import yaml

from box import Box, at_both_levels

NPMRC = """; old token: HUSH
registry = https://ann:HUSH@npm.invalid/npm/ ; HUSH
@team:registry="https://HUSH@team.invalid/?key=HUSH"
//npm.invalid/npm/:_authToken=HUSH
_auth=HUSH
a-key-of-next-year=HUSH
https-proxy=ann:HUSH@proxy.invalid:8080
ignore-scripts
public-hoist-pattern[]=*types*
init-author-name=Zoë 文
init-license=ghp_HUSHHUSHHUSHHUSHHUSHHUSHHUSHHUSHHUSH
node-options=--require HUSH --max-old-space-size=4096
[section]
tag=HUSH
"""
NPMRC_KEPT = """registry=https://npm.invalid/npm/
@team:registry="https://team.invalid/"
https-proxy=ann@proxy.invalid:8080
ignore-scripts=true
public-hoist-pattern[]=*types*
init-author-name=Zoë 文
node-options=--max-old-space-size=4096
"""
YARNRC = """enableScripts: false # HUSH
npmAuthToken: HUSH
npmAuthIdent: |
  nodeLinker: HUSH
npmRegistryServer:
  "https://ann:HUSH@npm.invalid"
npmScopes:
  "team":
    npmAuthToken: HUSH
    npmRegistryServer: https://team.invalid
  other:
    npmAuthToken: HUSH
npmRegistries:
  //npm.invalid:
    npmAuthToken: HUSH
unsafeHttpWhitelist:
- "*.invalid"
supportedArchitectures:
  os: [linux, win32]
"""
YARNRC_KEPT = {
    "enableScripts": False,
    "npmRegistryServer": "https://npm.invalid",
    "npmScopes": {"team": {"npmRegistryServer": "https://team.invalid"}},
    "unsafeHttpWhitelist": ["*.invalid"],
    "supportedArchitectures": {"os": ["linux", "win32"]},
}
BUNDLE = """---
BUNDLE_GEMS__INVALID: "ann:HUSH"
BUNDLE_MIRROR__HTTPS://ann:HUSH@GEMS__INVALID/: "https://mirror.invalid"
BUNDLE_MIRROR__HTTPS://GEMS__INVALID/: "https://ann:HUSH@mirror.invalid"
"""
BUNFIG = """[install]
minimumReleaseAge = 600 # HUSH
registry = { url = "https://npm.invalid", token = "HUSH" }
[install.scopes]
team = { url = "https://team.invalid", username = "HUSH", password = "HUSH" }
"@other" = "https://ann:HUSH@other.invalid"
"""
BUNFIG_KEPT = """"install"."minimumReleaseAge" = 600
"install"."registry"."url" = "https://npm.invalid"
"install"."scopes"."@other" = "https://other.invalid"
"install"."scopes"."team"."url" = "https://team.invalid"
"""
GRADLE = r"""# HUSH \
org.gradle.parallel true
signing.password=HUSH \
    org.gradle.daemon=HUSH
org.gradle.jvmargs=-Xmx2g \
    -Dhttp.proxyPassword=HUSH
systemProp.https.proxyHost : proxy.invalid
systemProp.https.proxyPassword=HUSH
"""
GRADLE_KEPT = """org.gradle.parallel=true
org.gradle.jvmargs=-Xmx2g
systemProp.https.proxyHost=proxy.invalid
"""
MAVEN = """<?xml version="1.0" encoding="UTF-8"?>
<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0" note='HUSH > 1'>
  <!-- <offline>HUSH</offline> -->
  <servers><server><id>HUSH</id><password>HUSH</password><offline>HUSH</offline></server></servers>
  <mirrors><mirror>HUSH<url>https://ann:HUSH@a.invalid/maven</url>
    <id><![CDATA[a&b]]></id></mirror></mirrors>
  <proxies><proxy><host>b.invalid</host><password>HUSH</password></proxy></proxies>
  <profiles><profile><properties>
    <gpg.passphrase>HUSH</gpg.passphrase><maven.compiler.release>17</maven.compiler.release>
  </properties></profile></profiles>
</settings>
"""
MAVEN_KEPT = """<settings><mirrors><mirror><url>https://a.invalid/maven</url><id>a&amp;b</id>
  </mirror></mirrors>
<proxies><proxy><host>b.invalid</host></proxy></proxies><profiles><profile><properties>
<maven.compiler.release>17</maven.compiler.release></properties></profile></profiles></settings>"""
NUGET = """<configuration>
  <packageSources><clear /><add key="a" value="https://a.invalid" token="HUSH" /></packageSources>
  <packageSourceCredentials><a><add key="Password" value="HUSH" /></a></packageSourceCredentials>
  <apikeys><add key="https://a.invalid" value="HUSH" /></apikeys>
</configuration>"""
NUGET_KEPT = """<configuration><packageSources><clear/><add key="a" value="https://a.invalid"/>
</packageSources></configuration>"""


def xml(text):
    return ElementTree.canonicalize(text, strip_text=True)


FILES = {
    ".npmrc": (NPMRC, str, NPMRC_KEPT),
    ".config/pnpm/rc": (NPMRC, str, NPMRC_KEPT),
    ".yarnrc.yml": (YARNRC, yaml.safe_load, YARNRC_KEPT),
    ".bundle/config": (
        BUNDLE,
        yaml.safe_load,
        {"BUNDLE_MIRROR__HTTPS://GEMS__INVALID/": "https://mirror.invalid"},
    ),
    ".bunfig.toml": (BUNFIG, str, BUNFIG_KEPT),
    ".gradle/gradle.properties": (GRADLE, str, GRADLE_KEPT),
    ".m2/settings.xml": (MAVEN, xml, xml(MAVEN_KEPT)),
    ".nuget/NuGet/NuGet.Config": (NUGET, xml, xml(NUGET_KEPT)),
}


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


@pytest.mark.parametrize("saved_on_windows", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_only_listed_settings_are_shown(box, name, saved_on_windows):
    text, parse, kept = FILES[name]
    box.write(box.home / name, "\ufeff" + text.replace("\n", "\r\n") if saved_on_windows else text)
    result = box.sh(f"cat ~/{name}; grep -rs HUSH ~ /dev/.sbx; env | grep HUSH")
    assert (parse(result.stdout), result.stderr) == (kept, "")


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        (r"proxy=http://ann:HUSH\;a\#b@a.invalid ; HUSH", "proxy=http://a.invalid"),
        ("proxy=http://ann:HUSH#a@a.invalid", "proxy=http://hidden"),
        (r"proxy=http://HUSH\#a@localhost", "proxy=http://hidden/hidden"),
        ("registry=https://HUSH/a@a.invalid/npm", "registry=https://hidden/hidden/npm"),
        ("registry=https://HUSH:12/a@a.invalid", "registry=https://hidden/hidden"),
        ("registry=https://HUSH?a@a.invalid", "registry=https://hidden"),
        ("https-proxy=a.invalid:3128/HUSH", "https-proxy=a.invalid:3128/hidden"),
        ("noproxy=a.invalid,10.0.0.0/8,192.168.0.0/16,b.invalid", None),
        ("registry=https://a.invalid/npm?key=HUSH", "registry=https://a.invalid/npm"),
        ("registry=https://HUSH@a.invalid?key=HUSH", "registry=https://a.invalid"),
        ("registry=${BASE}/HUSH/", "registry=${BASE}/hidden/"),
        ("registry=//a.invalid/HUSH/", "registry=//a.invalid/hidden/"),
        (r'registry="https:\/\/a.invalid\/HUSH"', 'registry="https://a.invalid/hidden"'),
        (r"registry=https:\\a.invalid\HUSH", "registry=https:/hidden"),
        ("registry=a.invalid?key=HUSH", "registry=a.invalid"),
        (r"registry=https://a.invalid\HUSH", "registry=https://a.invalid/hidden"),
        (
            "registry=https://a.invalid/my feed/it's/HUSH",
            "registry=https://a.invalid" + "/hidden" * 3,
        ),
        (
            "noproxy=http://a.invalid/HUSH,http://b/HUSH",
            "noproxy=http://a.invalid/hidden,http://b/hidden",
        ),
        ("registry=https://a.invalid/${FEED}/npm/", None),
        ("registry=file:///srv/shop/packages", None),
        ("cafile=/etc/shop/ca.pem", None),
    ],
)
def test_no_part_of_a_url_gives_a_secret_away(box, line, kept):
    box.write(box.home / ".npmrc", line)
    result = box.sh("cat ~/.npmrc")
    assert result.stdout == f"{kept or line}\n"
    assert ("may lack settings" in result.stderr) == ("hidden" in result.stdout)


def paths_shown(box, urls, *flags):
    lines = [f"@s{number}:registry=https://{url}" for number, url in enumerate(urls)]
    box.write(box.home / ".npmrc", "\n".join(lines))
    result = box.sh("cat ~/.npmrc", *flags)
    return [line.partition("://")[2] for line in result.stdout.splitlines()], result.stderr


@pytest.mark.parametrize("token", ["sesame", "open-sesame-now", "kqzvhwtrbmxdpljf", "4711", "aB3"])
def test_a_token_in_a_path_is_hidden_however_it_looks(box, token):
    """Where Gemfury, Cloudsmith, packagecloud, MyGet, DevExpress, Akka and MyMavenRepo have it."""
    paths = ["{}/shop/", "{}/shop/tools/maven/", "priv/{}/shop/tools/maven2", "F/shop/auth/{}/npm/"]
    paths += ["{}/api/v3/index.json", "{}/secure", "repo/{}/", "npm/{}", "npm-{}", "npm&key={}"]
    paths += ["repository/shop/{}", "repository/shop:{}", "{}/repository/shop", "t/{}/shop"]
    shown, warning = paths_shown(box, [f"a.invalid/{path.format(token)}" for path in paths])
    assert [token not in url and "/hidden" in url for url in shown] == [True] * len(paths), shown
    assert "--keep-url" in warning


def test_the_paths_of_common_servers_stay(box):
    guid = "3f2b8c1e-9d4a-4e6b-a1c7-52e0d9b3f871"
    paths = ["artifactory/api/npm/shop-virtual/", "artifactory/shop-libs", "repository/shop/"]
    paths += ["artifactory/api/nuget/v3/shop/index.json", "nexus/content/groups/shop/", "maven2"]
    paths += ["nexus/repository/shop/", "ann/dev/+simple/", "api/v4/projects/4711/packages/npm/"]
    paths += ["api/v4/groups/shop%2Fweb/-/packages/maven", "api/packages/shop/npm/", "npm-proxy/"]
    paths += ["shop/My Site/_packaging/Feed@Release/npm/registry/", "mirrors/electron/"]
    urls = [f"a.invalid:8443/{path}" for path in paths]
    urls += [
        "[::1]:4873/",
        "shop.d.codeartifact.invalid/npm/shop/",
        "a-npm.pkg.invalid/shop/web/",
    ]
    urls += [f"invalid.azure.com/shop/{guid}/_packaging/{guid}/nuget/v3/index.json"]
    assert paths_shown(box, urls) == (urls, "")
    assert paths_shown(box, [f"a.invalid/repository/{guid}"])[0] == ["a.invalid/repository/hidden"]


def test_keep_url_clears_just_what_it_names(box):
    urls = ["a.invalid/shop/web/npm/", "a.invalid/shop/web/HUSH", "a.invalid/shop/webHUSH"]
    shown, _ = paths_shown(
        box, [*urls, "b.invalid/shop/web"], "--keep-url", "https://a.invalid/shop/web/"
    )
    assert shown == [
        urls[0],
        "a.invalid/shop/web/hidden",
        "a.invalid/hidden/hidden",
        "b.invalid/hidden/hidden",
    ]


def test_maven_keeps_a_mirror_whose_path_had_a_token(box):
    text = "<settings><mirrors><mirror><url>{}</url></mirror></mirrors></settings>"
    box.write(box.home / ".m2/settings.xml", text.format("https://a.invalid/xK3HUSH9fTq2LmZp"))
    shown = box.succeeds("cat ~/.m2/settings.xml")
    assert xml(shown) == xml(text.format("https://a.invalid/hidden"))


def test_the_strict_profile_keeps_them_too(box):
    names = [".npmrc", ".config/pnpm/rc", ".m2/settings.xml", ".gradle/gradle.properties"]
    script = "cat " + " ".join(str(box.write(box.home / name, FILES[name][0])) for name in names)
    assert box.succeeds(script, "--profile", "strict") == box.succeeds(script)


def test_a_moved_or_linked_file_keeps_its_settings_and_the_users_rules_win(box):
    box.link(box.home / ".npmrc", box.write(box.outside / "linked", NPMRC))
    env = {"npm_config_userconfig": str(box.write(box.outside / "moved", NPMRC))}
    assert box.succeeds("cat ~/.npmrc ../outside/moved", env=env) == NPMRC_KEPT * 2
    assert box.succeeds("cat ~/.npmrc", "--allow-read", "~/.npmrc") == NPMRC
    box.refuses("cat ~/.npmrc", "--deny-read", "~/.npmrc", error=errno.EACCES)


@pytest.mark.parametrize(
    ("name", "content", "cause", "shown"),
    [
        (".npmrc", NPMRC.encode("utf-16"), "UTF-16", ""),
        (".npmrc", NPMRC + "#" * (1 << 20), "larger than", ""),
        (".yarnrc.yml", "npmScopes: {a: {npmAuthToken: HUSH}}", "KEY: VALUE", ""),
        (".bunfig.toml", "\n\ntoken = HUSH", "line 3", ""),
        (
            ".m2/settings.xml",
            "<settings><offline>\n<password>HUSH</offline>",
            "line 2",
            "<settings/>",
        ),
    ],
    ids=["UTF-16", "huge", "flow style", "bad TOML", "bad XML"],
)
def test_settings_that_cannot_be_kept_get_a_warning(box, name, content, cause, shown):
    path = box.write(box.home / name, content)
    result = box.sh(f"cat ~/{name}")
    assert (result.returncode, result.stdout) == (0, shown)
    assert f"may lack settings from {path}" in result.stderr
    assert cause in result.stderr
    assert "HUSH" not in result.stderr


def test_a_variable_that_sbx_extends_brings_no_secret_back(box):
    env = {"MAVEN_OPTS": "-Dproxy=https://ann:HUSH@a.invalid"}
    shown = box.succeeds('echo "$MAVEN_OPTS"', env=env)
    assert shown.startswith("-Dproxy=https://ann@a.invalid -Dmaven.repo.local=")
    assert "HUSH" not in json.dumps(box.policy("--keep-env", "MAVEN_OPTS", env=env))


def save(box, path, text):
    """As editors and git do."""
    box.write(box.outside / "new", text).replace(path)


@at_both_levels
@pytest.mark.parametrize("account", ["ordinary", "root"])
def test_a_dotfile_that_the_host_saves_stays_readable(request, account):
    box = request.getfixturevalue(f"{account}_box")
    names = [".bashrc", ".config/starship.toml", ".config/git/config", ".cargo/config.toml"]
    paths = [box.write(box.home / name, "old\n") for name in names]
    paths.append(box.write(box.home / ".npmrc", "tag=old\n_auth=HUSH"))
    paths.append(box.link(box.home / ".profile", box.write(box.home / ".dotfile", "old\n")))
    written_in_place = box.write(box.home / ".inputrc", "old\n")
    process = box.start(f"echo ready; read go; cat {' '.join(map(str, paths))} ~/.inputrc ~/.netrc")
    for path in [*paths, box.home / ".netrc"]:
        save(box, path, "_auth=HUSH")
    written_in_place.write_text("new\n")
    assert process.communicate("go\n")[0] == "old\n" * 4 + "tag=old\nold\nnew\n"


@pytest.mark.parametrize("had_config", [True, False])
def test_git_works_while_the_host_changes_its_config(box, had_config):
    box.repository()
    if had_config:
        box.git("config", "--global", "alias.l", "log")
    process = box.start("echo ready; read go; git log --format=%s")
    box.git("config", "--global", "alias.s", "status")
    assert process.communicate("go\n") == ("first\n", "")


def test_the_home_folder_looks_as_it_is_and_stays_read_only(box):
    box.write(box.home / "folder/file")
    box.link(box.home / "dangling", "nowhere")
    box.write(box.home / "closed", mode=0)
    os.mkfifo(box.home / "pipe")
    box.succeeds("true")
    listing = "stat -c '%a %u' ~; find ~ -mindepth 1 -maxdepth 2 -printf '%p %y %m %l\\n' | sort"
    assert box.succeeds(listing) == box.host("sh", "-c", listing).stdout
    for script in ("touch ~/new", "touch ~/folder/file", "chmod 600 ~/closed", "chmod 777 ~"):
        box.refuses(script)


def test_a_listing_of_the_home_folder_tells_a_link_from_a_file(box):
    box.link(box.home / "linked", box.outside)
    listing = "import os; print([e.name for e in os.scandir() if e.is_symlink() and e.is_dir()])"
    assert box.succeeds(f"cd; python3 -c '{listing}'") == "['linked']\n"


@pytest.mark.parametrize("top", [".", ".config"])
def test_git_finds_a_repository_of_dotfiles_above_the_workspace(box, top):
    box.repository(box.home / top)
    editor = box.mkdir(box.home / ".config/editor")
    assert box.succeeds("git log --format=%s", cwd=editor) == "first\n"


def test_a_crowded_home_folder_is_shown_as_it_is(box):
    for number in range(600):
        box.write(box.home / str(number))
    assert box.succeeds(f"cat ~/599; grep -c {box.home}/5 /proc/self/mountinfo; :") == "decoy0\n"


def test_ssh_includes_the_configs_of_root(root_box):
    """Not as nobody, whose own number root's files seem to have."""
    box = Box(root_box.mkdir(root_box.folder / "daemon"), root_box.program, "daemon")
    if not shutil.which("ssh"):
        pytest.skip("needs ssh")
    etc = root_box.outside
    root_box.write(etc / "ssh_config", 'Include ssh_config.d/*.conf\n  include = "a b"\n')
    root_box.write(etc / "a b", "User ann\n")
    root_box.write(etc / "ssh_config.d/a.conf", f"Include {root_box.home}/policy\r\n")
    policy = root_box.write(root_box.home / "policy", "Port 2222\n")
    as_user = f"setpriv --reuid {box.account.pw_uid} --regid {box.account.pw_gid} --clear-groups"
    script = f'mount --bind {etc} /etc/ssh; {as_user} "$@" ssh -TG decoy.invalid'

    def ssh(*launcher):
        words = ["unshare", "--mount", "--net", "sh", "-ec", script, "-", *launcher]
        return root_box.host(*words, cwd=box.workspace, env=box.env)

    assert {"user ann", "port 2222"} <= set(ssh(box.program, "run", "--").stdout.splitlines())
    policy.chmod(0o666)
    for launcher in ([], [box.program, "run", "--"]):
        assert f"Bad owner or permissions on {policy}" in ssh(*launcher).stderr
