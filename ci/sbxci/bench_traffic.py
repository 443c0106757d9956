"""The two ends of the proxy's benchmark, as a program that imports nothing of ours.

`serve ADDRESS PORT` is the server. `ask HOST PORT` is the client, which goes through the proxy in
HTTPS_PROXY if there is one, and answers each order on its input with a figure. Neither end copies
the bytes of a download, so that the proxy sets the pace.
"""

import base64
import contextlib
import os
import resource
import select
import socket
import statistics
import sys
import threading
import time
import urllib.parse

PING, DOWNLOAD, ECHO = b"p", b"d", b"e"
MIB = 1 << 20
TURN_SECONDS = 0.4
CONNECTIONS_A_TURN = 150
CROWD = 1000
SMALL_BUFFER = 1 << 14
held: list[socket.socket] = []


def echo(peer: socket.socket) -> None:
    """Leaves its own half open."""
    held.append(peer)
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SMALL_BUFFER)
    with contextlib.suppress(OSError):
        peer.sendall(ECHO)
        while data := peer.recv(SMALL_BUFFER):
            peer.sendall(data)


def serve(address: str, port: int) -> None:
    listener = socket.create_server((address, port), backlog=CROWD)
    block = os.memfd_create("block")
    os.write(block, bytes(4 * MIB))
    print("ready", flush=True)
    while True:
        peer = listener.accept()[0]
        order = peer.recv(1)
        if order == ECHO:
            threading.Thread(target=echo, args=[peer], daemon=True).start()
            continue
        with peer, contextlib.suppress(OSError):
            peer.sendall(order)
            while order == DOWNLOAD:
                os.sendfile(peer.fileno(), block, 0, 4 * MIB)


class Client:
    def __init__(self, host: str, port: int) -> None:
        proxy = urllib.parse.urlsplit(os.environ.get("HTTPS_PROXY", f"//{host}:{port}"))
        self.first_hop = (socket.gethostbyname(proxy.hostname or ""), proxy.port)
        lines = [f"CONNECT {host}:{port} HTTP/1.1", f"Host: {host}:{port}"]
        if proxy.username:
            login = urllib.parse.unquote_to_bytes(f"{proxy.username}:{proxy.password}")
            lines.append(f"Proxy-Authorization: Basic {base64.b64encode(login).decode()}")
        self.request = "\r\n".join([*lines, "", ""]).encode() if proxy.scheme else b""

    def open(self, order: bytes) -> socket.socket:
        """Returns once the server has answered."""
        peer = socket.socket()
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if order == ECHO:
            for buffer in (socket.SO_SNDBUF, socket.SO_RCVBUF):
                peer.setsockopt(socket.SOL_SOCKET, buffer, SMALL_BUFFER)
        peer.connect(self.first_hop)
        if self.request:
            peer.sendall(self.request)
            head = b""
            while b"\r\n\r\n" not in head and (more := peer.recv(4096)):
                head += more
            if head.split()[1:2] != [b"200"]:
                sys.exit(f"the proxy answered {head!r}")
        peer.sendall(order)
        if peer.recv(1) != order:
            sys.exit("the server did not answer")
        return peer

    def proxied(self) -> float:
        """Some sandboxes start the command before their proxy listens."""
        for _ in range(100):
            with contextlib.suppress(ConnectionError), self.open(PING):
                return bool(self.request)
            time.sleep(0.05)
        sys.exit("nothing listens")

    def throughput(self) -> float:
        """In MiB a second."""
        room, size = bytearray(4 * MIB), 0
        with self.open(DOWNLOAD) as peer:
            started = time.perf_counter()
            while (elapsed := time.perf_counter() - started) < TURN_SECONDS:
                size += peer.recv_into(room, 0, socket.MSG_TRUNC) or sys.exit("it was cut short")
        return size / MIB / elapsed

    def delay(self) -> float:
        """Milliseconds to connect, and for one byte each way."""
        times: list[float] = []
        while len(times) < CONNECTIONS_A_TURN and sum(times) < TURN_SECONDS:
            started = time.perf_counter()
            with self.open(PING):
                times.append(time.perf_counter() - started)
        return 1000 * statistics.median(times)

    def crowd(self) -> float:
        """A quarter are half-closed, and a quarter send until both directions are full."""
        held.extend(self.open(ECHO) for _ in range(CROWD))
        for peer in held[0::4]:
            peer.shutdown(socket.SHUT_WR)
        senders = select.poll()
        for peer in held[1::4]:
            peer.setblocking(False)
            senders.register(peer, select.POLLOUT)
        while ready := senders.poll(500):
            for number, _ in ready:
                os.write(number, bytes(4 * SMALL_BUFFER))
        return len(held)


if __name__ == "__main__":
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    role, place, port_text = sys.argv[1:]
    if role == "serve":
        serve(place, int(port_text))
    client = Client(place, int(port_text))
    for line in sys.stdin:
        print(float(getattr(client, line.strip())()), flush=True)
