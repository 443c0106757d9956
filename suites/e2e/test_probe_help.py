"""What each probe's --help says, against what the built-in cases ask of it."""

import json
import re
import subprocess

import pytest

from box import ROOT

PROBES = sorted((ROOT / "build/native/bin").glob("sbx-probe-*"))


def verbs_of(probe):
    text = subprocess.check_output([probe, "--help"], text=True)
    rows = re.findall(r"^  ([a-z-]+)((?: [A-Z.]+)*) +[a-z]", text.partition("verbs:")[2], re.M)
    return {verb: arguments.split() for verb, arguments in rows}


def steps_asked_of(name):
    for path in (ROOT / "suites/conformance").glob("*.json"):
        for case in json.loads(path.read_text())["cases"]:
            if case["probe"][0] == name and "linux" in case.get("os", ["linux"]):
                for step in re.split(r"\0(?:then|anyway)\0", "\0".join(case["probe"][1:])):
                    yield step.split("\0")
                    if step.startswith("probe\0"):
                        break


@pytest.mark.parametrize("probe", PROBES, ids=lambda probe: probe.name)
def test_help_lists_each_verb_that_a_case_uses_with_its_arguments(probe):
    verbs = verbs_of(probe)
    steps = list(steps_asked_of(probe.name.removeprefix("sbx-probe-")))
    assert steps
    for verb, *arguments in steps:
        assert len(arguments) == len(verbs[verb]) or verbs[verb][-1].endswith("..."), verb


@pytest.mark.parametrize("words", [["say"], ["say", "a", "b"], ["pause", "a"], ["run"], ["sing"]])
def test_a_step_that_does_not_fit_points_to_the_help(words):
    done = subprocess.run([PROBES[0], "nonce", *words], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--help" in done.stderr
