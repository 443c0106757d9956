"""Real tools with no flag but for the network, as docs/tools.md describes them. The user's settings
name the test's registries, beside a token that must never be sent."""

import json
import os
import platform
import re
import shutil
from pathlib import Path

import pytest

from registries import GO_MODULE, MAVEN_NAME, npm_package, rust_release, zipped

pytestmark = pytest.mark.slow

TOKEN = "DECOY-TOKEN"
MANIFEST = json.dumps({"name": "app", "version": "1.0.0", "dependencies": {"answer": "1.0.0"}})
POISON_CACHE = (
    'find "$XDG_CACHE_HOME" -type f -exec sh -c \'chmod u+w "$0"; echo poison > "$0"\' {} \\;'
)
POM = f"""<project><modelVersion>4.0.0</modelVersion><parent>{MAVEN_NAME}<relativePath/></parent>
<artifactId>app</artifactId><packaging>pom</packaging></project>"""


@pytest.fixture
def box(request):
    """Root's own tools may lie in a home folder that nobody else can enter."""
    as_root = "cargo" in request.node.name and os.geteuid() == 0
    return request.getfixturevalue("root_box" if as_root else "ordinary_box")


def home_files(user):
    """All that a tool could have written in the home folder, outside sbx's own folders."""
    paths = (
        path for path in user.home.rglob("*") if "sbx" not in path.relative_to(user.home).parts
    )
    return {path: path.read_bytes() for path in paths if path.is_file()}


def inside(user, script, *flags, **options):
    """The command sends no token, and leaves the host's files as they were."""
    before = home_files(user)
    user.fetched()
    output = user.inside(script, *flags, **options)
    assert [login for _, login in user.registries.requests if login] == []
    assert home_files(user) == before
    return output


def refused(user, script, *flags):
    """Returns the command that sbx's hint has in backquotes."""
    result = user.box.host(*user.isolated, "sbx", "run", *flags, "--", "sh", "-ec", script)
    assert result.returncode, result.stdout
    hints = re.findall(r"sbx: .*?`(.*?)`", result.stderr)
    assert hints and "--write" not in result.stderr, result.stderr
    return hints[0]


@pytest.fixture
def node_user(user):
    registry = user.registries.npm
    settings = [f"registry={registry}", f"{registry.removeprefix('http:')}:_authToken={TOKEN}"]
    settings += ["ignore-scripts=true", "update-notifier=false", "audit=false"]
    user.write(user.home / ".npmrc", "\n".join(settings))
    user.write("package.json", MANIFEST)
    return user


def test_npm_keeps_its_registry_and_runs_no_script(node_user):
    user = node_user
    output = inside(user, "npm install 2>&1; node -p 'require(\"answer\")'; npx -y second")
    assert output.endswith("42\n42\n")
    assert "warn" not in output
    assert not (user.workspace / "node_modules/answer/script-ran").exists()

    user.inside(POISON_CACHE)
    assert user.on_host("npm ci >&2; npx answer; npx -y second") == "42\n42\n"
    assert f"Bearer {TOKEN}" in [login for _, login in user.registries.requests]


def choose_prefix(user):
    user.on_host("printf '\\nprefix=~/global\\n' >> ~/.npmrc")


def install_node(user, prefix):
    """As its makers pack it, and nvm unpacks it."""
    node, npm = (Path(shutil.which(name)).resolve() for name in ("node", "npm"))
    user.box.own(shutil.copy(node, user.box.mkdir(prefix / "bin") / "node"))
    user.on_host(f"cp -R {npm.parents[1]} {user.box.mkdir(prefix / 'lib/node_modules')}")
    # Debian's has settings of its own, and its libraries beside it.
    (prefix / "lib/node_modules/npm/npmrc").unlink(missing_ok=True)
    user.box.env["NODE_PATH"] = str(npm.parents[2])
    for name in ("npm", "npx"):
        user.box.link(prefix / "bin" / name, f"../lib/node_modules/npm/bin/{name}-cli.js")


