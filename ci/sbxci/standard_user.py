"""A Windows account with no administrator rights, for the length of a CI leg.

PowerShell 7 cannot load New-LocalUser before Windows 11 24H2, so this calls Windows itself.
"""

import ctypes
import os
import secrets
import tempfile
from ctypes import byref, c_uint32, c_void_p, c_wchar_p
from pathlib import Path
from typing import BinaryIO

from sbxci import host, logon, win32
from sbxci.host import Failure
from sbxci.steps import STANDARD_USER

USER_PRIV_USER = 1
UF_SCRIPT, UF_NORMAL_ACCOUNT, UF_DONT_EXPIRE_PASSWD = 0x1, 0x200, 0x10000
ERROR_MEMBER_IN_ALIAS = 1378
USERS = "S-1-5-32-545"
LONGEST_NAME = 257


class UserInfo1(ctypes.Structure):
    _fields_ = [
        ("name", c_wchar_p),
        ("password", c_wchar_p),
        ("password_age", c_uint32),
        ("privilege", c_uint32),
        ("home", c_wchar_p),
        ("comment", c_wchar_p),
        ("flags", c_uint32),
        ("script", c_wchar_p),
    ]


def manage(function: str, *arguments: object, also_fine: int = 0) -> None:
    """Calls one of the Net functions, for this machine."""
    if (code := getattr(win32.dll("netapi32"), function)(None, *arguments)) not in (0, also_fine):
        raise win32.failure(function, code)


def look_up(function: str, key: object, answer: object) -> None:
    domain, kind = ctypes.create_unicode_buffer(LONGEST_NAME), c_uint32()
    room, domain_room = c_uint32(LONGEST_NAME), c_uint32(LONGEST_NAME)
    rest = (byref(room), domain, byref(domain_room), byref(kind))
    win32.call("advapi32", function, None, key, answer, *rest)


def name_of(sid_text: str) -> str:
    """A built-in group's name depends on the language of Windows."""
    sid, name = c_void_p(), ctypes.create_unicode_buffer(LONGEST_NAME)
    win32.call("advapi32", "ConvertStringSidToSidW", sid_text, byref(sid))
    look_up("LookupAccountSidW", sid, name)
    return name.value


def sid_of(name: str) -> str:
    sid, text = ctypes.create_string_buffer(LONGEST_NAME), c_wchar_p()
    look_up("LookupAccountNameW", name, sid)
    win32.call("advapi32", "ConvertSidToStringSidW", sid, byref(text))
    return str(text.value)


class StandardUser:
    def __init__(self) -> None:
        # The prefix meets any complexity rule.
        self.password = "aA1-" + secrets.token_urlsafe(24)
        flags = UF_SCRIPT | UF_NORMAL_ACCOUNT | UF_DONT_EXPIRE_PASSWD
        account = UserInfo1(STANDARD_USER, self.password, privilege=USER_PRIV_USER, flags=flags)
        manage("NetUserAdd", 1, byref(account), None)

    def join_users(self) -> None:
        members = byref(c_wchar_p(STANDARD_USER))
        group = name_of(USERS)
        manage("NetLocalGroupAddMembers", group, 3, members, 1, also_fine=ERROR_MEMBER_IN_ALIAS)

    def start(
        self, command: host.Command, folder: Path, stdout: BinaryIO, stderr: BinaryIO
    ) -> logon.Process:
        return logon.start(STANDARD_USER, self.password, command, folder, (stdout, stderr))

    def ask_shell(self, *words: str) -> str:
        """What a command of cmd.exe prints for this user. The first logon makes the profile."""
        command = [os.environ["COMSPEC"], "/d", "/u", "/c", *words]
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            with (path := Path(folder, "output")).open("wb") as file:
                code = self.start(command, Path(os.environ["SYSTEMROOT"]), file, file).wait(120)
            printed = path.read_text(encoding="utf-16-le", errors="replace").strip()
        if code:
            raise Failure(f"`{' '.join(words)}` exited {code} for {STANDARD_USER}: {printed}")
        return printed

    def delete(self) -> None:
        try:
            win32.call("userenv", "DeleteProfileW", sid_of(STANDARD_USER), None, None)
        finally:
            manage("NetUserDel", STANDARD_USER)
