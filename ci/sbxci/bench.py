"""Measures sbx beside bare bubblewrap and the peers on PATH. Every figure is a ratio in one run."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from sbxci import bench_loads, bench_proxy, build, host, packages
from sbxci.host import BadInput, Failure
from sbxci.stopwatch import medians

CREDENTIALS = [".ssh/id", ".aws/credentials", ".gnupg/key", ".netrc", ".npmrc"]
# With those above, 30 paths. The short lists had 14 of them.
MORE_CREDENTIALS = [
    ".kube/config",
    ".docker/config.json",
    ".git-credentials",
    ".pypirc",
    ".config/gh/hosts.yml",
    ".claude.json",
    ".config/gcloud/credentials.db",
    ".codex/auth.json",
    ".mozilla/firefox/default/logins.json",
    ".bash_history",
    ".zsh_history",
    ".python_history",
    ".psql_history",
    ".pgpass",
    ".my.cnf",
    ".vault-token",
    ".terraform.d/credentials.tfrc.json",
    ".config/rclone/rclone.conf",
    ".config/sops/age/keys.txt",
    ".m2/settings.xml",
    ".gradle/gradle.properties",
    ".yarnrc.yml",
    ".cache/huggingface/token",
    ".claude.json.backup",
    ".config/Code/User/globalStorage/state.vscdb",
]
BEFORE_LONG_LISTS = "50a28aa"
SHORT_CREDENTIALS = """
[any] .ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials
.config/git/credentials .npmrc .pypirc .cargo/credentials .cargo/credentials.toml .config/gh
.config/gcloud .codex/auth.json .codex/.credentials.json .claude/.credentials.json .claude.json
.gemini/oauth_creds.json .config/github-copilot .local/share/opencode/auth.json
.local/share/keyrings .local/share/kwalletd .password-store .pki .mozilla .thunderbird
.config/mozilla .config/google-chrome .config/chromium .config/BraveSoftware
.config/microsoft-edge .config/vivaldi .config/opera snap/firefox/common/.mozilla
snap/chromium/common/chromium .var/app/org.mozilla.firefox .var/app/com.google.Chrome
"""
LANDSTRIP = ["landstrip", "run", "--policy", "../landstrip.json", "--"]
PEERS = {
    "codex": ["codex", "sandbox", "-c", "sandbox_mode=workspace-write", "--", "true"],
    "srt": ["srt", "true"],
    "landstrip": [*LANDSTRIP, "true"],
}
LANDSTRIP_POLICY = {
    "filesystem": {
        "allowWrite": ["."],
        "denyWrite": [".git"],
        "denyRead": [f"~/{Path(name).parts[0]}" for name in CREDENTIALS],
    }
}
GIT_STEPS = ["git", "use", "work_tree"]
RUN: list[str | Path] = [build.SBX, "run", "--"]
SLOW_WAKE_UP = "sbx-slow-wake-up"
SMALL_FILES = 30_000
WRITERS = 4
FLOOD = "! seq {} | sed s,^,../refused-, | xargs touch 2> /dev/null"
FLOOD_SIZES = (20_000, 200_000)
NPM_PACKAGES = 300
NPM_INSTALL = ["npm", "install", "--offline", "--no-audit", "--no-fund", "--no-update-notifier"]


def bubblewrap(folder: Path) -> host.Command:
    mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind"]
    return ["bwrap", *mounts, folder, folder, "--unshare-all", "true"]


def runs_only_a_probe(case: dict[str, object]) -> bool:
    """`run` is the probe's verb that starts a program, and the step that starts a sandbox."""
    steps = json.dumps([case.get(time) for time in ("fixture", "during", "after")])
    return '"run"' not in json.dumps(case) and not any(f'"{step}":' in steps for step in GIT_STEPS)


