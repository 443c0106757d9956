#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ALIGNMENT 16
#define SMALLEST_CHUNK 512
#define LARGEST_CHUNK (64 << 10)

struct sbx_arena_chunk {
    struct sbx_arena_chunk *older;
    size_t size;
    size_t used;
    size_t padding; /* makes the header a multiple of the alignment */
};

struct sbx_arena_duty {
    struct sbx_arena_duty *older;
    void (*release)(void *);
    void *resource;
};

static void run_out(void)
{
    fputs("sbx: out of memory\n", stderr);
    _Exit(125);
}

static struct sbx_arena_chunk *add_chunk(struct sbx_arena_chunk **list, size_t size)
{
    struct sbx_arena_chunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk)
        run_out();
    *chunk = (struct sbx_arena_chunk){*list, size};
    *list = chunk;
    return chunk;
}

/* Under the sanitizers every allocation is a chunk of its own, so that they see its bounds. */
static size_t next_chunk_size(const struct sbx_arena_chunk *newest)
{
#ifdef SBX_SANITIZE
    (void)newest;
    return 0;
#else
    size_t size = newest ? 2 * newest->size : SMALLEST_CHUNK;
    return size < LARGEST_CHUNK ? size : LARGEST_CHUNK;
#endif
}

void *sbx_alloc(struct sbx_arena *arena, size_t count, size_t size)
{
    if (size && count > SIZE_MAX / 2 / size)
        run_out();
    size_t wanted = count * size;
    struct sbx_arena_chunk *chunk = arena->chunks;
    if (!chunk || chunk->used + wanted >= chunk->size) {
        size_t usual = next_chunk_size(chunk);
        /* A large one goes behind the newest, whose room is then not lost. */
        chunk = wanted < usual ? add_chunk(&arena->chunks, usual)
                               : add_chunk(chunk ? &chunk->older : &arena->chunks, wanted);
    }
    char *bytes = (char *)(chunk + 1) + chunk->used;
    chunk->used += (wanted + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return memset(bytes, 0, wanted);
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

void *sbx_alloc_list(struct sbx_arena *arena, size_t count, size_t size)
{
    size_t capacity = 1;
    while (capacity < count)
        capacity *= 2;
    return sbx_alloc(arena, capacity + 1, size);
}

void *sbx_defer(struct sbx_arena *arena, void (*release)(void *), void *resource)
{
    struct sbx_arena_duty *duty = sbx_alloc(arena, 1, sizeof *duty);
    *duty = (struct sbx_arena_duty){arena->duties, release, resource};
    arena->duties = duty;
    return resource;
}

void sbx_arena_free(struct sbx_arena *arena)
{
    while (arena->duties) {
        struct sbx_arena_duty *duty = arena->duties;
        arena->duties = duty->older;
        duty->release(duty->resource);
    }
    while (arena->chunks) {
        struct sbx_arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->older;
        free(chunk);
    }
}
