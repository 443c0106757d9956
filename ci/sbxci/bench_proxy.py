"""Traffic through each sandbox's proxy, to a server in a network namespace of its own."""

import contextlib
import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from sbxci import build, host
from sbxci.host import Failure

TRAFFIC = Path(__file__).with_name("bench_traffic.py")  # Windows could not import it

HOST, ADDRESS, PORT = "bench.test", "192.0.2.10", "443"
ROUNDS = 7
# The address is no interface's, so to a proxy it is another machine's.
SET_UP = f"""
ip link set lo up
ip route add local {ADDRESS} dev lo
mount --bind "$0" /etc/hosts
exec "$@"
"""
SBX: list[str | Path] = [build.SBX, "run", "--allow-host", HOST, "--"]
# Codex takes an address for documentation for a local one.
CODEX_CONFIG = f"""
default_permissions = "bench"
features.network_proxy = true
[permissions.bench]
extends = ":workspace"
network = {{ enabled = true, allow_local_binding = true, domains = {{ "{HOST}" = "allow" }} }}
"""
SRT_SETTINGS = {
    "network": {"allowedDomains": [HOST], "deniedDomains": []},
    "filesystem": {"allowWrite": ["."], "denyWrite": [], "denyRead": []},
}
PEERS = {
    "codex": ["codex", "sandbox", "--permission-profile", "bench", "--"],
    "srt": ["srt", "--settings", "srt.json", "--"],
}


def ask(client: subprocess.Popen[str], order: str) -> float:
    assert client.stdin and client.stdout
    with contextlib.suppress(BrokenPipeError):
        print(order, file=client.stdin, flush=True)
    if not (figure := client.stdout.readline()):
        raise Failure(f"a client ended before it gave its {order}: {client.args!r}")
    return float(figure)


class Network(contextlib.ExitStack):
    """`folder` is the workspace of each client, and the home folder lies beside it."""

    def __init__(self, folder: Path, path: str) -> None:
        super().__init__()
        self.folder, home = folder, folder.with_name(f"{folder.name}-home")
        self.env = {"HOME": str(home), "PATH": f"{path}:/usr/sbin:/sbin"}
        (home / ".codex").mkdir(parents=True)
        (home / ".codex/config.toml").write_text(CODEX_CONFIG)
        (folder / "srt.json").write_text(json.dumps(SRT_SETTINGS))
        (folder / "hosts").write_text(f"127.0.0.1 localhost\n{ADDRESS} {HOST}\n::1 localhost\n")
        self.traffic = [sys.executable, "-IS", shutil.copy(TRAFFIC, folder)]
        as_root = [] if host.is_root() else ["--map-root-user"]
        namespace = ["unshare", *as_root, "--net", "--mount", "sh", "-ec", SET_UP, "hosts"]
        server = self.start([*namespace, *self.traffic, "serve", ADDRESS, PORT])
        self.callback(server.kill)
        if not server.stdout or not server.stdout.readline():
            raise Failure("cannot make a network namespace with a server in it")
        self.enter = ["nsenter", f"--target={server.pid}", "--net", "--mount"]
        self.enter += ["--user", "--preserve-credentials"] if as_root else []

    def start(self, command: host.Command) -> subprocess.Popen[str]:
        pipe = subprocess.PIPE
        return self.enter_context(
            subprocess.Popen(
                command, cwd=self.folder, env=self.env, stdin=pipe, stdout=pipe, text=True
            )
        )

    def client(self, launcher: host.Command) -> subprocess.Popen[str]:
        """It ends with its input."""
        enter = [*self.enter, "env", f"--chdir={self.folder}"]
        client = self.start([*enter, *launcher, *self.traffic, "ask", HOST, PORT])
        if ask(client, "proxied") != bool(launcher):
            raise Failure(f"`{host.shown(launcher)}` names no proxy")
        return client


def medians(clients: dict[str, subprocess.Popen[str]], order: str) -> dict[str, float]:
    """They take turns, after one round to warm up."""
    figures: dict[str, list[float]] = {name: [] for name in clients}
    for turn in range(ROUNDS + 1):
        for name in sorted(clients, reverse=turn % 2 == 1):
            figures[name].append(ask(clients[name], order))
    return {name: statistics.median(samples[1:]) for name, samples in figures.items()}
