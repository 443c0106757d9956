#ifndef SBX_DOCTOR_ACCESS_REASON_H
#define SBX_DOCTOR_ACCESS_REASON_H

#include "access/check.h"

/* What decided a Windows access check, as a clause. */
const char *sbx_access_reason(struct sbx_arena *arena, const struct sbx_access *access);

/* "Everyone" for a SID with a name, and else its text. */
const char *sbx_sid_label(struct sbx_arena *arena, const struct sbx_sid *sid);

#endif
