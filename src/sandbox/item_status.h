/* What a look at one part of the Windows set-up found. */
#ifndef SBX_SANDBOX_ITEM_STATUS_H
#define SBX_SANDBOX_ITEM_STATUS_H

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

/* `return SBX_FOUND(WRONG, sbx_fail(why, ...))` */
#define SBX_FOUND(status, failure) ((void)(failure), SBX_ITEM_##status)

#endif
