"""Changes to the virtual machine of `dev.py kernels`, where these tests run as root."""

import json
import shutil
import subprocess
from pathlib import Path

PROFILES = Path("/etc/apparmor.d")
KERNEL = Path("/sys/kernel/security/apparmor")
AS_USER = ["setpriv", "--reuid=1000", "--regid=1000", "--clear-groups", "env", "HOME=/home/user"]
WORKSPACE = Path("/home/user/workspace")
# Debian 12's parser knows neither that ABI nor `userns`.
HAS_USERNS_RULE = (PROFILES / "abi/4.0").exists()


def run(*words, **options):
    cwd = WORKSPACE if WORKSPACE.exists() else None
    return subprocess.run(words, capture_output=True, text=True, cwd=cwd, **options)


def must(*words, **options):
    done = run(*words, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_user(*words):
    return run(*AS_USER, *words)


def install(folder):
    shutil.copytree("/opt/sbx/bin", folder)
    return Path(folder) / "sbx"


def load(profile):
    abi = "abi <abi/4.0>,\n" * HAS_USERNS_RULE
    must("apparmor_parser", "--replace", "--skip-cache", input=abi + profile)


def loaded():
    return sorted(line.split()[0] for line in (KERNEL / "profiles").read_text().splitlines())


def saved():
    return sorted(path.name for path in PROFILES.iterdir() if path.is_file())


def failures(doctor):
    checks = json.loads(doctor.stdout)["checks"]
    return {check["id"]: check for check in checks if check["status"] == "fail"}
