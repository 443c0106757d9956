"""Package registries for real tools: npm, PyPI's simple index, cargo's sparse index, a Go module
proxy and a Maven repository, all on one port. Each has a package, "answer", that gives 42. npm and
PyPI have "second" too."""

import base64
import contextlib
import hashlib
import http.server
import io
import json
import socket
import tarfile
import threading
import zipfile

GO_MODULE = "decoy.invalid/answer"
MAVEN_NAME = "<groupId>decoy</groupId><artifactId>answer</artifactId><version>1.0.0</version>"
# Listens in the namespace that it is started in, hands the listener over, and becomes the command.
HAND_OVER = """
import os, socket, sys
door = socket.socket(socket.AF_UNIX)
door.connect(sys.argv[1])
listener = socket.create_server(("127.0.0.1", int(sys.argv[2])))
socket.send_fds(door, [b"x"], [listener.fileno()])
os.execvp(sys.argv[3], sys.argv[3:])
"""


def tarball(top, files, mode=0o644):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"{top}/{name}")
            entry.size, entry.mode = len(text.encode()), mode
            archive.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def npm_package(url, name, scope=""):
    """Its install script leaves the file "script-ran" in the package."""
    program, name = name, scope + name
    manifest = {"name": name, "version": "1.0.0", "bin": {program: "bin.js"}}
    manifest["scripts"] = {"install": "echo > script-ran"}
    files = {"package.json": json.dumps(manifest), "index.js": "module.exports = 6 * 7"}
    data = tarball("package", files | {"bin.js": "#!/usr/bin/env node\nconsole.log(6 * 7)"})
    path = f"/npm/{name}/-/{program}-1.0.0.tgz"
    manifest["dist"] = {
        "tarball": url + path,
        "shasum": hashlib.sha1(data).hexdigest(),
        "integrity": "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode(),
    }
    listing = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest}}
    listing["time"] = {"1.0.0": "2020-01-01T00:00:00.000Z"}
    return {path: data, f"/npm/{name.replace('/', '%2f')}": json.dumps(listing)}


