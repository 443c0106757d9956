"""Each function does what is hard on a broker, and returns what it saw. The argument names one."""

import collections
import ctypes
import fcntl
import json
import os
import resource
import shutil
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kernel
from kernel import AT_FDCWD, attempt, call

PR_SET_DUMPABLE = 4
CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
CREATE = os.O_WRONLY | os.O_CREAT


def in_threads(count, function):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(function, range(count)))


def wait_for_call(thread, name):
    """Until that thread of this process is blocked in a system call."""
    file = Path(f"/proc/self/task/{thread}/syscall")
    while file.read_text().split()[0] != str(kernel.NUMBERS[name]):
        time.sleep(0.001)


def everyday_calls(top="."):
    os.mkdir(f"{top}/folder")
    folder = os.open(f"{top}/folder", os.O_RDONLY)
    os.umask(0o27)
    fd = os.open("file", CREATE, 0o666, dir_fd=folder)
    os.write(fd, b"content")
    os.truncate(f"{top}/folder/file", 4)
    os.symlink(f"{top}/folder/file", "link")
    os.rename("file", "moved", src_dir_fd=folder, dst_dir_fd=folder)
    Path("link").write_text("through the link")
    os.link("moved", "second", src_dir_fd=folder)
    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
        server.bind(f"{top}/socket")
        server.listen()
        client.connect(f"{top}/socket")
    files = sorted(path for path in Path().rglob("*") if not path.is_dir())
    return {str(path): [oct(path.stat().st_mode), path.stat().st_size] for path in files}


def write_then_run():
    def once(number):
        shutil.copy("/bin/true", f"program{number % 2}")
        return attempt(subprocess.call, [f"./program{number % 2}"])

    return collections.Counter(map(once, range(200)))


def lock_then_close():
    def once(_):
        with open("lock", "w") as file:
            return attempt(fcntl.flock, file, fcntl.LOCK_EX | fcntl.LOCK_NB) or "locked"

    return collections.Counter(map(once, range(2000)))


def race_for_names():
    def race(_):
        ways = [
            lambda name: os.close(os.open(name, CREATE | os.O_EXCL)),
            os.mkdir,
            lambda name: os.symlink("target", name),
        ]
        return [attempt(ways[n % 3], f"name{n}") or "won" for n in range(60)]

    return collections.Counter(each for results in in_threads(64, race) for each in results)


def replace_while_others_open():
    Path("file").touch()

    def work(thread):
        for _ in range(300):
            if thread % 2:
                Path(f"new{thread}").touch()
                os.rename(f"new{thread}", "file")
            elif error := attempt(lambda: os.close(os.open("file", os.O_WRONLY))):
                return error
        return "fine"

    return in_threads(4, work)


def umask_for_each_thread():
    def work(thread):
        assert kernel.libc.unshare(kernel.CLONE_FS) == 0
        wrong = 0
        for mask in range(thread, 0o100, 3):
            os.umask(mask)
            os.mkdir(f"{thread}-{mask}")
            wrong += os.stat(f"{thread}-{mask}").st_mode & 0o777 != 0o777 & ~mask
        return wrong

    return sum(in_threads(32, work))


def pipes_without_readers():
    names = [f"pipe{number}" for number in range(40)]
    writers = [threading.Thread(target=Path(name).write_text, args=[name]) for name in names]
    for name, writer in zip(names, writers, strict=True):
        os.mkfifo(name)
        writer.start()
    for writer in writers:
        wait_for_call(writer.native_id, "openat")
    os.mkdir("meanwhile")
    return [Path(name).read_text() for name in names] == names


def killed_writer_of_a_pipe():
    """A reader that comes later must find no writer."""
    os.mkfifo("pipe")
    with subprocess.Popen(["sh", "-c", "echo started; echo x > pipe"], stdout=-1) as writer:
        writer.stdout.readline()
        time.sleep(0.1)
        writer.kill()
    time.sleep(0.3)
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
    result = call("openat", AT_FDCWD, "pipe", os.O_RDONLY)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return result