@pytest.mark.parametrize("kind", ["npmrc", "nvm"])
def test_npm_installs_globally_beside_the_hosts_packages(node_user, kind):
    user = node_user
    for name in ("one", "two"):
        user.registries.files |= npm_package(user.registries.url, name, "@team/")
    prefix = user.home / ".nvm/versions/node/v1" if kind == "nvm" else user.home / "global"
    if kind == "npmrc":
        choose_prefix(user)
    else:
        install_node(user, prefix)
    user.add_to_path(prefix / "bin")
    user.on_host("npm install --global answer @team/one >&2")
    if kind != "nvm":
        user.write(prefix / "etc/npmrc", "init-license=the-hosts")
        setting = "npm config get init-license"  # Debian's npm reads /etc/npmrc instead
        assert inside(user, setting) == user.on_host(setting)
    else:
        assert "npm_config_prefix" not in inside(user, "env").lower()  # nvm would refuse it

    output = inside(user, "npm install --global second @team/two 2>&1; second; two")
    assert output.endswith("42\n42\n") and "warn" not in output
    (user.workspace / "package.json").unlink()
    script = "npx --offline --no answer; npx --offline --no one; npx --offline --no second"
    assert user.run("sbx", "run", "--", "sh", "-ec", script).stdout == "42\n" * 3
    listing = "npm ls --global --json"
    hosts = set(json.loads(user.on_host(listing))["dependencies"]) - {"npm"}
    own = set(json.loads(inside(user, listing))["dependencies"]) - {"npm"}
    assert (hosts, own - hosts) == ({"answer", "@team/one"}, {"second", "@team/two"})

    inside(user, "npm install --global answer")  # one that the host has
    user.inside(POISON_CACHE)
    assert user.on_host("answer; one") == "42\n42\n"


def test_the_systems_npm_installs_globally_and_keeps_its_global_settings(node_user):
    where = "npm config get globalconfig"
    output = inside(node_user, f"npm install --global second >&2; second; {where}")
    assert output == f"42\n{node_user.on_host(where)}"


def test_npx_works_where_the_host_has_no_global_package(node_user):
    """That of npm 9 needs the folder to exist."""
    choose_prefix(node_user)
    assert inside(node_user, 'npx -y second; ls "$(npm root --global)"') == "42\n"


def test_npm_behind_a_shim_is_refused_with_a_command_that_works(node_user):
    user = node_user
    shim = f'#!/bin/sh\nexec {shutil.which("npm")} "$@"'
    user.add_to_path(user.write(user.home / "shims/npm", shim, 0o755).parent)
    choose_prefix(user)
    user.on_host("npm install --global answer")
    hint = refused(user, "npm install --global second", "--network")
    assert inside(user, f"{hint} second >&2; second") == "42\n"


@pytest.mark.parametrize("first", ["inside", "host"])
def test_pnpm_inside_and_on_the_host_share_one_node_modules(node_user, first):
    user = node_user
    user.install("pnpm")
    turns = [lambda script: inside(user, script), user.on_host][:: 1 if first == "inside" else -1]
    assert turns[0]("pnpm install >&2; pnpm exec answer") == "42\n"
    assert turns[1]("pnpm add second >&2; pnpm exec answer; pnpm exec second") == "42\n42\n"
    assert turns[0]("pnpm remove second >&2; pnpm exec answer") == "42\n"
    assert sorted(os.listdir(user.workspace)) == ["node_modules", "package.json", "pnpm-lock.yaml"]

    # The host's node_modules are hard links into its store.
    user.inside(f"{POISON_CACHE}; echo 'console.log(0)' > node_modules/answer/bin.js")
    user.write(user.box.outside / "package.json", MANIFEST)
    assert user.on_host("pnpm install >&2; pnpm exec answer", cwd=user.box.outside) == "42\n"


def test_pnpm_installs_a_program_and_npm_beside_it_gets_no_warning(node_user):
    node_user.install("pnpm")
    assert inside(node_user, "pnpm add --global second >&2; second") == "42\n"
    node_user.write("package-lock.json", '{"lockfileVersion": 3, "packages": {}}')
    assert "warn" not in inside(node_user, "npm install 2>&1")


