#include "base/life_sign.h"

#include "base/sha256.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    OFFSET_DIGITS = 15 /* 60 bits, so that it fits a signed file offset */
};

uint64_t sbx_life_sign_offset(const char *nonce)
{
    struct sbx_arena arena = {0};
    const char *digest = sbx_sha256_hex(&arena, nonce, strlen(nonce));
    uint64_t offset = strtoull(sbx_copy_part(&arena, digest, OFFSET_DIGITS), NULL, 16);
    sbx_arena_free(&arena);
    return offset;
}
