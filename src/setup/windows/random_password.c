/* Makes up a password that the machine's policy accepts. */
#include "base/system.h"
#include "setup/windows/machine.h"

enum {
    LONGEST_PASSWORD = 128 /* the highest minimum that a policy can ask for */
};

static void wipe(void *password)
{
    SecureZeroMemory(password, (LONGEST_PASSWORD + 1) * sizeof(wchar_t));
}

static bool generate(wchar_t *password, size_t length, struct sbx_error *err)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    /* Complexity rules ask for these four classes. */
    static const wchar_t classes[] = L"aZ7!";
    if (!sbx_random(password, length * sizeof *password, err))
        return false;
    for (size_t i = 0; i < length; i++)
        password[i] = (wchar_t)alphabet[password[i] % (sizeof alphabet - 1)];
    wmemcpy(password, classes, wcslen(classes));
    password[length] = 0;
    return true;
}

bool sbx_password_choose(const struct sbx_step *step, sbx_password_setter *set, const char *call,
                         const wchar_t **chosen, struct sbx_error *err)
{
    static const size_t lengths[] = {40, 40, 64, LONGEST_PASSWORD};
    struct sbx_arena *arena = step->machine->arena;
    wchar_t *password =
        sbx_defer(arena, wipe, sbx_alloc(arena, LONGEST_PASSWORD + 1, sizeof *password));
    /* This one code stands for every objection of a policy. */
    DWORD code = NERR_PasswordTooShort;
    for (size_t i = 0; i < SBX_COUNT(lengths) && code == NERR_PasswordTooShort; i++) {
        if (!generate(password, lengths[i], err))
            return false;
        code = set(step, password);
    }
    *chosen = password;
    if (code == NERR_Success)
        return true;
    sbx_fail_native(err, code, "%s", call);
    if (code == NERR_PasswordTooShort)
        sbx_advise(err, NULL,
                   "The password policy refuses random passwords of 40 to 128 "
                   "characters. Ask whoever manages this machine.");
    return false;
}
