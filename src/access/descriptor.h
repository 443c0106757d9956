/* Self-relative security descriptors. */
#ifndef SBX_ACCESS_DESCRIPTOR_H
#define SBX_ACCESS_DESCRIPTOR_H

#include "access/acl.h"

enum sbx_descriptor_control {
    SBX_SE_DACL_PRESENT = 0x4,
    SBX_SE_SACL_PRESENT = 0x10,
    SBX_SE_DACL_AUTO_INHERIT_REQ = 0x100,
    SBX_SE_DACL_AUTO_INHERITED = 0x400,
    SBX_SE_DACL_PROTECTED = 0x1000,
    SBX_SE_SELF_RELATIVE = 0x8000,
};

struct sbx_descriptor {
    uint16_t control;
    struct sbx_sid owner; /* {0}: none */
    struct sbx_sid group;
    bool has_dacl; /* false: absent or NULL, which allows everything; an empty one allows nothing */
    bool has_sacl;
    struct sbx_acl dacl;
    struct sbx_acl sacl;
};

/* Safe on any bytes. The entries point into them. */
bool sbx_descriptor_read(struct sbx_arena *arena, const void *bytes, size_t size,
                         struct sbx_descriptor *descriptor, struct sbx_error *err);
/* Adds SELF_RELATIVE, and the PRESENT bit of each list that is there, to the control bits. */
bool sbx_descriptor_write(struct sbx_arena *arena, const struct sbx_descriptor *descriptor,
                          struct sbx_buffer *bytes, struct sbx_error *err);

#endif
