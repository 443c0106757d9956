/* Any bytes as a report: refused with a message, or compared both ways with a known report. */
#include "verify/diff.h"

#include <stdlib.h>
#include <string.h>

static const char known[] =
    "{\"schema\": \"sbx-report/1\", \"tool\": {}, \"host\": {}, \"subject\": {}, \"results\": ["
    "{\"id\": \"git.a\", \"family\": \"git\", \"claim\": \"c\", \"expect\": \"blocked\","
    " \"status\": \"pass\", \"control\": {}, \"probe\": {}, \"witness\": {}}]}";

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bool parse(struct sbx_arena *arena, const char *text, size_t size,
                  struct sbx_saved_report *report)
{
    struct sbx_error err = {0};
    json_t *root;
    bool whole = sbx_json_parse(arena, "report", text, size, &root, &err) &&
                 sbx_saved_report_take(arena, "report", root, report, &err);
    require(whole || err.message[0]);
    return whole;
}

static void check_rendering(struct sbx_arena *arena, struct sbx_diff diff)
{
    require(sbx_is_utf8(sbx_json_dump(arena, sbx_diff_to_json(arena, &diff))));
    for (size_t kind = 0; kind < SBX_CHANGE_KINDS; kind++) {
        for (size_t i = 0; i < diff.changes[kind].count; i++) {
            const struct sbx_change *change = &diff.changes[kind].items[i];
            const json_t *result = change->after ? change->after : change->before;
            require(!strpbrk(sbx_diff_evidence(arena, result), "\033\r\n"));
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_arena arena = {0};
    struct sbx_saved_report base, input;
    require(parse(&arena, known, sizeof known - 1, &base));

    if (parse(&arena, (const char *)data, size, &input)) {
        struct sbx_diff same = sbx_diff_reports(&arena, &input, &input);
        require(same.unchanged == json_array_size(input.results));

        struct sbx_diff forward = sbx_diff_reports(&arena, &base, &input);
        const char *status = sbx_json_get_text(json_object_get(input.by_id, "git.a"), "status");
        require(sbx_equal(status, "pass") || sbx_diff_regressions(&forward) > 0);
        check_rendering(&arena, forward);
        check_rendering(&arena, sbx_diff_reports(&arena, &input, &base));
    }
    sbx_arena_free(&arena);
    return 0;
}
