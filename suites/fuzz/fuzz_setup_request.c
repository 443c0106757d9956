/* The input is tried as the helper's command line, and as its reply. */
#include "setup/request.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_arena arena = {0};
    struct sbx_error err;
    struct sbx_setup_request request;
    struct sbx_strings words =
        sbx_split(&arena, sbx_copy_part(&arena, (const char *)data, size), ' ');
    if (sbx_setup_request_parse(&arena, words, &request, &err)) {
        /* An accepted request has one spelling, and nothing that a path or SDDL would act on. */
        const char *again = sbx_join(&arena, sbx_setup_request_words(&arena, &request), " ");
        if (!sbx_equal(again, sbx_join(&arena, words, " ")) || strpbrk(again, "\\\"();:.%"))
            abort();
    }
    sbx_setup_reply_parse(&arena, (const char *)data, size, &err);
    sbx_arena_free(&arena);
    return 0;
}
