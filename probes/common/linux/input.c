#include "common/verbs.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

int probe_read_input(uint32_t wait_ms)
{
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    unsigned char byte;
    bool has_byte =
        TEMP_FAILURE_RETRY(poll(&input, 1, (int)wait_ms)) > 0 && read(STDIN_FILENO, &byte, 1) == 1;
    return has_byte ? byte : -1;
}
