"""A user of real tools, whose only network is a loopback with the test's registries."""

import os
import shutil

import pytest


class ToolUser:
    def __init__(self, box, registries, real_tool):
        self.box, self.registries, self.real_tool = box, registries, real_tool
        self.home, self.workspace, self.write = box.home, box.workspace, box.write
        self.isolated = registries.isolated(box.folder)
        self.add_to_path(box.program.parent)

    def add_to_path(self, folder):
        self.box.env["PATH"] = f"{folder}:{self.box.env['PATH']}"

    def install(self, *names):
        """Of ci/sbxci/real_tools.py."""
        for name in names:
            self.add_to_path(self.real_tool(name))

    def need(self, program):
        """It may be installed in the real home folder, where only that user finds it."""
        env = self.box.env
        if not self.box.account and (found := shutil.which(program)):
            env["PATH"] += ":" + os.path.dirname(found)
            env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
        if not shutil.which(program, path=env["PATH"]):
            pytest.skip(f"this user has no {program}")

    def run(self, *words, **options):
        result = self.box.host(*self.isolated, *words, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    def on_host(self, script, **options):
        return self.run("sh", "-ec", script, **options).stdout

    def inside(self, script, *flags, **options):
        """With the registries in reach."""
        words = ["sbx", "run", "--network", *flags, "--", "sh", "-ec", script]
        return self.run(*words, **options).stdout

    def fetched(self):
        """The paths that were asked for since the last call."""
        paths = [path for path, _ in self.registries.requests]
        self.registries.requests.clear()
        return paths
