#include "windows_grants/ledger.h"

#include "base/json.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>

enum {
    VOLUME_DIGITS = 16,
    ID_DIGITS = 48,
    KEPT_BITS = 0xF,
};

static uint64_t hex_value(const char *text, size_t digits)
{
    char part[VOLUME_DIGITS + 1] = "";
    memcpy(part, text, digits);
    return strtoull(part, NULL, 16);
}

static bool parse_id(const char *text, struct sbx_file_id *id)
{
    if (strlen(text) != ID_DIGITS || strspn(text, "0123456789abcdef") != ID_DIGITS)
        return false;
    id->volume = hex_value(text, VOLUME_DIGITS);
    for (size_t i = 0; i < sizeof id->file; i++)
        id->file[i] = (uint8_t)hex_value(text + VOLUME_DIGITS + 2 * i, 2);
    return true;
}

/* Removal takes out every entry for a recorded group, so a built-in one must never pass. */
static bool parse_group(const char *text, struct sbx_sid *group)
{
    return !*text || (sbx_starts_with(text, "S-1-5-21-") && sbx_sid_from_text(text, group));
}

static const char *group_text(struct sbx_arena *arena, const struct sbx_sid *group)
{
    return group->revision ? sbx_sid_to_text(arena, group) : "";
}

static bool parse_grant(json_t *item, struct sbx_grant *grant)
{
    const char *kind;
    const char *id;
    const char *group;
    int done;
    json_int_t kept;
    *grant = (struct sbx_grant){0};
    if (json_unpack(item, "{s:s, s:s, s:s, s:s, s:b, s:I!}", "kind", &kind, "path", &grant->path,
                    "id", &id, "group", &group, "done", &done, "kept", &kept) != 0)
        return false;
    while (grant->kind < SBX_GRANT_KINDS && !sbx_equal(kind, sbx_grant_kind_name(grant->kind)))
        grant->kind++;
    grant->done = done;
    grant->kept = (unsigned)(kept & KEPT_BITS);
    return grant->kind < SBX_GRANT_KINDS && *grant->path && grant->kept == kept &&
           parse_id(id, &grant->id) && parse_group(group, &grant->group) &&
           (*group || grant->kind < SBX_GRANT_READ);
}

static enum sbx_ledger_reading parse_document(struct sbx_arena *arena, const char *name,
                                              const char *text, size_t size, json_t **document,
                                              struct sbx_error *err)
{
    if (!sbx_json_parse(arena, name, text, size, document, err))
        return SBX_LEDGER_DAMAGED;
    json_int_t version = json_integer_value(json_object_get(*document, "version"));
    if (version == SBX_LEDGER_VERSION)
        return SBX_LEDGER_READ;
    sbx_fail(err, "%s has version %lld, and this sbx reads version %d", name, (long long)version,
             SBX_LEDGER_VERSION);
    return version > SBX_LEDGER_VERSION ? SBX_LEDGER_NEWER : SBX_LEDGER_DAMAGED;
}

static bool parse_grants(struct sbx_arena *arena, const char *name, const json_t *items,
                         struct sbx_grant_plan *ledger, struct sbx_error *err)
{
    if (!json_is_array(items))
        return sbx_fail(err, "%s has no list of grants", name);
    for (size_t i = 0; i < json_array_size(items); i++) {
        struct sbx_grant grant;
        if (!parse_grant(json_array_get(items, i), &grant))
            return sbx_fail(err, "grant %zu in %s is malformed", i + 1, name);
        SBX_APPEND(arena, ledger, grant);
    }
    return true;
}

enum sbx_ledger_reading sbx_ledger_parse(struct sbx_arena *arena, const char *name,
                                         const char *text, size_t size,
                                         struct sbx_grant_plan *ledger, struct sbx_error *err)
{
    json_t *document;
    struct sbx_grant_plan grants = {0};
    *ledger = grants;
    enum sbx_ledger_reading reading = parse_document(arena, name, text, size, &document, err);
    if (reading != SBX_LEDGER_READ)
        return reading;
    if (!parse_grants(arena, name, json_object_get(document, "grants"), &grants, err))
        return SBX_LEDGER_DAMAGED;
    *ledger = grants;
    return SBX_LEDGER_READ;
}

static bool can_store(struct sbx_arena *arena, const char *path, struct sbx_error *err)
{
    return sbx_is_utf8(path) || sbx_fail(err, "cannot record %s, which is not valid Unicode",
                                         sbx_printable(arena, path));
}

