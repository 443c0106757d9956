#include "sandbox/linux/network/name_files.h"

#include "base/file.h"
#include "base/path.h"
#include "proxy/linux/hosts_file.h"
#include "sandbox/linux/network/stub.h"

#include <string.h>

static void add(struct sbx_arena *arena, struct sbx_rules *files, const char *path,
                const char *text)
{
    struct sbx_error ignored;
    enum sbx_file_kind kind = sbx_file_kind(path);
    if (kind == SBX_FILE_LINK && sbx_path_resolve(arena, path, &path, &ignored))
        kind = sbx_file_kind(path);
    if (kind == SBX_FILE_REGULAR)
        SBX_APPEND(arena, files, (struct sbx_rule){path, "default: name lookups", true, text});
}

/* Unless it is allowed, a name of the sandbox's own loopback stays. So does one of an allowed
 * address, since with no list a refusal can name only that. */
static bool belongs_to_stub(struct sbx_host_rules rules, const struct sbx_endpoint *name,
                            const struct sbx_endpoint *address)
{
    if (sbx_endpoint_is_loopback(name))
        return false;
    enum sbx_host_ground ground = sbx_host_judge(rules, name).ground;
    if (ground == SBX_HOST_ALLOWED)
        return true;
    return sbx_address_classify(address->address) <= SBX_ADDRESS_PRIVATE &&
           (ground == SBX_HOST_DENIED || sbx_host_judge(rules, address).ground != SBX_HOST_ALLOWED);
}

/* Whether it found any. A line with no name left is one that every reader skips. */
static bool blank_names(struct sbx_host_rules rules, struct sbx_hosts_file file)
{
    bool has_found = false;
    struct sbx_endpoint name, address;
    while (sbx_hosts_file_next(&file)) {
        if (!sbx_host_parse(file.name.data, file.name.size, &name) && !name.is_address &&
            sbx_hosts_file_address(&file, &address) && belongs_to_stub(rules, &name, &address)) {
            memset(file.text + (file.name.data - file.text), ' ', file.name.size);
            has_found = true;
        }
    }
    return has_found;
}

struct sbx_rules sbx_name_files(struct sbx_arena *arena, struct sbx_host_rules rules)
{
    struct sbx_rules files = {0};
    /* The dot keeps the machine's own domain from being tried behind each name. */
    add(arena, &files, "/etc/resolv.conf", "nameserver " SBX_STUB_ADDRESS "\nsearch .\n");
    if (!sbx_host_rules_allow_any(rules))
        return files;
    struct sbx_hosts_file hosts = sbx_hosts_file_read(arena);
    if (blank_names(rules, hosts))
        add(arena, &files, SBX_HOSTS_FILE, hosts.text);
    return files;
}
