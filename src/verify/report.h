/* The documents of `sbx verify --json`. Both functions return a new reference. */
#ifndef SBX_VERIFY_REPORT_H
#define SBX_VERIFY_REPORT_H

#include "verify/harness.h"

/* As reports/report.schema.json describes it. */
json_t *sbx_report_build(const struct sbx_verification *run);

json_t *sbx_report_list(const struct sbx_suite *suite);

/* The probe's words on one line, with placeholders as they are. */
const char *sbx_case_tried(struct sbx_arena *arena, const struct sbx_case *item);

#endif
