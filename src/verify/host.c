#include "verify/host.h"

#include "base/system.h"

json_t *sbx_host_to_json(const struct sbx_host *host)
{
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:b, s:b}", "os", sbx_os_name, "sku",
                     sbx_json_text(host->sku), "build", sbx_json_text(host->build), "arch",
                     sbx_json_text(host->arch), "filesystem", sbx_json_text(host->filesystem),
                     "admin", host->admin, "wine", host->wine);
}
