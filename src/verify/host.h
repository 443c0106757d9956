/* The machine that a report or a diagnosis speaks of. It names no user and no host. */
#ifndef SBX_VERIFY_HOST_H
#define SBX_VERIFY_HOST_H

#include "base/json.h"

/* No text is NULL: what cannot be learnt is "unknown". */
struct sbx_host {
    const char *sku;        /* "Windows 11 Pro 24H2", "Debian GNU/Linux 12 (bookworm)" */
    const char *build;      /* "26100.2605", or the kernel's release */
    const char *arch;       /* the machine's own: "x64", "arm64" */
    const char *filesystem; /* "NTFS", "ext4" */
    bool admin;             /* elevated, or root */
    bool wine;
};

/* Per OS. `filesystem` is that of `folder`, which exists. */
struct sbx_host sbx_host_detect(struct sbx_arena *arena, const char *folder);

/* A new reference: the `host` object of a report. */
json_t *sbx_host_to_json(const struct sbx_host *host);

#endif
