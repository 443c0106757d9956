/* A stand-in for the Win32 calls that Wine accepts and ignores. It is linked into test executables
 * only. Its machine is the folder that SBX_FAKE_MACHINE names, and outlives processes:
 *
 *   state/<part>.json   accounts, filters and so on: one document for each part of the fake
 *   files/<file ID>     security descriptors
 *   disk/               Users/user, ProgramData and Program Files, as the known folders
 *   calls, changes      one line for each faked call, and for each change
 *   fault               "fail N": call N fails. "end N": the process ends after change N.
 *   switches            one name a line: see fake_switch
 *   switches-met        those of them that a program has asked about
 *
 * Calls and changes count from 1, over all processes. */
#ifndef SBX_FAKE_WIN32_FAKE_H
#define SBX_FAKE_WIN32_FAKE_H

#include "access/check.h"
#include "base/json.h"
#include "base/windows/win32.h"

#define FAKE_MACHINE_VARIABLE "SBX_FAKE_MACHINE"

enum {
    FAKE_EXIT_ENDED = 99, /* by the "end" fault */
    FAKE_EXIT_MISUSE = 98,
    FAKE_ERROR = ERROR_NO_SYSTEM_RESOURCES, /* what a call that is made to fail should report */
};

#define FAKE_STATUS ((LONG)0xC000009A) /* the same as an NTSTATUS */

/* Put after `static ... WINAPI fake_Name(...)`: all calls of Name in this executable go there. The
 * jump serves callers whose header does not declare Name as imported. */
#define FAKE_IMPORT(name)                                                                          \
    __typeof__(name) *__imp_##name = fake_##name;                                                  \
    __asm__(".section .text$fake,\"x\"\n.globl " #name "\n" #name ": jmp *__imp_" #name            \
            "(%rip)\n.text")

/* Wine's own: FAKE_REAL(L"kernel32.dll", CreateFileW)(...). */
#define FAKE_REAL(module, name) ((__typeof__(name) *)fake_real(module, #name))
sbx_function fake_real(const wchar_t *module, const char *name);

/* First in every faked call. True: fail now, changing nothing; the last error is FAKE_ERROR. */
bool fake_fails(const char *call);
/* After every change to the machine. May end the process. Keeps the last error. */
void fake_changed(const char *call);
/* For a use of the API that Windows would not report, but that is a bug. Ends the process. */
_Noreturn void fake_misuse(const char *format, ...) SBX_PRINTF(1, 2);

/* Where nobody knows what Windows does, the fake has both answers. This says whether a test chose
 * the one called `name`, a short statement such as "a logon has its own logon SID". Ask only at the
 * point where the answer matters: the test fails unless some program gets there. Counts as no call,
 * keeps the last error, and is safe on any thread. */
bool fake_switch(const char *name);

/* One lock for the machine, over threads and processes. It nests. */
void fake_lock(void);
void fake_unlock(void);

/* The arena owns the document, which is {} until it is first saved. Lock around an update. */
json_t *fake_load(struct sbx_arena *arena, const char *part);
void fake_save(const char *part, const json_t *document);

/* A path in the machine's folder; "" gives the folder. */
const char *fake_path(struct sbx_arena *arena, const char *tail);
/* Whole files, past the fake. Reading gives false if there is none. */
bool fake_read(struct sbx_arena *arena, const char *path, struct sbx_buffer *content);
void fake_write(const char *path, const void *bytes, size_t size);

/* Who this process is to the file system: by default Wine's user, as a standard user. */
struct sbx_token fake_file_token(struct sbx_arena *arena);
/* Another identity from now on. The first enabled SID owns new files. The lists must last. */
void fake_set_file_token(const struct sbx_token *token);

bool fake_is_file(HANDLE handle);
/* Get- and SetKernelObjectSecurity for a file, with no call counted. They return the error. */
DWORD fake_file_get_security(HANDLE file, SECURITY_INFORMATION parts, void *buffer, DWORD size,
                             DWORD *needed);
DWORD fake_file_set_security(HANDLE file, SECURITY_INFORMATION parts, PSECURITY_DESCRIPTOR wish);
/* The descriptor of an open file or folder, with no check of rights and no call counted. */
struct sbx_descriptor fake_file_descriptor(struct sbx_arena *arena, HANDLE file);
/* Whether `token` would be granted `access` to a path. False if it does not exist. */
bool fake_file_allows(const char *path, const struct sbx_token *token, uint32_t access);

#endif
