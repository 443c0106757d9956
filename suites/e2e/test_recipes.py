"""The commands in docs/recipes.md, as written. Packages come from the test's registries."""

import json
import os
import re
import socket
import urllib.request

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


def follow(user, heading, block=0, **env):
    """With no network but a loopback, whatever the recipe allows."""
    return user.on_host(blocks(heading)[block], env=env)


def test_npm(user):
    user.need("npm")
    user.write(".npmrc", f"registry={user.registries.npm}\n")
    manifest = {
        "dependencies": {"answer": "1.0.0"},
        "scripts": {"test": "node -p \"child_process.execSync('echo ' + require('answer')) + ''\""},
    }
    user.write("package.json", json.dumps(manifest))
    assert "\n42\n" in follow(user, "npm")
    assert not (user.home / ".npm").exists()


@slow_as_root
def test_pip(box, user):
    user.write("requirements.txt", "answer\n")
    user.write("app.py", "import answer; answer.main()")
    assert follow(user, "pip", PIP_INDEX_URL=user.registries.pypi).endswith("42\n")


def test_cargo(user):
    user.need("cargo")
    user.write(".cargo/config.toml", user.registries.cargo_config)
    user.write(
        "Cargo.toml", '[package]\nname = "app"\nversion = "1.0.0"\n[dependencies]\nanswer = "1"'
    )
    user.write("src/main.rs", 'extern crate answer; fn main() { println!("{}", answer::N); }')
    assert follow(user, "cargo") == "42\n"


@pytest.mark.slow
def test_a_program_for_later_runs(user):
    user.install("uv")
    env = {"TOOL": "answer", "UV_DEFAULT_INDEX": user.registries.pypi}
    assert follow(user, "A program for later runs", **env) == "42\n"
    assert not (user.home / ".local/bin").exists()


@pytest.mark.slow
@pytest.mark.parametrize("box", ["ordinary"], indirect=True)
def test_a_headless_browser(box, user):
    user.write(user.home / ".config/chromium/Default/Cookies")
    user.write("page.html", "<script>document.write(6 * 7)</script>")
    assert "42" in follow(user, "A headless browser")


@pytest.mark.parametrize("start", ["workspace", "workspace/sub", "linked"])
def test_git_commit(box, user, start):
    main = prepare(box).repository()
    on_host(box, "git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib")
    box.git("worktree", "add", "-q", box.folder / "linked")
    box.write(box.folder / start.removesuffix("/sub") / "file.txt", "two\n")
    box.workspace = box.mkdir(box.folder / start)
    follow(user, "git commit")
    assert box.git("log", "--format=%s") == "Fix the parser\nlib\nfirst\n"
    recipe = blocks("git commit")[0].split(" -- ")[0]
    for folder in (main / ".git", main / ".git/modules/lib"):
        for path in (folder / "hooks/pre-commit", folder / "config"):
            box.host("sh", "-c", f"{recipe} -- sh -c 'echo changed >> {path}; echo x > {folder}/x'")
            assert not path.exists() or "changed" not in path.read_text()
            (folder / "x").unlink()


def test_a_branch_for_a_pull_request(box, user):
    prepare(box).repository()
    on_host(box, "git init -q --bare .git/remote.git; git remote add origin .git/remote.git")
    follow(user, "A branch for a pull request")
    assert box.git("rev-parse", "--abbrev-ref", "@{upstream}") == "origin/topic\n"


def test_a_worktree(box, user):
    prepare(box).repository()
    follow(user, "A worktree")
    assert box.git("log", "--format=%s", "topic") == "Start the topic\nfirst\n"


def test_a_new_project(box, user):
    prepare(box).write(box.repository(box.outside) / ".vscode/tasks.json")
    on_host(box, f"cd {box.outside}; git add -A; git commit -qm settings")
    follow(user, "A new project", URL=str(box.outside))
    assert sorted(os.listdir(box.workspace / "copy")) == [".git", ".vscode", "file.txt"]
    box.refuses("touch .vscode/x", "-C", "copy")


def test_a_dev_server(box, user):
    user.need("node")
    box.write("server.js", SERVER)
    assert follow(user, "A dev server", PORT="8000") == "page"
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
