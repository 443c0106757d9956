/* The first bytes of a tunnel. */
#include "fuzz/endpoint_check.h"
#include "proxy/tls_hello.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_tls_hello hello, early;
    enum sbx_parsed parsed =
        sbx_tls_hello_parse((struct sbx_span){(const char *)data, size}, &hello);
    if (parsed == SBX_PARSED && hello.has_name)
        check_endpoint(&hello.name);

    /* A client gains nothing by sending its bytes in two parts. */
    const size_t cuts[] = {1, 2, 3, 4, 5, 6, size / 2, size - 1};
    for (size_t i = 0; i < SBX_COUNT(cuts); i++)
        if (cuts[i] < size &&
            sbx_tls_hello_parse((struct sbx_span){(const char *)data, cuts[i]}, &early) ==
                SBX_PARSED &&
            (parsed != SBX_PARSED || early.is_tls != hello.is_tls ||
             !sbx_equal(early.name.name, hello.name.name)))
            abort();
    return 0;
}
