"""A network namespace for a box, with its own hosts file, resolver and servers. Nothing leads out
of it. The servers are threads of the test, on sockets that were made in there."""

import contextlib
import json
import os
import socket
import struct
import subprocess
import threading

from box import PATIENCE

# Every address in these ranges answers, and none is an interface's: to sbx they are other hosts.
PUBLIC, OTHER_PUBLIC, PRIVATE, RESOLVER = "192.0.2.10", "192.0.2.11", "10.9.0.10", "192.0.2.53"
PUBLIC_V6 = "2001:db8::10"
OWN = "198.51.100.1"
SET_UP = f"""
ip link set lo up
ip route add local 192.0.2.0/24 dev lo
ip route add local 10.9.0.0/24 dev lo
ip address add {OWN}/32 dev lo
ip route add local 2001:db8::/64 dev lo || true
mount --bind "$1/hosts" /etc/hosts
mount --bind "$1/resolv.conf" /etc/resolv.conf
exec /usr/bin/python3 -ISc "$2"
"""
# Answers each [family, type, address] on its input with a socket, which is connected if there is an
# address; or with an error number.
SOCKET_MAKER = """
import json, socket
door = socket.socket(fileno=0)
while order := door.recv(1000):
    family, kind, address = json.loads(order)
    try:
        with socket.socket(family, kind) as made:
            if address:
                made.connect(tuple(address) if isinstance(address, list) else address)
            socket.send_fds(door, [b"0"], [made.fileno()])
    except OSError as error:
        door.send(str(error.errno).encode())
"""
TYPE_A, TYPE_AAAA = 1, 28


def family_of(address):
    if isinstance(address, str):
        return socket.AF_UNIX
    return socket.AF_INET6 if ":" in address[0] else socket.AF_INET


def read_all(peer):
    return b"".join(iter(lambda: peer.recv(1 << 16), b""))


def read_until(peer, end=b"\r\n\r\n"):
    """Less, if the peer has closed."""
    data = b""
    while not data.endswith(end) and (byte := peer.recv(1)):
        data += byte
    return data


class SocketSource(contextlib.ExitStack):
    """The test's end of a SOCKET_MAKER."""

    def __init__(self):
        super().__init__()
        self.door, self.far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.door.settimeout(PATIENCE)
        self.enter_context(self.door)

    def socket(self, family=socket.AF_INET, kind=socket.SOCK_STREAM, address=None):
        self.door.send(json.dumps([family, kind, address]).encode())
        code, descriptors = socket.recv_fds(self.door, 10, 1)[:2]
        assert code, "the process that makes the sockets has ended"
        if not descriptors:
            raise OSError(int(code), os.strerror(int(code)))
        made = self.enter_context(socket.socket(fileno=descriptors[0]))
        made.settimeout(PATIENCE)
        return made

    def connect(self, address):
        return self.socket(family_of(address), address=address)


class Command(SocketSource):
    """A run whose command connects wherever the test tells it to."""

    def __init__(self, box, *flags, **options):
        super().__init__()
        self.status_file = box.folder / "status.json"
        words = ["run", "--status-file", self.status_file, *flags, "--", "python3", "-ISc"]
        script = "import os; print(os.environ.get('HTTP_PROXY'), flush=True)" + SOCKET_MAKER
        with self.far_end:
            self.process = box.popen(box.program, *words, script, stdin=self.far_end, **options)
        url = self.process.stdout.readline()
        assert url, self.process.communicate()
        self.proxy = ("127.0.0.1", int(url.split(":")[-1])) if ":" in url else None

    def end(self):
        """Returns the denials."""
        self.door.close()
        self.process.communicate(timeout=PATIENCE)
        return json.loads(self.status_file.read_text())["denials"]

    def __exit__(self, *details):
        super().__exit__(*details)
        self.process.communicate(timeout=PATIENCE)


