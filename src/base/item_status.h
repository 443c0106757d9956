/* What a look at one part of the set-up found. */
#ifndef SBX_BASE_ITEM_STATUS_H
#define SBX_BASE_ITEM_STATUS_H

#include "base/error.h"

/* A check that returns anything but "present" says why in its error. */
enum sbx_item_status {
    SBX_ITEM_PRESENT,
    SBX_ITEM_MISSING,
    SBX_ITEM_WRONG,   /* sbx's own, and `sbx setup` repairs it */
    SBX_ITEM_FOREIGN, /* has sbx's name, but sbx did not make it and will not touch it */
    SBX_ITEM_UNKNOWN, /* could not be read */
    /* Need not be known: only an administrator may read it, or Windows Firewall is not running. */
    SBX_ITEM_SKIPPED,
};

enum {
    SBX_ITEM_HIDDEN_CODE = 5 /* ERROR_ACCESS_DENIED, which says that an administrator sees more */
};

/* For what only an administrator can change, and set-up has read back: an item is not in doubt
 * just because Windows hides it from this user. */
static inline enum sbx_item_status sbx_item_unless_hidden(enum sbx_item_status status,
                                                          const struct sbx_error *why)
{
    return status == SBX_ITEM_UNKNOWN && why->code == SBX_ITEM_HIDDEN_CODE ? SBX_ITEM_SKIPPED
                                                                           : status;
}

/* `return SBX_FOUND(WRONG, sbx_fail(why, ...))` */
#define SBX_FOUND(status, failure) ((void)(failure), SBX_ITEM_##status)

#endif