def waiting_open():
    os.mkfifo("pipe")
    return ["openat", AT_FDCWD, "pipe", os.O_WRONLY], lambda: os.open("pipe", os.O_RDWR)


def waiting_connect():
    server, first, second = (socket.socket(socket.AF_UNIX) for _ in range(3))
    server.bind("socket")
    server.listen(0)
    first.connect("socket")
    address = struct.pack("H", socket.AF_UNIX) + b"socket"
    return ["connect", second.detach(), address, len(address)], server.accept


def signal_while_waiting(what, restarts, target):
    """The call is let through only after the handler has run."""
    arguments, release = {"open": waiting_open, "connect": waiting_connect}[what]()
    handled, wake_up = os.pipe2(0)
    os.set_blocking(wake_up, False)
    signal.set_wakeup_fd(wake_up)
    signal.signal(signal.SIGUSR1, lambda *_: None)
    signal.siginterrupt(signal.SIGUSR1, restarts == "interrupts")
    waiter, results = [], []

    def wait():
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGUSR1])
        waiter.append(threading.current_thread())
        results.append(call(*arguments))

    def disturb():
        while not waiter:
            time.sleep(0.001)
        wait_for_call(waiter[0].native_id, arguments[0])
        time.sleep(0.05)  # for the broker to take the call
        if target == "thread":
            signal.pthread_kill(waiter[0].ident, signal.SIGUSR1)
        else:
            os.kill(os.getpid(), signal.SIGUSR1)
        os.read(handled, 1)
        release()

    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    here, there = (wait, disturb) if target == "process" else (disturb, wait)
    other = threading.Thread(target=there)
    other.start()
    here()
    other.join()
    return results[0] if isinstance(results[0], str) else "done"


def signal_for_another_thread():
    """The first thread takes it, so a second that waits must not notice."""
    arguments, release = waiting_open()
    signal.signal(signal.SIGUSR1, lambda *_: None)
    with ThreadPoolExecutor(1) as pool:
        thread = pool.submit(threading.get_native_id).result()
        result = pool.submit(call, *arguments)
        wait_for_call(thread, "openat")
        time.sleep(0.05)
        end = time.monotonic() + 0.3
        while time.monotonic() < end:
            os.kill(os.getpid(), signal.SIGUSR1)
        release()
    return result.result() if isinstance(result.result(), str) else "done"


def calls_under_a_timer(restarts):
    """None may be made twice, or be made and yet fail."""
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.siginterrupt(signal.SIGALRM, restarts == "interrupts")
    signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
    results = collections.Counter(call("mkdirat", AT_FDCWD, f"{n}", 0o777) for n in range(1000))
    signal.setitimer(signal.ITIMER_REAL, 0)
    return results | collections.Counter(made=len(os.listdir()))


def umask_under_a_timer():
    """It cannot fail, so no program would notice."""
    signal.signal(signal.SIGALRM, lambda *_: None)
    os.umask(0)
    signal.setitimer(signal.ITIMER_REAL, 0.0001, 0.0001)
    wrong = sum(kernel.libc.umask((n + 1) % 0o100) != n % 0o100 for n in range(20000))
    signal.setitimer(signal.ITIMER_REAL, 0)
    return wrong


def not_dumpable():
    assert kernel.libc.prctl(PR_SET_DUMPABLE, *[ctypes.c_ulong(0)] * 4) == 0
    return everyday_calls()


def in_a_user_namespace():
    assert kernel.libc.unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0
    return everyday_calls(os.getcwd())


def under_another_root():
    os.mkdir("jail")
    assert kernel.libc.unshare(CLONE_NEWUSER) == 0
    os.chroot("jail")
    os.chdir("/")
    return everyday_calls("/../..")


def without_free_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
    return [call("openat", AT_FDCWD, "new", CREATE | os.O_EXCL, 0o666), os.path.exists("new")]


