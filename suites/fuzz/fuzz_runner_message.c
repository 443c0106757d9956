/* Any bytes as a runner message: refused with a reason, or encoded again to the very same bytes. */
#include "windows_launch/runner_message.h"

#include <stdlib.h>
#include <string.h>

static void try_message(struct sbx_arena *arena, const void *bytes, size_t size)
{
    struct sbx_error err = {0};
    struct sbx_message message;
    struct sbx_buffer again;
    if (!sbx_message_decode(arena, bytes, size, &message, &err)) {
        if (!err.message[0])
            abort();
    } else if (!sbx_message_encode(arena, &message, &again, &err) || again.size != size ||
               memcmp(again.data, bytes, size) != 0) {
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_arena arena = {0};
    try_message(&arena, data, size);
    /* And behind a true header, with the first byte as the kind. A dot stands for NUL there, which
     * keeps the seeds readable. */
    if (size > 0) {
        uint32_t header[] = {0x52584253, SBX_MESSAGE_VERSION | (data[0] & 0xFU) << 16,
                             (uint32_t)size - 1};
        uint8_t *framed = sbx_alloc(&arena, sizeof header + size - 1, 1);
        memcpy(framed, header, sizeof header);
        for (size_t i = 1; i < size; i++)
            framed[sizeof header + i - 1] = data[i] == '.' ? 0 : data[i];
        try_message(&arena, framed, sizeof header + size - 1);
    }
    sbx_arena_free(&arena);
    return 0;
}
