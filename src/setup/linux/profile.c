#include "setup/linux/profile.h"

#include "base/sha256.h"
#include "sandbox/linux/support.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *sbx_profile_name(struct sbx_arena *arena, const char *program)
{
    return sbx_format(arena, SBX_APPARMOR_PROFILE "-%.16s",
                      sbx_sha256_hex(arena, program, strlen(program)));
}

/* AppArmor reads a path as a pattern with variables, and takes \xNN for that byte alone. */
static const char *escape(struct sbx_arena *arena, const char *path)
{
    struct sbx_buffer text = {0};
    for (const unsigned char *byte = (const unsigned char *)path; *byte; byte++) {
        bool is_plain = isalnum(*byte) || strchr("/._-", *byte);
        sbx_buffer_add_text(arena, &text, sbx_format(arena, is_plain ? "%c" : "\\x%02x", *byte));
    }
    return text.data;
}

const char *sbx_profile_text(struct sbx_arena *arena, const char *program)
{
    return sbx_format(arena,
                      "# sbx-apparmor/1: written by `sbx setup`, removed by `sbx setup --remove`.\n"
                      "# It confines nothing, and lets this program make user namespaces.\n"
                      "abi <abi/4.0>,\n"
                      "\n"
                      "profile %s \"%s\" flags=(unconfined) {\n"
                      "  userns,\n"
                      "}\n",
                      sbx_profile_name(arena, program), escape(arena, program));
}

const char *sbx_profile_program(struct sbx_arena *arena, const char *name, const char *text)
{
    struct sbx_buffer path = {0};
    const char *quote = strchr(text, '"');
    for (const char *at = quote ? quote + 1 : ""; *at && *at != '"'; at++) {
        char byte = *at;
        if (sbx_starts_with(at, "\\x") && at[2] && at[3]) {
            byte = (char)strtol((char[]){at[2], at[3], '\0'}, NULL, 16);
            at += 3;
        }
        sbx_buffer_add(arena, &path, &byte, 1);
    }
    return path.data && sbx_equal(sbx_profile_name(arena, path.data), name) ? path.data : NULL;
}
