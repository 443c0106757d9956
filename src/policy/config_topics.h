/* A key that sbx does not know may still be meant to confine the command. */
#ifndef SBX_POLICY_CONFIG_TOPICS_H
#define SBX_POLICY_CONFIG_TOPICS_H

#include "base/error.h"

#include <jansson.h>

/* Refuses a key that speaks of the sandbox, the network or permissions, and that sbx does not
 * read. `values` is the top table, as sbx_toml_parse gives it. */
bool sbx_config_check_topics(const char *file, const json_t *values, struct sbx_error *err);

/* Whether a key is one that lists hosts, ports or sockets. Sets the advice if so. */
bool sbx_config_advise_on_hosts(const char *key, struct sbx_error *err);

#endif
