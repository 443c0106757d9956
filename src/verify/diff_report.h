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
    bool adds_up;    /* the summary gives the counts that the whole report's results have */
};

/* Refuses what is not a whole report. `name` is for errors. */
bool sbx_saved_report_take(struct sbx_arena *arena, const char *name, json_t *root,
                           struct sbx_saved_report *report, struct sbx_error *err);
bool sbx_saved_report_load(struct sbx_arena *arena, const char *path,
                           struct sbx_saved_report *report, struct sbx_error *err);

/* Keeps the results that a pattern of --only selects in either report, so that a case which moved
 * to another family is not taken for gone. A pattern that selects nothing is an error. */
bool sbx_saved_reports_select(struct sbx_arena *arena, struct sbx_saved_report *before,
                              struct sbx_saved_report *after, struct sbx_strings patterns,
                              struct sbx_error *err);

#endif
