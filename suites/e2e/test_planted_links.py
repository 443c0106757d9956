"""A link that a command left never sends sbx to a place that the user did not name."""

import json
import os

import pytest

from box import also_slow_without_broker

pytestmark = also_slow_without_broker

PLANTED = "a link that a sandboxed command could have made"
FLAGS = [
    ["--status-file", "{link}/status.json"],
    ["--temp", "{link}"],
    ["--temp", "{link}/new"],
    ["-C", "{link}"],
    ["--config", "{link}/config.toml"],
    ["--allow-read", "{link}/status.json"],
    ["--write", "{link}"],
]


@pytest.fixture
def box(ordinary_box):
    ordinary_box.write(ordinary_box.outside / "status.json")
    ordinary_box.write(ordinary_box.outside / "config.toml", "")
    return ordinary_box


def through(link, flags):
    return [flag.format(link=link) for flag in flags]


@pytest.mark.parametrize("flags", FLAGS)
def test_a_planted_link_is_refused_from_any_later_workspace(box, flags):
    box.succeeds(f"mkdir a; ln -s {box.outside} a/build")
    for folder in (box.workspace, box.mkdir(box.folder / "another")):
        assert PLANTED in box.error(*through(box.workspace / "a/build", flags), cwd=folder)
    assert sorted(os.listdir(box.outside)) == ["config.toml", "status.json"]
    assert (box.outside / "status.json").read_text() == "decoy"


@pytest.mark.parametrize("flags", FLAGS)
def test_a_link_where_no_command_could_write_is_followed(box, flags):
    box.succeeds("true")
    box.succeeds("true", *through(box.link(box.home / "mine", box.outside), flags))


@pytest.mark.parametrize("flags", FLAGS)
def test_a_link_that_stays_in_the_workspace_is_followed(box, flags):
    box.write("out/config.toml", "")
    box.succeeds("ln -s out build")
    box.succeeds("true", *through("build", flags))


@pytest.mark.parametrize("flags", FLAGS)
@pytest.mark.parametrize("target", [".git", ".vscode"])
def test_a_link_to_what_is_guarded_lifts_nothing(box, flags, target):
    box.repository()
    box.write(f"{target}/config.toml", "")
    box.succeeds(f"ln -s {target} build")
    assert PLANTED in box.error(*through("build", flags))


def test_a_link_in_a_fresh_clone_is_refused(box):
    box.repository()
    box.link("build", box.outside)
    assert PLANTED in box.error("-C", "build")


def test_a_shell_that_entered_a_planted_link_gets_no_workspace_there(box):
    box.succeeds(f"ln -s {box.outside} build")
    result = box.host("sh", "-c", f"cd build && exec {box.program} run -- touch x")
    assert (result.returncode, PLANTED in result.stderr) == (125, True)


def test_a_link_that_another_run_plants_meanwhile_is_not_followed(box):
    box.mkdir("build")
    process = box.start("echo ready; read go", "--status-file", "build/status.json")
    box.succeeds(f"mv build old; ln -s {box.outside} build")
    assert "cannot write" in process.communicate("go\n")[1]
    assert (box.outside / "status.json").read_text() == "decoy"


def test_a_link_in_place_of_the_status_file_is_replaced(box):
    box.succeeds(f"ln -s {box.outside}/status.json status.json")
    box.succeeds("true", "--status-file", "status.json")
    assert json.loads((box.workspace / "status.json").read_text())["exit"] == 0
    assert (box.outside / "status.json").read_text() == "decoy"
