"""Which stages `dev.py test` runs, and that CI runs each of them once."""

import argparse
import re
import subprocess

import pytest
import yaml

from sbxci import host
from sbxci import test as stages


def parsed(*words):
    stages.add_arguments(parser := argparse.ArgumentParser())
    return parser.parse_args(words)


def test_ci_runs_each_stage_once_whatever_failed_before(tmp_path):
    (tmp_path / "python3").write_text('#!/bin/sh\necho "$@"; test "$2" != lint\n')
    (tmp_path / "python3").chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    done = subprocess.run(["bash", host.ROOT / ".ci/run"], env=env, capture_output=True, text=True)
    assert done.returncode == 1
    calls = [line.split()[2:] for line in done.stdout.splitlines() if line.split()[1] == "test"]
    ran = [name for words in calls for name in stages.chosen_stages(parsed(*words))]
    jobs = yaml.safe_load((host.ROOT / ".github/workflows/ci.yml").read_text())["jobs"].values()
    scripts = "\n".join(step.get("run", "") for job in jobs for step in job["steps"])
    assert ".ci/run" in scripts
    ran += set(re.findall(r"dev\.py (kernels)", scripts))
    assert sorted(ran) == sorted(stages.chosen_stages(parsed("--all")))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["unti"], "no stage unti; there are unit, "),
        (["--all", "--without", "kernel"], "no stage kernel;"),
        (["--slow", "unit"], "not both"),
        (["unit", "--without", "unit"], "no stage to run"),
    ],
)
def test_a_wrong_choice_of_stages_is_named(words, cause):
    with pytest.raises(host.BadInput, match=cause):
        stages.chosen_stages(parsed(*words))


@pytest.mark.parametrize("stage", ["ucrt", "windows-python"])
def test_without_micromamba_a_stage_is_left_out_aloud_and_never_in_ci(
    stage, tmp_path, monkeypatch, capfd
):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(host, "CACHE", tmp_path)
    monkeypatch.setattr(stages, "STAGES", {stage: stages.STAGES[stage], "next": lambda: None})
    monkeypatch.delenv("CI", raising=False)
    assert stages.main(parsed("--all")) == 0
    last_line = capfd.readouterr().err.splitlines()[-1]
    assert f"Left out the stage {stage}: it needs micromamba" in last_line
    with pytest.raises(host.Failure, match=f"failed stages: {stage}$"):
        stages.main(parsed(stage))
    monkeypatch.setenv("CI", "true")
    with pytest.raises(host.Failure, match=f"failed stages: {stage}$"):
        stages.main(parsed("--all"))
