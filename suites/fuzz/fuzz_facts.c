/* Any bytes as the file of `sbx doctor --facts`. */
#include "doctor/judge.h"

#include <stdlib.h>
#include <string.h>

static void require_fit_for_a_terminal(const char *text)
{
    if (!text || !sbx_is_utf8(text) || strpbrk(text, "\x1b\r\b"))
        abort();
}

static void judge(struct sbx_arena *arena, const json_t *facts)
{
    struct sbx_checks checks;
    struct sbx_error err;
    if (!sbx_checks_select(arena, NULL, (struct sbx_strings){0}, &checks, &err))
        abort();
    struct sbx_diagnosis diagnosis = sbx_doctor_judge(arena, checks, facts);
    for (size_t i = 0; i < diagnosis.count; i++) {
        const struct sbx_outcome *outcome = &diagnosis.items[i];
        require_fit_for_a_terminal(outcome->summary);
        if ((outcome->health >= SBX_HEALTH_WARN) != (outcome->problems.count > 0))
            abort();
        for (size_t n = 0; n < outcome->problems.count; n++) {
            require_fit_for_a_terminal(outcome->problems.items[n].says);
            require_fit_for_a_terminal(outcome->problems.items[n].fix);
        }
    }
    sbx_json_keep(arena, sbx_diagnosis_to_json(arena, &diagnosis));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_arena arena = {0};
    struct sbx_error err;
    json_t *document = NULL;
    if (sbx_json_parse(&arena, "facts", (const char *)data, size, &document, &err) &&
        sbx_doctor_document_check("facts", document, &err))
        judge(&arena, json_object_get(document, "facts"));
    sbx_arena_free(&arena);
    return 0;
}
