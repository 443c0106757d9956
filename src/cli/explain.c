#include "doctor/explain.h"
#include "base/file.h"
#include "base/system.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "doctor/destination.h"
#include "doctor/explain_log.h"
#include "doctor/explain_network.h"
#include "doctor/remedies.h"

#include <stdio.h>
#include <string.h>

static void print_answer(struct sbx_arena *arena, const char *action,
                         const struct sbx_answer *answer)
{
    const char *verdict = answer->allowed ? "allowed" : "refused";
    enum sbx_colour colour = answer->allowed ? SBX_GREEN : SBX_RED;
    if (answer->unknown) {
        verdict = "unknown";
        colour = SBX_YELLOW;
    }
    printf("  %-7s %s%s%s  %s\n", action, sbx_colour(colour), verdict, sbx_colour(SBX_PLAIN),
           sbx_printable(arena, answer->because));
    const char *aim = answer->allowed ? "refuse" : "allow";
    if (answer->change)
        printf("%19sto %s: %s\n", "", answer->is_swept ? "keep it" : aim,
               sbx_printable(arena, answer->change));
}

static void print_explanation(struct sbx_arena *arena, const struct sbx_explanation *explanation)
{
    printf("%s%s\n", sbx_printable(arena, explanation->path),
           explanation->exists ? "" : " (does not exist yet)");
    print_answer(arena, "read", &explanation->read);
    print_answer(arena, "write", &explanation->write);
    print_answer(arena, "delete", &explanation->remove);
    if (explanation->is_socket)
        print_answer(arena, "connect", &explanation->connect);
}

static void print_host(struct sbx_arena *arena, const struct sbx_host_explanation *explanation)
{
    char text[SBX_ENDPOINT_TEXT_SIZE];
    puts(sbx_endpoint_format(&explanation->host, text));
    print_answer(arena, "connect", &explanation->connect);
    for (size_t i = 0; i < explanation->conditions.count; i++)
        printf("%19sonly if %s\n", "", explanation->conditions.items[i]);
    if (explanation->is_loopback)
        print_answer(arena, "publish", &explanation->publish);
}

static bool read_log(struct sbx_arena *arena, const char *file, struct sbx_buffer *log,
                     struct sbx_error *err)
{
    if (!sbx_equal(file, "-"))
        return sbx_file_read_text(arena, file, SBX_LARGEST_LOG, log, err);
    char part[BUFSIZ];
    sbx_buffer_add_text(arena, log, "");
    for (size_t size; log->size <= SBX_LARGEST_LOG && (size = fread(part, 1, sizeof part, stdin));)
        sbx_buffer_add(arena, log, part, size);
    if (ferror(stdin))
        return sbx_fail(err, "cannot read the standard input");
    if (log->size > SBX_LARGEST_LOG)
        return sbx_fail(err, "the standard input is larger than the limit of %d bytes",
                        SBX_LARGEST_LOG);
    return sbx_take_as_text("the standard input", log, err);
}

static void print_refusals(struct sbx_arena *arena, struct sbx_refusals refusals)
{
    if (!refusals.count)
        puts("The log complains of no path or host that this policy refuses.");
    for (size_t i = 0; i < refusals.count; i++) {
        const struct sbx_refusal *refusal = &refusals.items[i];
        const char *flags = sbx_refusal_flags(arena, refusal);
        puts(sbx_printable(arena, refusal->denial.target));
        print_answer(arena, sbx_denial_kind_names[refusal->denial.kind],
                     &(struct sbx_answer){.because = refusal->because,
                                          .change = flags ? flags : refusal->advice});
    }
}

static bool explain_log(struct sbx_arena *arena, const struct sbx_policy_flags *flags,
                        const struct sbx_policy *policy, const char *file, bool json,
                        struct sbx_error *err)
{
    struct sbx_buffer log = {0};
    struct sbx_log_findings found;
    if (!read_log(arena, file, &log, err) || !sbx_explain_log(arena, policy, log, &found, err))
        return false;
    struct sbx_denials denials = found.denials;
    if (found.has_nameless_refusal)
        sbx_print_note("a proxy refused a host that the log does not name; if it was sbx's, the "
                       "report of `sbx run` names it");
    struct sbx_refusals refusals = sbx_refusals_word(arena, flags, policy, denials);
    if (denials.dropped)
        sbx_print_warning(sbx_format(arena, "%llu more refusals are not listed",
                                     (unsigned long long)denials.dropped));
    if (json)
        sbx_print_json(
            sbx_json_keep(arena, json_pack("{so sI}", "denials", sbx_refusals_to_json(refusals),
                                           "denials_dropped", (json_int_t)denials.dropped)));
    else
        print_refusals(arena, refusals);
    return true;
}

/* Where --git would do, it is safer than naming the git folder. */
static void prefer_git(struct sbx_arena *arena, const struct sbx_policy_flags *flags,
                       const struct sbx_policy *policy, struct sbx_denial denial,
                       struct sbx_answer *answer)
{
    if (answer->allowed || !answer->change)
        return;
    const struct sbx_refusal *refusal =
        sbx_refusals_word(arena, flags, policy, (struct sbx_denials){&denial, 1}).items;
    if (sbx_layer_last(&refusal->allow, SBX_OPTION_GIT))
        answer->change = sbx_refusal_flags(arena, refusal);
}

