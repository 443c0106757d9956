"""The manual's links; the man page and the bash completion against the binary's own help."""

import re
import shlex
import shutil
import subprocess

import pytest

from box import ROOT

SBX = ROOT / "build" / "native" / "bin" / "sbx"
PAGE = ROOT / "build" / "native" / "sbx.1"
README = (ROOT / "README.md").read_text()
COMMANDS = {"run", "verify", "diff", "doctor", "explain", "profiles", "cache", "setup"}


def options_of(*command):
    text = subprocess.check_output([SBX, *command, "--help"], text=True)
    return set(re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", text, re.MULTILINE))


def complete(*words):
    script = """
        source "$0"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _sbx "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    command = ["bash", "-c", script, ROOT / "packaging" / "sbx.bash", SBX, *words]
    return set(subprocess.check_output(command, text=True).split())


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_leads_to_a_file_or_a_heading():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("reports/**/*.md")]
    link = re.compile(r"\]\(([^):]+)\)")
    links = [(page, target) for page in pages for target in link.findall(page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / name for name in re.findall(r"\]\((docs/[^)#]+)", README)}
    assert set(ROOT.glob("docs/**/*.md")) - linked == set()


def test_the_readme_wraps_an_agent_as_the_tested_page_does():
    (line,) = re.findall(r"^sbx run --profile .*\n", README, re.MULTILINE)
    assert line in (ROOT / "docs/profiles.md").read_text()


def test_the_readmes_refusal_is_real_and_its_hint_works(ordinary_box):
    box = ordinary_box
    box.repository()
    box.write("file.txt", "changed")
    box.write(box.home / ".gitconfig", "[user]\nname = Ann\nemail = ann@example.test\n")
    line, shown = re.search(r"```console\n\$ sbx run (.*?)\n(.*?)```", README, re.DOTALL).groups()
    refused = box.host(box.program, "run", *shlex.split(line))
    assert refused.stderr == shown.replace("/home/ann/app", str(box.workspace))
    box.host(box.program, "run", shown.split()[-1], *shlex.split(line))
    assert box.git("log", "-1", "--format=%s") == "Fix the parser\n"


@pytest.mark.slow
def test_an_audit_finds_no_regression_between_a_release_and_itself(ordinary_box):
    """On two cases, of which one is a declared gap."""
    box = ordinary_box
    only = "--only usable.file.create --only write.older-link.metadata-mode"
    script = f'#!/bin/sh\nexec {box.program} "$@" {only}'
    for release in ("old", "new"):
        box.write(f"{release}/bin/sbx", script, 0o755)
    for folder in ("suites/conformance", "reports/gaps"):
        shutil.copytree(ROOT / folder, box.workspace / "new-source" / folder)
    block = re.search(r"```sh\n(.*?)python3", (ROOT / "docs/audits.md").read_text(), re.DOTALL)
    result = box.host("sh", "-c", block[1])
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.endswith(" 2 unchanged\n")


def test_the_man_page_has_exactly_the_options_that_sbx_has():
    shown = subprocess.run(["man", "--warnings", "-l", PAGE], capture_output=True, text=True)
    assert (shown.returncode, shown.stderr) == (0, "")
    documented = set(re.findall(r"--[a-z][a-z-]+", PAGE.read_text().replace("\\-", "-")))
    assert documented == {"--help", "--version"}.union(*map(options_of, COMMANDS))


def test_commands_and_values_complete():
    assert complete("") == COMMANDS | {"--help", "--version"}
    assert complete("d") == {"diff", "doctor"}
    assert complete("run", "--mode", "un") == {"unelevated"}
    assert complete("run", "--profile", "str") == {"strict"}
    assert complete("run", "--write", "") == set()  # bash then completes a path


@pytest.mark.parametrize("command", sorted(COMMANDS))
def test_options_complete(command):
    assert complete(command, "--") == options_of(command) != set()


def test_after_the_separator_it_is_another_programs_line():
    assert "sha256sum" in complete("run", "--", "sha256")
    assert complete("run", "--", "make", "--") == set()
