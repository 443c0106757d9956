/* Each message of SOCKS5, and the broker's introduction. */
#include "fuzz/endpoint_check.h"
#include "proxy/socks.h"

static void check_message(const struct sbx_socks_message *message)
{
    char bytes[SBX_LONGEST_INTRODUCTION], program[SBX_PROGRAM_NAME_SIZE];
    struct sbx_socks_message again;
    size_t used;
    if (message->problem)
        return;
    check_endpoint(&message->target);
    struct sbx_span written = {bytes, sbx_introduction_write("name", &message->target, bytes)};
    if (sbx_introduction_parse(written, program, &again, &used) != SBX_PARSED || again.problem ||
        used != written.size || !sbx_equal(again.target.name, message->target.name) ||
        again.target.port != message->target.port)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_span bytes = {(const char *)data, size}, part;
    struct sbx_socks_message message;
    char program[SBX_PROGRAM_NAME_SIZE];
    size_t used = 0;
    if ((sbx_socks_methods_parse(bytes, &part, &used) == SBX_PARSED ||
         sbx_socks_login_parse(bytes, &part, &used) == SBX_PARSED) &&
        part.data + part.size != bytes.data + used)
        abort();
    if (sbx_socks_message_parse(bytes, &message, &used) == SBX_PARSED ||
        sbx_introduction_parse(bytes, program, &message, &used) == SBX_PARSED)
        check_message(&message);
    if (used > size)
        abort();
    return 0;
}
