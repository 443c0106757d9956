/* The table of checks. The verdicts, `--list` and docs/reference/checks.md all come from it. */
#ifndef SBX_DOCTOR_CHECKS_H
#define SBX_DOCTOR_CHECKS_H

#include "base/json.h"

/* From best to worst. */
enum sbx_health {
    SBX_HEALTH_OK,
    SBX_HEALTH_SKIP,
    SBX_HEALTH_WARN,
    SBX_HEALTH_FAIL,
    SBX_HEALTH_LEVELS,
};

/* doctor/expression.h has the syntax of `when`, `says` and `fix`. */
struct sbx_check_rule {
    enum sbx_health health;
    const char *subject; /* a path in the facts; if a list is there, each item is judged */
    const char *when;
    const char *says;
    const char *fix;    /* a sentence; each further line is a command to paste */
    const char *covers; /* the kinds of field failure that it detects, with spaces between */
};

enum {
    SBX_CHECK_MAX_RULES = 8
};

struct sbx_check {
    const char *id; /* "<area>.<name>" */
    const char *title;
    const char *os;    /* NULL: every one */
    const char *fine;  /* the summary when no rule applies */
    const char *codes; /* the errors that lead here, for searching the docs */
    struct sbx_check_rule rules[SBX_CHECK_MAX_RULES]; /* up to the first with no subject */
};

struct sbx_checks {
    const struct sbx_check **items;
    size_t count;
};

/* The parts of the table. Each ends with a NULL id. */
extern const struct sbx_check sbx_shared_checks[];
extern const struct sbx_check sbx_linux_checks[];
extern const struct sbx_check sbx_windows_setup_checks[];
extern const struct sbx_check sbx_windows_file_checks[];
extern const struct sbx_check sbx_windows_tool_checks[];

/* The checks that the patterns name, as an id, an area or a glob. With no pattern: all for `os`,
 * or for every OS if that is NULL. A pattern that names nothing is an error. */
bool sbx_checks_select(struct sbx_arena *arena, const char *os, struct sbx_strings patterns,
                       struct sbx_checks *checks, struct sbx_error *err);

size_t sbx_check_rule_count(const struct sbx_check *check);
/* A new reference: what `--list --json` prints. */
json_t *sbx_checks_to_json(struct sbx_arena *arena, struct sbx_checks checks);

const char *sbx_health_name(enum sbx_health health);
/* What comes before the first dot of an id or a path. */
const char *sbx_first_name(struct sbx_arena *arena, const char *dotted);

#endif
