/* Makes facts fit for a public bug report. */
#ifndef SBX_DOCTOR_REDACT_H
#define SBX_DOCTOR_REDACT_H

#include "base/json.h"

struct sbx_private_names {
    struct sbx_strings homes;
    struct sbx_strings users;
    struct sbx_strings hosts; /* with domain names */
};

/* What this machine calls its user, that user's home and itself. */
struct sbx_private_names sbx_private_names(struct sbx_arena *arena);
/* Per OS: the part of that which needs the system's own calls. */
void sbx_private_names_add_native(struct sbx_arena *arena, struct sbx_private_names *names);

/* In every text, replaces the names by "~", "<user>" and "<host>", and the numbers that tie a SID
 * to a machine or a domain by "<id>". */
void sbx_redact(struct sbx_arena *arena, json_t *facts, const struct sbx_private_names *names);

#endif
