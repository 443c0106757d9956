#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Every allocation is a heap block of its own, so that sanitizers see its bounds. */
struct sbx_arena_block {
    struct sbx_arena_block *older;
    void (*release)(void *);
    void *resource;
    void *alignment; /* makes the header a multiple of 16 bytes */
};

void *sbx_alloc(struct sbx_arena *arena, size_t count, size_t size)
{
    struct sbx_arena_block *block = NULL;
    if (size == 0 || count <= (SIZE_MAX - sizeof *block) / size)
        block = calloc(1, sizeof *block + count * size);
    if (!block) {
        fputs("sbx: out of memory\n", stderr);
        _Exit(125);
    }
    block->older = arena->newest;
    arena->newest = block;
    return block + 1;
}

void *sbx_grow(struct sbx_arena *arena, void *items, size_t count, size_t size)
{
    /* The capacity is the next power of two, plus one for a terminator. */
    if ((count & (count - 1)) != 0) {
        memset((char *)items + count * size, 0, 2 * size);
        return items;
    }
    void *grown = sbx_alloc(arena, count ? 2 * count + 1 : 2, size);
    if (count)
        memcpy(grown, items, count * size);
    return grown;
}

void *sbx_defer(struct sbx_arena *arena, void (*release)(void *), void *resource)
{
    sbx_alloc(arena, 0, 0);
    arena->newest->release = release;
    arena->newest->resource = resource;
    return resource;
}

void sbx_arena_free(struct sbx_arena *arena)
{
    while (arena->newest) {
        struct sbx_arena_block *block = arena->newest;
        arena->newest = block->older;
        if (block->release)
            block->release(block->resource);
        free(block);
    }
}
