/* A file of settings, in each format. */
#include "policy/settings.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SECRET "~"

/* Each follows the input, whatever state that leaves the reader in. */
static const struct {
    const char *name;
    const char *secret;
} files[] = {
    {".npmrc", "\n_authToken=" SECRET},
    {".gradle/gradle.properties", "\n\npassword=" SECRET},
    {".yarnrc.yml", "\nnpmAuthToken: " SECRET},
    {".bunfig.toml", "\n[install.scopes.a]\ntoken = \"" SECRET "\""},
    {".m2/settings.xml", "<password>" SECRET "</password></settings>"},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_arena arena = {0};
    const char *text = sbx_copy_part(&arena, (const char *)data, size);
    text = sbx_replace(&arena, text, SECRET, "");
    for (size_t i = 0; i < SBX_COUNT(files); i++) {
        sbx_settings_sift(&arena, files[i].name, text);
        const char *whole = sbx_format(&arena, "%s%s", text, files[i].secret);
        struct sbx_settings kept = sbx_settings_sift(&arena, files[i].name, whole);
        if ((kept.text && strstr(kept.text, SECRET)) ||
            (kept.problem && strstr(kept.problem, SECRET)))
            abort();
    }
    sbx_arena_free(&arena);
    return 0;
}
