"""The commands in docs/recipes.md, as written. Packages are local ones."""

import json
import os
import re
import shutil
import socket
import urllib.request
import zipfile

import pytest

from box import ROOT, slow_as_root
from host_git import on_host, prepare

SERVER = """
require('http').createServer((_, reply) => reply.end('page'))
  .listen(process.env.PORT, '127.0.0.1', () => console.error('listening'));
"""


def blocks(heading):
    section = (ROOT / "docs/recipes.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)


@pytest.fixture(autouse=True)
def on_path(box):
    box.env["PATH"] = f"{box.program.parent}:{box.env['PATH']}"


def follow(box, heading, block=0, **env):
    """With no network but a loopback, whatever the recipe allows."""
    offline = ["bwrap", "--dev-bind", "/", "/", "--unshare-net"]
    result = box.host(*offline, "sh", "-ec", blocks(heading)[block], env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def need(box, program):
    """It may be installed in the real home folder, where only that user finds it."""
    if not box.account and (found := shutil.which(program)):
        box.env["PATH"] += ":" + os.path.dirname(found)
        box.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
    if not shutil.which(program, path=box.env["PATH"]):
        pytest.skip(f"this user has no {program}")


def test_npm(box):
    need(box, "npm")
    box.write(box.home / ".npmrc", "//registry.invalid/:_authToken=decoy\n")
    box.write(box.outside / "package.json", '{"name": "local", "version": "1.0.0"}')
    box.write(box.outside / "index.js", "module.exports = 6 * 7")
    manifest = {
        "dependencies": {"local": "file:../outside"},
        "scripts": {"test": "node -p \"child_process.execSync('echo ' + require('local')) + ''\""},
    }
    box.write("package.json", json.dumps(manifest))
    box.write(".npmrc", "audit=false\nupdate-notifier=false\ninstall-links=true\n")
    assert "\n42\n" in follow(box, "npm")
    assert not (box.home / ".npm").exists()


@slow_as_root
def test_pip(box):
    with zipfile.ZipFile(box.outside / "local-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("local.py", "print(6 * 7)")
        wheel.writestr(
            "local-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: local\nVersion: 1"
        )
        wheel.writestr("local-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("local-1.dist-info/RECORD", "")
    box.write("requirements.txt", f"--no-index\n{wheel.filename}\n")
    box.write("app.py", "import local")
    assert follow(box, "pip", PIP_DISABLE_PIP_VERSION_CHECK="1").endswith("42\n")


def test_cargo(box):
    need(box, "cargo")
    package = '[package]\nname = "{}"\nversion = "1.0.0"\n'
    box.write(box.outside / "Cargo.toml", package.format("local"))
    box.write(box.outside / "src/lib.rs", "pub const N: i32 = 6 * 7;")
    box.write("Cargo.toml", package.format("app") + '[dependencies]\nlocal = {path = "../outside"}')
    box.write("src/main.rs", 'extern crate local; fn main() { println!("{}", local::N); }')
    assert follow(box, "cargo") == "42\n"


@pytest.mark.parametrize("start", ["workspace", "workspace/sub", "linked"])
def test_git_commit(box, start):
    main = prepare(box).repository()
    on_host(box, "git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib")
    box.git("worktree", "add", "-q", box.folder / "linked")
    box.write(box.folder / start.removesuffix("/sub") / "file.txt", "two\n")
    box.workspace = box.mkdir(box.folder / start)
    follow(box, "git commit")
    assert box.git("log", "--format=%s") == "Fix the parser\nlib\nfirst\n"
    recipe = blocks("git commit")[0].split(" -- ")[0]
    for folder in (main / ".git", main / ".git/modules/lib"):
        for path in (folder / "hooks/pre-commit", folder / "config"):
            box.host("sh", "-c", f"{recipe} -- sh -c 'echo changed >> {path}; echo x > {folder}/x'")
            assert not path.exists() or "changed" not in path.read_text()
            (folder / "x").unlink()


def test_a_branch_for_a_pull_request(box):
    prepare(box).repository()
    on_host(box, "git init -q --bare .git/remote.git; git remote add origin .git/remote.git")
    follow(box, "A branch for a pull request")
    assert box.git("rev-parse", "--abbrev-ref", "@{upstream}") == "origin/topic\n"


def test_a_worktree(box):
    prepare(box).repository()
    follow(box, "A worktree")
    assert box.git("log", "--format=%s", "topic") == "Start the topic\nfirst\n"


def test_a_new_project(box):
    prepare(box).write(box.repository(box.outside) / ".vscode/tasks.json")
    on_host(box, f"cd {box.outside}; git add -A; git commit -qm settings")
    follow(box, "A new project", URL=str(box.outside))
    assert sorted(os.listdir(box.workspace / "copy")) == [".git", ".vscode", "file.txt"]
    box.refuses("touch .vscode/x", "-C", "copy")


def test_a_dev_server(box):
    need(box, "node")
    box.write("server.js", SERVER)
    assert follow(box, "A dev server", PORT="8000") == "page"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with box.popen(*blocks("A dev server")[1].split(), env={"PORT": str(port)}) as server:
        try:
            assert server.stderr.readline() == "listening\n"
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert direct.open(f"http://127.0.0.1:{port}").read() == b"page"
        finally:
            server.terminate()


def test_the_example_config(box):
    example = re.search(r"```toml\n(.*?)```", (ROOT / "docs/policy.md").read_text(), re.DOTALL)
    box.write(box.home / ".config/sbx/config.toml", example[1])
    assert str(box.mkdir(box.home / "builds")) in box.policy()["writable_roots"]
