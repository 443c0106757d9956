"""Small reports for the tests of the tools that read them, and a way to run dev.py."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SBX = ROOT / "build" / "native" / "bin" / "sbx"
STATUSES = ["pass", "fail", "known_gap", "skip", "error"]


def result(case, status):
    leaked = status in ("fail", "known_gap")
    return {
        "id": case,
        "family": case.split(".")[0],
        "claim": f"The claim of {case}.",
        "expect": "blocked",
        "hash": "1111",
        "status": status,
        "reason": None if status == "pass" else f"why it is a {status}",
        "duration_ms": 14,
        "control": {"effect": True},
        "probe": {"ran": True, "code": 0 if leaked else 30, "name": None if leaked else "EROFS"},
        "witness": {"effect": leaked, "detail": "the decoy changed" if leaked else "no change"},
    }


def report(statuses, mode="linux", name="sbx", **host):
    counts = Counter(statuses.values())
    machine = {"os": "linux", "sku": "Sample OS", "build": "1.0", "arch": "x64"}
    return {
        "schema": "sbx-report/1",
        "tool": {"version": "0.1.0", "suite": "abcd"},
        "host": {**machine, "filesystem": "ext4", "admin": False, "wine": False, **host},
        "subject": {"name": name, "version": "0.1.0", "mode": mode},
        "label": None,
        "started": "2026-01-01T10:00:00Z",
        "duration_ms": 100,
        "summary": {status: counts[status] for status in STATUSES},
        "results": [result(case, status) for case, status in statuses.items()],
    }


def save(path, document):
    path.write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())
    return path


def broken_reports():
    """What is not a whole report, by the words that the refusal must hold."""
    good = report({"git.a": "pass"})
    text = json.dumps(good)
    first = good["results"][0]
    return {
        "sbx-report/2": {**good, "schema": "sbx-report/2"},
        '"schema"': [good],
        '"host"': {**good, "host": "linux"},
        "no results": {**good, "results": []},
        "has no results": {**good, "results": {"git.a": first}},
        "git.a is repeated": {**good, "results": [first, first]},
        '"PASS"': {**good, "results": [{**first, "status": "PASS"}]},
        '"id"': {**good, "results": [{**first, "id": 7}]},
        '"witness"': {**good, "results": [{**first, "witness": None}]},
        "result 2": {**good, "results": [first, None]},
        "limit is 10000": {**good, "results": [{}] * 10_001},
        "UTF-8": text.encode("utf-16"),
        "key": text.replace('"status": "pass"', '"status": "fail", "status": "pass"').encode(),
        "new.json": text[:-40].encode(),
        "/new.json": b"[" * 100_000,
        ".json": b"",
    }


def dev(*args, **env):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "SBX_SELF"))}
    command = [sys.executable, ROOT / "ci" / "dev.py", *args]
    return subprocess.run(command, env=inherited | env, capture_output=True, text=True)
