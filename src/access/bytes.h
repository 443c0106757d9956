/* Little-endian fields, at any alignment. Private to access/. */
#ifndef SBX_ACCESS_BYTES_H
#define SBX_ACCESS_BYTES_H

#include "base/text.h"

#include <stdint.h>

static inline uint16_t read_u16(const uint8_t *at)
{
    return (uint16_t)(at[0] | at[1] << 8);
}

static inline uint32_t read_u32(const uint8_t *at)
{
    return read_u16(at) | (uint32_t)read_u16(at + 2) << 16;
}

static inline void append_number(struct sbx_arena *arena, struct sbx_buffer *buffer, size_t value,
                                 size_t size)
{
    const uint8_t bytes[] = {(uint8_t)value, (uint8_t)(value >> 8), (uint8_t)(value >> 16),
                             (uint8_t)(value >> 24)};
    sbx_buffer_add(arena, buffer, bytes, size);
}

#endif
