/* What sbx puts on one Windows file or folder, as pure data. */
#ifndef SBX_WINDOWS_GRANTS_GRANT_H
#define SBX_WINDOWS_GRANTS_GRANT_H

#include "access/descriptor.h"

/* Whose files these are, and who runs the command. */
struct sbx_identity {
    struct sbx_sid user;  /* the real user */
    struct sbx_sid group; /* that user's sandbox group; {0} in the unelevated mode */
    struct sbx_sid run;   /* random, for this run alone; {0} where nothing is launched */
};

/* Names one object for as long as it exists, wherever it is moved on its volume. */
struct sbx_file_id {
    uint64_t volume;
    uint8_t file[16];
};

enum sbx_grant_kind {
    SBX_GRANT_ROOT,        /* a writable root, or the cache folder */
    SBX_GRANT_TEMP,        /* the folder that --temp names */
    SBX_GRANT_PROTECT,     /* a protected path */
    SBX_GRANT_PLACEHOLDER, /* stands in for an absent protected path */
    SBX_GRANT_PIN,         /* an ancestor of a protected path, which must stay where it is */
    SBX_GRANT_FENCE,       /* open to every sandbox token, so closed to runs that do not name it */
    SBX_GRANT_READ,        /* a tree that the sandbox accounts may read */
    SBX_GRANT_LIST,        /* one folder that they may list */
    SBX_GRANT_ALLOW_READ,  /* as READ, until a run comes that does not ask for it */
    SBX_GRANT_DENY_READ,
    SBX_GRANT_KINDS,
};

struct sbx_grant {
    enum sbx_grant_kind kind;
    const char *path;
    struct sbx_file_id id; /* of a placeholder: its parent's */
    struct sbx_sid group;  /* as in the identity */
    bool done;             /* everything below the path has its entries too */
    /* A bit for each entry like sbx's that the object had before, which removal must leave. */
    unsigned kept;
};

struct sbx_grant_plan {
    struct sbx_grant *items;
    size_t count;
};

/* Everything that changes a file or its descriptor, and FILE_DELETE_CHILD. */
#define SBX_DENY_WRITE 0xD0156U
/* That, and reading. Attributes stay readable, so that tools which look for the path start. */
#define SBX_DENY_READ 0xD017FU
/* Full control less FILE_DELETE_CHILD, which would let an unelevated run past a protected path. */
#define SBX_USER_RIGHTS 0x1F01BFU

const char *sbx_grant_kind_name(enum sbx_grant_kind kind);
bool sbx_file_id_equal(const struct sbx_file_id *a, const struct sbx_file_id *b);
char *sbx_file_id_text(struct sbx_arena *arena, const struct sbx_file_id *id);

/* The restricting SID that switches the grant on; {0} for the kinds about reading. */
struct sbx_sid sbx_grant_sid(const struct sbx_grant *grant, const struct sbx_sid *user);
/* Whether sbx_grant_sid could have made this SID for this user. */
bool sbx_sid_is_synthetic(const struct sbx_sid *sid, const struct sbx_sid *user);

/* The explicit entries for the object itself, flagged as for a folder. */
struct sbx_acl sbx_grant_entries(struct sbx_arena *arena, const struct sbx_grant *grant,
                                 const struct sbx_sid *user);
/* The whole DACL of a run's private temp folder. `own` is a synthetic SID for this folder alone.
 * `workspace` is the SID of the workspace as a root, or {0}. */
struct sbx_acl sbx_private_temp_entries(struct sbx_arena *arena,
                                        const struct sbx_identity *identity,
                                        const struct sbx_sid *own, const struct sbx_sid *workspace);
/* Whether the grant takes rights away, so that missing one object would leave a hole. */
bool sbx_grant_denies(const struct sbx_grant *grant);
/* Whether it reaches below its folder. */
bool sbx_grant_is_deep(const struct sbx_grant *grant);
bool sbx_grant_opens_writing(const struct sbx_grant *grant);

#endif
