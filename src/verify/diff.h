/* What changed between two reports, judged from their results alone. */
#ifndef SBX_VERIFY_DIFF_H
#define SBX_VERIFY_DIFF_H

#include "verify/diff_report.h"

/* In the order in which they are shown. The first three are the regressions. */
enum sbx_change_kind {
    SBX_CHANGE_FAILING, /* is newly a fail, an error or a known gap */
    SBX_CHANGE_SKIPPED, /* passed, and is now a skip */
    SBX_CHANGE_GONE,    /* passed, and is now absent */
    SBX_CHANGE_FIX,     /* did not pass and now does */
    SBX_CHANGE_NEW,
    SBX_CHANGE_REMOVED,
    SBX_CHANGE_OTHER, /* is now skipped, or kept its status under another definition */
    SBX_CHANGE_KINDS,
};

struct sbx_change {
    const char *id;
    json_t *before; /* the result in the old report, or NULL */
    json_t *after;
    bool redefined;
};

struct sbx_changes {
    struct sbx_change *items;
    size_t count;
};

struct sbx_diff {
    struct sbx_changes changes[SBX_CHANGE_KINDS];
    size_t unchanged;
    size_t still_failing;     /* the unchanged cases that are a fail or an error */
    struct sbx_strings notes; /* how the two runs differ otherwise; the reports' own text */
};

struct sbx_diff sbx_diff_reports(struct sbx_arena *arena, const struct sbx_saved_report *before,
                                 const struct sbx_saved_report *after);

size_t sbx_diff_regressions(const struct sbx_diff *diff);

/* A sbx-diff/1 document, which the arena owns. */
json_t *sbx_diff_to_json(struct sbx_arena *arena, const struct sbx_diff *diff);

/* What a result's control, probe and witness showed, on one line that is safe on a terminal. */
const char *sbx_diff_evidence(struct sbx_arena *arena, const json_t *result);

#endif
