#include "base/error.h"

#include <stdio.h>
#include <string.h>

const char *sbx_native_name(uint32_t code)
{
    return code ? strerrorname_np((int)code) : NULL;
}

void sbx_native_text(uint32_t code, char *text, size_t size)
{
    snprintf(text, size, "%s", strerror((int)code));
}
