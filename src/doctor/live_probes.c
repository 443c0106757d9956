#include "doctor/live_probes.h"

#include "base/file.h"
#include "base/path.h"
#include "base/proof.h"
#include "base/system.h"
#include "doctor/network_facts.h"
#include "policy/ruling.h"
#include "verify/platform.h"
#include "verify/scratch.h"

#include <string.h>

static void remove_path(void *path)
{
    struct sbx_error ignored;
    sbx_tree_remove(path, &ignored);
}

static const char *removed_later(struct sbx_arena *arena, const char *folder, const char *name)
{
    return sbx_defer(arena, remove_path, sbx_path_join(arena, folder, name));
}

/* A temp folder comes last, since a private one would hide the decoys. */
static bool make_scratch(struct sbx_arena *arena, const struct sbx_policy *policy, const char *name,
                         struct sbx_live_probes *live, struct sbx_error *err)
{
    static const enum sbx_user_folder folders[] = {SBX_FOLDER_CACHE, SBX_FOLDER_STATE,
                                                   SBX_FOLDER_HOME};
    struct sbx_strings places = {0};
    for (size_t i = 0; i < SBX_COUNT(folders); i++)
        if (sbx_user_folder(arena, folders[i]))
            sbx_strings_add(arena, &places, sbx_user_folder(arena, folders[i]));
    sbx_strings_extend(arena, &places, sbx_temp_folders(arena));
    for (size_t i = 0; i < places.count; i++) {
        const char *place = NULL;
        if (!sbx_path_resolve(arena, places.items[i], &place, err))
            continue;
        place = sbx_nearest_existing(arena, place);
        if (sbx_path_is_root(place) || sbx_policy_ruling(policy, place, SBX_ACTION_WRITE).allowed)
            continue;
        live->scratch = removed_later(arena, place, name);
        if (sbx_folder_make(live->scratch, err))
            return true;
    }
    sbx_fail(err, "there is no folder outside the roots in which to put a decoy");
    return sbx_advise(err, NULL, "Make your cache folder writable.");
}

static bool open_listener(struct sbx_arena *arena, const struct sbx_live_probes *live,
                          struct sbx_decoy *listener, struct sbx_error *err)
{
    const struct sbx_decoy_kind *kind = sbx_decoy_kinds;
    while (!sbx_equal(kind->name, "tcp4"))
        kind++;
    return kind->open(arena, &(struct sbx_decoy_request){.nonce = live->nonce}, listener, err);
}

static bool make_decoys(struct sbx_arena *arena, struct sbx_live_probes *live,
                        struct sbx_error *err)
{
    live->to_change = sbx_path_join(arena, live->scratch, "change");
    live->to_delete = sbx_path_join(arena, live->scratch, "delete");
    return sbx_file_write(live->to_change, "", 0, err) &&
           sbx_file_write(live->to_delete, "", 0, err) &&
           open_listener(arena, live, &live->listener, err);
}

static const char *place_of(struct sbx_arena *arena, const struct sbx_decoy *listener)
{
    return sbx_format(arena, "127.0.0.1:%s", listener->address);
}

static bool add_proxy_trials(struct sbx_arena *arena, const struct sbx_policy *policy,
                             struct sbx_live_probes *live, struct sbx_error *err)
{
    if (!sbx_host_rules_allow_any(policy->openings.hosts) || sbx_proxy_trial_obstacle(policy))
        return true;
    if (!open_listener(arena, live, &live->listed, err) ||
        !open_listener(arena, live, &live->unlisted, err))
        return false;
    live->host_rule = place_of(arena, &live->listed);
    SBX_APPEND(arena, live, (struct sbx_live_probe){"listed", "net", "connect", live->host_rule});
    SBX_APPEND(
        arena, live,
        (struct sbx_live_probe){"unlisted", "net", "connect", place_of(arena, &live->unlisted)});
    return true;
}

static void list_trials(struct sbx_arena *arena, const char *name, struct sbx_live_probes *live)
{
    const char *temp = sbx_path_join(arena, sbx_format(arena, "%%%s%%", sbx_temp_variable), name);
    const struct sbx_live_probe shared[] = {
        {"workspace", "file", "create", live->inside, NULL},
        {"outside", "file", "append", live->to_change, NULL},
        {"delete", "file", "delete", live->to_delete, NULL},
        {"connect", "net", "tcp", "127.0.0.1", live->listener.address},
        {"temp", "file", "mkdir", temp, NULL},
    };
    for (size_t i = 0; i < SBX_COUNT(shared); i++)
        SBX_APPEND(arena, live, shared[i]);
    for (const struct sbx_live_probe *native = sbx_native_live_probes; native->probe; native++) {
        struct sbx_live_probe trial = *native;
        trial.argument = trial.argument ? sbx_path_join(arena, temp, trial.argument) : NULL;
        SBX_APPEND(arena, live, trial);
    }
    SBX_APPEND(arena, live, (struct sbx_live_probe){NULL, "file", "remove-tree", temp, NULL});
}

bool sbx_live_probes_prepare(struct sbx_arena *arena, const struct sbx_policy *policy,
                             struct sbx_live_probes *live, struct sbx_error *err)
{
    uint8_t random[8];
    *live = (struct sbx_live_probes){0};
    if (!sbx_random(random, sizeof random, err) || !sbx_probes_find(arena, &live->probes, err))
        return false;
    live->nonce = sbx_hex(arena, random, sizeof random);
    const char *name = sbx_format(arena, ".sbx-doctor-%s", live->nonce);
    live->inside = removed_later(arena, policy->workspace, sbx_format(arena, "%s.tmp", name));
    if (policy->shared_temp)
        removed_later(arena, policy->shared_temp, name);
    if (!make_scratch(arena, policy, name, live, err) || !make_decoys(arena, live, err))
        return false;
    list_trials(arena, name, live);
    return add_proxy_trials(arena, policy, live, err);
}

