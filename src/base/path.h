/* Paths as UTF-8 text. An absolute path has the system's own separators, no trailing one except
 * at a root, and on Windows no \\?\ prefix. */
#ifndef SBX_BASE_PATH_H
#define SBX_BASE_PATH_H

#include "base/error.h"

/* Per OS. */
extern const char sbx_path_separator;      /* '/' or '\\' */
extern const char sbx_path_list_separator; /* ':' or ';', as in PATH */
/* Length of "/", "C:\" or "\\server\share"; 0 for a path that is not absolute. */
size_t sbx_path_root_length(const char *path);
/* Whether the first `length` bytes are the same name: on Windows, ignoring case. */
bool sbx_path_bytes_equal(const char *a, const char *b, size_t length);
/* Absolute, with every link followed, a dangling one too. The end need not exist. */
bool sbx_path_resolve(struct sbx_arena *arena, const char *path, const char **resolved,
                      struct sbx_error *err);

/* The rest never look at the disk. */
bool sbx_path_is_absolute(const char *path);
bool sbx_path_is_root(const char *path);
bool sbx_path_equal(const char *a, const char *b);
/* True for the folder itself too. */
bool sbx_path_is_within(const char *path, const char *folder);
bool sbx_paths_contain(struct sbx_strings paths, const char *path);
bool sbx_within_any(struct sbx_strings folders, const char *path);
/* An absolute `tail` replaces the folder, and on Windows "\x" all of it but the root. '/' in the
 * tail becomes the system's separator. */
char *sbx_path_join(struct sbx_arena *arena, const char *folder, const char *tail);
/* The parent of a root is that root. */
char *sbx_path_parent(struct sbx_arena *arena, const char *path);
const char *sbx_path_name(const char *path);

#endif
