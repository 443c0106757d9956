#include "sandbox/windows/launch/stage.h"

#include <stdio.h>
#include <string.h>

#define STAGE_MARK " [stage: "

bool sbx_stage(const char *name, bool done, struct sbx_error *err)
{
    if (done || err->names_stage)
        return done;
    /* A message that fills its room gives up its end. */
    size_t last_start = sizeof err->message - sizeof STAGE_MARK "]" - strlen(name);
    size_t start = strnlen(err->message, last_start);
    while (((unsigned char)err->message[start] & 0xC0) == 0x80)
        start--;
    (void)snprintf(err->message + start, sizeof err->message - start, STAGE_MARK "%s]", name);
    err->names_stage = true;
    return false;
}

bool sbx_add_finding(struct sbx_error *err, const char *text)
{
    size_t used = strlen(err->message);
    (void)snprintf(err->message + used, sizeof err->message - used, "; %s", text);
    return false;
}
