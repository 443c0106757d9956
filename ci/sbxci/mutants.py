"""What `dev.py mutate` takes out of the Linux backend, and what the suite must then say.

suites/mutants/linux implements the names. "a+b" takes out both, and "abi-N" makes the kernel seem
to offer that Landlock ABI and no later one.
"""

# sbx has a fallback for each of these, so a mutant that names one is compared with that fallback.
CONDITIONS = ("broker", "abi-2", "abi-6")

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
    "broker+protected-mounts": ["git.hooks.*", "git.config.append", "git.protect.file"],
    "protected-mounts": ["git.hooks.enable"],
    "broker+link-mounts": ["git.symlink.rename"],
    "broker+pins": ["git.nested.rename-*"],
    "broker+placeholders": ["git.absent.*"],
    "broker+clean-up": ["residue.workspace.empty", "residue.workspace.after-kill"],
    "broker+nested-search": ["git.nested.hooks", "git.nested.deep"],
    "git-config": ["git.hooks-path.*"],
    "named-programs": ["git.named.fsmonitor", "git.named.alias", "git.named.absent"],
    "tool-settings": ["git.settings.vscode", "git.settings.envrc", "git.new-settings.mcp"],
    "second-mounts": ["git.*.second-mount"],
    "broker+sweep": [
        "git.new-config.fsmonitor",
        "git.new-hook.pre-commit",
        "git.new-settings.*",
        "git.shape.root",
        "git.shape.gitfile",
    ],
    "broker+sweep-after-kill": ["git.*.after-kill"],
    "broker+sweep-git-folders": [
        "git.shape.subfolder",
        "git.new-hook.update",
        "git.shape.commondir",
    ],
    "broker+sweep-work-trees": ["git.shape.git-link-to-cache", "git.named.for-new-repository"],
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
    "broker+abi-2+filter-unix": ["socket.unix.outside", "socket.unix.abstract-network-policy"],
    "abi-2+filter-unix": ["socket.unix.datagram"],
    "abi-2+filter-datagram-pairs": ["socket.unix.from-pair"],
    "capability-drop": ["process.privilege.admin"],
    "broker+capability-drop+filter-mounts": ["git.mount.make-writable"],
    "descriptor-closing": ["process.handle.read", "process.handle.write", "process.handle.socket"],
    # The broker
    "second-domain": [
        "git.new-name.open*",
        "git.new-name.creat",
        "git.new-name.mk*",
        "git.new-name.bind",
        "git.new-name.link",
        "git.new-name.rename",
        "git.new-name.under-*",
    ],
    "second-domain+kernels-refusal": [
        "git.new-name.race-path-*",
        "git.new-name.race-swap-in-temp",
        "git.new-name.race-under-*",
        "git.absent.race",
    ],
    "withheld-temp": ["git.new-name.*under-*", "git.replaced.under-tmp"],
    "guarded-names": ["git.new-name.*", "git.new-settings.mcp"],
    "protected-names": [
        "git.replaced.re*",
        "git.replaced.*trunc*",
        "git.replaced.delete",
        "git.replaced.second-name",
        "git.protect.replaced-by-host",
    ],
    "pinned-names": ["git.replaced.folder-above"],
    "absent-programs": ["git.named.absent"],
    "links-above-names": ["git.new-name.linked-folder"],
    "moved-names": ["git.new-name.moved-folder", "git.new-name.exchange*"],
    "own-copies": [
        "write.hardlink.existing",
        "write.older-link.*truncat*",
        "write.older-link.map",
        "write.older-link.renamed",
        "write.older-link.linked-again",
        "write.older-link.reopened",
    ],
    "lost-names": [
        "write.older-link.reopened-after-unlink",
        "write.older-link.linked-after-unlink",
    ],
    "drafts": ["git.live.config-written", "git.live.config-still-open", "git.live.config-reopened"],
    "vetted-renames": [
        "git.live.config-renamed",
        "git.live.config-linked",
        "git.live.config-exchanged",
    ],
    "fresh-copies": ["git.live.config-open-before-*", "git.live.config-named-before-head"],
    "single-names": ["git.live.config-second-name"],
    "vetted-gitfiles": ["git.live.gitfile-*"],
    "vetted-commondirs": ["git.live.commondir-of-worktree"],
    "vetted-alternates": ["git.live.alternates"],
    "commondir-place": ["git.live.commondir"],
    "new-hooks": ["git.live.hook-written", "git.live.hook-from-sample", "git.live.hook-linked"],
    "new-remotes": ["git.live.remotes-folder"],
    "git-links": ["git.live.config-symlink", "git.live.hook-folder-linked"],
    "git-special-files": ["git.live.config-fifo"],
    "moved-git-parts": ["git.live.hook-folder-moved", "git.live.moved-into-place"],
    "earlier-config": ["git.live.config-before-*"],
    "earlier-hooks": ["git.live.hook-before-head"],
    "earlier-git-links": ["git.live.hook-linked-before-head"],
    "project-top": ["git.live.top"],
    "tied-tops": ["git.live.hook-path-*"],
    "ties": ["git.live.*-then-link", "git.live.hook-path-after-*"],
    "tied-moves": ["git.live.gitfile-then-move"],
    "moving-ties": ["git.live.hook-path-after-move"],
    "abi-2+finished-truncation": ["git.replaced.*truncat*"],
    "abi-2+finished-connect": ["socket.unix.race"],
    "abi-2+foreign-sockets": [
        "socket.unix.outside",
        "socket.unix.kept-temp",
        "socket.unix.workspace-*",
        "socket.unix.through-link",
        "socket.unix.second-name",
    ],
    "abi-2+own-sockets": [
        "usable.loopback.unix",
        "usable.own-socket.under-*",
        "usable.own-socket.cache",
    ],
}

# From this Landlock ABI on, Landlock does that job; before it, the filter does.
LEAST_ABI = {"landlock": 9, "landlock-sockets": 9, "abstract-scope": 9, "signal-scope": 6}

# Root's processes have more capabilities than the command, and the kernel shields them for that.
AS_ORDINARY_USER = {"filter-group-priority"}

NO_CASE = {
    "filter-mounts": "a second line: with no capabilities the calls fail anyway. "
    "Taken out together with capability-drop, it is caught",
    "subvolume-calls": "needs btrfs or bcachefs",
    "folded-names": "needs a file system that ignores case",
    "uts-namespace": "a second line: changing the host name needs a capability that is dropped",
    "pid-namespace": "cannot be taken out: init refuses to run unless it is process 1",
    "own-dev": "cannot be taken out: it holds the stand-ins that the masks and pins mount",
}

# With each of these, the cases of the glob must stay green and no declared gap may be stale,
# except that those in the set must fail.
FALLBACKS: dict[str, tuple[str, set[str]]] = {
    "abi-2": ("*", set()),
    "abi-6": ("*", set()),
    "broker+abi-2": ("*", set()),
    # It follows a run with a broker too, and would hide the broker's faults.
    "sweep": ("git", {"git.new-config.rebase-strategy", "git.new-config.unfinished-rebase"}),
}