def test_yarn_1(node_user):
    user = node_user
    user.install("yarn")
    user.write(user.home / ".yarnrc", f'registry "{user.registries.npm}"\nignore-scripts true\n')
    assert inside(user, "yarn install >&2; yarn -s answer") == "42\n"
    assert not (user.workspace / "node_modules/answer/script-ran").exists()
    user.inside(POISON_CACHE)
    assert user.on_host("yarn add second >&2; yarn -s answer; yarn -s second") == "42\n42\n"


@pytest.mark.parametrize("cache_in_git", [False, True])
def test_yarn_4(user, cache_in_git):
    user.install("yarn-berry")
    settings = f"npmRegistryServer: '{user.registries.npm}'\nnpmAuthToken: {TOKEN}\n"
    settings += "npmAlwaysAuth: true\nunsafeHttpWhitelist:\n  - 127.0.0.1\n"
    user.write(user.home / ".yarnrc.yml", settings + "enableScripts: false\nenableTelemetry: false")
    user.write("package.json", MANIFEST)
    if cache_in_git:
        user.write(".yarnrc.yml", "enableGlobalCache: false\n")
    assert inside(user, "yarn install >&2; yarn answer") == "42\n"
    assert bool(list(user.workspace.glob(".yarn/cache/answer-*"))) == cache_in_git
    assert user.on_host("yarn answer; yarn add second >&2; yarn second") == "42\n42\n"
    assert inside(user, "yarn second") == "42\n"


def test_pip_installs_beside_the_users_own_packages(user):
    settings = f"[global]\nindex-url = {user.registries.pypi}\nbreak-system-packages = true\n"
    user.write(user.home / ".config/pip/pip.conf", settings + "disable-pip-version-check = true")
    user.on_host("/usr/bin/python3 -m pip install answer")
    assert inside(user, "/usr/bin/python3 -m pip install second >&2; second") == "42\n"
    assert inside(user, "~/.local/bin/answer; second") == "42\n42\n"
    finds = "from importlib.util import find_spec as f; print(bool(f('answer')), bool(f('second')))"
    assert user.on_host(f'/usr/bin/python3 -c "{finds}"') == "True False\n"


def test_uv_finds_the_hosts_tools_and_installs_its_own(user):
    user.install("uv")
    settings = f'[[index]]\nurl = "{user.registries.pypi}"\ndefault = true\n'
    user.write(user.home / ".config/uv/uv.toml", settings)
    user.on_host("uv tool install answer")
    project = '[project]\nname = "app"\nversion = "1"\ndependencies = ["answer"]\n'
    user.write("pyproject.toml", project)
    script = "uvx --offline answer; uv tool install second; second; uv run answer"
    assert inside(user, script) == "42\n" * 3
    user.inside(POISON_CACHE)
    assert user.on_host("uv run answer; uvx second; ls ~/.local/bin") == "42\n42\nanswer\n"


@pytest.mark.parametrize("below_home", [False, True])
def test_cargo_reads_the_users_config_once(user, below_home):
    user.need("cargo")
    alias = '[alias]\ngo = ["run", "--quiet"]\n'
    user.write(user.home / ".cargo/config.toml", user.registries.cargo_config + alias)
    project = user.box.mkdir(user.home / "app" if below_home else ".")
    user.write(project / "Cargo.toml", '[package]\nname = "app"\n[dependencies]\nanswer = "1"')
    user.write(
        project / "src/main.rs", 'extern crate answer; fn main() { print!("{}", answer::N) }'
    )
    assert user.inside("cargo go; cargo install answer; answer", cwd=project) == "4242\n"
    assert os.listdir(user.home / ".cargo") == ["config.toml"]
    user.inside(POISON_CACHE, cwd=project)
    assert user.on_host("cargo go", cwd=project) == "42"


