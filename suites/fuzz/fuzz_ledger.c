/* Any bytes as a ledger or a run's note: refused with a message, or stable when written again. The
 * grants that are read must go onto a descriptor and come off it without a trace. */
#include "windows_grants/ace_edit.h"
#include "windows_grants/ledger.h"

#include <stdlib.h>
#include <string.h>

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void add_and_strip(struct sbx_arena *arena, const struct sbx_grant_plan *ledger)
{
    struct sbx_strip strip = {sbx_sid_make(5, (const uint32_t[]){1000}, 1)};
    struct sbx_ace own = {SBX_ACE_ALLOW, 0, UINT32_MAX, sbx_sid_everyone};
    struct sbx_descriptor descriptor = {.has_dacl = true, .dacl = {&own, 1}};
    struct sbx_site site = {.is_folder = true};
    for (size_t i = 0; i < ledger->count && i < 16; i++) {
        const struct sbx_grant *grant = &ledger->items[i];
        struct sbx_acl entries = sbx_grant_entries(arena, grant, &strip.user);
        site.is_top = grant->done;
        sbx_entries_add(arena, &entries, grant, &strip.user, &site, &descriptor);
        require(!sbx_entries_add(arena, &entries, grant, &strip.user, &site, &descriptor));
        if (grant->group.revision)
            SBX_APPEND(arena, &strip.groups, grant->group);
    }
    sbx_entries_strip(arena, &strip, &site, &descriptor);
    require(descriptor.dacl.count == 1 && sbx_ace_equal(&descriptor.dacl.items[0], &own));
}

static void as_ledger(struct sbx_arena *arena, const char *text, size_t size)
{
    struct sbx_error err = {0};
    struct sbx_grant_plan ledger;
    const char *first;
    const char *second;
    if (sbx_ledger_parse(arena, "ledger", text, size, &ledger, &err) != SBX_LEDGER_READ) {
        require(err.message[0] && ledger.count == 0);
        return;
    }
    require(sbx_ledger_format(arena, &ledger, &first, &err));
    require(sbx_ledger_parse(arena, "ledger", first, strlen(first), &ledger, &err) ==
            SBX_LEDGER_READ);
    require(sbx_ledger_format(arena, &ledger, &second, &err) && sbx_equal(first, second));
    add_and_strip(arena, &ledger);
}

static void as_note(struct sbx_arena *arena, const char *text, size_t size)
{
    struct sbx_error err = {0};
    struct sbx_run_note note;
    const char *first;
    const char *second;
    if (!sbx_run_note_parse(arena, "note", text, size, &note, &err)) {
        require(err.message[0] && note.placeholders.count == 0);
        return;
    }
    require(sbx_run_note_format(arena, &note, &first, &err));
    require(sbx_run_note_parse(arena, "note", first, strlen(first), &note, &err));
    require(sbx_run_note_format(arena, &note, &second, &err) && sbx_equal(first, second));
    require(!sbx_lease_conflict(&note.lease, &(struct sbx_lease){0}));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_arena arena = {0};
    as_ledger(&arena, (const char *)data, size);
    as_note(&arena, (const char *)data, size);
    sbx_arena_free(&arena);
    return 0;
}
