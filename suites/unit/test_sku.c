#include "verify/sku.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void each_sku_gets_its_name(void **state)
{
    (void)state;
    static const struct {
        struct sbx_windows_version version;
        const char *name;
    } rows[] = {
        {{10, 0, 19045, false, 0x65, "Core", "22H2", "Client"}, "Windows 10 Home 22H2"},
        {{10, 0, 22000, false, 0x04, "Enterprise", "21H2", "Client"}, "Windows 11 Enterprise 21H2"},
        {{10, 0, 26100, false, 0x30, "Professional", "24H2", "Client"}, "Windows 11 Pro 24H2"},
        {{10, 0, 26100, true, 0x08, NULL, "24H2", "Server"}, "Windows Server 2025 Datacenter"},
        {{10, 0, 17763, true, 0x07, NULL, NULL, "Server Core"},
         "Windows Server 2019 Standard (Server Core)"},
        {{10, 0, 25398, true, 0x08, NULL, "23H2", "Server"}, "Windows Server Datacenter 23H2"},
        {{10, 0, 26200, false, 0xBC, "IoTEnterprise", "", NULL}, "Windows 11 IoTEnterprise"},
        {{6, 1, 7601, false, 0, NULL, NULL, NULL}, "Windows 6.1"},
    };
    struct sbx_arena arena = {0};
    for (size_t i = 0; i < SBX_COUNT(rows); i++)
        assert_string_equal(sbx_sku_name(&arena, &rows[i].version), rows[i].name);
    sbx_arena_free(&arena);
}

static void machines_get_their_names(void **state)
{
    (void)state;
    assert_string_equal(sbx_sku_arch(0x8664), "x64");
    assert_string_equal(sbx_sku_arch(0xAA64), "arm64");
    assert_string_equal(sbx_sku_arch(0), "unknown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_sku_gets_its_name),
        cmocka_unit_test(machines_get_their_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
