#include "doctor/examine.h"

#include "doctor/answers.h"
#include "doctor/linux/topics.h"
#include "doctor/live_probes.h"
#include "doctor/network_facts.h"
#include "doctor/redact.h"
#include "policy/ruling.h"
#include "sandbox/linux/placeholders.h"

#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static json_t *gather_roots(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)err;
    json_t *roots = json_array();
    for (size_t i = 0; i < exam->policy->roots.count; i++) {
        const struct sbx_rule *root = &exam->policy->roots.items[i];
        /* Mounts confine a network file system like any other. */
        json_array_append_new(
            roots, json_pack("{so so sb sb}", "path", sbx_json_text(root->path), "origin",
                             sbx_json_text(root->origin), "user_may_write",
                             sbx_user_may_write(exam->arena,
                                                sbx_nearest_existing(exam->arena, root->path)),
                             "remote", false));
    }
    return roots;
}

static json_t *gather_placeholders(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)err;
    return sbx_json_texts(sbx_placeholders_leftover(exam->arena, exam->policy));
}

static json_t *gather_programs(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)err;
    struct sbx_arena *arena = exam->arena;
    const struct sbx_policy *policy = exam->policy;
    struct sbx_strings folders = sbx_search_folders(arena, sbx_policy_environment(arena, policy));
    json_t *unreadable = json_array();
    for (size_t i = 0; i < folders.count; i++) {
        struct sbx_ruling ruling = sbx_policy_ruling(policy, folders.items[i], SBX_ACTION_READ);
        if (!ruling.allowed)
            json_array_append_new(
                unreadable,
                json_pack(
                    "{so so so}", "path", sbx_json_text(folders.items[i]), "because",
                    sbx_json_text(sbx_ruling_word(arena, policy, folders.items[i], ruling).because),
                    "grant", sbx_json_text(ruling.rule->path)));
    }
    return json_pack("{so s[]}", "unreadable", unreadable, "packaged");
}

const struct sbx_topic sbx_topics_before_launch[] = {
    {"surroundings", sbx_gather_surroundings, 0, false},
    {"kernel", sbx_gather_kernel, 0, false},
    {"roots", gather_roots, SBX_NEEDS_POLICY, false},
    {"network", sbx_gather_network, SBX_NEEDS_POLICY, false},
    {"folders", sbx_gather_folders, SBX_NEEDS_POLICY, false},
    {"placeholders", gather_placeholders, SBX_NEEDS_POLICY, false},
    {"hard_links", sbx_gather_hard_links, SBX_NEEDS_POLICY, true},
    {"programs", gather_programs, SBX_NEEDS_POLICY, false},
    {0},
};

const struct sbx_topic sbx_topics_after_launch[] = {
    {"namespaces", sbx_gather_namespaces, 0, false},
    {0},
};

const struct sbx_live_probe sbx_native_live_probes[] = {{0}};
const char sbx_temp_variable[] = "TMPDIR";

bool sbx_doctor_repair(struct sbx_arena *arena, const struct sbx_policy_flags *flags,
                       struct sbx_strings *done, struct sbx_error *err)
{
    struct sbx_policy policy;
    if (!sbx_policy_resolve(arena, flags, &policy, err))
        return false;
    struct sbx_strings leftover = sbx_placeholders_leftover(arena, &policy);
    for (size_t i = 0; i < leftover.count; i++)
        if (sbx_placeholder_remove(leftover.items[i]))
            sbx_strings_add(arena, done,
                            sbx_format(arena, "removed the placeholder %s", leftover.items[i]));
    return true;
}

void sbx_private_names_add_native(struct sbx_arena *arena, struct sbx_private_names *names)
{
    /* A static executable cannot call getpwuid. A directory service's user is known by their home.
     */
    FILE *accounts = fopen("/etc/passwd", "re");
    for (const struct passwd *entry; accounts && (entry = fgetpwent(accounts)) != NULL;)
        if (entry->pw_uid == getuid())
            sbx_strings_add(arena, &names->users, sbx_copy(arena, entry->pw_name));
    if (accounts)
        fclose(accounts);
    struct utsname system;
    if (uname(&system) != 0)
        return;
    sbx_strings_add(arena, &names->hosts, sbx_copy(arena, system.nodename));
    sbx_strings_add(arena, &names->hosts,
                    sbx_copy_part(arena, system.nodename, strcspn(system.nodename, ".")));
}
