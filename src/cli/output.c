#include "cli/output.h"

#include "base/system.h"

#include <stdio.h>

#define LONGEST_PROGRESS 78 /* a wrapped line could not be replaced */

static bool progress_is_shown;

const char *sbx_colour(enum sbx_colour colour)
{
    static const char *const sequences[] = {
        [SBX_PLAIN] = "\033[0m", [SBX_GREEN] = "\033[32m", [SBX_YELLOW] = "\033[33m",
        [SBX_RED] = "\033[31m",  [SBX_BOLD] = "\033[1m",
    };
    struct sbx_arena arena = {0};
    bool wanted = !sbx_env_get(&arena, "NO_COLOR") && sbx_terminal_has_ansi(stdout);
    sbx_arena_free(&arena);
    return wanted ? sequences[colour] : "";
}

static void print_message(const char *prefix, const char *message)
{
    struct sbx_arena arena = {0};
    sbx_print_progress(NULL);
    fprintf(stderr, "%s%s\n", prefix, sbx_printable(&arena, message));
    fflush(stderr);
    sbx_arena_free(&arena);
}

int sbx_print_error(const struct sbx_error *err, int exit_code)
{
    print_message("sbx: ", err->message);
    if (err->fix[0])
        print_message("  ", err->fix);
    if (err->check)
        print_message("  Details: sbx doctor ", err->check);
    return exit_code;
}

void sbx_print_note(const char *message)
{
    print_message("sbx: ", message);
}

void sbx_print_warning(const char *message)
{
    print_message("sbx: warning: ", message);
}

void sbx_print_progress(const char *message)
{
    if ((!message && !progress_is_shown) || !sbx_terminal_has_ansi(stderr))
        return;
    struct sbx_arena arena = {0};
    const char *text = sbx_printable(&arena, message ? message : "");
    fprintf(stderr, "\r\033[K%.*s", LONGEST_PROGRESS, text);
    fflush(stderr);
    progress_is_shown = message != NULL;
    sbx_arena_free(&arena);
}

void sbx_print_json(const json_t *value)
{
    struct sbx_arena arena = {0};
    sbx_print_progress(NULL);
    fputs(sbx_json_dump(&arena, value), stdout);
    sbx_arena_free(&arena);
}
