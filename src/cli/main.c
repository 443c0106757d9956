#include "base/system.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "sandbox/exit_codes.h"

#include <stdio.h>

struct command {
    const char *name;
    int (*run)(struct sbx_arena *arena, struct sbx_strings args);
    const char *summary;
};

static const struct command commands[] = {
    {"run", sbx_command_run, "run a command in the sandbox"},
    {"verify", sbx_command_verify, "test that the sandbox holds, and write a report"},
    {"diff", sbx_command_diff, "compare two reports of verify"},
    {"doctor", sbx_command_doctor, "find what keeps the sandbox from working, and the fix"},
    {"explain", sbx_command_explain, "say whether the sandbox may use a path or a host, and why"},
    {"profiles", sbx_command_profiles, "list the profiles, or print one"},
    {"cache", sbx_command_cache, "list the workspaces' caches, or remove the unused ones"},
    {"setup", sbx_command_setup,
     "create, check or remove the Windows accounts, or the AppArmor profile"},
};

static void print_usage(FILE *stream)
{
    fputs("Usage: sbx COMMAND [OPTIONS]\n\n"
          "sbx confines a command, and proves that the confinement holds.\n"
          "Its packages are called sbx-confine; Docker's sbx is another program.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < SBX_COUNT(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nEach command has --help, and sbx --version prints the version.\n\n"
          "Examples:\n  sbx run -- make test\n  sbx run --profile claude --git -- claude\n",
          stream);
}

static int dispatch(struct sbx_arena *arena, struct sbx_strings args)
{
    if (args.count < 2) {
        print_usage(stderr);
        return SBX_EXIT_BAD_INPUT;
    }
    const char *name = args.items[1];
    if (sbx_equal(name, "--version")) {
        puts("sbx " SBX_VERSION);
        return SBX_EXIT_FINE;
    }
    if (sbx_equal(name, "--help") || sbx_equal(name, "-h")) {
        print_usage(stdout);
        return SBX_EXIT_FINE;
    }
    struct sbx_strings rest = {0};
    for (size_t i = 2; i < args.count; i++)
        sbx_strings_add(arena, &rest, args.items[i]);
    for (size_t i = 0; i < SBX_COUNT(commands); i++)
        if (sbx_equal(name, commands[i].name))
            return commands[i].run(arena, rest);
    if (sbx_command_internal && sbx_equal(name, "internal"))
        return sbx_command_internal(arena, rest);

    struct sbx_error err;
    sbx_fail(&err, "unknown command %s", name);
    sbx_advise(&err, NULL, "See sbx --help.");
    return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
}

int main(int argc, char **argv)
{
    struct sbx_arena arena = {0};
    struct sbx_strings args = sbx_program_start(&arena, argc, argv);
    int exit_code = dispatch(&arena, args);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        struct sbx_error err;
        sbx_fail(&err, "cannot write the result to standard output: it is closed or full");
        bool is_run = args.count > 1 && sbx_equal(args.items[1], "run");
        exit_code = sbx_print_error(&err, is_run ? SBX_EXIT_REFUSED : SBX_EXIT_BAD_INPUT);
    }
    sbx_arena_free(&arena);
    return exit_code;
}
