/* Facts about the roots, what is in them and what is above them. */
#include "doctor/windows/topics.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "doctor/access_reason.h"
#include "policy/ruling.h"
#include "sandbox/windows/files/file_security.h"

enum {
    TREE_ENTRY_LIMIT = 20000,
    TREE_TIME_LIMIT_MS = 5000,
    LIST_LIMIT = 50,
};

json_t *sbx_gather_roots(struct sbx_examination *exam, struct sbx_error *err)
{
    json_t *roots = sbx_json_keep(exam->arena, json_array());
    for (size_t i = 0; i < exam->policy->roots.count; i++) {
        const struct sbx_rule *root = &exam->policy->roots.items[i];
        struct sbx_volume volume;
        const char *existing = sbx_nearest_existing(exam->arena, root->path);
        if (!sbx_volume_inspect(exam->arena, existing, &volume, err))
            return NULL;
        json_array_append_new(roots,
                              json_pack("{so so sb sb sb so}", "path", sbx_json_text(root->path),
                                        "origin", sbx_json_text(root->origin), "user_may_write",
                                        sbx_user_may_write(exam->arena, existing), "remote",
                                        volume.remote, "stores_acls", volume.stores_acls,
                                        "filesystem", sbx_json_text(volume.filesystem)));
    }
    return json_incref(roots);
}

static json_t *orphan_entries(struct sbx_arena *arena, const struct sbx_acl *dacl,
                              const struct sbx_grant_plan *ledger, const struct sbx_sid *user)
{
    json_t *orphans = json_array();
    for (size_t i = 0; i < dacl->count && json_array_size(orphans) < LIST_LIMIT; i++) {
        const struct sbx_ace *ace = &dacl->items[i];
        bool is_orphan = !(ace->flags & SBX_ACE_INHERITED) && sbx_sid_is_synthetic(&ace->sid, user);
        for (size_t n = 0; is_orphan && n < ledger->count; n++) {
            struct sbx_sid known = sbx_grant_sid(&ledger->items[n], user);
            is_orphan = !sbx_sid_equal(&known, &ace->sid);
        }
        if (is_orphan)
            json_array_append_new(orphans, json_string(sbx_ace_text(arena, ace)));
    }
    return orphans;
}

static void describe_security(struct sbx_arena *arena, const struct sbx_view *view,
                              const struct sbx_grant_plan *ledger, struct sbx_rules rules,
                              json_t *list)
{
    /* As icacls takes a SID. */
    const char *user = sbx_format(arena, "*%s", sbx_sid_to_text(arena, &view->identity.user));
    for (size_t i = 0; i < rules.count; i++) {
        const char *path = rules.items[i].path;
        struct sbx_descriptor found = {0};
        struct sbx_error ignored;
        if (sbx_file_kind(path) == SBX_FILE_ABSENT)
            continue;
        bool is_read = sbx_path_read_security(arena, path, NULL, &found, &ignored);
        json_array_append_new(
            list, json_pack("{so ss ss sb sb sI so}", "path", sbx_json_text(path), "user", user,
                            "owner", is_read ? sbx_sid_label(arena, &found.owner) : "someone else",
                            "owned_by_sandbox", sbx_sids_contain(view->accounts, &found.owner),
                            "user_may_change_acl", sbx_user_may_change_acl(path), "acl_bytes",
                            (json_int_t)sbx_acl_size(&found.dacl), "orphans",
                            orphan_entries(arena, &found.dacl, ledger, &view->identity.user)));
    }
}

json_t *sbx_gather_security(struct sbx_examination *exam, struct sbx_error *err)
{
    struct sbx_view who;
    const struct sbx_ledger_state *ledger = sbx_exam_ledger(exam, err);
    if (!ledger || !sbx_view_identify(exam->arena, exam->policy, &who, err))
        return NULL;
    json_t *list = json_array();
    describe_security(exam->arena, &who, &ledger->grants, exam->policy->roots, list);
    describe_security(exam->arena, &who, &ledger->grants, exam->policy->protected_paths, list);
    return list;
}

struct survey {
    struct sbx_arena *arena;
    const struct sbx_view *view;
    struct sbx_strings queue; /* breadth first, so that a cut-off survey has seen the top */
    json_t *exposed;
    json_t *refused;
    json_t *closed;
};

static void note(json_t *list, json_t *item)
{
    if (json_array_size(list) < LIST_LIMIT)
        json_array_append(list, item);
    json_decref(item);
}

static const char *kind_of(const struct sbx_object *object)
{
    if (object->names > 1)
        return "linked";
    return sbx_glob_matches("*\\.git", object->path, true) ||
                   sbx_glob_matches("*\\.git\\*", object->path, true)
               ? "git"
               : "file";
}