class OwnNetwork(SocketSource):
    """From now on all that the box starts is in here. `names` is what the resolver knows, as
    {name: [address]}; `asked` is each name that it was asked for."""

    def __init__(self, box):
        super().__init__()
        self.names, self.asked = {}, []
        self.hosts_file = box.write(box.folder / "etc/hosts", "127.0.0.1 localhost\n")
        box.write(box.folder / "etc/resolv.conf", f"nameserver {RESOLVER}\nsearch corp.test\n")
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        words = ["unshare", *as_root, "--net", "--mount", "sh", "-ec", SET_UP, "-"]
        env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        with self.far_end:
            words += [box.folder / "etc", SOCKET_MAKER]
            self.holder = subprocess.Popen(words, stdin=self.far_end, env=env)
        self.callback(self.holder.wait)
        self.callback(self.door.close)
        resolver = self.socket(kind=socket.SOCK_DGRAM)
        resolver.bind((RESOLVER, 53))
        self.in_background(self.resolve, resolver)
        self.take_in(box)

    def take_in(self, box):
        start = box.popen
        enter = ["nsenter", f"--target={self.holder.pid}", "--net", "--mount"]
        if os.geteuid():
            enter += ["--user", "--preserve-credentials", "unshare"]
            enter += [f"--map-user={os.geteuid()}", f"--map-group={os.getegid()}"]
        elif box.account:
            enter += [f"--setuid={box.account.pw_uid}", f"--setgid={box.account.pw_gid}"]

        def popen(*words, cwd=None, **options):
            cwd = cwd or box.workspace
            as_is = dict.fromkeys(("user", "group", "extra_groups"))
            return start(*enter, "env", f"--chdir={cwd}", *words, **as_is | options)

        box.popen = popen

    def in_background(self, work, source):
        """Until `source`, a socket, is shut down with the network."""

        def quietly():
            with contextlib.suppress(OSError):
                work(source)

        def stop():
            with contextlib.suppress(OSError):
                source.shutdown(socket.SHUT_RDWR)

        source.settimeout(None)
        threading.Thread(target=quietly, daemon=True).start()
        self.callback(stop)

    def resolve(self, resolver):
        while (received := resolver.recvfrom(512))[0]:
            query, asker = received
            labels, at = [], 12
            while query[at]:
                labels.append(query[at + 1 : at + 1 + query[at]].decode())
                at += 1 + query[at]
            name, (kind,) = ".".join(labels).lower(), struct.unpack_from("!H", query, at + 1)
            self.asked.append(name)
            family = {TYPE_A: socket.AF_INET, TYPE_AAAA: socket.AF_INET6}.get(kind)
            found = [a for a in self.names.get(name, []) if family_of((a,)) == family]
            flags = 0x8180 if name in self.names else 0x8183
            answer = query[:2] + struct.pack("!5H", flags, 1, len(found), 0, 0) + query[12 : at + 5]
            for packed in (socket.inet_pton(family, address) for address in found):
                answer += struct.pack("!3HIH", 0xC00C, kind, 1, 0, len(packed)) + packed
            resolver.sendto(answer, asker)

    def listen(self, address, port):
        listener = self.socket(family_of((address,)))
        listener.setsockopt(socket.IPPROTO_IP, 15, 1)  # IP_FREEBIND, for the IPv6 range
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((address, port))
        listener.listen(4096)
        return listener

    def serve(self, address, port, talk):
        """Calls talk(peer) on a thread for each connection, and then closes it."""

        def talk_and_close(peer):
            with peer, contextlib.suppress(OSError):
                talk(peer)

        def accept_all(listener):
            while True:
                peer = listener.accept()[0]
                threading.Thread(target=talk_and_close, args=[peer], daemon=True).start()

        self.in_background(accept_all, self.listen(address, port))


def was_reached(listener):
    """Whether a connection waits there."""
    listener.settimeout(0)
    try:
        listener.accept()[0].close()
    except BlockingIOError:
        return False
    finally:
        listener.settimeout(PATIENCE)
    return True


def accept(listener):
    peer = listener.accept()[0]
    peer.settimeout(PATIENCE)
    return peer
