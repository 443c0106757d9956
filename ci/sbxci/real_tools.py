"""The tools that the slow tests run in the sandbox, where Debian has none or only an old one."""

import shutil
from pathlib import Path

from sbxci import host, packages

# Each is installed with no scripts, into a folder of its own that has a bin folder.
FROM_NPM = {
    "claude": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.4",
    "gemini": "@google/gemini-cli@0.72.0",
    "opencode": "opencode-ai@1.19.5",
    "playwright": "playwright-core@1.66.1",
    "pnpm": "pnpm@10.34.11",
    "yarn": "yarn@1.22.22",
    "yarn-berry": "@yarnpkg/cli-dist@4.19.0",
}
FROM_CONDA = {
    "go": "go-nocgo=1.26",
    "gradle": "gradle=9.3",
    "maven": "maven=3.9",
    "uv": "uv=0.12",
}


def folder(name: str) -> Path:
    return host.CACHE / "real-tools" / name


def is_fetched(name: str) -> bool:
    stamp = folder(name) / "made-for"
    return stamp.exists() and stamp.read_text() == (FROM_NPM | FROM_CONDA)[name]


def fetch(name: str) -> None:
    prefix = folder(name)
    if name in FROM_CONDA:
        packages.conda_environment(str(prefix.relative_to(host.CACHE)), FROM_CONDA[name])
    elif not is_fetched(name):
        host.say(f"Installing with npm, into {prefix}: {FROM_NPM[name]}")
        shutil.rmtree(prefix, ignore_errors=True)
        flags = ["--global", "--ignore-scripts", "--no-audit", "--no-fund"]
        host.output(["npm", "install", *flags, "--prefix", prefix, FROM_NPM[name]])
        (prefix / "made-for").write_text(FROM_NPM[name])


def fetch_all() -> None:
    packages.install(packages.REAL_TOOLS)
    for name in FROM_NPM | FROM_CONDA:
        fetch(name)
