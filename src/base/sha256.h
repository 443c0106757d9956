#ifndef SBX_BASE_SHA256_H
#define SBX_BASE_SHA256_H

#include "base/arena.h"

#include <stdint.h>

enum {
    SBX_SHA256_SIZE = 32
};

void sbx_sha256(const void *bytes, size_t size, uint8_t digest[SBX_SHA256_SIZE]);
char *sbx_sha256_hex(struct sbx_arena *arena, const void *bytes, size_t size);

#endif
