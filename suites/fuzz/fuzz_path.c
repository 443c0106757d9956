/* Two paths, with a newline between them. */
#include "base/path.h"
#include "policy/rules.h"

#include <stdlib.h>
#include <string.h>

static void require(bool holds)
{
    if (!holds)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_arena arena = {0};
    struct sbx_error err;
    char *first = sbx_copy_part(&arena, (const char *)data, size),
         *second = first + strcspn(first, "\n");
    if (*second)
        *second++ = '\0';
    const char *a, *b, *again;
    require(sbx_is_utf8(sbx_printable(&arena, first)));
    require(sbx_glob_matches(sbx_format(&arena, "*%s", second),
                             sbx_format(&arena, "%s%s", first, second), false) ||
            strchr(second, '*'));
    if (sbx_path_resolve(&arena, sbx_path_join(&arena, "/", first), &a, &err) &&
        sbx_path_resolve(&arena, sbx_path_join(&arena, a, second), &b, &err)) {
        require(!strstr(a, "//") && !strstr(a, "/../") && !sbx_ends_with(a, "/.."));
        require(sbx_path_resolve(&arena, a, &again, &err) && sbx_equal(a, again));
        require(sbx_equal(sbx_path_join(&arena, sbx_path_parent(&arena, b), sbx_path_name(b)), b));
        require(sbx_path_is_within(b, sbx_path_parent(&arena, b)));
        require(!sbx_path_is_within(b, a) || sbx_path_order(a, b) <= 0);
        require((sbx_path_order(a, b) == 0) == sbx_path_equal(a, b));
    }
    sbx_arena_free(&arena);
    return 0;
}
