#include "policy/git_index.h"

#include <stdint.h>
#include <string.h>

#define LONGEST_PATH 8192
#define MOST_WANTED 20000
#define HEADER_SIZE 12
#define STATUS_SIZE 40 /* of the ten numbers that start an entry */
#define MODIFIED_AT 8
#define MODE_AT 24
#define SUBMODULE_MODE 0160000
#define HAS_MORE_FLAGS 0x4000
#define STAGE 0x3000
#define HAS_NO_FILE 0x6000 /* in the further flags: skip-worktree and intent-to-add */

struct reader {
    const unsigned char *at, *end;
    uint32_t version;
    struct sbx_buffer path; /* of the last entry */
};

static uint32_t number_at(const unsigned char *bytes, size_t size)
{
    uint32_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* NULL past the end. */
static const unsigned char *take(struct reader *reader, size_t size)
{
    if (size > (size_t)(reader->end - reader->at))
        return NULL;
    reader->at += size;
    return reader->at - size;
}

/* Version 4 says how much of the last path to drop, and gives the rest. */
static bool take_path(struct sbx_arena *arena, struct reader *reader, const unsigned char *entry)
{
    size_t dropped = reader->version == 4 ? 0 : reader->path.size;
    for (bool goes_on = reader->version == 4; goes_on;) {
        const unsigned char *byte = take(reader, 1);
        if (!byte || dropped > reader->path.size)
            return false;
        goes_on = *byte & 0x80;
        dropped = (dropped << 7 | (*byte & 0x7f)) + goes_on;
    }
    const unsigned char *rest = reader->at, *nul = memchr(rest, 0, (size_t)(reader->end - rest));
    if (!nul || dropped > reader->path.size ||
        reader->path.size - dropped + (size_t)(nul - rest) > LONGEST_PATH)
        return false;
    reader->path.size -= dropped;
    sbx_buffer_add(arena, &reader->path, rest, (size_t)(nul - rest));
    reader->at = nul;
    return take(reader, reader->version == 4 ? 1 : 8 - (size_t)(nul - entry) % 8) != NULL;
}

static bool take_entry(struct sbx_arena *arena, struct reader *reader, struct sbx_index_query query,
                       struct sbx_index_entries *entries)
{
    const unsigned char *entry = take(reader, STATUS_SIZE + query.hash_size + 2), *more = NULL;
    uint32_t flags = entry ? number_at(reader->at - 2, 2) : 0;
    if (!entry || (flags & HAS_MORE_FLAGS && (more = take(reader, 2)) == NULL) ||
        !take_path(arena, reader, entry))
        return false;
    uint32_t mode = number_at(entry + MODE_AT, 4);
    if (mode != SUBMODULE_MODE && !(more && number_at(more, 2) & HAS_NO_FILE) &&
        query.wants(query.context, reader->path.data))
        SBX_APPEND(arena, entries,
                   (struct sbx_index_entry){
                       sbx_copy(arena, reader->path.data),
                       sbx_format(arena, "%o %x %s", (unsigned)mode, (unsigned)(flags & STAGE),
                                  sbx_hex(arena, entry + STATUS_SIZE, query.hash_size)),
                       number_at(entry + MODIFIED_AT, 4) != 0});
    return true;
}

bool sbx_git_index_parse(struct sbx_arena *arena, struct sbx_buffer bytes,
                         struct sbx_index_query query, struct sbx_index_entries *entries)
{
    *entries = (struct sbx_index_entries){0};
    if (bytes.size < HEADER_SIZE + query.hash_size)
        return !bytes.size;
    const unsigned char *start = (const unsigned char *)bytes.data;
    struct reader reader = {start + HEADER_SIZE, start + bytes.size - query.hash_size,
                            number_at(start + 4, 4)};
    if (memcmp(start, "DIRC", 4) != 0 || reader.version < 2 || reader.version > 4)
        return false;
    for (uint32_t left = number_at(start + 8, 4); left; left--)
        if (!take_entry(arena, &reader, query, entries) || entries->count > MOST_WANTED)
            return false;
    while (reader.at < reader.end) {
        const unsigned char *extension = take(&reader, 8);
        if (!extension || memcmp(extension, "link", 4) == 0 ||
            !take(&reader, number_at(extension + 4, 4)))
            return false;
    }
    return true;
}