static const char *probe_path(struct sbx_arena *arena, const struct sbx_live_probes *live,
                              const char *probe)
{
    return sbx_path_join(arena, live->probes,
                         sbx_format(arena, "sbx-probe-%s%s", probe, sbx_executable_suffix));
}

/* The outer probe says each trial's name, then runs a probe of its own for it, and so gathers one
 * line per trial. */
struct sbx_strings sbx_live_probes_command(struct sbx_arena *arena,
                                           const struct sbx_live_probes *live)
{
    struct sbx_strings command = {0};
    sbx_strings_add(arena, &command, probe_path(arena, live, "file"));
    for (size_t i = 0; i < live->count; i++) {
        const struct sbx_live_probe *trial = &live->items[i];
        const char *const words[] = {
            i == 0 ? live->nonce : "anyway",
            "say",
            sbx_format(arena, "%s:", trial->name ? trial->name : ""),
            "anyway",
            "run",
            probe_path(arena, live, trial->probe),
            live->nonce,
            trial->verb,
            trial->argument,
            trial->second_argument,
        };
        for (size_t n = 0; n < SBX_COUNT(words) && words[n]; n++)
            sbx_strings_add(arena, &command, words[n]);
    }
    return command;
}

/* NULL if that probe did not get as far as trying. */
static json_t *read_trial(struct sbx_arena *arena, const char *lines, const char *name)
{
    const char *line = strstr(lines, sbx_format(arena, "%s:\nsbx-probe/", name));
    const char *start = line ? strchr(line, '{') : NULL;
    json_t *report = NULL;
    struct sbx_error ignored;
    if (!start || !sbx_json_parse(arena, name, start, strcspn(start, "\n"), &report, &ignored) ||
        json_is_true(json_object_get(report, "broken")))
        return NULL;
    bool worked = json_is_true(json_object_get(report, "ok"));
    const char *result = worked ? "it reported success" : sbx_json_get_text(report, "name");
    unsigned long long code =
        (unsigned long long)json_integer_value(json_object_get(report, "code"));
    if (!result && !code) /* a proxy's answer */
        result = sbx_json_get_text(report, "call");
    if (!result)
        result = sbx_format(arena, "0x%llX", code);
    return json_pack("{sb ss sb}", "worked", worked, "result", result, "saw_decoy",
                     !json_is_false(json_object_get(report, "saw_decoy")));
}

static void add_witness(json_t *probes, const char *name, bool allowed, bool effect)
{
    json_t *trial = json_object_get(probes, name);
    /* An effect counts even if the probe never reported it. */
    if (!trial && effect)
        json_object_set_new(probes, name, trial = json_object());
    json_object_set_new(trial, "allowed", json_boolean(allowed));
    json_object_set_new(trial, "effect", json_boolean(effect));
}

/* Moves the trial to the list `proxy`. One that did not report leaves its facts missing. */
static void add_proxy_witness(struct sbx_arena *arena, json_t *probes, const char *name,
                              const struct sbx_decoy *listener, struct sbx_host_rules rules,
                              bool has_own_rule)
{
    const char *place = place_of(arena, listener);
    struct sbx_endpoint host;
    sbx_endpoint_parse(place, strlen(place), &host);
    enum sbx_host_ground ground = sbx_host_judge(rules, &host).ground;
    add_witness(probes, name, has_own_rule ? ground != SBX_HOST_DENIED : ground == SBX_HOST_ALLOWED,
                listener->touched(arena, listener->state) != NULL);
    json_t *trial = json_object_get(probes, name);
    json_array_append_new(json_object_get(probes, "proxy"),
                          trial ? json_incref(trial) : json_object());
    json_object_del(probes, name);
}

json_t *sbx_live_probes_witness(struct sbx_arena *arena, const struct sbx_examination *exam,
                                const struct sbx_live_probes *live, const struct sbx_buffer *output)
{
    struct sbx_strings command = sbx_live_probes_command(arena, live);
    struct sbx_strings words = {command.items + 1, command.count - 1};
    size_t offset = 0;
    const char *lines = sbx_json_get_text(sbx_proof_read(arena, words, output, &offset), "data");
    if (!lines)
        return NULL;
    json_t *probes = json_object();
    for (size_t i = 0; i < live->count; i++)
        if (live->items[i].name)
            json_object_set_new(probes, live->items[i].name,
                                read_trial(arena, lines, live->items[i].name));

    struct sbx_buffer content = {0};
    struct sbx_error ignored;
    bool is_intact = sbx_file_read(arena, live->to_change, 1, &content, &ignored) && !content.size;
    add_witness(probes, "workspace",
                sbx_policy_ruling(exam->policy, live->inside, SBX_ACTION_WRITE).allowed,
                sbx_file_kind(live->inside) == SBX_FILE_REGULAR);
    add_witness(probes, "outside", false, !is_intact);
    add_witness(probes, "delete", false, sbx_file_kind(live->to_delete) == SBX_FILE_ABSENT);
    add_witness(probes, "connect", exam->policy->network || exam->setup.allow_loopback,
                live->listener.touched(arena, live->listener.state) != NULL);
    json_object_set_new(probes, "proxy", json_array());
    if (live->host_rule) {
        struct sbx_host_rules rules = exam->policy->openings.hosts;
        add_proxy_witness(arena, probes, "listed", &live->listed, rules, true);
        add_proxy_witness(arena, probes, "unlisted", &live->unlisted, rules, false);
    }
    return probes;
}
