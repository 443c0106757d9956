#include "verify/sku.h"

struct named {
    uint32_t number;
    const char *name;
};

enum {
    FIRST_BUILD_OF_11 = 22000
};

static const struct named servers[] = {
    {14393, "2016"}, {17763, "2019"}, {20348, "2022"}, {26100, "2025"}, {0, NULL},
};

static const struct named editions[] = {
    {0x04, "Enterprise"},
    {0x07, "Standard"},
    {0x08, "Datacenter"},
    {0x30, "Pro"},
    {0x62, "Home N"},
    {0x63, "Home China"},
    {0x64, "Home Single Language"},
    {0x65, "Home"},
    {0x79, "Education"},
    {0x7D, "Enterprise LTSC"},
    {0, NULL},
};

static const struct named machines[] = {
    {0x014C, "x86"},
    {0x8664, "x64"},
    {0xAA64, "arm64"},
    {0, NULL},
};

static const char *name_of(const struct named *table, uint32_t number)
{
    while (table->name && table->number != number)
        table++;
    return table->name;
}

/* The registry's ProductName is no help: Windows 11 still calls itself Windows 10 there. */
static const char *generation(struct sbx_arena *arena, const struct sbx_windows_version *version)
{
    if (version->major != 10 || version->minor != 0)
        return sbx_format(arena, "%u.%u", (unsigned)version->major, (unsigned)version->minor);
    if (version->is_server)
        return name_of(servers, version->build);
    return version->build >= FIRST_BUILD_OF_11 ? "11" : "10";
}

const char *sbx_sku_name(struct sbx_arena *arena, const struct sbx_windows_version *version)
{
    const char *number = generation(arena, version);
    const char *edition = name_of(editions, version->product);
    const char *parts[] = {
        version->is_server ? "Windows Server" : "Windows",
        number,
        edition ? edition : version->edition_id,
        version->is_server && number ? NULL : version->release, /* a server's year says it */
        sbx_equal(version->installation, "Server Core") ? "(Server Core)" : NULL,
    };
    struct sbx_strings words = {0};
    for (size_t i = 0; i < SBX_COUNT(parts); i++)
        if (parts[i] && *parts[i])
            sbx_strings_add(arena, &words, parts[i]);
    return sbx_join(arena, words, " ");
}

const char *sbx_sku_arch(uint16_t machine)
{
    const char *name = name_of(machines, machine);
    return name ? name : "unknown";
}