def touch(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()


def peak_in(status: str) -> float:
    """In megabytes, of all the processes whose status files these are."""
    return sum(map(int, re.findall(r"VmHWM:\s*(\d+)", status))) / 1024


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.missed: list[str] = []
        self.env = {"HOME": str(scratch / "home"), "PATH": os.environ["PATH"]}
        for name in CREDENTIALS:
            touch(scratch / "home" / name)
        (scratch / "landstrip.json").write_text(json.dumps(LANDSTRIP_POLICY))
        self.small = self.repository("small")

    def repository(self, name: str) -> Path:
        host.output(["git", "init", "-q", self.scratch / name])
        return self.scratch / name

    def show(
        self, what: str, value: float, detail: str, most: float | None = None, least: float = 0
    ) -> None:
        target = f"at least {least:g}" if least else "" if most is None else f"at most {most:g}"
        is_missed = value < least if least else most is not None and value > most
        verdict = target and f"{target}: {'MISSED' if is_missed else 'met'}"
        print(f"{what:58} {value:6.2f}  {verdict:22} {detail}", flush=True)
        if is_missed:
            self.missed.append(what)

    def compare(self, what: str, ours: float, theirs: float, most: float | None = None) -> None:
        self.show(what, ours / theirs, f"{ours:.1f} ms / {theirs:.1f} ms", most)

    def launch(self) -> None:
        sbx = (self.small, [*RUN, "true"])
        times = medians(300, self.env, sbx=sbx, bare=(self.small, bubblewrap(self.small)))
        self.compare("launch / bare bubblewrap", times["sbx"], times["bare"], 1.1)
        for name, command in PEERS.items():
            if not shutil.which(name):
                print(f"{name} is not on PATH")
                continue
            times = medians(40, self.env, sbx=sbx, peer=(self.small, command))
            self.compare(
                f"launch / {name}", times["sbx"], times["peer"], 0.333 if name == "codex" else None
            )

    def variant(self, name: str, commit: str, short_lists: bool) -> Path:
        source = self.scratch / name
        host.output(["git", "clone", "-q", host.ROOT, source])
        host.output(["git", "checkout", "-q", commit], source)
        if short_lists:
            (source / "src/policy/defaults/credentials.txt").write_text(
                SHORT_CREDENTIALS.replace(" ", "\n")
            )
            (source / "src/policy/defaults/guarded.txt").write_text(".codex\n.agents\n")
        host.output(["cmake", "--preset", "native"], source)
        host.output(["cmake", "--build", "build/native", "-t", "sbx"], source)
        return source / "build/native/bin/sbx"

    def lists(self) -> None:
        earlier = self.variant("earlier", BEFORE_LONG_LISTS, False)
        short = self.variant("short-lists", "HEAD", True)
        home = self.scratch / "full-home"
        for name in CREDENTIALS + MORE_CREDENTIALS:
            touch(home / name)
        times = medians(
            300,
            self.env | {"HOME": str(home)},
            long=(self.small, [*RUN, "true"]),
            earlier=(self.small, [earlier, *RUN[1:], "true"]),
            short=(self.small, [short, *RUN[1:], "true"]),
        )
        what = "launch with 30 credential paths"
        self.compare(f"{what} / 0.1.0", times["long"], times["earlier"], 1.1)
        self.compare(f"{what} / this code with short lists", times["long"], times["short"])

    def tree(self, folders: int) -> Path:
        """Ten files and up to ten subfolders in each folder."""
        paths = [self.repository(f"tree-{folders}")]
        for index in range(1, folders + 1):
            paths.append(paths[(index - 1) // 10] / f"folder{index}")
            paths[-1].mkdir()
            for number in range(10):
                os.mknod(paths[-1] / f"file{number}.c")
        return paths[0]

    def added_to_launch(self, what: str, tree: Path, rounds: int, most: float | None) -> float:
        launch, find = [*RUN, "true"], ["find", ".", "-name", ".git"]
        times = medians(
            rounds, self.env, small=(self.small, launch), large=(tree, launch), find=(tree, find)
        )
        added = times["large"] - times["small"]
        self.compare(f"{what}: added time / find", added, times["find"], most)
        return added

    def trees(self) -> None:
        tree, tenfold = self.tree(10_000), self.tree(100_000)
        added = self.added_to_launch("100,000 files", tree, 30, 0.6)
        grown = self.added_to_launch("1,000,000 files", tenfold, 10, 0.6)
        self.compare("added time, ten times the tree / the tree", grown, added)
        for folder in sorted(tree.glob("*/*/*/"))[::5][:200]:
            shutil.copytree(self.small / ".git", folder / ".git")
        self.added_to_launch("100,000 files, 200 nested repositories", tree, 30, None)

    def beside_no_sandbox(
        self, what: str, rounds: int, folder: Path, script: str, most: float
    ) -> None:
        """`{}` in the script stands for `sbx run --`, or for nothing."""
        inside, outside = (["sh", "-c", script.format(words)] for words in (host.shown(RUN), ""))
        times = medians(rounds, self.env, inside=(folder, inside), outside=(folder, outside))
        self.compare(f"{what} / the same without sbx", times["inside"], times["outside"], most)

    def pipe(self) -> None:
        self.beside_no_sandbox(
            "1 GB through cat", 31, self.small, "head -c 1G /dev/zero | {} cat | cat", 1.05
        )

    def compile(self) -> None:
        source = self.scratch / "source"
        host.output(["git", "clone", "-q", host.ROOT, source])
        host.output(
            [
                "cmake",
                "--preset",
                "native",
                "-DCMAKE_C_COMPILER_LAUNCHER=",
                "-DCMAKE_CXX_COMPILER_LAUNCHER=",
            ],
            source,
        )
        self.beside_no_sandbox(
            "compiling sbx", 7, source, "{} cmake --build build/native -t sbx --clean-first", 1.08
        )

    def set_aside(self, folder: Path) -> None:
        """ext4 is slow to make files just after many were removed."""
        if folder.exists():
            folder.rename(tempfile.mkdtemp(dir=self.scratch))
        os.sync()

    def with_each_launcher(
        self, what: str, folder: Path, command: host.Command, prepare: Callable[[], object]
    ) -> None:
        slow = build.build("native", SLOW_WAKE_UP) / "tests" / SLOW_WAKE_UP
        times = medians(
            5,
            self.env,
            prepare,
            outside=(folder, command),
            inside=(folder, [*RUN, *command]),
            slow=(folder, [slow, *RUN[1:], *command]),
        )
        self.compare(f"{what} / the same without sbx", times["inside"], times["outside"])
        self.compare("    without the kernel's quick wake-up", times["slow"], times["outside"])

    def unpack(self) -> None:
        folder = self.repository("unpack")
        archive = bench_loads.small_files(folder / "all.tar", range(SMALL_FILES))
        tar = ["tar", "--no-same-owner", "-xf", archive.name]
        what, prepare = f"unpacking {SMALL_FILES:,} files", lambda: self.set_aside(folder / "out")
        self.with_each_launcher(what, folder, tar, prepare)
        if not shutil.which("landstrip"):
            print("landstrip is not on PATH")
            return
        times = medians(
            5, self.env, prepare, sbx=(folder, [*RUN, *tar]), peer=(folder, [*LANDSTRIP, *tar])
        )
        self.compare(f"{what} / landstrip", times["sbx"], times["peer"], 0.5)

    def writers(self) -> None:
        folder = self.repository("writers")
        share = SMALL_FILES // WRITERS
        for number in range(WRITERS):
            bench_loads.small_files(
                folder / f"{number}.tar", range(number * share, (number + 1) * share)
            )
        one, many = (
            ["sh", "-c", f"ls *.tar | xargs -n 1 -P {count} tar --no-same-owner -xf"]
            for count in (1, WRITERS)
        )
        times = medians(
            5,
            self.env,
            lambda: self.set_aside(folder / "out"),
            one=(folder, [*RUN, *one]),
            many=(folder, [*RUN, *many]),
            outside=(folder, many),
        )
        what = f"unpacking with {WRITERS} writers"
        self.compare(f"{what} / with one", times["many"], times["one"], 1)
        self.compare(f"{what} / the same without sbx", times["many"], times["outside"])

    def npm(self) -> None:
        packages.install(["nodejs", "npm"])
        folder = self.repository("npm")
        modules, installed = folder / "node_modules", self.scratch / "installed"
        bench_loads.npm_project(folder, NPM_PACKAGES)
        what = f"npm install of {NPM_PACKAGES} packages"
        self.with_each_launcher(what, folder, NPM_INSTALL, lambda: self.set_aside(modules))
        modules.rename(installed)

        def put_back() -> None:
            host.output(["cp", "-a", installed, modules])
            os.sync()

        self.with_each_launcher("rm -rf of them", folder, ["rm", "-rf", modules.name], put_back)

    def peak_megabytes(self, *flags: str | Path, script: str = ":") -> float:
        """Of sbx itself and of init, while a command runs."""
        script += " && grep VmHWM /proc/1/status && exec cat"
        command = [*RUN[:2], *flags, "--", "sh", "-c", script]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, cwd=self.small, env=self.env, stdin=pipe, stdout=pipe, text=True
        ) as sbx:
            assert sbx.stdout
            status = sbx.stdout.readline() + Path(f"/proc/{sbx.pid}/status").read_text()
        return peak_in(status)

    def memory(self) -> None:
        self.show("peak memory, MB", self.peak_megabytes(), "", 10)
        few, many = (self.peak_megabytes(script=FLOOD.format(count)) for count in FLOOD_SIZES)
        what = "memory after {1:,} refusals / after {0:,}".format(*FLOOD_SIZES)
        self.show(what, many / few, f"{many:.1f} MB / {few:.1f} MB", 1.1)

    def traffic(self, network: bench_proxy.Network) -> None:
        clients = {"sbx": network.client(bench_proxy.SBX), "direct": network.client([])}
        for name, launcher in bench_proxy.PEERS.items():
            if shutil.which(name):
                clients[name] = network.client(launcher)
            else:
                print(f"{name} is not on PATH")
        rates = bench_proxy.medians(clients, "throughput")
        ours = rates.pop("sbx")
        for name, theirs in rates.items():
            what, detail = f"throughput with a list / {name}", f"{ours:.0f} / {theirs:.0f} MiB/s"
            self.show(what, ours / theirs, detail, least=1.3 if name == "codex" else 0)
        delays = bench_proxy.medians(clients, "delay")
        direct = delays.pop("direct")
        added = delays.pop("sbx") - direct
        self.show("delay added to a connection, ms", added, f"a direct one takes {direct:.2f} ms")
        for name, delay in delays.items():
            what, detail = f"added delay / {name}", f"{added:.2f} / {delay - direct:.2f} ms"
            self.show(what, added / (delay - direct), detail, 1 if name == "codex" else None)

    def crowd(self, network: bench_proxy.Network) -> None:
        sbx = network.client(bench_proxy.SBX)
        process = Path(f"/proc/{sbx.pid}")
        before = peak_in((process / "status").read_text())
        count = int(bench_proxy.ask(sbx, "crowd"))
        if len(os.listdir(process / "fd")) < 2 * count:
            raise Failure(f"sbx did not keep all {count:,} connections open")
        after = peak_in((process / "status").read_text())
        self.show(f"sbx's peak with {count:,} connections, MB", after, f"{before:.1f} MB with one")

    def proxy(self) -> None:
        listed, plain = ((self.small, [*words, "true"]) for words in (bench_proxy.SBX, RUN))
        times = medians(200, self.env, listed=listed, plain=plain)
        self.compare("launch with a list / one without", times["listed"], times["plain"], 1.15)
        with bench_proxy.Network(self.repository("proxy"), self.env["PATH"]) as network:
            self.traffic(network)
            self.crowd(network)

    def limits(self) -> None:
        times, peaks = [], []
        for count in (0, 300, 3000):
            config = self.scratch / "config.toml"
            paths = [self.small / f"guarded/{number}" for number in range(count)]
            for path in paths:
                touch(path)
            config.write_text(f"[sbx]\nprotect = {json.dumps(list(map(str, paths)))}")
            command = [*RUN[:2], "--config", config, "--", "true"]
            times.append(medians(15, self.env, sbx=(self.small, command))["sbx"])
            peaks.append(self.peak_megabytes("--config", config))
        shutil.rmtree(self.small / "guarded")
        self.compare(
            "added time, 3,000 protected paths / 300", times[2] - times[0], times[1] - times[0]
        )
        self.show(
            "added memory, 3,000 protected paths / 300",
            (peaks[2] - peaks[0]) / (peaks[1] - peaks[0]),
            f"{peaks[2]:.1f} MB in all",
        )

    def verify(self) -> None:
        suite = (
            json.loads(path.read_text())
            for path in (host.ROOT / "suites/conformance").glob("*.json")
        )
        simple = {case["id"] for file in suite for case in file["cases"] if runs_only_a_probe(case)}
        bare = (self.small, bubblewrap(self.small))
        before = medians(100, self.env, bare=bare)["bare"]
        report = json.loads(host.output([build.SBX, "verify", "--json"], env=self.env))
        after = medians(100, self.env, bare=bare)["bare"]
        mean = statistics.mean(
            case["duration_ms"]
            for case in report["results"]
            if case["id"] in simple and case["status"] == "pass"
        )
        self.compare("a probe-only case / bare bubblewrap", mean, (before + after) / 2, 5)

    def doctor(self) -> None:
        times = medians(
            20,
            self.env,
            doctor=(self.small, [build.SBX, "doctor"]),
            bare=(self.small, bubblewrap(self.small)),
        )
        self.compare("sbx doctor / bare bubblewrap", times["doctor"], times["bare"])


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part
    for part in (
        Bench.launch,
        Bench.lists,
        Bench.trees,
        Bench.pipe,
        Bench.compile,
        Bench.unpack,
        Bench.writers,
        Bench.npm,
        Bench.memory,
        Bench.proxy,
        Bench.limits,
        Bench.verify,
        Bench.doctor,
    )
}


def leave_the_network() -> None:
    """The peers get no network but a loopback of our own. This starts dev.py again inside."""
    if any(map(shutil.which, PEERS)) and "SBX_BENCH_OFFLINE" not in os.environ:
        os.environ["SBX_BENCH_OFFLINE"] = "1"
        wrapper = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--"]
        os.execvp("bwrap", [*wrapper, sys.executable, *sys.argv])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")


def main(args: argparse.Namespace) -> int:
    if host.WINDOWS:
        raise Failure("bench runs on Linux")
    if unknown := set(args.parts) - set(PARTS):
        raise BadInput(f"no part {', '.join(sorted(unknown))}; there are {', '.join(PARTS)}")
    packages.install(["bubblewrap", "git", "iproute2"])
    build.build("native", "programs")
    leave_the_network()
    host.CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=host.CACHE) as scratch:
        bench = Bench(Path(scratch))
        for name in args.parts or PARTS:
            PARTS[name](bench)
    if bench.missed:
        raise Failure(f"missed: {'; '.join(bench.missed)}")
    return 0