def test_rustup_adds_a_toolchain_beside_the_hosts(user):
    if not (rustup := shutil.which("rustup")):
        pytest.skip("needs rustup, which neither Debian 12 nor conda-forge has")
    programs = user.write(user.box.outside / "rustup", Path(rustup).read_bytes(), 0o755).parent
    user.box.link(programs / "rustc", "rustup")
    user.add_to_path(programs)
    user.box.env["RUSTUP_DIST_SERVER"] = url = user.registries.url
    for version in ("1.70.0", "1.71.0", "1.72.0"):
        host = f"{platform.machine()}-unknown-linux-gnu"
        user.registries.files |= rust_release(url, version, host)
    user.on_host("rustup toolchain install --no-self-update 1.70.0; rustup default 1.70.0")

    script = "rustc; rustup toolchain install 1.71.0 >&2; rustup default 1.71.0 >&2"
    assert inside(user, f"{script}; rustup component add rust-src") == "rustc 1.70.0\n"
    assert user.run("sbx", "run", "--", "rustc").stdout == "rustc 1.71.0\n"
    user.write("rust-toolchain.toml", "[toolchain]\nchannel = '1.72.0'")
    assert inside(user, "rustup toolchain install >&2; rustc") == "rustc 1.72.0\n"

    user.write("rust-toolchain.toml", "[toolchain]\nchannel = '1.70.0'")
    hint = refused(user, "rustup component add rust-src", "--network")
    inside(user, f"{hint}; rustup component add rust-src")
    assert "rust-src" in inside(user, "rustup component list --installed")
    user.inside(POISON_CACHE)
    script = "rustc; rustup toolchain list | wc -l; rustup component list --installed | wc -l"
    assert user.on_host(script) == "rustc 1.70.0\n1\n1\n"


def test_go_install(user):
    user.install("go")
    user.on_host(f"go telemetry off; go env -w GOPROXY={user.registries.go} GONOSUMDB={GO_MODULE}")
    install = f"go install {GO_MODULE}@v1.0.0"
    assert inside(user, f'{install}; answer 2>&1; "$(go env GOPATH)"/bin/answer 2>&1') == "42\n42\n"
    user.on_host("go env -w GOBIN=$HOME/bin")
    assert inside(user, f'rm "$(command -v answer)"; {install}; answer 2>&1') == "42\n"
    user.inside(f"mkdir -p ~/bin; {install}", "--write", user.box.mkdir(user.home / "bin"))
    assert user.on_host("~/bin/answer 2>&1") == "42\n"


@pytest.fixture
def maven_user(user):
    """Java takes the home folder from the account."""
    mirror = f"<id>decoy</id><mirrorOf>*</mirrorOf><url>{user.registries.maven}</url>"
    server = f"<id>decoy</id><username>u</username><password>{TOKEN}</password>"
    settings = (
        f"<servers><server>{server}</server></servers><mirrors><mirror>{mirror}</mirror></mirrors>"
    )
    user.write(user.home / ".m2/settings.xml", f"<settings>{settings}</settings>")
    user.box.env["MAVEN_OPTS"] = f"-Duser.home={user.home} -XX:TieredStopAtLevel=1"
    user.write("pom.xml", POM)
    return user


@pytest.mark.parametrize("caches", ["caches", "my caches"])
def test_maven_fetches_from_the_users_mirror(maven_user, caches):
    user = maven_user
    user.box.env["XDG_CACHE_HOME"] = str(user.home / caches)
    inside(user, "mvn -B -q validate")
    assert "/maven/decoy/answer/1.0.0/answer-1.0.0.pom" in user.fetched()
    assert list(user.home.glob(f"{caches}/sbx/workspaces/*/maven/repository/decoy"))


def test_maven_finds_what_the_host_has_installed(maven_user):
    user = maven_user
    user.install("maven")
    user.on_host("mvn -B -q validate")
    inside(user, "mvn -B -q -o validate")


