/* Memory and other resources that are released together. Allocation never returns NULL: out of
 * memory ends the process with code 125, which the ledger survives like any crash. */
#ifndef SBX_BASE_ARENA_H
#define SBX_BASE_ARENA_H

#include <stddef.h>

#define SBX_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Starts as {0}. One thread at a time may use it. */
struct sbx_arena {
    struct sbx_arena_chunk *chunks;
    struct sbx_arena_duty *duties;
};

/* Zeroed room for count items. */
void *sbx_alloc(struct sbx_arena *arena, size_t count, size_t size);

/* Returns an array with room for one more zeroed item. The array must have been grown by this
 * function, one item at a time; its capacity follows from its count. */
void *sbx_grow(struct sbx_arena *arena, void *items, size_t count, size_t size);

/* Zeroed room for count items, in an array that sbx_grow can go on with. */
void *sbx_alloc_list(struct sbx_arena *arena, size_t count, size_t size);

/* Appends to any struct with `items` and `count`: SBX_APPEND(arena, &list, value). */
#define SBX_APPEND(arena, list, ...)                                                               \
    do {                                                                                           \
        (list)->items = sbx_grow(arena, (list)->items, (list)->count, sizeof *(list)->items);      \
        (list)->items[(list)->count] = __VA_ARGS__;                                                \
        (list)->count++;                                                                           \
    } while (0)

/* Has sbx_arena_free call release(resource), newest first. Returns the resource. */
void *sbx_defer(struct sbx_arena *arena, void (*release)(void *), void *resource);

/* Releases everything. The arena can be used again. */
void sbx_arena_free(struct sbx_arena *arena);

#endif
