#include "sandbox/windows/files/leases.h"

#include "base/path.h"
#include "windows_grants/grant_plan.h"

bool sbx_lease_check(const struct sbx_lease *lease, const struct sbx_noted_runs *runs,
                     struct sbx_error *err)
{
    for (size_t i = 0; i < runs->count; i++) {
        const struct sbx_noted_run *run = &runs->items[i];
        const char *path = sbx_lease_conflict(lease, &run->note.lease);
        if (!run->is_live || (!path && !run->is_damaged))
            continue;
        if (path)
            sbx_fail(err,
                     "this run and one that is still going disagree on whether %s may be read, and "
                     "read rules bind all of your runs",
                     path);
        else
            sbx_fail(err, "cannot read the note of the run %s, which is still going", run->name);
        return sbx_advise(err, "reads.leases",
                          "Wait for that run, or give both the same --allow-read and --deny-read.");
    }
    return true;
}

static struct sbx_lease all_leases(struct sbx_arena *arena, const struct sbx_lease *own,
                                   const struct sbx_noted_runs *runs)
{
    struct sbx_lease all = {0};
    for (size_t i = 0; i <= runs->count; i++) {
        if (i < runs->count && !runs->items[i].is_live)
            continue;
        const struct sbx_lease *lease = i < runs->count ? &runs->items[i].note.lease : own;
        sbx_strings_extend(arena, &all.denied, lease->denied);
        sbx_strings_extend(arena, &all.allowed, lease->allowed);
    }
    return all;
}

/* A lifted rule takes along the entries that it shared with a grant above or below it. */
static void reopen_overlapping(struct sbx_grant_plan *ledger, const struct sbx_grant *lifted)
{
    for (size_t i = 0; lifted->kind == SBX_GRANT_ALLOW_READ && i < ledger->count; i++) {
        struct sbx_grant *entry = &ledger->items[i];
        if (entry->kind == SBX_GRANT_READ && (sbx_path_is_within(entry->path, lifted->path) ||
                                              sbx_path_is_within(lifted->path, entry->path)))
            entry->done = false;
    }
}

static bool is_stale(const struct sbx_grant *entry, const struct sbx_lease *all)
{
    return (entry->kind == SBX_GRANT_DENY_READ && !sbx_within_any(all->denied, entry->path)) ||
           (entry->kind == SBX_GRANT_ALLOW_READ && !sbx_within_any(all->allowed, entry->path));
}

/* The ledger says that the rule is unfinished before any entry goes. */
static bool lift(struct sbx_arena *arena, const struct sbx_applier *applier,
                 const struct sbx_lease *all, struct sbx_grant_plan *ledger, size_t index,
                 struct sbx_error *err)
{
    struct sbx_grant rule = ledger->items[index];
    enum sbx_whereabouts where = sbx_object_locate(arena, &rule.id, &rule.path);
    /* It stays in the ledger, for a launch at which its volume is back. */
    if (where == SBX_OBJECT_OUT_OF_REACH)
        return true;
    ledger->items[index].done = false;
    reopen_overlapping(ledger, &rule);
    struct sbx_strings wanted = rule.kind == SBX_GRANT_DENY_READ ? all->denied : all->allowed;
    if (where == SBX_OBJECT_FOUND && (!sbx_store_save(&applier->store, ledger, err) ||
                                      !sbx_grant_revoke(applier, &rule, wanted, err)))
        return false;
    ledger->items[index] = ledger->items[--ledger->count];
    return sbx_store_save(&applier->store, ledger, err);
}

bool sbx_lease_settle(struct sbx_arena *arena, const struct sbx_applier *applier,
                      const struct sbx_lease *lease, const struct sbx_noted_runs *runs,
                      struct sbx_grant_plan *ledger, struct sbx_error *err)
{
    struct sbx_lease all = all_leases(arena, lease, runs);
    for (size_t i = ledger->count; i-- > 0;) {
        const struct sbx_grant *entry = &ledger->items[i];
        if (is_stale(entry, &all)) {
            if (!lift(arena, applier, &all, ledger, i, err))
                return false;
        } else if (entry->kind == SBX_GRANT_DENY_READ &&
                   !sbx_within_any(lease->denied, entry->path)) {
            sbx_warn(applier->events,
                     sbx_format(arena, "%s is unreadable for as long as another run denies it",
                                entry->path));
        }
    }
    return true;
}
