#include "sweep/scope.h"

#include "base/path.h"
#include "policy/rules.h"
#include "policy/ruling.h"
#include "sweep/disk.h"
#include "sweep/rebase.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT "sbx-run/1"
#define LAST_FIELD "end"

static const struct {
    char letter;
    size_t offset;
} lists[] = {
    {'A', offsetof(struct sbx_run_scope, watch.absent)},
    {'G', offsetof(struct sbx_run_scope, watch.programs)},
    {'W', offsetof(struct sbx_run_scope, watch.patterns)},
    {'L', offsetof(struct sbx_run_scope, watch.lifted)},
    {'O', offsetof(struct sbx_run_scope, watch.open_git_folders)},
    {'F', offsetof(struct sbx_run_scope, watch.file_placeholders)},
    {'U', offsetof(struct sbx_run_scope, unsettled)},
    {'X', offsetof(struct sbx_run_scope, own_execs)},
};

struct sbx_run_scope sbx_scope_of(struct sbx_arena *arena, const struct sbx_policy *policy)
{
    struct sbx_run_scope scope = {
        .roots = policy->roots,
        .protected_paths = policy->protected_paths,
        .watch = policy->watch,
        .shared_temp = policy->shared_temp,
        .caches = policy->cache ? sbx_path_parent(arena, policy->cache) : NULL,
        .start = sbx_disk_now(),
    };
    for (size_t i = 0; i < policy->watch.open_git_folders.count; i++)
        sbx_strings_extend(arena, &scope.own_execs,
                           sbx_rebase_execs(arena, policy->watch.open_git_folders.items[i]));
    for (size_t i = 0; i < policy->watch.loose.count; i++)
        if (!sbx_strings_contain(policy->watch.vetted, policy->watch.loose.items[i]))
            sbx_strings_add(arena, &scope.unsettled, policy->watch.loose.items[i]);
    return scope;
}

static bool may_have_made(const struct sbx_run_scope *scope, const char *path)
{
    return sbx_strings_contain(scope->unsettled, path) ||
           (sbx_rules_find(scope->roots, path) && !sbx_rules_exact(scope->roots, path) &&
            !sbx_strings_contain(scope->watch.lifted, path) && sbx_scope_is_writable(scope, path) &&
            !sbx_strings_contain(scope->watch.open_git_folders, path));
}

void sbx_scope_overlap(struct sbx_arena *arena, struct sbx_run_scope *scope,
                       const struct sbx_run_scope *other)
{
    /* Copies, since the policy has the same lists. */
    struct sbx_rules kept = {0};
    struct sbx_strings absent = {0};
    sbx_strings_extend(arena, &absent, scope->watch.absent);
    for (size_t i = 0; i < scope->protected_paths.count; i++) {
        const char *path = scope->protected_paths.items[i].path;
        SBX_APPEND(arena, &kept, scope->protected_paths.items[i]);
        if (!may_have_made(other, path) || sbx_strings_contain(scope->unsettled, path))
            continue;
        sbx_strings_add(arena, &scope->unsettled, path);
        for (size_t k = 0; k < other->watch.absent.count; k++)
            if (sbx_path_is_within(other->watch.absent.items[k], path))
                sbx_strings_add(arena, &absent, other->watch.absent.items[k]);
        for (size_t k = 0; k < other->protected_paths.count; k++)
            if (sbx_path_is_within(other->protected_paths.items[k].path, path))
                SBX_APPEND(arena, &kept, other->protected_paths.items[k]);
    }
    sbx_rules_settle(&kept);
    scope->protected_paths = kept;
    scope->watch.absent = absent;
}

bool sbx_scope_is_writable(const struct sbx_run_scope *scope, const char *path)
{
    struct sbx_policy policy = {.roots = scope->roots,
                                .protected_paths = scope->protected_paths,
                                .shared_temp = scope->shared_temp};
    return sbx_policy_ruling(&policy, path, SBX_ACTION_WRITE).allowed;
}

static void add_field(struct sbx_arena *arena, struct sbx_buffer *bytes, char letter,
                      const char *text)
{
    if (!text)
        return;
    sbx_buffer_add(arena, bytes, &letter, 1);
    sbx_buffer_add(arena, bytes, text, strlen(text) + 1);
}

