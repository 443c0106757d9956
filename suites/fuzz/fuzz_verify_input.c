/* Any bytes as a case, a launcher, a gaps file and a launcher's output. Nothing is run. */
#include "base/proof.h"
#include "verify/report.h"
#include "verify/substitutions.h"

#include <stdlib.h>

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void read_document(struct sbx_arena *arena, json_t *document)
{
    struct sbx_error err;
    struct sbx_case item;
    struct sbx_subject subject;
    struct sbx_gaps gaps;
    if (sbx_case_parse(arena, document, "case", &item, &err)) {
        struct sbx_suite suite = {&item, 1};
        struct sbx_substitutions names = {0};
        sbx_substitution_define(arena, &names, "outside", "/{outside}");
        require(sbx_expand_words(arena, names, json_object_get(document, "probe")).count > 0);
        require(json_is_object(sbx_json_keep(arena, sbx_report_list(&suite))));
        require(sbx_is_utf8(sbx_case_tried(arena, &item)));
    }
    if (sbx_subject_parse(arena, document, "launcher", &subject, &err))
        require(subject.name && subject.words.count > 0);
    if (sbx_gaps_parse(arena, document, "gaps", &gaps, &err)) {
        const char *reason = sbx_gaps_find_gap(&gaps, "write.outside.append");
        require(!reason || *reason);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_arena arena = {0};
    struct sbx_buffer output = {0};
    struct sbx_error err;
    size_t offset = 0;
    json_t *document;
    sbx_buffer_add(&arena, &output, data, size);
    require(!sbx_proof_read(&arena, sbx_split(&arena, "nonce pause", ' '), &output, &offset));
    if (sbx_json_parse(&arena, "input", output.data, size, &document, &err))
        read_document(&arena, document);
    sbx_arena_free(&arena);
    return 0;
}