def test_maven_3_8_reads_the_hosts_repository_until_it_has_its_own(maven_user):
    user = maven_user
    if "Maven 3.8" not in user.on_host("mvn -B -v"):
        pytest.skip("needs the Maven of Debian 12")
    user.on_host("mvn -B -q validate")
    before = home_files(user)
    user.run("sbx", "run", "--", "mvn", "-B", "-q", "validate")
    copy = refused(user, "mkdir ~/.m2/repository/app")

    user.on_host(refused(user, "mvn -B -q -o validate", "--network"))
    assert refused(user, "mvn -B -q no-such-phase") == copy
    inside(user, "mvn -B -q -o validate")
    assert home_files(user) == before


def test_gradle_has_the_users_properties_scripts_and_downloads(user):
    user.install("gradle")
    gradle = user.home / ".gradle"
    user.box.env["GRADLE_USER_HOME"] = str(gradle)
    user.write(gradle / "gradle.properties", f"org.gradle.workers.max=7\nrepoPassword={TOKEN}\n")
    mirror = f"url = '{user.registries.maven}'; allowInsecureProtocol = true"
    user.write(
        gradle / "init.d/a.gradle", f"allprojects {{ repositories {{ maven {{ {mirror} }} }} }}"
    )
    build = """configurations { things }
        dependencies { things 'decoy:answer:1.0.0@pom' }
        println([gradle.startParameter.maxWorkerCount, findProperty('repoPassword')])
        println configurations.things.singleFile.name"""
    user.write("build.gradle", build)
    user.write("settings.gradle", "")
    assert f"[7, {TOKEN}]\nanswer-1.0.0.pom\n" in user.on_host("gradle --no-daemon -q")
    assert "[7, null]\nanswer-1.0.0.pom\n" in inside(user, "gradle --no-daemon -q --offline")


def test_cmake_with_ccache_and_the_users_settings(user):
    user.box.env["XDG_RUNTIME_DIR"] = str(user.box.mkdir(user.box.outside / "run"))
    user.write(user.home / ".config/ccache/ccache.conf", "max_size = 7G\n")
    user.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(a C CXX)\nadd_executable(a a.c b.cpp)",
    )
    user.write("a.c", '#include <stdio.h>\nint n(void); int main(void) { printf("%d\\n", n()); }')
    user.write("b.cpp", 'extern "C" int n() { return 6 * 7; }')
    launchers = " ".join(f"-DCMAKE_{name}_COMPILER_LAUNCHER=ccache" for name in ("C", "CXX"))
    again = "cmake --build b --clean-first >&2; b/a; ccache --print-stats | grep ^direct_cache_hit"
    script = f"cmake -B b {launchers} >&2; cmake --build b >&2; {again}; ccache -k max_size"
    assert inside(user, script).split() == ["42", "direct_cache_hit", "2", "7.0G"]
    hosts = {"CCACHE_DIR": str(user.home / ".cache/ccache")}  # whatever /etc/ccache.conf says
    assert user.on_host(again, env=hosts).split() == ["42", "direct_cache_hit", "0"]


def test_playwright_starts_the_hosts_browser_and_installs_another(user):
    """Debian's Chromium stands in for Playwright's, and an empty program for its ffmpeg."""
    user.install("playwright")
    user.box.env["NODE_PATH"] = str(user.real_tool("playwright").parent / "lib/node_modules")
    library = "require('playwright-core').chromium"
    program = user.on_host(f'node -p "{library}.executablePath()"').strip()
    user.write(program, f'#!/bin/sh\nexec {shutil.which("chromium")} "$@"', 0o755)
    user.write(
        "test.js",
        f"""{library}.launch({{channel: 'chromium'}}).then(async browser => {{
            console.log(await (await browser.newPage()).evaluate('6 * 7'));
            await browser.close();
        }})""",
    )
    assert inside(user, "node test.js") == "42\n"

    user.box.env["PLAYWRIGHT_DOWNLOAD_HOST"] = user.registries.url
    plan = user.on_host("playwright-core install --dry-run ffmpeg")
    path = plan.split(user.registries.url)[1].split()[0]
    user.registries.files[path] = zipped({"ffmpeg-linux": ""})
    script = 'playwright-core install ffmpeg >&2; ls "$PLAYWRIGHT_BROWSERS_PATH"/ffmpeg-*'
    assert "ffmpeg-linux" in inside(user, script)
