"""System calls as they are, with no library between. For programs that tests run in the sandbox."""

import ctypes
import errno
import os
import platform
import struct

AT_FDCWD = -100
AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_EMPTY_PATH = 0x200, 0x400, 0x1000
NOREPLACE, EXCHANGE, WHITEOUT = 1, 2, 4
CLONE_FS = 0x200
KEPT_BY_ROOT = 0b1011  # CAP_CHOWN, CAP_DAC_OVERRIDE and CAP_FOWNER

ON_X86 = {"open": 2, "connect": 42, "bind": 49, "truncate": 76, "rename": 82, "mkdir": 83}
ON_X86 |= {"rmdir": 84, "creat": 85, "link": 86, "unlink": 87, "symlink": 88, "mknod": 133}
ON_X86 |= {"openat": 257, "mkdirat": 258, "mknodat": 259, "unlinkat": 263, "renameat": 264}
ON_X86 |= {"linkat": 265, "symlinkat": 266, "renameat2": 316}
ON_ARM = {"mknodat": 33, "mkdirat": 34, "unlinkat": 35, "symlinkat": 36, "linkat": 37}
ON_ARM |= {"renameat": 38, "truncate": 45, "openat": 56, "bind": 200, "connect": 203}
ON_ARM |= {"renameat2": 276}
NUMBERS = (ON_X86 if platform.machine() == "x86_64" else ON_ARM) | {"openat2": 437}

libc = ctypes.CDLL(None, use_errno=True)
libc.syscall.restype = ctypes.c_long


def call(name, *arguments):
    """The result, or the name of the error."""
    words = [ctypes.c_long(a) if isinstance(a, int) else os.fsencode(a) for a in arguments]
    result = libc.syscall(ctypes.c_long(NUMBERS[name]), *words)
    return errno.errorcode[ctypes.get_errno()] if result < 0 else result


def attempt(function, *arguments, **options):
    """The same for a function of Python's."""
    try:
        return function(*arguments, **options)
    except OSError as error:
        return errno.errorcode[error.errno]


def keep_only_the_sandboxes_capabilities():
    """So that root is the same root outside as inside."""
    kept = KEPT_BY_ROOT if os.geteuid() == 0 else 0
    header = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
    assert libc.capset(header, struct.pack("6I", kept, kept, 0, 0, 0, 0)) == 0