/* Any one of these rights defeats a protection. Gives the first answer that is no denial. */
static struct sbx_access check_any_change(const struct sbx_descriptor *descriptor,
                                          const struct sbx_token *token)
{
    static const uint32_t rights[] = {SBX_FILE_WRITE_DATA, SBX_FILE_APPEND_DATA, SBX_DELETE,
                                      SBX_WRITE_DAC, SBX_WRITE_OWNER};
    struct sbx_access access = {.verdict = SBX_ACCESS_DENIED};
    for (size_t i = 0; i < SBX_COUNT(rights) && access.verdict == SBX_ACCESS_DENIED; i++)
        access = sbx_access_check(descriptor, token, rights[i], &sbx_file_mapping);
    return access;
}

/* Returns whether the object is as the policy says. What lies below a wrong one adds nothing. */
static bool compare_with_policy(struct survey *survey, struct sbx_arena *scratch, const char *path)
{
    const struct sbx_view *view = survey->view;
    struct sbx_object object;
    struct sbx_descriptor descriptor;
    struct sbx_error err;
    if (!sbx_path_read_security(scratch, path, &object, &descriptor, &err)) {
        if (!sbx_error_is_absence(&err))
            note(survey->closed, sbx_json_text(path));
        return false;
    }
    sbx_descriptor_after_grants(scratch, &view->pending, &view->identity.user, path,
                                object.is_folder, &descriptor);
    bool should_write = sbx_is_open_in_root(view->policy, path);
    struct sbx_access access =
        should_write
            ? sbx_access_check(&descriptor, &view->token, SBX_FILE_WRITE_DATA, &sbx_file_mapping)
            : check_any_change(&descriptor, &view->token);
    if (access.verdict == (should_write ? SBX_ACCESS_ALLOWED : SBX_ACCESS_DENIED))
        return true;
    note(should_write ? survey->refused : survey->exposed,
         json_pack("{so ss ss}", "path", sbx_json_text(path), "kind", kind_of(&object), "because",
                   sbx_access_reason(scratch, &access)));
    return false;
}

static void visit(struct survey *survey, const char *path)
{
    struct sbx_arena scratch = {0};
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    if (compare_with_policy(survey, &scratch, path) && sbx_file_kind(path) == SBX_FILE_FOLDER)
        sbx_folder_list(&scratch, path, &entries, &ignored);
    for (size_t i = 0; i < entries.count && survey->queue.count <= TREE_ENTRY_LIMIT; i++)
        if (entries.items[i].kind != SBX_FILE_LINK)
            sbx_strings_add(survey->arena, &survey->queue,
                            sbx_path_join(survey->arena, path, entries.items[i].name));
    sbx_arena_free(&scratch);
}

static bool awaits_first_launch(const struct sbx_view *view)
{
    for (size_t i = 0; i < view->pending.count; i++)
        if (view->pending.items[i].kind == SBX_GRANT_ROOT)
            return true;
    return false;
}

json_t *sbx_gather_tree(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)err;
    const struct sbx_view *view = sbx_exam_view(exam, "tree");
    if (!view)
        return NULL;
    struct survey survey = {exam->arena, view, {0}, json_array(), json_array(), json_array()};
    const struct sbx_rules roots = exam->policy->roots;
    for (size_t i = 0; i < roots.count; i++)
        if (!sbx_rules_find((struct sbx_rules){roots.items, i}, roots.items[i].path))
            sbx_strings_add(exam->arena, &survey.queue, roots.items[i].path);
    uint64_t deadline = sbx_monotonic_ms() + TREE_TIME_LIMIT_MS;
    size_t seen = 0;
    while (seen < survey.queue.count && seen < TREE_ENTRY_LIMIT && sbx_monotonic_ms() < deadline)
        visit(&survey, survey.queue.items[seen++]);
    return json_pack("{sI sb sb so so so}", "entries", (json_int_t)seen, "complete",
                     seen == survey.queue.count, "first_launch_pending", awaits_first_launch(view),
                     "exposed", survey.exposed, "refused", survey.refused, "closed", survey.closed);
}

json_t *sbx_gather_ancestors(struct sbx_examination *exam, struct sbx_error *err)
{
    struct sbx_arena *arena = exam->arena;
    const struct sbx_view *view = sbx_exam_view(exam, "ancestors");
    if (!view)
        return NULL;
    json_t *ancestors = sbx_json_keep(arena, json_array());
    const char *grant = sbx_format(arena, "%s:(RX)", view->group_name ? view->group_name : "Users");
    for (const char *path = exam->policy->workspace; !sbx_path_is_root(path);) {
        path = sbx_path_parent(arena, path);
        struct sbx_access access;
        const char *refusal = NULL;
        if (!sbx_view_check(arena, view, path, SBX_FILE_GENERIC_READ, &access, err))
            refusal = err->message;
        else if (access.verdict != SBX_ACCESS_ALLOWED)
            refusal = sbx_access_reason(arena, &access);
        json_array_append_new(ancestors,
                              json_pack("{so so ss}", "path", sbx_json_text(path), "refusal",
                                        sbx_json_text(refusal), "grant", grant));
    }
    return json_incref(ancestors);
}
