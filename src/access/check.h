/* The Windows access check as a pure function. It is a model: Windows has the last word. */
#ifndef SBX_ACCESS_CHECK_H
#define SBX_ACCESS_CHECK_H

#include "access/descriptor.h"
#include "access/rights.h"

enum sbx_privilege {
    SBX_PRIVILEGE_SECURITY = 0x1,
    SBX_PRIVILEGE_TAKE_OWNERSHIP = 0x2,
};

enum {
    SBX_INTEGRITY_MEDIUM = 0x2000
};

struct sbx_token {
    struct sbx_sids enabled;     /* the user and the enabled groups */
    struct sbx_sids deny_only;   /* these match deny entries alone, whatever `enabled` says */
    struct sbx_sids restricting; /* empty: the token is not restricted */
    bool write_restricted;       /* the restricting SIDs count for write rights alone */
    unsigned privileges;         /* the enabled ones, as enum sbx_privilege */
    uint32_t integrity;          /* the last part of its SID; 0 stands for Medium */
};

enum sbx_access_verdict {
    SBX_ACCESS_DENIED,
    SBX_ACCESS_ALLOWED,
    SBX_ACCESS_UNKNOWN, /* the outcome depends on an entry that the model cannot judge */
};

enum sbx_access_cause {
    SBX_CAUSE_ACE,       /* see `ace` */
    SBX_CAUSE_NO_ACE,    /* no entry grants what is missing */
    SBX_CAUSE_NULL_DACL, /* the object has no list, and so no protection */
    SBX_CAUSE_OWNER,     /* the owner's implicit READ_CONTROL and WRITE_DAC */
    SBX_CAUSE_PRIVILEGE, /* one that the token holds, or lacks */
    SBX_CAUSE_INTEGRITY, /* the object's label is above the token's */
};

struct sbx_access {
    enum sbx_access_verdict verdict;
    enum sbx_access_cause cause;
    /* In the descriptor: the entry that denied, that completed the grant, or that cannot be
     * judged. Otherwise NULL. */
    const struct sbx_ace *ace;
    bool by_restricting_sids; /* the second pass decided */
    bool by_parent;           /* FILE_DELETE_CHILD on the parent decided */
    uint32_t granted;         /* 0 when denied; when unknown, the part that is certain */
    uint32_t missing;         /* what was asked for by name and not granted */
};

/* Generic bits are mapped in `desired`. As in Windows they are not mapped in an entry: the system
 * does that when it stores an entry that is not inherit-only. */
struct sbx_access sbx_access_check(const struct sbx_descriptor *descriptor,
                                   const struct sbx_token *token, uint32_t desired,
                                   const struct sbx_generic_mapping *mapping);

/* DELETE on a file or folder, or else FILE_DELETE_CHILD on its parent (NULL for a drive root). */
struct sbx_access sbx_access_check_delete(const struct sbx_descriptor *descriptor,
                                          const struct sbx_descriptor *parent,
                                          const struct sbx_token *token);

/* The groups that every user who logs on has, and `also` unless that is NULL. */
struct sbx_token sbx_token_of_any_user(struct sbx_arena *arena, const struct sbx_sid *also);

#endif
