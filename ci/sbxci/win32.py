"""Calls into Windows' DLLs. The module can be imported anywhere."""

import ctypes
import functools
import os
import sys
from typing import Any

from sbxci.host import Failure


@functools.cache
def dll(name: str) -> Any:
    if sys.platform != "win32":
        raise Failure(f"{name}.dll is part of Windows")
    return ctypes.WinDLL(name, use_last_error=True)


def failure(function: str, code: int | None = None) -> Failure:
    """For the code that a call returned, or else for the last error."""
    if sys.platform != "win32":
        return Failure(f"{function} failed")
    code = ctypes.get_last_error() if code is None else code
    return Failure(f"{function} failed with {code}: {ctypes.FormatError(code)}")


def call(library: str, function: str, *arguments: object) -> None:
    """For a function that returns a BOOL. A handle must be a c_void_p, to keep its 64 bits."""
    if not getattr(dll(library), function)(*arguments):
        raise failure(function)


def call_for_handle(library: str, function: str, *arguments: object) -> ctypes.c_void_p:
    entry = getattr(dll(library), function)
    entry.restype = ctypes.c_void_p
    if not (handle := entry(*arguments)):
        raise failure(function)
    return ctypes.c_void_p(handle)


def inheritable_handle(descriptor: int) -> int:
    if sys.platform != "win32":
        raise Failure("only Windows has handles")
    import msvcrt

    handle = msvcrt.get_osfhandle(descriptor)
    os.set_handle_inheritable(handle, True)
    return handle
