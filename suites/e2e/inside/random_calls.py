"""Makes seeded random file calls below a folder, and prints their results and the trees, as JSON.

Each seed has a tree, a current folder and a umask of its own, and two threads that take turns.
Several seeds run at once.
"""

import fcntl
import json
import os
import random
import re
import socket
import stat
import struct
import sys
from concurrent.futures import ThreadPoolExecutor

import kernel
from kernel import AT_FDCWD, attempt, call

STEPS = 250
AT_ONCE = 4
SLOTS = 6
CLOSED = 9999
BAD_POINTERS = [0, 8, -4096]
NAMES = ["a", "b", "c", "d", "e"]
ODD_NAMES = [".", "..", "n" * 255, "n" * 256, "a (deleted)", "é\udcff", " ", "A", "a.", "a\n"]
MODES = [0o777, 0o755, 0o700, 0o666, 0o644, 0o600] * 2
MODES += [0, 0o555, 0o444, 0o333, 0o222, 0o2775, 0o2770, 0o1777, 0o6755]
RARE_FLAGS = [os.O_APPEND, os.O_NONBLOCK, os.O_SYNC, os.O_DSYNC, os.O_NOATIME, os.O_NOCTTY]
RARE_FLAGS += [os.O_NOFOLLOW, os.O_DIRECTORY, os.O_PATH, os.O_ASYNC, os.O_DIRECT, os.O_TMPFILE]
RARE_FLAGS += [os.O_TMPFILE & ~os.O_DIRECTORY, 1 << 30, 4]
NO_XDEV, NO_SYMLINKS = 1, 4
RESOLVE_FLAGS = [NO_XDEV, 2, NO_SYMLINKS, 8, 16]  # not RESOLVE_CACHED, which may fail at any time
# Before, it took a capability. The broker asks for none.
LINKS_EMPTY_PATHS = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (6, 10)
ACLS = ["system.posix_acl_default", "system.posix_acl_access"]


class Argument:
    """Its value may hold a descriptor's number, which differs from run to run."""

    def __init__(self, value, shown):
        self.value, self.shown = value, shown

    def __repr__(self):
        return re.sub(r"(.{1,2}?)\1{20,}", lambda m: f"{m[1]}*{len(m[0])}", self.shown)