static bool dump(struct sbx_arena *arena, json_t *document, const char **text,
                 struct sbx_error *err)
{
    *text = sbx_json_dump(arena, sbx_json_keep(arena, document));
    if (strlen(*text) <= SBX_LEDGER_LIMIT)
        return true;
    sbx_fail(err, "the ledger would pass its limit of %d bytes", SBX_LEDGER_LIMIT);
    return sbx_advise(err, "state.files", "Run `sbx setup --remove` to start afresh.");
}

bool sbx_ledger_format(struct sbx_arena *arena, const struct sbx_grant_plan *ledger,
                       const char **text, struct sbx_error *err)
{
    json_t *items = sbx_json_keep(arena, json_array());
    for (size_t i = 0; i < ledger->count; i++) {
        const struct sbx_grant *grant = &ledger->items[i];
        if (!can_store(arena, grant->path, err))
            return false;
        const char *group = group_text(arena, &grant->group);
        json_array_append_new(items,
                              json_pack("{s:s, s:s, s:s, s:s, s:b, s:i}", "kind",
                                        sbx_grant_kind_name(grant->kind), "path", grant->path, "id",
                                        sbx_file_id_text(arena, &grant->id), "group", group, "done",
                                        grant->done, "kept", (int)grant->kept));
    }
    return dump(arena, json_pack("{s:i, s:O}", "version", SBX_LEDGER_VERSION, "grants", items),
                text, err);
}

struct sbx_grant *sbx_ledger_find(const struct sbx_grant_plan *ledger,
                                  const struct sbx_grant *grant)
{
    for (size_t i = 0; i < ledger->count; i++) {
        struct sbx_grant *entry = &ledger->items[i];
        if (entry->kind == grant->kind && sbx_file_id_equal(&entry->id, &grant->id) &&
            sbx_sid_equal(&entry->group, &grant->group))
            return entry;
    }
    return NULL;
}

static bool parse_paths(struct sbx_arena *arena, const json_t *document, const char *key,
                        struct sbx_strings *paths)
{
    const json_t *items = json_object_get(document, key);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *path = json_string_value(json_array_get(items, i));
        if (!path || !*path)
            return false;
        sbx_strings_add(arena, paths, path);
    }
    return json_is_array(items);
}

bool sbx_run_note_parse(struct sbx_arena *arena, const char *name, const char *text, size_t size,
                        struct sbx_run_note *note, struct sbx_error *err)
{
    json_t *document;
    *note = (struct sbx_run_note){0};
    if (parse_document(arena, name, text, size, &document, err) != SBX_LEDGER_READ)
        return false;
    const char *group = sbx_json_get_text(document, "group");
    if (group && parse_group(group, &note->group) &&
        parse_paths(arena, document, "placeholders", &note->placeholders) &&
        parse_paths(arena, document, "denied", &note->lease.denied) &&
        parse_paths(arena, document, "allowed", &note->lease.allowed) &&
        parse_paths(arena, document, "needed", &note->lease.needed))
        return true;
    *note = (struct sbx_run_note){0};
    return sbx_fail(err, "%s is malformed", name);
}

static bool set_paths(struct sbx_arena *arena, json_t *document, const char *key,
                      struct sbx_strings paths, struct sbx_error *err)
{
    for (size_t i = 0; i < paths.count; i++)
        if (!can_store(arena, paths.items[i], err))
            return false;
    json_object_set_new(document, key, sbx_json_texts(paths));
    return true;
}

bool sbx_run_note_format(struct sbx_arena *arena, const struct sbx_run_note *note,
                         const char **text, struct sbx_error *err)
{
    json_t *document = sbx_json_keep(arena, json_pack("{s:i, s:s}", "version", SBX_LEDGER_VERSION,
                                                      "group", group_text(arena, &note->group)));
    return set_paths(arena, document, "placeholders", note->placeholders, err) &&
           set_paths(arena, document, "denied", note->lease.denied, err) &&
           set_paths(arena, document, "allowed", note->lease.allowed, err) &&
           set_paths(arena, document, "needed", note->lease.needed, err) &&
           dump(arena, json_incref(document), text, err);
}

static const char *first_within(struct sbx_strings paths, struct sbx_strings folders)
{
    for (size_t i = 0; i < paths.count; i++)
        if (sbx_within_any(folders, paths.items[i]))
            return paths.items[i];
    return NULL;
}

static const char *denied_by(const struct sbx_lease *reader, const struct sbx_lease *other)
{
    const char *path = first_within(reader->allowed, other->denied);
    return path ? path : first_within(reader->needed, other->denied);
}

const char *sbx_lease_conflict(const struct sbx_lease *a, const struct sbx_lease *b)
{
    const char *path = denied_by(a, b);
    return path ? path : denied_by(b, a);
}
