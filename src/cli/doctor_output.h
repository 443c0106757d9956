/* What `sbx doctor` prints for a person. */
#ifndef SBX_CLI_DOCTOR_OUTPUT_H
#define SBX_CLI_DOCTOR_OUTPUT_H

#include "doctor/judge.h"

void sbx_print_checks(struct sbx_checks checks);
void sbx_print_repairs(struct sbx_arena *arena, struct sbx_strings done);
/* One line per area, its problems indented below it, and a closing count. */
void sbx_print_diagnosis(struct sbx_arena *arena, const struct sbx_diagnosis *diagnosis);

#endif
