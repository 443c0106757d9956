#include "sandbox/windows/files/store.h"

#include "base/file.h"
#include "base/path.h"
#include "sandbox/windows/files/file_security.h"

#include <string.h>

struct version {
    bool is_good;
    const char *damage; /* NULL also if there is no such file */
    struct sbx_grant_plan grants;
};

static bool read_version(struct sbx_arena *arena, const char *path, struct version *version,
                         struct sbx_error *err)
{
    struct sbx_buffer text;
    *version = (struct version){0};
    if (sbx_file_kind(path) == SBX_FILE_ABSENT)
        return true;
    enum sbx_ledger_reading reading = SBX_LEDGER_DAMAGED;
    if (sbx_file_read(arena, path, SBX_LEDGER_LIMIT, &text, err))
        reading = sbx_ledger_parse(arena, path, text.data, text.size, &version->grants, err);
    else if (err->code)
        return sbx_store_advise(err, sbx_path_parent(arena, path));
    if (reading == SBX_LEDGER_NEWER)
        return sbx_advise(err, "state.files", "Use the newer sbx that wrote it.");
    version->is_good = reading == SBX_LEDGER_READ;
    version->damage = version->is_good ? NULL : sbx_copy(arena, err->message);
    return true;
}

bool sbx_store_has_ledger(const struct sbx_store *store)
{
    struct sbx_arena arena = {0};
    bool has = sbx_file_kind(sbx_path_join(&arena, store->folder, SBX_STORE_STEM "json")) !=
               SBX_FILE_ABSENT;
    sbx_arena_free(&arena);
    return has;
}

bool sbx_store_read(struct sbx_arena *arena, const char *folder, bool check_copy,
                    struct sbx_stored_ledger *stored, struct sbx_error *err)
{
    struct version first;
    struct version copy = {0};
    *stored = (struct sbx_stored_ledger){sbx_path_join(arena, folder, SBX_STORE_STEM "json")};
    if (!read_version(arena, stored->path, &first, err) ||
        ((check_copy || !first.is_good) &&
         !read_version(arena, sbx_path_join(arena, folder, SBX_STORE_STEM "copy.json"), &copy,
                       err)))
        return false;
    stored->grants = first.is_good ? first.grants : copy.grants;
    stored->damage = first.damage ? first.damage : copy.damage;
    stored->is_lost = stored->damage && !first.is_good && !copy.is_good;
    return true;
}

bool sbx_store_load(struct sbx_arena *arena, const struct sbx_store *store,
                    struct sbx_grant_plan *ledger, struct sbx_error *err)
{
    struct sbx_stored_ledger stored;
    if (!sbx_store_read(arena, store->folder, false, &stored, err))
        return false;
    if (stored.is_lost) {
        sbx_fail(err, "the ledger is damaged, and has no good copy: %s", stored.damage);
        return sbx_advise(err, "state.files",
                          "Run `sbx doctor --fix` to start a new one. The next launch in each "
                          "workspace records its entries again.");
    }
    *ledger = stored.grants;
    return !stored.damage || sbx_store_save(store, ledger, err);
}

bool sbx_store_save(const struct sbx_store *store, const struct sbx_grant_plan *ledger,
                    struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    const char *text;
    const char *copy = sbx_path_join(&arena, store->folder, SBX_STORE_STEM "copy.json");
    const char *first = sbx_path_join(&arena, store->folder, SBX_STORE_STEM "json");
    bool ok = sbx_ledger_format(&arena, ledger, &text, err) &&
              ((sbx_file_replace(copy, text, strlen(text), err) &&
                sbx_file_replace(first, text, strlen(text), err)) ||
               sbx_store_advise(err, store->folder));
    sbx_arena_free(&arena);
    return ok;
}

/* Follows objects that have moved, and forgets those that are gone. */
static struct sbx_grant_plan without_the_gone(struct sbx_arena *arena,
                                              const struct sbx_grant_plan *ledger)
{
    struct sbx_grant_plan rest = {0};
    for (size_t i = 0; i < ledger->count; i++) {
        struct sbx_grant entry = ledger->items[i];
        if (sbx_object_locate(arena, &entry.id, &entry.path) != SBX_OBJECT_GONE)
            SBX_APPEND(arena, &rest, entry);
    }
    return rest;
}

static void enter(struct sbx_arena *arena, struct sbx_grant_plan *ledger,
                  const struct sbx_grant *grant, bool done)
{
    struct sbx_grant *entry = sbx_ledger_find(ledger, grant);
    if (!entry) {
        SBX_APPEND(arena, ledger, *grant);
        entry = &ledger->items[ledger->count - 1];
    }
    entry->path = grant->path;
    entry->done = done;
}

static bool update(const struct sbx_store *store, const struct sbx_grant_plan *grants, bool done,
                   struct sbx_error *err)
{
    if (grants->count == 0)
        return true;
    if (!sbx_store_lock(store, SBX_LOCK_LEDGER, err))
        return false;
    struct sbx_arena arena = {0};
    struct sbx_grant_plan ledger = {0};
    bool ok = sbx_store_load(&arena, store, &ledger, err);
    if (!done)
        ledger = without_the_gone(&arena, &ledger);
    for (size_t i = 0; i < grants->count; i++)
        enter(&arena, &ledger, &grants->items[i], done);
    ok = ok && sbx_store_save(store, &ledger, err);
    sbx_store_unlock(store, SBX_LOCK_LEDGER);
    sbx_arena_free(&arena);
    return ok;
}

bool sbx_store_announce(const struct sbx_store *store, const struct sbx_grant_plan *grants,
                        struct sbx_error *err)
{
    return update(store, grants, false, err);
}

bool sbx_store_mark_done(const struct sbx_store *store, const struct sbx_grant_plan *grants,
                         struct sbx_error *err)
{
    return update(store, grants, true, err);
}

bool sbx_store_delete(const char *folder, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    struct sbx_entries entries = {0};
    bool ok = sbx_folder_list(&arena, folder, &entries, err);
    /* By the stem, which a draft that a crash left has too. */
    for (size_t i = 0; ok && i < entries.count; i++)
        if (sbx_starts_with(entries.items[i].name, SBX_STORE_STEM))
            ok = sbx_tree_remove(sbx_path_join(&arena, folder, entries.items[i].name), err);
    sbx_arena_free(&arena);
    return ok;
}
