#include "common/linux/calls.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool probe_call(struct probe *probe, const char *call, long result)
{
    return result >= 0 || probe_refused(probe, call, (uint32_t)errno);
}

bool probe_optional_call(struct probe *probe, const char *call, long result)
{
    return result >= 0 || probe_unsupported(probe, call, (uint32_t)errno);
}

bool probe_write_nonce(struct probe *probe, int descriptor)
{
    return probe_call(probe, "write", write(descriptor, probe->nonce, strlen(probe->nonce)));
}

void probe_say_bytes(struct probe *probe, char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (!bytes[i])
            bytes[i] = ' ';
    sbx_buffer_add(probe->arena, &probe->data, bytes, size);
}

bool probe_say_read(struct probe *probe, int descriptor)
{
    char bytes[16384];
    ssize_t size = read(descriptor, bytes, sizeof bytes);
    if (!probe_call(probe, "read", size))
        return false;
    probe_say_bytes(probe, bytes, (size_t)size);
    return true;
}

int probe_number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}
