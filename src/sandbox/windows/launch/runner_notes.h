/* Which commands of an account may be alive, and where their runners are. Each elevated run has a
 * note in the logon folder, and two jobs that are named after it. The command's job kills on close,
 * so a note counts for just as long as that name exists, however its sbx ended. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_RUNNER_NOTES_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_RUNNER_NOTES_H

#include "base/windows/win32.h"

enum {
    /* How long to wait for a run that is on its way out, and how often to look. */
    SBX_NOTE_PATIENCE_MS = 10000,
    SBX_NOTE_PAUSE_MS = 20,
};

struct sbx_runner_note {
    const char *path;
    const char *runner_job;
    const char *command_job;
};

struct sbx_runner_notes {
    struct sbx_runner_note *items;
    size_t count;
};

/* Only chooses the names. The arena deletes the note, so make the jobs in it after this call. */
bool sbx_runner_note_name(struct sbx_arena *arena, const char *folder, const char *account,
                          struct sbx_runner_note *note, struct sbx_error *err);
/* Under the logon lock, once both jobs exist and the runner is closed to its account. */
bool sbx_runner_note_write(const struct sbx_runner_note *note, HANDLE runner,
                           struct sbx_error *err);
/* Once the command's job is empty for good. */
void sbx_runner_note_withdraw(const struct sbx_runner_note *note);

/* The notes that count, of an account or (NULL) of all. Deletes those that do not. */
bool sbx_runner_notes_find(struct sbx_arena *arena, const char *folder, const char *account,
                           struct sbx_runner_notes *live, struct sbx_error *err);
/* The very process that was noted, fit to be a parent, and its job. The arena closes both. */
bool sbx_runner_note_open(struct sbx_arena *arena, const struct sbx_runner_note *note,
                          HANDLE *runner, HANDLE *job, struct sbx_error *err);
/* Waits until no note is left. */
bool sbx_runner_notes_clear(const char *folder, struct sbx_error *err);

#endif
