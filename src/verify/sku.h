/* Names a Windows edition from the numbers that it reports. Pure, so that it is tested anywhere. */
#ifndef SBX_VERIFY_SKU_H
#define SBX_VERIFY_SKU_H

#include "base/error.h"

struct sbx_windows_version {
    uint32_t major;
    uint32_t minor;
    uint32_t build;
    bool is_server;
    uint32_t product;         /* from GetProductInfo */
    const char *edition_id;   /* these three come from the registry, and may be NULL */
    const char *release;      /* "24H2" or "1809" */
    const char *installation; /* "Client", "Server" or "Server Core" */
};

/* "Windows 11 Pro 24H2", "Windows Server 2022 Datacenter (Server Core)". */
const char *sbx_sku_name(struct sbx_arena *arena, const struct sbx_windows_version *version);

/* For an IMAGE_FILE_MACHINE value. */
const char *sbx_sku_arch(uint16_t machine);

#endif
