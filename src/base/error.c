#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Formats into a copy first, since the arguments may be parts of the old error. */
static void start(struct sbx_error *err, size_t reserved, const char *format, va_list args)
{
    struct sbx_error fresh = {0};
    vsnprintf(fresh.message, sizeof fresh.message - reserved, format, args);
    *err = fresh;
}

bool sbx_fail(struct sbx_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    start(err, 0, format, args);
    va_end(args);
    return false;
}

bool sbx_fail_native(struct sbx_error *err, uint32_t code, const char *format, ...)
{
    char text[256], number[16];
    va_list args;
    va_start(args, format);
    start(err, sizeof text + 96, format, args);
    va_end(args);

    sbx_native_text(code, text, sizeof text);
    snprintf(number, sizeof number, code > 0xFFFF ? "0x%08X" : "%u", (unsigned)code);
    const char *name = sbx_native_name(code);
    size_t used = strlen(err->message);
    snprintf(err->message + used, sizeof err->message - used, ": %s (%s, %s)", text,
             name ? name : "error", number);
    err->code = code;
    return false;
}

bool sbx_advise(struct sbx_error *err, const char *check, const char *format, ...)
{
    char fix[sizeof err->fix];
    va_list args;
    va_start(args, format);
    vsnprintf(fix, sizeof fix, format, args);
    va_end(args);
    memcpy(err->fix, fix, strlen(fix) + 1);
    if (check)
        err->check = check;
    return false;
}
