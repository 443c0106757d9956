/* Fills in a launcher's templates for one launch. */
#ifndef SBX_VERIFY_COMMAND_H
#define SBX_VERIFY_COMMAND_H

#include "verify/fixture.h"
#include "verify/subject.h"

/* Writes the launcher's files into the fixture, adds its variables to *env, and gives the words
 * that go before the probe's. `policy` is a case's, or NULL. */
bool sbx_command_prepare(const struct sbx_subject *subject, struct sbx_fixture *fixture,
                         const char *workspace, json_t *policy, struct sbx_strings *words,
                         struct sbx_strings *env, struct sbx_error *err);

#endif
