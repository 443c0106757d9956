/* Files and folders by UTF-8 path. On Windows, paths of any length work. */
#ifndef SBX_BASE_FILE_H
#define SBX_BASE_FILE_H

#include "base/error.h"

enum sbx_file_kind {
    SBX_FILE_ABSENT,
    SBX_FILE_REGULAR,
    SBX_FILE_FOLDER,
    SBX_FILE_LINK,   /* a symbolic link or a junction */
    SBX_FILE_OTHER,  /* a socket, pipe or device */
    SBX_FILE_HIDDEN, /* this user may not look */
};

struct sbx_entry {
    const char *name;
    enum sbx_file_kind kind;
};

struct sbx_entries {
    struct sbx_entry *items;
    size_t count;
};

/* Paths, in no order. */
struct sbx_tree_findings {
    struct sbx_strings entries;
    struct sbx_strings closed; /* folders that cannot be searched, and so may hold more */
};

/* Per OS. */

/* Does not follow a link at the end of the path. */
enum sbx_file_kind sbx_file_kind(const char *path);
/* Whether this user, unconfined, may change a file or add to a folder. */
bool sbx_user_may_write(struct sbx_arena *arena, const char *path);
/* Reads all bytes; a file of more than `limit` bytes is an error. */
bool sbx_file_read(struct sbx_arena *arena, const char *path, size_t limit,
                   struct sbx_buffer *content, struct sbx_error *err);
/* Creates or truncates, in place. */
bool sbx_file_write(const char *path, const void *bytes, size_t size, struct sbx_error *err);
/* Writes beside the path, flushes and renames: the file is whole, or as it was. */
bool sbx_file_replace(const char *path, const void *bytes, size_t size, struct sbx_error *err);
/* The same for a path that is resolved but for its last name. Fails if a link has come on the way
 * since, as a command in another run could put there. */
bool sbx_file_replace_exactly(const char *path, const void *bytes, size_t size,
                              struct sbx_error *err);
/* The same for a file that only this user may read. It never writes into a pipe or device. */
bool sbx_file_replace_secret(const char *path, const void *bytes, size_t size,
                             struct sbx_error *err);
/* For such a file that is there already, and whose new bytes cannot be had again. It keeps its
 * owner and its other names, and may be a mount point. */
bool sbx_file_update_secret(const char *path, const void *bytes, size_t size,
                            struct sbx_error *err);
/* Reads a regular file at a resolved path, and fails if that is a link or a pipe by now. */
bool sbx_file_read_exactly(struct sbx_arena *arena, const char *path, size_t limit,
                           struct sbx_buffer *content, struct sbx_error *err);
/* Makes a link to a folder: on Windows a junction, which needs no privilege. */
bool sbx_folder_link(const char *path, const char *target, struct sbx_error *err);
/* The target as stored, which may be relative. */
bool sbx_link_read(struct sbx_arena *arena, const char *path, const char **target,
                   struct sbx_error *err);
/* Makes missing parents too; new folders are the user's alone. An existing folder is fine. */
bool sbx_folder_make(const char *path, struct sbx_error *err);
/* Without "." and "..", in no order. */
bool sbx_folder_list(struct sbx_arena *arena, const char *path, struct sbx_entries *entries,
                     struct sbx_error *err);
/* Removes a file or a tree, read-only entries too, and never follows a link. Absent is fine. */
bool sbx_tree_remove(const char *path, struct sbx_error *err);
/* Finds the entries called `name` below `folder`, and those called `file_name` that are no folder.
 * Ignores case, as some file systems do. Enters neither links nor what it found. */
bool sbx_tree_find(struct sbx_arena *arena, const char *folder, const char *name,
                   const char *file_name, struct sbx_tree_findings *found, struct sbx_error *err);

/* Shared. */

/* The path itself, or its nearest ancestor that exists. */
const char *sbx_nearest_existing(struct sbx_arena *arena, const char *path);
/* Reads a file that a person saved: drops a UTF-8 BOM, and refuses UTF-16 by name. */
bool sbx_file_read_text(struct sbx_arena *arena, const char *path, size_t limit,
                        struct sbx_buffer *text, struct sbx_error *err);
/* The same for bytes that have been read. */
bool sbx_take_as_text(const char *name, struct sbx_buffer *text, struct sbx_error *err);

#endif