def python_package(name):
    info, wheel = f"{name}-1.0.0.dist-info", f"{name}-1.0.0-py3-none-any.whl"
    files = {
        f"{name}.py": "def main():\n    print(6 * 7)\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    page = f'<!DOCTYPE html><a href="../../{wheel}">{wheel}</a>'
    return {f"/pypi/{wheel}": zipped(files), f"/pypi/simple/{name}/": page}


def crate(url):
    files = {
        "Cargo.toml": '[package]\nname = "answer"\nversion = "1.0.0"\nedition = "2021"\n',
        "src/lib.rs": "pub const N: i32 = 6 * 7;",
        "src/main.rs": 'fn main() { println!("{}", answer::N); }',
    }
    data = tarball("answer-1.0.0", files)
    row = {"name": "answer", "vers": "1.0.0", "deps": [], "features": {}, "yanked": False}
    return {
        "/cargo/config.json": json.dumps({"dl": f"{url}/cargo/crates"}),
        "/cargo/an/sw/answer": json.dumps(row | {"cksum": hashlib.sha256(data).hexdigest()}),
        "/cargo/crates/answer/1.0.0/download": data,
    }


def go_module():
    """A program that uses nothing of the standard library, and so builds at once. It prints to
    standard error."""
    files = {
        "go.mod": f"module {GO_MODULE}\n\ngo 1.20\n",
        "main.go": "package main\n\nfunc main() { println(6 * 7) }\n",
    }
    top = f"/go/{GO_MODULE}/@v"
    return {
        f"{top}/list": "v1.0.0\n",
        f"{top}/v1.0.0.info": json.dumps({"Version": "v1.0.0"}),
        f"{top}/v1.0.0.mod": files["go.mod"],
        f"{top}/v1.0.0.zip": zipped({f"{GO_MODULE}@v1.0.0/{n}": t for n, t in files.items()}),
    }


def rust_release(url, version, host):
    """What rustup downloads. Its rustc prints the version, and rust-src is an extra."""
    manifest = 'manifest-version = "2"\ndate = "2020-01-01"\n[profiles]\ndefault = ["rustc"]\n'
    manifest += 'minimal = ["rustc"]\n'
    parts = {
        "rustc": ("bin/rustc", f"#!/bin/sh\necho rustc {version}"),
        "rust-src": ("lib/rustlib/src/lib.rs", "42"),
        "rust": ("unused", ""),
    }
    files = {}
    for name, (path, text) in parts.items():
        content = {"rust-installer-version": "3", "components": name, f"{name}/{path}": text}
        data = tarball(name, content | {f"{name}/manifest.in": f"file:{path}"}, mode=0o755)
        files[archive := f"/dist/{name}-{version}.tar.gz"] = data
        manifest += f'[pkg.{name}]\nversion = "{version}"\n[pkg.{name}.target.{host}]\n'
        manifest += f'available = true\nurl = "{url}{archive}"\n'
        manifest += f'hash = "{hashlib.sha256(data).hexdigest()}"\n'
    for kind, name in (("components", "rustc"), ("extensions", "rust-src")):
        manifest += f'[[pkg.rust.target.{host}.{kind}]]\npkg = "{name}"\ntarget = "{host}"\n'
    path = f"/dist/channel-rust-{version}.toml"
    return files | {path: manifest, f"{path}.sha256": hashlib.sha256(manifest.encode()).hexdigest()}


def maven_parent():
    """A project that names it as its parent needs no plugin to fetch it."""
    pom = f"<project><modelVersion>4.0.0</modelVersion>{MAVEN_NAME}<packaging>pom</packaging>"
    pom += "<name>42</name></project>"
    path = "/maven/decoy/answer/1.0.0/answer-1.0.0.pom"
    return {path: pom, f"{path}.sha1": hashlib.sha1(pom.encode()).hexdigest()}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        registry = self.server.registry
        registry.requests.append((self.path, self.headers.get("Authorization")))
        body = registry.files.get(self.path, b"")
        body = body.encode() if isinstance(body, str) else body
        self.send_response(200 if self.path in registry.files else 404)
        kind = "text/html" if self.path.endswith("/") else "application/json"
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


class Registries(contextlib.ExitStack):
    """Serves nothing until `serve` or `isolated`. `host` and `port` are those in its URLs.

    `files` maps a path to its content, and `requests` has the (path, Authorization) of each."""

    def __init__(self, host="127.0.0.1", port=4873, scheme="http"):
        super().__init__()
        self.port = port
        self.url = url = f"{scheme}://{host}:{port}"
        self.npm, self.pypi = f"{url}/npm/", f"{url}/pypi/simple/"
        self.cargo, self.go, self.maven = f"sparse+{url}/cargo/", f"{url}/go", f"{url}/maven"
        self.cargo_config = '[source.crates-io]\nreplace-with = "decoy"\n'
        self.cargo_config += f'[source.decoy]\nregistry = "{self.cargo}"\n'
        self.files = crate(url) | go_module() | maven_parent()
        for name in ("answer", "second"):
            self.files |= npm_package(url, name) | python_package(name)
        self.requests = []

    def serve(self, listener):
        """Answers on a listening socket, which it closes in the end."""
        server = http.server.ThreadingHTTPServer(None, Handler, bind_and_activate=False)
        server.socket.close()
        server.socket, server.registry = listener, self
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        self.callback(server.server_close)
        self.callback(server.shutdown)

    def isolated(self, folder):
        """The words to put before a command, to give it a network with nothing but this server.
        They serve any number of commands."""
        path = folder / "registries.socket"
        door = self.enter_context(socket.create_server(str(path), family=socket.AF_UNIX))
        path.chmod(0o777)

        def take_listeners():
            with contextlib.suppress(OSError):
                while True:
                    with door.accept()[0] as caller:
                        self.serve(socket.socket(fileno=socket.recv_fds(caller, 1, 1)[1][0]))

        threading.Thread(target=take_listeners, daemon=True).start()
        self.callback(door.shutdown, socket.SHUT_RDWR)
        namespace = ["bwrap", "--dev-bind", "/", "/", "--unshare-net"]
        return [*namespace, "/usr/bin/python3", "-Ic", HAND_OVER, path, str(self.port)]
