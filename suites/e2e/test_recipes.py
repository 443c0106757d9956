"""The commands in docs/recipes.md, as written. Packages come from the test's registries."""

import json
import os
import re

import pytest

from box import ROOT, slow_as_root
from host_git import on_host, prepare
from own_network import accept, read_all, was_reached
from own_site import HOST, SiteUser

SERVER = """
require('http').createServer((_, reply) => reply.end('page'))
  .listen(process.env.PORT, '127.0.0.1', () => console.error('listening'));
"""
CLIENT = """
for (const port of [5432, 6379]) {
  const client = require('net').connect(port, '127.0.0.1');
  client.on('error', error => console.log(port, error.code)).end('query', () => client.destroy());
}
"""


@pytest.fixture
def user(box, network, real_tool):
    return SiteUser(box, network, real_tool)


def blocks(heading):
    section = (ROOT / "docs/recipes.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)


def follow(user, heading, block=0, **env):
    """In a network with no host but the site, whatever the recipe allows."""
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
    user.need_cargo()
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


@pytest.mark.slow
def test_a_branch_for_a_pull_request(box, user):
    prepare(box).repository()
    user.serve_over_ssh()
    on_host(box, f"git init -q --bare ../outside/app; git remote add origin git@{HOST}:app")
    follow(user, "A branch for a pull request")
    assert box.git("rev-parse", "--abbrev-ref", "@{upstream}") == "origin/topic\n"


def test_a_worktree(box, user):
    prepare(box).repository()
    follow(user, "A worktree")
    assert box.git("log", "--format=%s", "fix") == "Start the fix\nfirst\n"


def test_a_new_project(box, user):
    prepare(box).write(box.repository(box.outside) / ".vscode/tasks.json")
    on_host(box, f"cd {box.outside}; git add -A; git commit -qm settings")
    user.serve_over_https(box.outside)
    follow(user, "A new project")
    assert sorted(os.listdir(box.workspace / "copy")) == [".git", ".vscode", "file.txt"]
    box.refuses("touch .vscode/x", "-C", "copy")


def test_a_dev_server(box, user):
    user.need("node")
    box.write("server.js", SERVER)
    assert follow(user, "A dev server", PORT="8000") == "page"
    script = "exec " + blocks("A dev server")[1]
    with box.popen("sh", "-c", script, env={"PORT": "8000"}) as server:
        try:
            assert server.stderr.readline() == "listening\n"
            assert user.on_host("curl -sS localhost:8000") == "page"
        finally:
            server.terminate()


def test_a_database(user, network):
    user.need("npm")
    database, neighbour = (network.listen("127.0.0.1", port) for port in (5432, 6379))
    user.write("package.json", json.dumps({"scripts": {"test": "node client.js"}}))
    user.write("client.js", CLIENT)
    assert follow(user, "A database").endswith("6379 ECONNREFUSED\n")
    with accept(database) as peer:
        assert (read_all(peer), was_reached(neighbour)) == (b"query", False)


def test_the_example_config(box):
    example = re.search(r"```toml\n(.*?)```", (ROOT / "docs/policy.md").read_text(), re.DOTALL)
    box.write(box.home / ".config/sbx/config.toml", example[1])
    assert str(box.mkdir(box.home / "builds")) in box.policy()["writable_roots"]