class Lane:
    def __init__(self, folder, seed, has_openat2):
        self.random = random.Random(seed)
        self.top = f"{folder}/{seed}/-/-"
        self.has_openat2 = has_openat2
        self.slots = [CLOSED] * SLOTS
        self.sockets = []
        self.log = []

    # Arguments

    def chance(self, share):
        return self.random.random() < share

    def pick(self, *choices):
        return self.random.choice(choices)

    def bits(self, choices, share):
        flags = 0
        for flag in choices:
            flags |= flag if self.chance(share) else 0
        return flags

    def mode(self):
        return self.pick(*MODES) | (0o10000 if self.chance(0.02) else 0)

    def slot(self):
        index = self.random.randrange(SLOTS)
        return Argument(self.slots[index], f"slot{index}")

    def text(self):
        names = [
            self.pick(*(ODD_NAMES if self.chance(0.1) else NAMES))
            for _ in range(self.pick(1, 1, 1, 1, 2, 2, 3))
        ]
        path = self.pick(*["/"] * 9, "//", "/./").join(names) + self.pick(*[""] * 20, "/", "//")
        if self.chance(0.02):
            return ("./" * 2100)[: self.pick(300, 4094, 4095, 4096) - len(path) - 1] + "/" + path
        return self.pick(*[""] * 12, "./", f"{self.top}/", "/proc/thread-self/cwd/") + path

    def path(self):
        if self.chance(0.02):
            odd = self.pick("", *BAD_POINTERS)
            return Argument(odd, repr(odd))
        if self.chance(0.1):
            slot, tail = self.slot(), self.pick("", "", "", "/", "/.", "/a", "/b")
            way = self.pick("/proc/self/fd", "/proc/thread-self/fd", "/dev/fd")
            return Argument(f"{way}/{slot.value}{tail}", f"{way}/{slot}{tail}")
        text = self.text()
        return Argument(text, repr(text.replace(self.top, "TOP")))

    def place(self, has_folder=True, wanted=None, follows=False):
        """A folder and a path that stay in the tree. Mostly, it exists or not as is `wanted`."""
        while True:
            at = self.slot() if has_folder and self.chance(0.3) else Argument(AT_FDCWD, "cwd")
            path = self.path()
            if not isinstance(path.value, str):
                return at, path
            if "/fd/" in path.value and self.works_below_closed_folder():
                continue
            start = "cwd" if at.value == AT_FDCWD else f"fd/{at.value}"
            whole = os.path.join(f"/proc/thread-self/{start}", path.value.replace("./" * 100, ""))
            ends = [os.path.realpath(whole)]
            if not (follows and "/fd/" in path.value):
                ends.append(os.path.realpath(os.path.dirname(whole.rstrip("/"))))
            stays = all(f"{e}/".startswith(f"{self.top}/") or f"/{CLOSED}" in e for e in ends)
            if stays and (wanted in (None, os.path.lexists(whole)) or self.chance(0.25)):
                return at, path

    def make(self, name, *arguments):
        result = call(name, *(a.value if isinstance(a, Argument) else a for a in arguments))
        shown = [oct(a) if isinstance(a, int) else repr(a) for a in arguments]
        self.log.append([f"{name}({', '.join(shown)})", result])
        return result

    def either(self, plain, with_folder, before=(), after=(), wanted=None):
        """The call in its older form, or in that with a folder."""
        if plain in kernel.NUMBERS and self.chance(0.4):
            return self.make(plain, *before, self.place(False, wanted)[1], *after)
        return self.make(with_folder, *before, *self.place(True, wanted), *after)

    # Calls

    def keep(self, fd):
        if isinstance(fd, str):
            return
        name = re.sub(r"#\d+", "#", os.readlink(f"/proc/self/fd/{fd}").replace(self.top, "TOP"))
        if name.startswith("/proc/"):
            self.log[-1][1] = "a link in /proc"
            os.close(fd)
            return
        status = os.fstat(fd)
        lost = os.O_NOFOLLOW if stat.S_ISFIFO(status.st_mode) else 0  # as the manual says
        flags = [oct(fcntl.fcntl(fd, what) & ~lost) for what in (fcntl.F_GETFL, fcntl.F_GETFD)]
        takes_any_size = stat.S_ISREG(status.st_mode) and not int(flags[0], 8) & os.O_DIRECT
        written = takes_any_size and attempt(os.write, fd, b"%d," % len(self.log))
        self.log[-1][1] = [name, *flags, *describe(status), written]
        index = self.random.randrange(SLOTS)
        attempt(os.close, self.slots[index])
        self.slots[index] = fd

    def open(self):
        flags = self.pick(0, 1, 1, 1, 2, 2, 2, 3) | self.bits(RARE_FLAGS, 0.04)
        flags |= self.bits([os.O_CREAT], 0.6) | self.bits([os.O_TRUNC, os.O_CLOEXEC], 0.3)
        flags |= self.bits([os.O_EXCL], 0.15)
        form = self.pick("open", "creat", "openat", "openat", "openat2", "openat2")
        if form not in kernel.NUMBERS or (form == "openat2" and not self.has_openat2):
            form = "openat"
        at, path = self.place(form.startswith("openat"), follows=True)
        if self.could_wait(at, path, form):
            flags |= os.O_NONBLOCK
            form = "openat" if form == "creat" else form
        if form == "openat2":
            mode = self.mode() if flags & os.O_CREAT or self.chance(0.05) else 0
            resolve = self.bits(RESOLVE_FLAGS, 0.15) | self.bits([1 << 20], 0.02)
            if str(path.value).startswith("/") or not resolve & NO_SYMLINKS:
                resolve &= ~NO_XDEV  # in sbx, a root is a mount
            how = struct.pack("4Q", flags, mode, resolve, self.chance(0.3))
            shown = Argument(how, f"{flags:#o} {mode:#o} resolve={resolve}")
            self.keep(self.make(form, at, path, shown, self.pick(*[24] * 12, 32, 32, 8, 5000)))
        else:
            arguments = {"open": [path, flags], "creat": [path], "openat": [at, path, flags]}
            self.keep(self.make(form, *arguments[form], self.mode()))

    def could_wait(self, at, path, form):
        """On a pipe. With its flags, openat2 may find another file than stat does."""
        if form == "openat2" or not isinstance(path.value, str):
            return True
        status = attempt(os.stat, path.value, dir_fd=at.value)
        return not isinstance(status, str) and stat.S_ISFIFO(status.st_mode)

    def open_folder(self):
        self.keep(
            self.make("openat", *self.place(wanted=True), self.pick(os.O_PATH, os.O_DIRECTORY))
        )

    def open_nameless(self):
        flags = os.O_TMPFILE | self.pick(1, 2, 2, 0) | self.bits([os.O_EXCL, os.O_NOFOLLOW], 0.2)
        place = self.place(wanted=True) if self.chance(0.6) else (AT_FDCWD, ".")
        self.keep(self.make("openat", *place, flags, self.mode()))

    def truncate(self):
        self.make("truncate", self.place(False, True, True)[1], self.pick(0, 1, 3, 100, 5000, -1))

    def mkdir(self):
        self.either("mkdir", "mkdirat", after=[self.mode()], wanted=False)

    def mknod(self):
        kinds = [0, stat.S_IFREG, stat.S_IFIFO, stat.S_IFIFO, stat.S_IFSOCK, stat.S_IFDIR, 0o170000]
        self.either("mknod", "mknodat", after=[self.pick(*kinds) | self.mode(), 0], wanted=False)

    def symlink(self):
        target = self.pick("", *BAD_POINTERS) if self.chance(0.05) else self.text()
        shown = Argument(target, repr(target).replace(self.top, "TOP"))
        self.either("symlink", "symlinkat", before=[shown], wanted=False)

    def link(self):
        if "link" in kernel.NUMBERS and self.chance(0.3):
            self.make("link", self.place(False, True)[1], self.place(False, False)[1])
        else:
            flags = self.bits([kernel.AT_SYMLINK_FOLLOW], 0.5) | self.bits([1], 0.03)
            self.make("linkat", *self.place(True, True, True), *self.place(wanted=False), flags)

    def link_descriptor(self):
        slot = self.slot()
        if self.chance(0.3) and LINKS_EMPTY_PATHS:
            source, flags = [slot, ""], kernel.AT_EMPTY_PATH
        else:
            path = Argument(f"/proc/self/fd/{slot.value}", f"/proc/self/fd/{slot}")
            source, flags = [AT_FDCWD, path], kernel.AT_SYMLINK_FOLLOW
        self.make("linkat", *source, *self.place(wanted=False), flags)

    def rename(self):
        form = self.pick("rename", "renameat", "renameat2", "renameat2")
        form = form if form in kernel.NUMBERS else "renameat"
        places = [self.place(form != "rename", wanted) for wanted in (True, None)]
        if any(is_closed_folder(*place) for place in places):
            return
        if form == "rename":
            self.make(form, places[0][1], places[1][1])
        else:
            self.make(form, *places[0], *places[1], self.pick(0, 1, 1, 2, 2, 2, 3, 6, 8))

    def rename_with_whiteout(self):
        names = [self.pick(*NAMES), self.pick(*NAMES)]
        places = [(Argument(AT_FDCWD, "cwd"), Argument(name, name)) for name in names]
        if names[0] == names[1] or any(is_closed_folder(*place) for place in places):
            return
        flags = kernel.WHITEOUT | self.pick(0, kernel.NOREPLACE)
        if self.make("renameat2", *places[0], *places[1], flags) == 0:
            self.log[-1][1] = describe(os.lstat(names[0]))
            attempt(os.unlink, names[0])  # it is a device, and none can be opened in a root

    def remove(self):
        if "unlink" in kernel.NUMBERS and self.chance(0.4):
            self.make(self.pick("unlink", "rmdir"), self.place(False, True)[1])
        else:
            flags = self.bits([kernel.AT_REMOVEDIR], 0.4) | self.bits([1], 0.03)
            self.make("unlinkat", *self.place(wanted=True), flags)

    def use_socket(self):
        name = self.pick("bind", "connect")
        path = self.place(False, name == "connect", name == "connect")[1]
        new = socket.socket(
            socket.AF_UNIX, self.pick(*[socket.SOCK_STREAM] * 4, socket.SOCK_SEQPACKET)
        )
        new.setblocking(False)
        self.sockets.append(new)
        fd = Argument(new.fileno(), "new")
        if self.chance(0.1):
            index = self.random.randrange(len(self.sockets))
            fd = self.pick(self.slot(), Argument(self.sockets[index].fileno(), f"socket{index}"))
        if path.value == "":
            return  # an abstract name, which all seeds would share
        if str(attempt(os.readlink, str(path.value))).endswith(" (deleted)"):
            return  # the broker forgets a socket with its last name
        if isinstance(path.value, str):
            address = struct.pack("H", socket.AF_UNIX) + os.fsencode(path.value)
            size = len(address) + self.pick(0, 1)
        else:
            address, size = path.value, 20
        if (
            self.make(name, fd, Argument(address, path.shown), Argument(size, "size")) == 0
            and name == "bind"
        ):
            attempt(new.listen, 100)
            if path.value in NAMES:
                self.log[-1][1] = new.getsockname()

    # What the broker does not make, and must follow

    def set_umask(self):
        self.log.append(["umask", os.umask(self.pick(0, 0o22, 0o22, 0o27, 0o77, 0o222, 0o777))])

    def change_folder(self):
        path = self.place(False, True)[1] if self.chance(0.5) else Argument(self.top, "TOP")
        if isinstance(path.value, str):
            self.log.append([f"chdir({path})", attempt(os.chdir, path.value)])

    def change_access(self):
        path, mode = self.place(False, True)[1], self.pick(*MODES)
        if (
            not isinstance(path.value, str)
            or attempt(os.path.samefile, path.value, self.top) is True
        ):
            return
        what = self.pick("chmod", "chmod", "acl", "chown" if os.geteuid() == 0 else "chmod")
        if what == "acl":
            entries = [(1, mode >> 6 & 7), (4, mode >> 3 & 7), (0x10, 7), (0x20, mode & 7)]
            acl = b"\2\0\0\0" + b"".join(struct.pack("HHi", *entry, -1) for entry in entries)
            result = attempt(os.setxattr, path.value, ACLS[0], acl)
        elif what == "chown":
            result = attempt(os.chown, path.value, self.pick(0, 1), self.pick(0, 1))
        else:
            result = attempt(os.chmod, path.value, mode)
        self.log.append([f"{what}({path}, {mode:#o})", result])

    def works_below_closed_folder(self):
        """The broker takes one that it cannot look into for a git folder."""
        places = ["cwd", *(f"fd/{fd}" for fd in self.slots if fd != CLOSED)]
        paths = [os.readlink(f"/proc/thread-self/{place}") for place in places]
        return any(attempt(os.lstat, path) == "EACCES" for path in paths)

    def step(self, action):
        is_move = "link" in action.__name__ or "rename" in action.__name__
        if not (is_move and self.works_below_closed_folder()):
            action()

    def run(self):
        steps = [self.open] * 8 + [self.mkdir, self.rename, self.remove] * 4
        steps += [self.symlink, self.link, self.use_socket, self.change_access] * 2
        steps += [self.open_folder, self.open_nameless, self.truncate, self.truncate, self.mknod]
        steps += [
            self.link_descriptor,
            self.set_umask,
            self.change_folder,
            self.rename_with_whiteout,
        ]
        assert kernel.libc.unshare(kernel.CLONE_FS) == 0
        os.umask(0o22)
        os.makedirs(self.top)
        os.chdir(self.top)
        with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
            for _ in range(STEPS):
                self.pick(first, second).submit(self.step, self.pick(*steps)).result()
        for each in self.sockets:
            each.close()
        for fd in self.slots:
            attempt(os.close, fd)
        return self.log + list(listing(self.top, "TOP"))


