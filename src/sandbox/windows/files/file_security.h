/* One file's descriptor, by handle. Links are never followed at the end of a path, and nothing
 * propagates. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_FILE_SECURITY_H
#define SBX_SANDBOX_WINDOWS_FILES_FILE_SECURITY_H

#include "base/windows/win32.h"
#include "windows_grants/grant.h"

struct sbx_object {
    HANDLE handle;
    const char *path;
    struct sbx_file_id id;
    bool is_folder;
    bool is_link;   /* a symbolic link or a junction */
    uint32_t names; /* its hard links */
    uint64_t size;
};

struct sbx_object_request {
    const char *path;
    /* Set: the last name of the path is looked up in this folder, wherever that is now. */
    const struct sbx_object *parent;
    DWORD access;
    bool hold; /* nobody can delete or rename it while it is open; needs FILE_READ_DATA */
    const struct sbx_descriptor *new_folder; /* set: it is created, with this descriptor */
    const wchar_t *name; /* with a parent: that name as listed, which need not be Unicode */
};

/* The arena closes the handle. */
bool sbx_object_open(struct sbx_arena *arena, const struct sbx_object_request *request,
                     struct sbx_object *object, struct sbx_error *err);
/* The same object, with other rights. */
bool sbx_object_reopen(struct sbx_arena *arena, const struct sbx_object *object, DWORD access,
                       struct sbx_object *again, struct sbx_error *err);
/* Also fails if a link on the way took the path somewhere else. */
bool sbx_object_open_resolved(struct sbx_arena *arena, const struct sbx_object_request *request,
                              struct sbx_object *object, struct sbx_error *err);

enum sbx_whereabouts {
    SBX_OBJECT_FOUND,
    SBX_OBJECT_GONE,
    SBX_OBJECT_OUT_OF_REACH, /* its volume is not there, or may not be searched */
};
/* Finds the object with this ID that was once at *path, and updates the path if it has moved. */
enum sbx_whereabouts sbx_object_locate(struct sbx_arena *arena, const struct sbx_file_id *id,
                                       const char **path);
bool sbx_error_is_absence(const struct sbx_error *err);
/* Whether the error says nothing about the file: memory or disk space ran out, or a drive is away.
 * Any other, as from a cloud provider, an antivirus or a damaged entry, will come again. */
bool sbx_error_may_pass(const struct sbx_error *err);

/* Owner, group and DACL, as stored. Needs READ_CONTROL. */
bool sbx_object_read(struct sbx_arena *arena, const struct sbx_object *object,
                     struct sbx_descriptor *descriptor, struct sbx_error *err);
/* Opens and reads in one step. `object` may be NULL. */
bool sbx_path_read_security(struct sbx_arena *arena, const char *path, struct sbx_object *object,
                            struct sbx_descriptor *descriptor, struct sbx_error *err);
/* Sets the DACL, and the owner too if asked, and reads them back. */
bool sbx_object_write(struct sbx_arena *arena, const struct sbx_object *object,
                      const struct sbx_descriptor *descriptor, bool with_owner,
                      struct sbx_error *err);
/* Fails unless the object's DACL says the same as this one. */
bool sbx_object_read_back(struct sbx_arena *arena, const struct sbx_object *object,
                          const struct sbx_acl *expected, struct sbx_error *err);

#endif