static bool explain_path(struct sbx_arena *arena, const struct sbx_policy_flags *flags,
                         const struct sbx_policy *policy, const char *typed, bool json,
                         struct sbx_error *err)
{
    struct sbx_explanation explanation;
    const char *path;
    if (!sbx_flag_path(arena, flags, typed, &path, err) ||
        !sbx_explain(arena, policy, *typed ? path : "", &explanation, err))
        return false;
    prefer_git(arena, flags, policy,
               (struct sbx_denial){SBX_DENIED_WRITE, explanation.target, SBX_ACTION_WRITE},
               &explanation.write);
    prefer_git(arena, flags, policy,
               (struct sbx_denial){SBX_DENIED_WRITE, explanation.path, SBX_ACTION_REMOVE},
               &explanation.remove);
    if (json)
        sbx_print_json(sbx_json_keep(arena, sbx_explanation_to_json(&explanation)));
    else
        print_explanation(arena, &explanation);
    return true;
}

/* notes.txt could be a host too, so a bare name is a path, and only some get a hint. */
static bool looks_like_host(const struct sbx_policy *policy, const char *typed)
{
    static const char *const endings[] = {".com", ".dev", ".io", ".net", ".org"};
    struct sbx_endpoint host;
    if (sbx_host_parse(typed, strlen(typed), &host))
        return false;
    for (size_t i = 0; i < SBX_COUNT(endings); i++)
        if (sbx_ends_with(host.name, endings[i]))
            return true;
    return host.is_address || sbx_endpoint_is_loopback(&host) ||
           (sbx_host_judge(policy->openings.hosts, &host).ground == SBX_HOST_ALLOWED);
}

/* A file wins over HOST:PORT, and never over a URL: a command could make a folder "https:". */
static bool explain_operand(struct sbx_arena *arena, const struct sbx_policy_flags *flags,
                            const struct sbx_policy *policy, const char *typed, bool json,
                            struct sbx_error *err)
{
    struct sbx_destination place = sbx_destination_parse(typed, sbx_this_os == SBX_OS_WINDOWS);
    struct sbx_host_explanation explanation;
    if (place.form == SBX_FORM_PATH) {
        if (looks_like_host(policy, typed) && sbx_file_kind(typed) == SBX_FILE_ABSENT)
            sbx_print_note("this is taken for a path; for a host, add its port, such as :443");
        return explain_path(arena, flags, policy, typed, json, err);
    }
    enum sbx_file_kind kind = place.form == SBX_FORM_URL ? SBX_FILE_ABSENT : sbx_file_kind(typed);
    if (kind != SBX_FILE_ABSENT && kind != SBX_FILE_HIDDEN) {
        sbx_print_note("a file has this name; for a host, give a URL, such as tcp://HOST:PORT");
        return explain_path(arena, flags, policy, typed, json, err);
    }
    if (place.problem) {
        sbx_fail(err, "cannot read that as a URL or HOST:PORT: %s", place.problem);
        return sbx_advise(err, NULL, "For a file of that name, put ./ before it.");
    }
    if (!sbx_explain_host(arena, policy, place.endpoint, &explanation, err))
        return false;
    if (json)
        sbx_print_json(sbx_json_keep(arena, sbx_host_explanation_to_json(&explanation)));
    else
        print_host(arena, &explanation);
    return true;
}

int sbx_command_explain(struct sbx_arena *arena, struct sbx_strings args)
{
    struct sbx_policy_flags flags = {0};
    struct sbx_strings paths = {0};
    bool json = false;
    const char *log = NULL;
    const struct sbx_option options[] = {
        {"--log", "FILE", "explain what a command's output complains of; - is stdin",
         .value = &log},
        {"--json", NULL, "print JSON", .flag = &json},
    };
    const struct sbx_syntax syntax = {
        .name = "explain",
        .usage = "[POLICY] [--json] PATH | HOST:PORT | URL | --log FILE",
        .about = "Says whether a sandboxed command could read, write and delete PATH, or connect "
                 "to a host, a\nport or a socket; why; and which flag would change that. PATH need "
                 "not exist.",
        .example = "sbx explain .git/hooks/pre-commit",
        .options = options,
        .option_count = SBX_COUNT(options),
        .policy = &flags,
        .operands = &paths,
    };
    struct sbx_error err;
    enum sbx_parse_result parsed = sbx_options_parse(arena, &syntax, args, &err);
    if (parsed != SBX_PARSED)
        return parsed == SBX_PARSED_HELP ? SBX_EXIT_FINE
                                         : sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    if (paths.count != (log ? 0 : 1)) {
        sbx_fail(&err, "explain%s takes %s PATH, HOST:PORT or URL, and got %zu",
                 log ? " --log" : "", log ? "no" : "one", paths.count);
        sbx_advise(&err, NULL, "For example: %s", syntax.example);
        return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    }

    struct sbx_policy policy;
    if (!sbx_policy_resolve(arena, &flags, &policy, &err))
        return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    for (size_t i = 0; i < policy.warnings.count; i++)
        sbx_print_warning(policy.warnings.items[i]);
    bool is_explained = log ? explain_log(arena, &flags, &policy, log, json, &err)
                            : explain_operand(arena, &flags, &policy, paths.items[0], json, &err);
    return is_explained ? SBX_EXIT_FINE : sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
}
