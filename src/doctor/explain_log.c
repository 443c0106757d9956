#include "doctor/explain_log.h"

#include "base/file.h"
#include "base/path.h"
#include "doctor/log_words.h"
#include "policy/resolver.h"
#include "sandbox/decide.h"
#include "sandbox/host_ports.h"
#include "sandbox/network_traits.h"

#include <string.h>

enum {
    MOST_LISTED = 1000
};

struct reader {
    struct sbx_arena *arena;
    const struct sbx_policy *policy;
    const struct sbx_plan *plan;
    struct sbx_denials *denials;
    struct sbx_ports hosts_ports; /* that a command would miss on its own loopback */
};

static void add(struct reader *reader, struct sbx_denial denial)
{
    struct sbx_denials *denials = reader->denials;
    for (size_t i = 0; i < denials->count; i++) {
        struct sbx_denial *known = &denials->items[i];
        if (known->kind == denial.kind && sbx_equal(known->target, denial.target)) {
            known->count++;
            known->action = denial.action == SBX_ACTION_REMOVE ? denial.action : known->action;
            return;
        }
    }
    denial.count = 1;
    if (denials->count == MOST_LISTED) {
        denials->dropped++;
        return;
    }
    denial.target = sbx_copy(reader->arena, denial.target);
    SBX_APPEND(reader->arena, denials, denial);
}

static bool is_refused_by_policy(const struct sbx_decision *decision)
{
    bool is_policys = decision->reason == SBX_REASON_POLICY || decision->reason == SBX_REASON_ACL ||
                      decision->reason == SBX_REASON_STEP_HIDDEN;
    return !decision->allowed &&
           ((is_policys && !decision->ruling.allowed) ||
            decision->reason == SBX_REASON_GUARDED_NAME || decision->reason == SBX_REASON_NEW_HOOK);
}

static void judge_path(struct reader *reader, struct sbx_arena *scratch,
                       const struct sbx_log_line *line, const char *word)
{
    /* Looking at a share would send the user's logon to a server that the command chose. */
    if (sbx_path_separator == '\\' && strspn(word, "/\\") > 1)
        return;
    const char *path = sbx_expand_path(scratch, word, reader->policy->workspace);
    struct sbx_decision read = sbx_decide(scratch, reader->plan, path, SBX_ACTION_READ);
    bool is_hidden =
        is_refused_by_policy(&read) ||
        (!read.allowed && read.reason == SBX_REASON_PRIVATE_TEMP && line->speaks_of_absence);
    struct sbx_denial denial = {SBX_DENIED_READ, read.path, SBX_ACTION_READ};
    if (line->speaks_of_writing || (line->speaks_of_denial && read.allowed)) {
        enum sbx_action action = line->speaks_of_removal ? SBX_ACTION_REMOVE : SBX_ACTION_WRITE;
        struct sbx_decision write = sbx_decide(scratch, reader->plan, path, action);
        if (!is_refused_by_policy(&write))
            return;
        denial = (struct sbx_denial){SBX_DENIED_WRITE, write.path, action};
        if (write.reason == SBX_REASON_NEW_HOOK)
            denial.objection = "git would run it as a hook";
    } else if (!is_hidden || sbx_file_kind(read.path) == SBX_FILE_ABSENT) {
        return;
    }
    if (!sbx_denial_is_noise(scratch, &denial, NULL))
        add(reader, denial);
}

/* A loopback port where the host has no server was meant to be the command's own. */
static void judge_host(struct reader *reader, const struct sbx_endpoint *host)
{
    const struct sbx_openings *openings = &reader->policy->openings;
    char text[SBX_ENDPOINT_TEXT_SIZE];
    bool is_loopback = sbx_endpoint_is_loopback(host) || sbx_equal(host->name, "0.0.0.0") ||
                       sbx_equal(host->name, "::");
    if (sbx_host_judge(openings->hosts, host).ground == SBX_HOST_ALLOWED ||
        (is_loopback && (!sbx_ports_contain(reader->hosts_ports, host->port) ||
                         sbx_port_rules_find(openings->ports, host->port) ||
                         sbx_port_rules_find(openings->published, host->port))))
        return;
    add(reader, (struct sbx_denial){SBX_DENIED_NETWORK, sbx_endpoint_format(host, text),
                                    .is_hosts_port = is_loopback});
}

bool sbx_explain_log(struct sbx_arena *arena, const struct sbx_policy *policy,
                     struct sbx_buffer log, struct sbx_log_findings *found, struct sbx_error *err)
{
    struct reader reader = {arena, policy, sbx_plan_preview(arena, policy, err), &found->denials};
    struct sbx_defaults signs = sbx_defaults_read(arena, "log-signs.txt");
    bool names_host = false, speaks_of_proxy = false;
    *found = (struct sbx_log_findings){0};
    if (sbx_network_traits(arena, policy).loopback == SBX_LOOPBACK_OWN)
        reader.hosts_ports = sbx_listening_ports(arena);
    for (size_t start = 0, size; reader.plan && start < log.size; start += size + 1) {
        const char *text = log.data + start, *end = memchr(text, '\n', log.size - start);
        size = end ? (size_t)(end - text) : log.size - start;
        struct sbx_arena scratch = {0};
        struct sbx_log_line line = sbx_log_line_read(&scratch, signs, text, size);
        /* A tool need not say that anything was refused: a credential looks empty. */
        bool complains = line.speaks_of_writing || line.speaks_of_denial || line.speaks_of_absence;
        for (size_t i = 0; i < line.paths.count; i++) {
            const char *word = line.paths.items[i];
            if (complains || sbx_rules_find(policy->deny_read,
                                            sbx_expand_path(&scratch, word, policy->workspace)))
                judge_path(&reader, &scratch, &line, word);
        }
        for (size_t i = 0; !policy->network && i < line.hosts.count; i++)
            judge_host(&reader, &line.hosts.items[i]);
        names_host |= line.hosts.count > 0;
        speaks_of_proxy |= line.speaks_of_proxy;
        sbx_arena_free(&scratch);
    }
    found->has_nameless_refusal = speaks_of_proxy && !names_host;
    return reader.plan != NULL;
}
