/* Files that sbx_embed (cmake/embed.cmake) builds into a binary. */
#ifndef SBX_BASE_EMBEDDED_H
#define SBX_BASE_EMBEDDED_H

#include <stddef.h>

/* A table of these is sorted by name, and ends with a row whose name is NULL. */
struct sbx_embedded_file {
    const char *name; /* relative to the embedded folder, with forward slashes */
    const char *data; /* followed by a NUL that size does not count */
    size_t size;
};

#endif
