/* Access control lists in their binary form. Reading and writing one keeps every byte of every
 * entry, of unknown types too. */
#ifndef SBX_ACCESS_ACL_H
#define SBX_ACCESS_ACL_H

#include "access/sid.h"

enum sbx_ace_type {
    SBX_ACE_ALLOW = 0,
    SBX_ACE_DENY = 1,
    SBX_ACE_ALLOW_CALLBACK = 0x9, /* these two hold under a condition */
    SBX_ACE_DENY_CALLBACK = 0xA,
    SBX_ACE_LABEL = 0x11, /* the integrity label, in a SACL */
};

enum sbx_ace_flag {
    SBX_ACE_OBJECT_INHERIT = 0x1,
    SBX_ACE_CONTAINER_INHERIT = 0x2,
    SBX_ACE_NO_PROPAGATE = 0x4,
    SBX_ACE_INHERIT_ONLY = 0x8,
    SBX_ACE_INHERITED = 0x10,
};

enum {
    SBX_ACL_MAX_SIZE = 0xFFFC
};

/* To make a new entry, fill in the first four fields. */
struct sbx_ace {
    uint8_t type;
    uint8_t flags;
    uint32_t mask;
    struct sbx_sid sid; /* {0} for a type that does not start with a mask and a SID */
    /* What follows the SID, or the header where there is no SID. Points into the bytes read. */
    const uint8_t *rest;
    size_t rest_size;
};

struct sbx_acl {
    struct sbx_ace *items; /* SBX_APPEND may extend a list that was read */
    size_t count;
    uint8_t revision; /* 0 is written as 2 */
};

/* `size` bounds the read; the list's own header says how much of it is used. */
bool sbx_acl_read(struct sbx_arena *arena, const void *bytes, size_t size, struct sbx_acl *acl,
                  struct sbx_error *err);
/* bytes->data is a PACL with no spare room. Fails for a list over SBX_ACL_MAX_SIZE. */
bool sbx_acl_write(struct sbx_arena *arena, const struct sbx_acl *acl, struct sbx_buffer *bytes,
                   struct sbx_error *err);
size_t sbx_acl_size(const struct sbx_acl *acl);

bool sbx_ace_equal(const struct sbx_ace *a, const struct sbx_ace *b);
/* In the style of SDDL, with the mask in hex: "(D;OICI;0xd0156;;;S-1-1-0)". */
char *sbx_ace_text(struct sbx_arena *arena, const struct sbx_ace *ace);

#endif
