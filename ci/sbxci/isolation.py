"""Runs a command as a user of its own, with a scratch home, empty temp folders and only loopback.

It takes root and makes no user or PID namespace: firejail is setuid, and where it sees no kernel
threads it takes itself to be sandboxed already, and confines nothing.
"""

import os
import subprocess
import sys
from pathlib import Path

ACCOUNT = "sbx-record"
EMPTY_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/run")
USER_IDS = range(59000, 60000)


def free_user_ids() -> list[int]:
    import pwd  # dev.py must start on Windows

    return sorted(set(USER_IDS) - {account.pw_uid for account in pwd.getpwall()})


def wrap(home: Path, user_id: int, command: list[str]) -> list[str]:
    """`user_id` must be no account's. The command starts in `home`, which becomes that user's."""
    inside = [sys.executable, "-I", __file__, str(home), str(user_id)]
    return ["unshare", "--mount", "--net", "--ipc", "--", *inside, *command]


def replace_file(path: str, text: str) -> None:
    stand_in = Path("/run", Path(path).name)
    stand_in.write_text(text)
    target = Path(path).resolve()
    # resolv.conf often leads into /run, which is empty by now.
    if target.is_relative_to("/run"):
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
    subprocess.run(["mount", "--bind", stand_in, target], check=True)


def enter(home: str, user_id: int, command: list[str]) -> None:
    os.umask(0o022)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for folder in EMPTY_FOLDERS:
        mode = "755" if folder == "/run" else "1777"
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"mode={mode}", "tmpfs", folder], check=True)
    account = f"{ACCOUNT}:x:{user_id}:{user_id}::{home}:/bin/sh\n"
    replace_file("/etc/passwd", Path("/etc/passwd").read_text() + account)
    replace_file("/etc/group", Path("/etc/group").read_text() + f"{ACCOUNT}:x:{user_id}:\n")
    replace_file("/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n")
    replace_file("/etc/resolv.conf", "nameserver 127.0.0.1\n")
    subprocess.run(["chown", "-R", f"{user_id}:{user_id}", home], check=True)
    os.chdir(home)
    os.setgroups([])
    os.setgid(user_id)
    os.setuid(user_id)
    # A folder that this user may not search would turn "not found" into "permission denied".
    path = os.pathsep.join(entry for entry in os.get_exec_path() if os.access(entry, os.X_OK))
    env = {"HOME": home, "USER": ACCOUNT, "PATH": path, "LANG": "C.UTF-8"}
    os.execvpe(command[0], command, env)


if __name__ == "__main__":
    enter(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