def is_closed_folder(at, path):
    """The broker moves none that it cannot look into."""
    if not isinstance(path.value, str):
        return False
    where = {"path": path.value, "dir_fd": at.value, "follow_symlinks": False}
    status = attempt(os.stat, **where)
    is_folder = not isinstance(status, str) and stat.S_ISDIR(status.st_mode)
    return is_folder and not os.access(mode=os.X_OK, effective_ids=True, **where)


def describe(status):
    size = 0 if stat.S_ISDIR(status.st_mode) else status.st_size
    return [stat.filemode(status.st_mode), status.st_uid, status.st_gid, status.st_nlink, size]


def listing(path, shown):
    status = os.lstat(path)
    facts = describe(status)
    if stat.S_ISLNK(status.st_mode):
        facts.append(os.readlink(path))
    else:
        facts += [repr(attempt(os.getxattr, path, name)) for name in ACLS]
        os.chmod(path, 0o700)
    if stat.S_ISREG(status.st_mode):
        with open(path, "rb") as file:
            facts.append(repr(file.read().replace(b"\0", b"")))
    yield [f"at the end, {shown}", facts]
    for name in sorted(os.listdir(path)) if stat.S_ISDIR(status.st_mode) else []:
        yield from listing(f"{path}/{name}", f"{shown}/{name}")


def main(folder, first, count, *options):
    kernel.keep_only_the_sandboxes_capabilities()
    seeds = range(int(first), int(first) + int(count))
    lanes = [Lane(folder, seed, "without-openat2" not in options) for seed in seeds]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        json.dump(dict(zip(seeds, pool.map(Lane.run, lanes), strict=True)), sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
