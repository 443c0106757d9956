/* Shared by the fakes of tokens, desktops, jobs and process creation.
 *
 *   state/quirks.json     set by tests: {"ignores": what the machine accepts and does not do,
 *                         "runner": how the runner misbehaves,
 *                         "caller": "administrator"|"service"|"in a job with UI limits"|
 *                         "without a console",
 *                         "console": "before 1809",
 *                         "runner_child": what goes wrong with a runner's child, see
 * runner_child.c} state/launches.json   a log: "launches" (commands), "runners", "jobs" and
 * "connects" state/session.json    the DACLs of the session's objects, while changed
 *   process-<id>-<time>   a process's token and the DACLs of its objects
 *
 * A token is a JSON object: user, owner, enabled, deny_only, restricting, write_restricted,
 * privileges, integrity, session if it is not this one, and the descriptors default_dacl and self
 * in hex. */
#ifndef SBX_FAKE_WIN32_PROCESSES_H
#define SBX_FAKE_WIN32_PROCESSES_H

#include "fake_win32/fake.h"

#define FAKE_LOGON_SID "S-1-5-5-0-4711"

/* Sets the last error and returns FALSE. */
BOOL fake_refuse(DWORD error);
bool fake_quirk(const char *kind, const char *value);
/* Appends to a list in state/launches.json, and takes the reference. */
void fake_log(const char *list, json_t *entry);

/* Memory for the life of the process. Only its main thread reaches these fakes. */
extern struct sbx_arena fake_heap;

bool fake_handle_has(HANDLE handle, DWORD rights);
bool fake_list_has(const json_t *list, const char *text);

/* Descriptors travel as hex. Generic rights are mapped when one is stored on an object. */
const char *fake_hex_of_sddl(const char *sddl);
const char *fake_hex_of_descriptor(const struct sbx_descriptor *descriptor);
struct sbx_descriptor fake_descriptor_of_hex(const char *hex);
struct sbx_descriptor fake_descriptor_of(PSECURITY_DESCRIPTOR given);
/* The descriptor that an object of this type has when `owner` makes it with that DACL. */
const char *fake_stored(const char *type, const char *owner, struct sbx_descriptor descriptor);
/* Which of the rights that matter the token would be granted, each asked for alone. */
uint32_t fake_granted(const char *type, const char *hex, const json_t *token);
struct sbx_token fake_model_token(const json_t *token);

/* {"token", "Process", "Thread"}. A process that the fake did not start is the real user's. */
json_t *fake_process_load(DWORD id);
void fake_process_save(DWORD id, const json_t *record);
/* It gets the user's logon SID, unless one is among the groups. */
json_t *fake_new_token(const char *user, const json_t *groups);

/* The steps of starting a process: its record, an environment that leads to this machine, and the
 * log entry, after which it may run. */
json_t *fake_new_record(json_t *token, const STARTUPINFOW *startup,
                        const SECURITY_ATTRIBUTES *process, const SECURITY_ATTRIBUTES *thread);
wchar_t *fake_with_machine(const wchar_t *block);
void fake_note_start(const char *list, const json_t *record, const wchar_t *program,
                     const wchar_t *block, DWORD flags, const PROCESS_INFORMATION *created);

/* Whether these arguments of CreateProcessW name another parent, and that call if they do. */
bool fake_names_parent(DWORD flags, const STARTUPINFOW *startup);
BOOL fake_create_runner_child(LPCWSTR program, LPWSTR line, SECURITY_ATTRIBUTES *process,
                              SECURITY_ATTRIBUTES *thread, BOOL inherit, DWORD flags, void *block,
                              LPCWSTR folder, STARTUPINFOW *startup, PROCESS_INFORMATION *created);

/* {"limits", "processes", "memory"} of a job that this process has limited and that holds that
 * one, or NULL. */
json_t *fake_tree_limits_of(DWORD id);

/* Ends or hangs this process, if it is a runner that cannot reach its desktop or its pipe. */
void fake_check_runner_loads(const json_t *record);
/* Whether a process with this token can attach to the window station and to that desktop. */
bool fake_can_attach(const json_t *token, const char *desktop);
/* Whether this process's child, with that token and those creation flags, gets past its console. */
bool fake_gets_console(const json_t *token, DWORD flags);
/* What Windows makes of a DACL that it is given for an object other than a file. */
void fake_rearrange(struct sbx_acl *dacl);

/* The token behind a handle, or NULL if it is Wine's own. Save it after a change. */
json_t *fake_token_of(HANDLE handle);
void fake_token_save(HANDLE handle, json_t *token);
/* A handle to a token that is in no process yet. */
HANDLE fake_token_handle(json_t *token, DWORD rights);
/* The token that this thread impersonates, or else the process's. */
json_t *fake_effective_token(void);

/* Hex; NULL for a desktop that is not open in any process. `name` is an lpDesktop. */
const char *fake_desktop_descriptor(const wchar_t *name);
/* `type` is "WindowStation", "Directory" or, for the user's own, "Desktop". */
const char *fake_session_descriptor(const char *type);

#endif