def deeper_than_a_path():
    for _ in range(25):
        os.mkdir("n" * 200)
        os.chdir("n" * 200)
    Path("file").write_text("deep")
    os.rename("file", "moved")
    text = Path("moved").read_text()
    os.unlink("moved")
    for _ in range(25):
        os.chdir("..")
        os.rmdir("n" * 200)
    return text


def longest_walk():
    os.mkdir("a")
    for number in range(40):
        os.symlink("a/../" * 800 + f"link{number + 1}", f"link{number}")
    os.symlink("link0", "one-more")
    return [attempt(Path(name).write_text, "text") for name in ("link0", "one-more")]


def own_streams():
    script = "for name in /dev/stdout /dev/fd/1 /proc/self/fd/1; do echo -n x >> $name; done"
    subprocess.run(f"({script}) > file; ({script}) | cat >> file", shell=True, check=True)
    memory = os.memfd_create("memory")
    Path(f"/proc/self/fd/{memory}").write_text("in memory")
    os.truncate(f"/proc/self/fd/{memory}", 2)
    return [Path("file").read_text(), os.read(memory, 100).decode()]


def links_made_in_the_run():
    Path("first").write_text("one")
    os.link("first", "second")
    Path("second").write_text("two")
    seen = [Path("first").read_text(), os.path.samefile("first", "second")]
    fd = os.open("second", os.O_RDONLY)
    os.unlink("second")
    Path(f"/proc/self/fd/{fd}").write_text("three")
    os.truncate("first", 4)
    return [*seen, Path("first").read_text(), os.read(fd, 100).decode()]


def stale_socket():
    with socket.socket(socket.AF_UNIX) as client:
        return attempt(client.connect, "stale")


def known_differences():
    def peer():
        with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
            server.bind("socket")
            server.listen()
            client.connect("socket")
            pid = server.accept()[0].getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED)
        return "itself" if pid == os.getpid() else pid

    os.mkdir("closed", 0o600)
    Path("older").write_text("new")
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    return {
        "peer": peer(),
        "datagrams": attempt(lambda: socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).close()),
        "openat2": call("openat2", AT_FDCWD, "absent", bytes(24), 24),
        "closed folder": attempt(os.rename, "closed", "moved"),
        "attributes": os.listxattr("older"),
        "own limit": attempt(os.truncate, "older", 2000),
    }


def reach_for_the_broker():
    """What got through. The broker's threads belong to process 1."""
    tops = [f"/proc/{n}" for n in os.listdir("/proc/1/task")]
    tops += [f"/proc/1/task/{n}" for n in os.listdir("/proc/1/task")]
    here, reached = os.getcwd(), []

    def note(path, *results):
        reached.extend(path for result in results if not isinstance(result, str))

    for top in tops:
        note(f"{top}/comm", call("openat", AT_FDCWD, f"{top}/comm", os.O_WRONLY))
        for name in ["mem", *(f"fd/{n}" for n in range(32))]:
            path = f"{top}/{name}"
            os.symlink(path, "link")
            for way in (path, "link"):
                for flags in (os.O_RDWR, os.O_RDONLY | os.O_CREAT, os.O_RDONLY | os.O_TRUNC):
                    note(path, call("openat", AT_FDCWD, way, flags | os.O_NONBLOCK, 0o600))
                note(path, call("truncate", way, 0))
                note(path, call("linkat", AT_FDCWD, way, AT_FDCWD, "x", kernel.AT_SYMLINK_FOLLOW))
            os.unlink("link")
        for name in [f"root{here}", "cwd", *(f"fd/{n}" for n in range(32))]:
            path = f"{top}/{name}/made"
            note(path, call("openat", AT_FDCWD, path, CREATE, 0o600))
            note(path, call("mkdirat", AT_FDCWD, path, 0o700))
    own = call("mkdirat", AT_FDCWD, f"/proc/self/root{here}/own", 0o700)
    return {"has threads": len(tops) > 2, "own": own, "reached": sorted(set(reached))}


if __name__ == "__main__":
    signal.alarm(100)
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
