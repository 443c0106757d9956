#include "doctor/redact.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void names_and_machine_sids_are_replaced(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"C:\\Users\\al\\src", "~\\src"},
        {"in c:/users/AL, not C:\\Users\\alt", "in ~, not C:\\Users\\alt"},
        {"CORP-7\\al is allowed", "<host>\\<user> is allowed"},
        {"D:\\al_old\\mycorp-7x", "D:\\<user>_old\\my<host>x"},
        {"a root of /", "a root of /"},
        {"(A;;0x1;;;S-1-5-21-11-22-33-1001)", "(A;;0x1;;;S-1-5-21-<id>-1001)"},
        {"S-1-12-1-11-22-33-44 S-1-5-32-544", "S-1-12-1-<id>-44 S-1-5-32-544"},
        {"", ""},
    };
    struct sbx_arena arena = {0};
    const struct sbx_private_names names = {sbx_split(&arena, "C:\\Users\\al", ' '),
                                            sbx_split(&arena, "al root", ' '),
                                            sbx_split(&arena, "corp-7", ' ')};
    for (size_t i = 0; i < SBX_COUNT(rows); i++) {
        json_t *inner = json_pack("{ss ss}", "path", rows[i][0], "status", "al");
        sbx_redact(&arena, sbx_json_keep(&arena, json_pack("{s[o]}", "list", inner)), &names);
        assert_string_equal(sbx_json_get_text(inner, "path"), rows[i][1]);
        assert_string_equal(sbx_json_get_text(inner, "status"), "al");
    }
    sbx_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_and_machine_sids_are_replaced)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