struct sbx_buffer sbx_scope_encode(struct sbx_arena *arena, const struct sbx_run_scope *scope)
{
    struct sbx_buffer bytes = {0};
    sbx_buffer_add(arena, &bytes, FORMAT, sizeof FORMAT);
    add_field(arena, &bytes, 'S', sbx_format(arena, "%llu", (unsigned long long)scope->start));
    add_field(arena, &bytes, 'T', scope->shared_temp);
    add_field(arena, &bytes, 'C', scope->caches);
    for (size_t i = 0; i < scope->roots.count; i++)
        add_field(arena, &bytes, 'R', scope->roots.items[i].path);
    for (size_t i = 0; i < scope->protected_paths.count; i++)
        add_field(arena, &bytes, 'P', scope->protected_paths.items[i].path);
    for (size_t i = 0; i < SBX_COUNT(lists); i++) {
        const struct sbx_strings *list = (const void *)((const char *)scope + lists[i].offset);
        for (size_t k = 0; k < list->count; k++)
            add_field(arena, &bytes, lists[i].letter, list->items[k]);
    }
    sbx_buffer_add(arena, &bytes, LAST_FIELD, sizeof LAST_FIELD);
    struct sbx_buffer need = sbx_need_encode(arena, scope->need);
    if (scope->need != SBX_SWEEP_ALL)
        sbx_buffer_add(arena, &bytes, need.data, need.size);
    return bytes;
}

struct sbx_buffer sbx_need_encode(struct sbx_arena *arena, enum sbx_sweep_need need)
{
    struct sbx_buffer bytes = {0};
    add_field(arena, &bytes, (char)('0' + need), "");
    return bytes;
}

static enum sbx_sweep_need widest_need(const char *at, const char *end)
{
    enum sbx_sweep_need need = at < end ? SBX_SWEEP_NOTHING : SBX_SWEEP_ALL;
    for (; at < end && need != SBX_SWEEP_ALL; at += strlen(at) + 1)
        if (*at != '0' + SBX_SWEEP_NOTHING)
            need = *at == '0' + SBX_SWEEP_STEPS ? SBX_SWEEP_STEPS : SBX_SWEEP_ALL;
    return need;
}

static bool take_field(struct sbx_arena *arena, char letter, const char *text,
                       struct sbx_run_scope *scope)
{
    if (letter == 'S') {
        scope->start = strtoull(text, NULL, 10);
        return true;
    }
    if (letter != 'X' && !sbx_path_is_absolute(text))
        return false;
    if (letter == 'T' || letter == 'C') {
        *(letter == 'T' ? &scope->shared_temp : &scope->caches) = text;
        return true;
    }
    if (letter == 'R' || letter == 'P') {
        struct sbx_rules *rules = letter == 'R' ? &scope->roots : &scope->protected_paths;
        SBX_APPEND(arena, rules, (struct sbx_rule){text, "", true});
        return true;
    }
    for (size_t i = 0; i < SBX_COUNT(lists); i++) {
        if (lists[i].letter == letter) {
            sbx_strings_add(arena, (void *)((char *)scope + lists[i].offset), text);
            return true;
        }
    }
    return false;
}

enum sbx_decoded sbx_scope_decode(struct sbx_arena *arena, struct sbx_buffer bytes,
                                  struct sbx_run_scope *scope)
{
    *scope = (struct sbx_run_scope){0};
    if (bytes.size < sizeof FORMAT)
        return SBX_DECODED_PART;
    if (!sbx_equal(bytes.data, FORMAT))
        return SBX_DECODED_FOREIGN;
    const char *end = bytes.data + bytes.size;
    for (const char *field = bytes.data + sizeof FORMAT; field < end && field + strlen(field) < end;
         field += strlen(field) + 1) {
        if (sbx_equal(field, LAST_FIELD)) {
            scope->need = widest_need(field + sizeof LAST_FIELD, end);
            return SBX_DECODED;
        }
        if (!*field || !take_field(arena, *field, field + 1, scope))
            return SBX_DECODED_FOREIGN;
    }
    return SBX_DECODED_PART;
}
