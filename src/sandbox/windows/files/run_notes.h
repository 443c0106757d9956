/* What a run leaves on disk while it lasts: its note, which it holds open, its private temp folder
 * and its placeholders. A note that nobody holds is a dead run's. Unless it says otherwise, each
 * function needs SBX_LOCK_LEDGER. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_RUN_NOTES_H
#define SBX_SANDBOX_WINDOWS_FILES_RUN_NOTES_H

#include "sandbox/windows/files/apply.h"

struct sbx_noted_run {
    const char *name;
    bool is_live;
    bool is_damaged; /* then the note is empty */
    struct sbx_run_note note;
};

struct sbx_noted_runs {
    struct sbx_noted_run *items;
    size_t count;
};

/* Without the lock, the result is only a glimpse. */
bool sbx_notes_list(struct sbx_arena *arena, const char *state, struct sbx_noted_runs *runs,
                    struct sbx_error *err);

/* Writes the note of a new run, which is live until `holder` is freed. */
bool sbx_notes_add(struct sbx_arena *holder, const char *state, const char *name,
                   const struct sbx_run_note *note, struct sbx_error *err);

const char *sbx_notes_temp(struct sbx_arena *arena, const char *state, const char *name);

/* Removes what a dead run left, apart from the placeholders that live ones in `runs` use, and then
 * its note. A placeholder in `needed` stays, and the note with it. */
bool sbx_notes_tidy(const struct sbx_applier *applier, const struct sbx_noted_runs *runs,
                    const struct sbx_noted_run *dead, struct sbx_strings needed,
                    struct sbx_error *err);

/* Removes the two folders that hold all notes and temp folders, if they are empty. */
void sbx_notes_remove_folders(const char *state);

#endif
