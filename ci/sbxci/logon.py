"""Starts a process as another Windows user, with that user's profile and variables."""

import ctypes
import os
import subprocess
from ctypes import byref, c_uint16, c_uint32, c_void_p, c_wchar_p
from pathlib import Path
from typing import BinaryIO

from sbxci import host, win32

LOGON_WITH_PROFILE = 0x1
CREATE_UNICODE_ENVIRONMENT = 0x400
STARTF_USESTDHANDLES = 0x100
WAIT_TIMEOUT = 258


class StartupInfo(ctypes.Structure):
    _fields_ = [
        ("size", c_uint32),
        ("reserved", c_wchar_p),
        ("desktop", c_wchar_p),
        ("title", c_wchar_p),
        ("window", c_uint32 * 7),
        ("flags", c_uint32),
        ("show", c_uint16),
        ("runtime_size", c_uint16),
        ("runtime_data", c_void_p),
        ("streams", c_void_p * 3),
    ]


class ProcessInformation(ctypes.Structure):
    _fields_ = [("process", c_void_p), ("thread", c_void_p), ("pid", c_uint32), ("tid", c_uint32)]


class Process:
    """As much of subprocess.Popen as a step needs."""

    def __init__(self, handle: int, pid: int) -> None:
        self.handle, self.pid = c_void_p(handle), pid

    def wait(self, timeout: float) -> int:
        ended = win32.dll("kernel32").WaitForSingleObject(self.handle, int(1000 * timeout))
        if ended == WAIT_TIMEOUT:
            raise subprocess.TimeoutExpired(str(self.pid), timeout)
        code = c_uint32()
        win32.call("kernel32", "GetExitCodeProcess", self.handle, byref(code))
        return code.value

    def kill(self) -> None:
        win32.dll("kernel32").TerminateProcess(self.handle, 1)


def start(
    user: str, password: str, command: host.Command, folder: Path, output: tuple[BinaryIO, BinaryIO]
) -> Process:
    line = ctypes.create_unicode_buffer(subprocess.list2cmdline(command))
    started = ProcessInformation()
    with open(os.devnull, "rb") as nothing:
        handles = [win32.inheritable_handle(file.fileno()) for file in (nothing, *output)]
        startup = StartupInfo(
            size=ctypes.sizeof(StartupInfo), flags=STARTF_USESTDHANDLES, streams=tuple(handles)
        )
        who = (user, ".", password, LOGON_WITH_PROFILE)
        what = (str(command[0]), line, CREATE_UNICODE_ENVIRONMENT, None, str(folder))
        win32.call(
            "advapi32", "CreateProcessWithLogonW", *who, *what, byref(startup), byref(started)
        )
    win32.call("kernel32", "CloseHandle", c_void_p(started.thread))
    return Process(started.process, started.pid)
