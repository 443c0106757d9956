/* A byte that picks the format, and a file of settings. */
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
    if (!size)
        return 0;
    struct sbx_arena arena = {0};
    size_t format = data[0] % SBX_COUNT(files);
    const char *text = sbx_copy_part(&arena, (const char *)data + 1, size - 1);
    text = sbx_format(&arena, "%s%s", sbx_replace(&arena, text, SECRET, ""), files[format].secret);
    struct sbx_settings kept = sbx_settings_sift(&arena, files[format].name, text);
    if ((kept.text && strstr(kept.text, SECRET)) || (kept.problem && strstr(kept.problem, SECRET)))
        abort();
    sbx_arena_free(&arena);
    return 0;
}
