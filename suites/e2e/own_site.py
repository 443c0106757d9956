"""A host in a network of the test's own, with the package registries and a git repository on it."""

import shutil
import socket
import ssl
import subprocess
from pathlib import Path

from own_network import PUBLIC
from registries import Registries
from tool_user import ToolUser

HOST = "registry.example"
NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"]
TRUST_VARIABLES = [
    "CARGO_HTTP_CAINFO",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "NPM_CONFIG_CAFILE",
    "PIP_CERT",
    "SSL_CERT_FILE",
]


def certify(folder):
    """Makes a CA, ca.pem, and returns the TLS context of a server for HOST."""

    def make(name, subject, *more):
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={subject}"]
        words = ["openssl", "req", "-x509", *NEW_KEY, *files, *more]
        subprocess.run(words, cwd=folder, check=True, capture_output=True)

    make("ca", "Decoy CA", "-addext", "keyUsage=keyCertSign")
    leaf = ["-addext", f"subjectAltName=DNS:{HOST}", "-addext", "basicConstraints=CA:FALSE"]
    make("host", HOST, "-CA", "ca.pem", "-CAkey", "ca.key", *leaf)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "host.pem", folder / "host.key")
    return context


class SiteUser(ToolUser):
    """Trusts the site's CA. All that the box starts is in the network already."""

    def __init__(self, box, network, real_tool):
        registries = network.enter_context(Registries(HOST, 443, "https"))
        super().__init__(box, registries, real_tool)
        self.isolated, self.network = [], network
        self.keys = box.mkdir(box.folder / "keys")
        listener = network.listen(PUBLIC, 443)
        secured = certify(self.keys).wrap_socket(listener, True, do_handshake_on_connect=False)
        registries.serve(secured)
        network.hosts_file.write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
        network.names[HOST] = [PUBLIC]
        box.env |= dict.fromkeys(TRUST_VARIABLES, str(self.keys / "ca.pem"))

    def need_cargo(self):
        """rustup's toolchain lies in a home folder, so another user gets a copy."""
        if self.box.account and not shutil.which("cargo", path=self.box.env["PATH"]):
            copy = self.box.folder.with_name("tool-rust")
            if not copy.exists():
                top = Path(subprocess.check_output(["rustc", "--print=sysroot"], text=True).strip())
                links = ["--link"] if top.stat().st_dev == copy.parent.stat().st_dev else []
                copy.mkdir()
                subprocess.run(["cp", "-a", *links, top / "bin", top / "lib", copy], check=True)
            self.add_to_path(copy / "bin")
        self.need("cargo")

    def serve_over_https(self, repository):
        """Returns its URL. This is git's dumb protocol, which needs only files."""
        self.box.git("update-server-info", cwd=repository)
        top, files = repository / ".git", self.registries.files
        for path in filter(lambda path: path.is_file(), top.rglob("*")):
            files[f"/app.git/{path.relative_to(top)}"] = path.read_bytes()
        files["/app.git/info/refs?service=git-upload-pack"] = files["/app.git/info/refs"]
        return f"https://{HOST}/app.git"

    def serve_over_ssh(self):
        """Dropbear, whose one account is git, with no password, for the box's user."""
        box, key = self.box, self.keys / "ssh"
        self.run("dropbearkey", "-t", "ed25519", "-f", key)
        accounts = box.write(self.keys / "passwd", f"git::7:7::{box.outside}:/bin/sh\n")
        words = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", accounts, "/etc/passwd"]
        words += ["--unshare-user", "--uid", "7", "--gid", "7"]
        words += ["/usr/sbin/dropbear", "-i", "-B", "-r", key]

        def talk(peer):
            self.registries.requests.append(("ssh", None))
            box.popen(*words, stdin=peer, stdout=peer, stderr=subprocess.DEVNULL).wait()

        self.network.serve(PUBLIC, 22, talk)
        # ssh takes the home folder from the account, and so would read the real one.
        settings = "StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nIdentityFile none\n"
        box.env["GIT_SSH_COMMAND"] = f"ssh -F {box.write(self.keys / 'config', settings)}"
