/* Reads a report that `sbx verify` saved, for comparison. A report may come from anyone. */
#ifndef SBX_VERIFY_DIFF_REPORT_H
#define SBX_VERIFY_DIFF_REPORT_H

#include "base/json.h"

#define SBX_SAVED_REPORT_MAX_BYTES ((size_t)64 << 20)
#define SBX_SAVED_REPORT_MAX_RESULTS 10000

/* The arena owns the JSON. Every field that the comparison reads is there, with the right type. */
struct sbx_saved_report {
    json_t *root;
    json_t *results; /* in the report's order */
    json_t *by_id;   /* an object over the same results */
};

/* Refuses what is not a whole report. `name` is for errors. */
bool sbx_saved_report_take(struct sbx_arena *arena, const char *name, json_t *root,
                           struct sbx_saved_report *report, struct sbx_error *err);
bool sbx_saved_report_load(struct sbx_arena *arena, const char *path,
                           struct sbx_saved_report *report, struct sbx_error *err);

/* Whether the report's summary gives the counts that its results have. */
bool sbx_saved_report_adds_up(const struct sbx_saved_report *report);

#endif
