/* A Windows security identifier as a plain value. */
#ifndef SBX_ACCESS_SID_H
#define SBX_ACCESS_SID_H

#include "base/error.h"

enum {
    SBX_SID_MAX_PARTS = 15
};

/* Laid out as the Windows structure, so on Windows a pointer to one is a PSID. {0} is no SID. */
struct sbx_sid {
    uint8_t revision; /* 1 */
    uint8_t count;
    uint8_t authority[6]; /* big-endian */
    uint32_t parts[SBX_SID_MAX_PARTS];
};

struct sbx_sids {
    struct sbx_sid *items;
    size_t count;
};

extern const struct sbx_sid sbx_sid_everyone;            /* S-1-1-0 */
extern const struct sbx_sid sbx_sid_creator_owner;       /* S-1-3-0 */
extern const struct sbx_sid sbx_sid_creator_group;       /* S-1-3-1 */
extern const struct sbx_sid sbx_sid_owner_rights;        /* S-1-3-4 */
extern const struct sbx_sid sbx_sid_interactive;         /* S-1-5-4 */
extern const struct sbx_sid sbx_sid_authenticated_users; /* S-1-5-11 */
extern const struct sbx_sid sbx_sid_system;              /* S-1-5-18 */
extern const struct sbx_sid sbx_sid_administrators;      /* S-1-5-32-544 */
extern const struct sbx_sid sbx_sid_users;               /* S-1-5-32-545 */

/* `count` is at most SBX_SID_MAX_PARTS. */
struct sbx_sid sbx_sid_make(uint64_t authority, const uint32_t *parts, size_t count);
bool sbx_sid_equal(const struct sbx_sid *a, const struct sbx_sid *b);
bool sbx_sids_contain(struct sbx_sids list, const struct sbx_sid *sid);

/* The binary form. Reading fails unless a whole SID starts the `size` bytes; it looks at no byte
 * beyond that SID, so a PSID from Windows can be read with sizeof(struct sbx_sid). */
bool sbx_sid_read(const void *bytes, size_t size, struct sbx_sid *sid);
size_t sbx_sid_size(const struct sbx_sid *sid);
void sbx_sid_append(struct sbx_arena *arena, struct sbx_buffer *buffer, const struct sbx_sid *sid);

/* The text form, "S-1-5-32-545". */
bool sbx_sid_from_text(const char *text, struct sbx_sid *sid);
char *sbx_sid_to_text(struct sbx_arena *arena, const struct sbx_sid *sid);
/* The English name of one of the SIDs above, or NULL. For display only. */
const char *sbx_sid_name(const struct sbx_sid *sid);

#endif
