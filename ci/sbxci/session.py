"""Lets another account use this Windows session, as it could use a session of its own."""

import ctypes
import os
from ctypes import byref, c_uint16, c_uint32, c_void_p, c_wchar_p

from sbxci import win32

DACL = 0x4
READ_AND_WRITE_DACL = 0x20000 | 0x40000
DESKTOP_READ_AND_WRITE_OBJECTS = 0x1 | 0x80  # OpenDesktop wants them beside those
UOI_NAME = 2
WINSTA_ALL, DESKTOP_ALL, DIRECTORY_ALL = 0xF037F, 0xF01FF, 0xF000F
LARGEST_DESCRIPTOR = 1 << 17


class UnicodeString(ctypes.Structure):
    _fields_ = [("size", c_uint16), ("room", c_uint16), ("text", c_wchar_p)]


class ObjectAttributes(ctypes.Structure):
    _fields_ = [
        ("size", c_uint32),
        ("root", c_void_p),
        ("name", ctypes.POINTER(UnicodeString)),
        ("flags", c_uint32),
        ("security", c_void_p * 2),
    ]


def dacl_of(handle: c_void_p) -> str:
    stored, size, text = ctypes.create_string_buffer(LARGEST_DESCRIPTOR), c_uint32(), c_wchar_p()
    win32.call(
        "advapi32", "GetKernelObjectSecurity", handle, DACL, stored, len(stored), byref(size)
    )
    to_text = "ConvertSecurityDescriptorToStringSecurityDescriptorW"
    win32.call("advapi32", to_text, stored, 1, DACL, byref(text), None)
    return text.value or ""


def allow(handle: c_void_p, sid: str, rights: int) -> None:
    # An object with no DACL is open to everyone, and a first entry would close it.
    if not (dacl := dacl_of(handle)) or "NO_ACCESS_CONTROL" in dacl:
        return
    wider, from_text = c_void_p(), "ConvertStringSecurityDescriptorToSecurityDescriptorW"
    win32.call("advapi32", from_text, f"{dacl}(A;;{rights:#x};;;{sid})", 1, byref(wider), None)
    win32.call("advapi32", "SetKernelObjectSecurity", handle, DACL, wider)


def open_named_objects(session: int) -> c_void_p:
    path = rf"\Sessions\{session}\BaseNamedObjects"
    name, handle = UnicodeString(2 * len(path), 2 * len(path), path), c_void_p()
    attributes = ObjectAttributes(ctypes.sizeof(ObjectAttributes), name=ctypes.pointer(name))
    ntdll = win32.dll("ntdll")
    status = ntdll.NtOpenDirectoryObject(byref(handle), READ_AND_WRITE_DACL, byref(attributes))
    if status < 0:
        raise win32.failure("NtOpenDirectoryObject", ntdll.RtlNtStatusToDosError(status))
    return handle


def name_of(getter: str, *arguments: int) -> str:
    handle, name = win32.call_for_handle("user32", getter, *arguments), (ctypes.c_wchar * 260)()
    size = ctypes.sizeof(name)
    win32.call("user32", "GetUserObjectInformationW", handle, UOI_NAME, name, size, None)
    return str(name.value)


def open_station() -> c_void_p:
    name = name_of("GetProcessWindowStation")
    return win32.call_for_handle("user32", "OpenWindowStationW", name, False, READ_AND_WRITE_DACL)


def open_desktop() -> c_void_p:
    name = name_of("GetThreadDesktop", win32.dll("kernel32").GetCurrentThreadId())
    rights = READ_AND_WRITE_DACL | DESKTOP_READ_AND_WRITE_OBJECTS
    return win32.call_for_handle("user32", "OpenDesktopW", name, 0, False, rights)


def admit(sid: str) -> None:
    """To the named objects, the window station and the desktop, until the session ends."""
    session = c_uint32()
    win32.call("kernel32", "ProcessIdToSessionId", os.getpid(), byref(session))
    # Session 0 uses the machine's directory, which is open already.
    if session.value:
        allow(open_named_objects(session.value), sid, DIRECTORY_ALL)
    allow(open_station(), sid, WINSTA_ALL)
    allow(open_desktop(), sid, DESKTOP_ALL)
