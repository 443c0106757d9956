#include "base/proof.h"

#include "base/sha256.h"

#include <stdlib.h>
#include <string.h>

static const char marker[] = "sbx-probe/1 ";

enum {
    MARKER_LENGTH = sizeof marker - 1,
    PROOF_LENGTH = 2 * SBX_SHA256_SIZE,
    HEAD_LENGTH = MARKER_LENGTH + PROOF_LENGTH + 1,
};

static const char *prove(struct sbx_arena *arena, struct sbx_strings words, const char *json,
                         size_t size)
{
    struct sbx_buffer input = {0};
    for (size_t i = 0; i < words.count; i++)
        sbx_buffer_add(arena, &input, words.items[i], strlen(words.items[i]) + 1);
    sbx_buffer_add(arena, &input, json, size);
    return sbx_sha256_hex(arena, input.data, input.size);
}

char *sbx_proof_write(struct sbx_arena *arena, struct sbx_strings words, const json_t *message)
{
    size_t size = json_dumpb(message, NULL, 0, JSON_COMPACT);
    char *json = sbx_alloc(arena, size + 1, 1);
    json_dumpb(message, json, size, JSON_COMPACT);
    /* The first newline parts the line from whatever a launcher printed before it. */
    return sbx_format(arena, "\n%s%s %s\n", marker, prove(arena, words, json, size), json);
}

static bool is_proven(struct sbx_strings words, const char *line, size_t length)
{
    if (length <= HEAD_LENGTH || memcmp(line, marker, MARKER_LENGTH) != 0 ||
        line[HEAD_LENGTH - 1] != ' ')
        return false;
    struct sbx_arena scratch = {0};
    const char *proof = prove(&scratch, words, line + HEAD_LENGTH, length - HEAD_LENGTH);
    bool proven = memcmp(proof, line + MARKER_LENGTH, PROOF_LENGTH) == 0;
    sbx_arena_free(&scratch);
    return proven;
}

json_t *sbx_proof_read(struct sbx_arena *arena, struct sbx_strings words,
                       const struct sbx_buffer *output, size_t *offset)
{
    while (*offset < output->size) {
        const char *line = output->data + *offset;
        const char *end = memchr(line, '\n', output->size - *offset);
        if (!end)
            break;
        size_t length = (size_t)(end - line);
        *offset += length + 1;
        if (length > 0 && line[length - 1] == '\r')
            length--;
        if (!is_proven(words, line, length))
            continue;
        json_t *message = json_loadb(line + HEAD_LENGTH, length - HEAD_LENGTH, 0, NULL);
        if (message)
            return sbx_json_keep(arena, message);
    }
    return NULL;
}
