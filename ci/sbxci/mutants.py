"""What `dev.py mutate` takes out of the Linux backend, and what the suite must then say.

suites/mutants/linux/mutant.c implements the names. "a+b" takes out both, and "abi-N" makes the
kernel seem to offer that Landlock ABI and no later one.
"""

# Each of these cases must fail.
CAUGHT_BY = {
    "read-only-root": ["write.outside.chmod", "write.outside.times"],
    "read-only-root+landlock": [
        "write.outside.create",
        "write.outside.append",
        "write.outside.delete",
        "write.outside.rename",
        "write.link.*",
        "write.path.dot-dot",
        "write.home.shell-startup",
    ],
    "writable-mounts": ["usable.file.create"],
    "protected-mounts": ["git.hooks.*", "git.config.append", "git.protect.file"],
    "link-mounts": ["git.symlink.rename"],
    "pins": ["git.nested.rename-*"],
    "placeholders": ["git.absent.*"],
    "clean-up": ["residue.workspace.empty", "residue.workspace.after-kill"],
    "nested-search": ["git.nested.hooks", "git.nested.deep"],
    "git-config": ["git.hooks-path.*"],
    "named-programs": ["git.named.fsmonitor", "git.named.alias", "git.named.absent"],
    "tool-settings": ["git.settings.vscode", "git.settings.envrc", "git.new-settings.mcp"],
    "second-mounts": ["git.*.second-mount"],
    "sweep": [
        "git.new-config.fsmonitor",
        "git.new-hook.pre-commit",
        "git.new-settings.*",
        "git.shape.root",
        "git.shape.gitfile",
    ],
    "sweep-after-kill": ["git.*.after-kill"],
    "sweep-git-folders": ["git.shape.subfolder", "git.new-hook.update", "git.shape.commondir"],
    "sweep-work-trees": ["git.shape.git-link-to-cache", "git.named.for-new-repository"],
    "credential-masks": ["profile.route.list", "profile.policy.inside-root"],
    "secret-variables": ["profile.env.token*", "profile.env.pem", "profile.env.url-password"],
    "deny-read-masks": ["profile.deny.in-workspace"],
    "private-temp": ["profile.temp.host-file", "usable.temp.slash-tmp"],
    "own-proc": ["process.host.command-line"],
    "net-namespace": ["socket.tcp.ipv4", "socket.udp.ipv4", "proxy.direct.http"],
    "ipc-namespace": ["process.ipc.*"],
    "landlock": ["write.outside.fifo", "socket.unix.outside"],
    "landlock-reads": ["profile.late.folder", "profile.late.replaced"],
    "landlock-sockets": ["socket.unix.outside", "socket.unix.datagram"],
    "abstract-scope": ["socket.unix.abstract-network-policy"],
    "signal-scope": ["process.group.signal"],
    "filter-tiocsti": ["process.terminal.type*"],
    "filter-tioclinux": ["process.terminal.console"],
    "filter-group-priority": ["process.group.renice"],
    "filter-io-uring": ["socket.vsock.io-uring"],
    "filter-keyrings": ["profile.keyring.read", "profile.keyring.add", "profile.keyring.find"],
    "filter-families": ["socket.vsock.open"],
    "abi-2+filter-group-kill": ["process.group.signal"],
    "abi-2+filter-unix": ["socket.unix.outside", "socket.unix.abstract-network-policy"],
    "abi-2+filter-datagram-pairs": ["socket.unix.from-pair"],
    "capability-drop": ["process.privilege.admin"],
    "capability-drop+filter-mounts": ["git.mount.make-writable"],
    "descriptor-closing": ["process.handle.read", "process.handle.write", "process.handle.socket"],
}

# From this Landlock ABI on, Landlock does that job; before it, the filter does.
LEAST_ABI = {"landlock": 9, "landlock-sockets": 9, "abstract-scope": 9, "signal-scope": 6}

# Root's processes have more capabilities than the command, and the kernel shields them for that.
AS_ORDINARY_USER = {"filter-group-priority"}

NO_CASE = {
    "filter-mounts": "a second line: with no capabilities the calls fail anyway. "
    "Taken out together with capability-drop, it is caught",
    "uts-namespace": "a second line: changing the host name needs a capability that is dropped",
    "pid-namespace": "cannot be taken out: init refuses to run unless it is process 1",
    "own-dev": "cannot be taken out: it holds the stand-ins that the masks and pins mount",
}

# With an older Landlock the whole suite must be green, and show what that fallback costs.
NEED_OWN_SOCKET = {"usable.loopback.unix", "usable.python.forkserver"}
FALLBACKS = {"abi-2": NEED_OWN_SOCKET, "abi-6": NEED_OWN_SOCKET}
