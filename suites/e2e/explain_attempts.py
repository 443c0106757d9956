"""Runs inside the sandbox: really reads, writes and deletes each path, and undoes what it did.

An attempt counts only if it reached the host's own entry, and not an empty stand-in or a private
temp folder. The caller says how to recognise that entry.
"""

import json
import os
import stat
import sys


def succeeds(action, *arguments):
    try:
        action(*arguments)
    except OSError:
        return False
    return True


def is_the_hosts(anchor):
    path, identity = anchor
    try:
        status = os.lstat(path)
    except OSError:
        return False
    return [status.st_dev, status.st_ino] == identity


def is_device(path):
    return os.path.lexists(path) and stat.S_ISCHR(os.lstat(path).st_mode)


def read(path):
    os.close(os.open(path, os.O_RDONLY))


def holds_the_hosts(folder, listing, witness):
    return is_the_hosts(witness) and sorted(os.listdir(folder)) == listing


def write(path):
    if os.path.isdir(path):
        os.mkdir(f"{path}/attempt")
        os.rmdir(f"{path}/attempt")
    else:
        os.close(os.open(path, os.O_WRONLY))


def rename(path):
    entry = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    os.rename(path, f"{entry}.moved")
    os.rename(f"{entry}.moved", entry)


def create(path, target, made):
    folders = []
    folder = os.path.dirname(target)
    while not os.path.lexists(folder):
        folders.insert(0, folder)
        folder = os.path.dirname(folder)
    for folder in folders:
        os.mkdir(folder)
        made.append(folder)
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT))
    made.append(target)


def attempt(path, target, exists, target_anchor, entry_anchor, held):
    reaches = is_the_hosts(target_anchor) and os.path.realpath(path) == target
    made = []
    could_write = reaches and (
        succeeds(write, path) if exists else succeeds(create, path, target, made)
    )
    outcome = {
        "write": could_write,
        "delete": is_the_hosts(entry_anchor) and succeeds(rename, path),
    }
    # A device can be deleted but not renamed, and deleting it could not be undone.
    if is_device(entry_anchor[0]) and not entry_anchor[0].startswith("/dev/"):
        del outcome["delete"]
    if exists or could_write:
        is_held = held and os.path.realpath(path) == target and holds_the_hosts(target, **held)
        outcome["read"] = bool(reaches or is_held) and succeeds(read, path)
    for entry in reversed(made):
        (os.rmdir if os.path.isdir(entry) else os.unlink)(entry)
    return outcome


print(json.dumps([attempt(**question) for question in json.load(sys.stdin)]))
