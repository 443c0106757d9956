#ifndef SBX_POLICY_TOML_H
#define SBX_POLICY_TOML_H

#include <jansson.h>

#ifdef __cplusplus
extern "C" {
#endif

struct sbx_toml_problem {
    unsigned line;
    char text[512];
};

/* A new reference, or NULL. Every TOML value becomes {"line": N, "value": V}: tables and arrays
 * hold such nodes, strings, integers and booleans are themselves, and the other types are null. */
json_t *sbx_toml_parse(const char *text, size_t size, struct sbx_toml_problem *problem);

#ifdef __cplusplus
}
#endif

#endif
