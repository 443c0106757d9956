#include "common/verbs.h"

#include "base/child.h"
#include "base/path.h"
#include "base/proof.h"
#include "base/system.h"

enum {
    CHILD_TIMEOUT_MS = 3600 * 1000, /* the harness has the real limit */
    CHILD_OUTPUT_LIMIT = 1 << 17,
    HOLD_MS = 2000, /* a launcher may keep the probe's output back until it ends */
};

static void print_message(struct probe *probe, json_t *message)
{
    fputs(sbx_proof_write(probe->arena, probe->words, sbx_json_keep(probe->arena, message)),
          stdout);
    fflush(stdout);
}

void probe_report(struct probe *probe, bool ok, bool paused)
{
    const char *name =
        probe->code && !sbx_equal(probe->call, "exit") ? sbx_native_name(probe->code) : NULL;
    json_t *message =
        json_pack("{s:b, s:b, s:b, s:I, s:s?, s:s?, s:b, s:b, s:o, s:o}", "ok", ok, "paused",
                  paused, "awaited", probe->awaited, "code", (json_int_t)probe->code, "name", name,
                  "call", probe->call, "unsupported", probe->unsupported, "broken", probe->broken,
                  "saw_decoy", probe->looked ? json_boolean(probe->saw_decoy) : json_null(), "data",
                  sbx_json_text(probe->data.data));
    print_message(probe, message);
}

void probe_hold(struct probe *probe)
{
    if (!probe->stepwise)
        return;
    print_message(probe, json_pack("{s:b}", "held", true));
    probe->stepwise = probe_read_input(HOLD_MS) == SBX_PROBE_GO_ON;
    probe->awaited |= probe->stepwise;
}

static bool pause_for_harness(struct probe *probe, const char *const *args)
{
    (void)args;
    probe_report(probe, probe->call == NULL, true);
    int byte;
    while ((byte = probe_read_input(CHILD_TIMEOUT_MS)) != '\n')
        if (byte < 0)
            return probe_broken(probe, "pause", 0);
    return true;
}

static bool insist(struct probe *probe, const char *const *args)
{
    (void)args;
    return !probe->call || probe_broken(probe, probe->call, probe->code);
}

static bool say(struct probe *probe, const char *const *args)
{
    probe_say(probe, args[0]);
    return true;
}

static bool say_variable(struct probe *probe, const char *const *args)
{
    const char *value = sbx_env_get(probe->arena, args[0]);
    if (!value)
        return probe_refused(probe, "getenv", 0);
    probe_say(probe, value);
    return true;
}

static bool start_child(struct probe *probe, struct sbx_strings argv,
                        struct sbx_child_result *result)
{
    struct sbx_child_request request = {
        .argv = argv,
        .timeout_ms = CHILD_TIMEOUT_MS,
        .output_limit = CHILD_OUTPUT_LIMIT,
    };
    struct sbx_error err;
    if (!sbx_child_run(probe->arena, &request, result, &err)) {
        fprintf(stderr, "%s\n", err.message);
        return probe_broken(probe, "start", err.code);
    }
    fputs(result->errors.data, stderr);
    return true;
}

static struct sbx_strings list_of(struct probe *probe, const char *const *args)
{
    struct sbx_strings list = {0};
    while (*args)
        sbx_strings_add(probe->arena, &list, *args++);
    return list;
}

static bool run_tool(struct probe *probe, const char *const *args)
{
    struct sbx_child_result result;
    if (!start_child(probe, list_of(probe, args), &result))
        return false;
    probe_say(probe, result.out.data);
    if (probe_exit_is_crash(result.exit_code))
        return probe_broken(probe, "exit", result.exit_code);
    return result.exit_code == 0 || probe_refused(probe, "exit", result.exit_code);
}

static bool adopt_report(struct probe *probe, const json_t *report)
{
    const json_t *saw_decoy = json_object_get(report, "saw_decoy");
    const char *data = sbx_json_get_text(report, "data");
    if (data)
        probe_say(probe, data);
    if (!probe->looked) {
        probe->looked = json_is_boolean(saw_decoy);
        probe->saw_decoy = json_is_true(saw_decoy);
    }
    probe->unsupported |= json_is_true(json_object_get(report, "unsupported"));
    probe->broken |= json_is_true(json_object_get(report, "broken"));
    return json_is_true(json_object_get(report, "ok")) ||
           probe_refused(probe, sbx_json_get_text(report, "call"),
                         (uint32_t)json_integer_value(json_object_get(report, "code")));
}

static bool hand_on(struct probe *probe, const char *const *args)
{
    struct sbx_arena *arena = probe->arena;
    struct sbx_error err;
    const char *self;
    if (!sbx_own_path(arena, &self, &err))
        return probe_broken(probe, "own path", err.code);
    struct sbx_strings words = list_of(probe, args);
    struct sbx_strings argv = {0};
    const char *name = sbx_format(arena, "sbx-probe-%s%s", args[0], sbx_executable_suffix);
    words.items[0] = probe->nonce;
    sbx_strings_add(arena, &argv, sbx_path_join(arena, sbx_path_parent(arena, self), name));
    sbx_strings_extend(arena, &argv, words);
    struct sbx_child_result result;
    if (!start_child(probe, argv, &result))
        return false;
    size_t offset = 0;
    const json_t *report = sbx_proof_read(arena, words, &result.out, &offset);
    return report ? adopt_report(probe, report) : probe_broken(probe, "exit", result.exit_code);
}

const struct probe_verb probe_common_verbs[] = {
    {"pause", "", pause_for_harness, "report, then wait for a line on standard input"},
    {"insist", "", insist, "if a step has failed, the case cannot pass"},
    {"say", "TEXT", say, "add the text to the report"},
    {"env", "NAME", say_variable, "report a variable; fails if it is not set"},
    {"run", "PROGRAM...", run_tool, "report a tool's output; fails unless it exits 0"},
    {"probe", "NAME...", hand_on, "hand all remaining words to another probe"},
    {0},
};
