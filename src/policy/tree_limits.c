#include "policy/tree_limits.h"

#include "policy/policy.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NO_LIMIT "none"
#define MOST_PROCESSES 4000000 /* Linux has few more process ids */
#define LEAST_MEMORY (UINT64_C(1) << 20)
#define MOST_MEMORY (UINT64_C(1) << 50)
#define LARGEST_PAGE (UINT64_C(64) << 10)

/* These two give 0 for a text that they do not take. */

static uint64_t parse_count(const char *text)
{
    uint64_t count = text[strspn(text, DIGITS)] ? 0 : strtoull(text, NULL, 10);
    return count <= MOST_PROCESSES ? count : 0;
}

static uint64_t parse_size(const char *text)
{
    static const char units[] = "KMGT";
    char *end;
    double size = strtod(text, &end);
    if (end != text + strspn(text, DIGITS "."))
        return 0;
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        size *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
        end++;
    }
    bool is_whole =
        !*end || sbx_equal_ignoring_case(end, "B") || (unit && sbx_equal_ignoring_case(end, "iB"));
    if (!is_whole || size < (double)LEAST_MEMORY || size > (double)MOST_MEMORY)
        return 0;
    return (uint64_t)size / LARGEST_PAGE * LARGEST_PAGE;
}

static bool resolve(struct sbx_rules given, uint64_t (*parse)(const char *text), const char *wanted,
                    uint64_t *limit, struct sbx_error *err)
{
    if (!given.count || sbx_equal(given.items[0].path, NO_LIMIT))
        return true;
    *limit = parse(given.items[0].path);
    if (*limit)
        return true;
    sbx_fail(err, "%s: %s is no %s", given.items[0].origin, given.items[0].path, wanted);
    return sbx_advise(err, "config.valid", "For no limit, write " NO_LIMIT ".");
}

bool sbx_resolve_tree_limits(struct sbx_policy *policy, struct sbx_error *err)
{
    return resolve(policy->given[SBX_OPTION_MAX_PROCESSES], parse_count,
                   "number of processes from 1 to 4000000", &policy->limits.processes, err) &&
           resolve(policy->given[SBX_OPTION_MAX_MEMORY], parse_size,
                   "size from 1M to 1024T, such as 512M or 4G", &policy->limits.memory, err);
}
