"""Runs a script for what the status file says was refused."""

import json

# In a network namespace of its own: listens on a decoy address there, and runs its arguments.
DECOY_HOST = ("192.0.2.1", 8080)
WITH_DECOY_HOST = f"""
import fcntl, socket, struct, subprocess, sys
SET_FLAGS, SET_ADDRESS, UP = 0x8914, 0x8916, 1
listener = socket.socket()
fcntl.ioctl(listener, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
address = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton({DECOY_HOST[0]!r}))
fcntl.ioctl(listener, SET_ADDRESS, address)
listener.bind({DECOY_HOST!r})
listener.listen()
sys.exit(subprocess.call(sys.argv[1:]))
"""


def run(box, script, *flags, **options):
    """The finished process, and the status file."""
    path = box.folder / "status.json"
    result = box.sh(script, "--status-file", path, *flags, **options)
    return result, json.loads(path.read_text())


def report(result):
    return [line for line in result.stderr.splitlines() if line.startswith("sbx: ")]


def connect_to_decoy_host(box, *flags):
    """Needs root."""
    script = f"import socket; socket.socket().connect({DECOY_HOST!r})"
    inside = [box.program, "run", *flags, "--", "python3", "-ISc", script]
    return box.host("unshare", "--net", "python3", "-ISc", WITH_DECOY_HOST, *inside)
