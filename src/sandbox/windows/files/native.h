/* The documented calls of ntdll that no Win32 function stands for: opening a name relative to a
 * handle, and changing one file's descriptor without propagation. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_NATIVE_H
#define SBX_SANDBOX_WINDOWS_FILES_NATIVE_H

#include "base/windows/win32.h"

#include <winternl.h>

/* Only the driver kit's headers declare these two. */
NTSYSAPI NTSTATUS NTAPI NtQuerySecurityObject(HANDLE handle, SECURITY_INFORMATION parts,
                                              PSECURITY_DESCRIPTOR descriptor, ULONG size,
                                              ULONG *needed);
NTSYSAPI NTSTATUS NTAPI NtSetSecurityObject(HANDLE handle, SECURITY_INFORMATION parts,
                                            PSECURITY_DESCRIPTOR descriptor);

#endif
