#ifndef SBX_DOCTOR_MIGRATE_H
#define SBX_DOCTOR_MIGRATE_H

#include "base/json.h"

/* Gives saved facts what the checks have come to ask for since they were saved. */
void sbx_facts_migrate(json_t *facts);

#endif
