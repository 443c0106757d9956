/* A variable, as NAME=value, through the rules for secrets. */
#include "base/environment.h"
#include "policy/secrets.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static struct sbx_arena lasting;

/* Nothing is ever added or reordered. */
static bool is_left_of(const char *part, const char *whole)
{
    for (; *part && *whole; whole++)
        part += *part == *whole;
    return !*part;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct sbx_secret_rules *rules;
    if (!rules)
        rules = sbx_secret_rules(&lasting);
    struct sbx_arena arena = {0};
    const char *entry = sbx_copy_part(&arena, (const char *)data, size);
    const char *name = sbx_environment_name(&arena, entry), *value = entry + strlen(name);
    value += *value == '=';
    const char *shown = sbx_without_secret(&arena, rules, name, value);
    if (shown && !is_left_of(shown, value))
        abort();

    /* Whatever stands before it, a URL's password goes. */
    value =
        sbx_format(&arena, "%s https://user:\xff@host/", sbx_replace(&arena, value, "\xff", ""));
    shown = sbx_without_secret(&arena, rules, name, value);
    if (shown && strchr(shown, '\xff'))
        abort();
    sbx_arena_free(&arena);
    return 0;
}
