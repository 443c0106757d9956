#include "base/shell.h"

#include "base/system.h"

#include <string.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./"

const char *sbx_shell_word(struct sbx_arena *arena, const char *text, bool for_powershell)
{
    const char *plain = for_powershell ? PLAIN_CHARACTERS ":\\" : PLAIN_CHARACTERS "-";
    if (text[0] != '\0' && text[strspn(text, plain)] == '\0')
        return text;
    if (!for_powershell)
        return sbx_format(arena, "'%s'", sbx_replace(arena, text, "'", "'\\''"));
    /* PowerShell takes the four typographic single quotes for the plain one. */
    static const char *const quotes[] = {"'", "\xE2\x80\x98", "\xE2\x80\x99", "\xE2\x80\x9A",
                                         "\xE2\x80\x9B"};
    for (size_t i = 0; i < SBX_COUNT(quotes); i++)
        text = sbx_replace(arena, text, quotes[i], sbx_format(arena, "%s%s", quotes[i], quotes[i]));
    return sbx_format(arena, "'%s'", text);
}

const char *sbx_native_shell_word(struct sbx_arena *arena, const char *text)
{
    return sbx_shell_word(arena, text, sbx_this_os == SBX_OS_WINDOWS);
}
