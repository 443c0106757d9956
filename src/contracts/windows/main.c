/* sbx-contracts.exe: tests what sbx assumes about Windows. */
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "contracts/windows/output.h"
#include "contracts/windows/roles.h"
#include "contracts/windows/trial.h"

#include <stdlib.h>
#include <string.h>

enum {
    EXIT_DIFFERS = 1,
    EXIT_USAGE = 2,
    DEFAULT_TIMEOUT_SECONDS = 60,
    LONGEST_TIMEOUT_SECONDS = 3600,
};

static const char usage[] =
    "Usage: sbx-contracts [--json] [--list] [ID...]\n"
    "\n"
    "Tests what sbx assumes about Windows, on decoys of its own, and prints what it saw.\n"
    "An ID may be a pattern, such as job.*. With none, every contract runs.\n"
    "\n"
    "  --json             print one JSON document\n"
    "  --list             list the contracts, and run none\n"
    "  --scratch DIR      make the decoys in this folder (default: the temp folder)\n"
    "  --timeout SECONDS  the limit for each contract (default: 60)\n"
    "  --version\n"
    "  -h, --help\n"
    "\n"
    "Exits 1 if a contract differs or is an error, and 2 for bad usage.\n";

struct options {
    bool json;
    bool list;
    bool help;
    bool version;
    const char *scratch;
    unsigned long timeout_seconds;
    struct sbx_strings patterns;
};

static bool parse_timeout(const char *text, unsigned long *seconds, struct sbx_error *err)
{
    *seconds = strtoul(text, NULL, 10);
    if (text[strspn(text, "0123456789")] || *seconds < 1 || *seconds > LONGEST_TIMEOUT_SECONDS)
        return sbx_fail(err, "--timeout takes 1 to %d seconds, not '%s'", LONGEST_TIMEOUT_SECONDS,
                        text);
    return true;
}

static bool parse(struct sbx_arena *arena, struct sbx_strings args, struct options *options,
                  struct sbx_error *err)
{
    for (size_t i = 1; i < args.count; i++) {
        const char *word = args.items[i];
        if (sbx_equal(word, "--json")) {
            options->json = true;
        } else if (sbx_equal(word, "--list")) {
            options->list = true;
        } else if (sbx_equal(word, "--help") || sbx_equal(word, "-h")) {
            options->help = true;
        } else if (sbx_equal(word, "--version")) {
            options->version = true;
        } else if (word[0] != '-') {
            sbx_strings_add(arena, &options->patterns, word);
        } else if (!sbx_equal(word, "--scratch") && !sbx_equal(word, "--timeout")) {
            return sbx_fail(err, "unknown option '%s'; see --help", word);
        } else if (++i == args.count || !*args.items[i]) {
            return sbx_fail(err, "%s needs a value", word);
        } else if (sbx_equal(word, "--scratch")) {
            options->scratch = args.items[i];
        } else if (!parse_timeout(args.items[i], &options->timeout_seconds, err)) {
            return false;
        }
    }
    return true;
}

static bool choose(struct sbx_arena *arena, struct sbx_strings patterns,
                   struct sbx_contracts *chosen, struct sbx_error *err)
{
    struct sbx_contracts all = sbx_contracts_all(arena);
    bool *wanted = sbx_alloc(arena, all.count, sizeof *wanted);
    for (size_t i = 0; i < patterns.count; i++) {
        bool matched = false;
        for (size_t j = 0; j < all.count; j++)
            if (sbx_glob_matches(patterns.items[i], all.items[j]->id, false))
                matched = wanted[j] = true;
        if (!matched)
            return sbx_fail(err, "no contract is called '%s'; see --list", patterns.items[i]);
    }
    for (size_t i = 0; i < all.count; i++)
        if (wanted[i] || patterns.count == 0)
            SBX_APPEND(arena, chosen, all.items[i]);
    return true;
}

static bool find_scratch(struct sbx_arena *arena, const char **scratch, struct sbx_error *err)
{
    wchar_t temp[MAX_PATH + 1];
    if (!*scratch) {
        DWORD length = GetTempPathW(SBX_COUNT(temp), temp);
        if (length == 0 || length >= SBX_COUNT(temp))
            return sbx_fail(err, "there is no temp folder; name a folder with --scratch");
        *scratch = sbx_narrow(arena, temp);
    }
    if (!sbx_path_resolve(arena, *scratch, scratch, err))
        return false;
    return sbx_file_kind(*scratch) == SBX_FILE_FOLDER ||
           sbx_fail(err, "%s is not a folder; name one with --scratch", *scratch);
}

/* internal role NAME [NUMBER] | internal check ID FOLDER | internal account ID FOLDER WORD */
static int run_internal(struct sbx_arena *arena, struct sbx_strings args, UINT inherited_mode)
{
    const char *kind = args.items[2];
    if (sbx_equal(kind, "role")) {
        SetErrorMode(inherited_mode); /* a contract asks for it */
        return (int)sbx_role_play(arena, args.items[3],
                                  args.count > 4 ? strtoul(args.items[4], NULL, 0) : 0);
    }
    /* A trial or its child that crashes or cannot load ends, and waits behind no dialog. */
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    const struct sbx_contract *contract = sbx_contract_find(arena, args.items[3]);
    if (contract && sbx_equal(kind, "check") && args.count == 5)
        trial_run(contract, args.items[4], NULL);
    if (contract && contract->as_account && sbx_equal(kind, "account") && args.count == 6)
        trial_run(contract, args.items[4], args.items[5]);
    return ERROR_BAD_ARGUMENTS;
}

static int refuse(struct sbx_arena *arena, const struct sbx_error *err)
{
    fprintf(stderr, "sbx-contracts: %s\n", sbx_printable(arena, err->message));
    return EXIT_USAGE;
}

static int run(struct sbx_arena *arena, struct sbx_strings args)
{
    struct options options = {.timeout_seconds = DEFAULT_TIMEOUT_SECONDS};
    struct sbx_contracts chosen = {0};
    struct sbx_error err;

    if (!parse(arena, args, &options, &err) || !choose(arena, options.patterns, &chosen, &err))
        return refuse(arena, &err);
    if (options.help || options.version) {
        fputs(options.help ? usage : "sbx-contracts " SBX_VERSION "\n", stdout);
        return 0;
    }
    if (options.list) {
        sbx_contracts_list(arena, chosen, options.json);
        return 0;
    }
    if (!find_scratch(arena, &options.scratch, &err))
        return refuse(arena, &err);
    return sbx_contracts_report(arena, chosen, options.scratch, options.timeout_seconds * 1000,
                                options.json)
               ? 0
               : EXIT_DIFFERS;
}

int main(int argc, char **argv)
{
    struct sbx_arena arena = {0};
    UINT inherited_mode = GetErrorMode();
    struct sbx_strings args = sbx_program_start(&arena, argc, argv);
    bool is_internal = args.count > 3 && sbx_equal(args.items[1], "internal");
    int code = is_internal ? run_internal(&arena, args, inherited_mode) : run(&arena, args);
    sbx_arena_free(&arena);
    return code;
}
