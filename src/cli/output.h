/* Results go to stdout, messages and progress to stderr. */
#ifndef SBX_CLI_OUTPUT_H
#define SBX_CLI_OUTPUT_H

#include "base/json.h"

enum sbx_colour {
    SBX_PLAIN,
    SBX_GREEN,
    SBX_YELLOW,
    SBX_RED,
    SBX_BOLD,
};

/* The sequence that switches stdout to a colour; empty off a terminal or under NO_COLOR. */
const char *sbx_colour(enum sbx_colour colour);

/* These make their text printable. sbx_print_error returns `exit_code`. */
int sbx_print_error(const struct sbx_error *err, int exit_code);
void sbx_print_note(const char *message);
void sbx_print_warning(const char *message);
/* One line that the next call replaces, on a terminal only. NULL clears it. */
void sbx_print_progress(const char *message);

/* main checks that stdout took everything. */
void sbx_print_json(const json_t *value);

#endif
