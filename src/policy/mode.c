#include "policy/policy.h"

#include "base/system.h"

/* The first mode of a system is its default. */
static const struct {
    const char *name;
    enum sbx_os os;
} modes[] = {
    [SBX_MODE_LINUX] = {"linux", SBX_OS_LINUX},
    [SBX_MODE_ELEVATED] = {"elevated", SBX_OS_WINDOWS},
    [SBX_MODE_UNELEVATED] = {"unelevated", SBX_OS_WINDOWS},
};

const char *sbx_mode_name(enum sbx_mode mode)
{
    return modes[mode].name;
}

bool sbx_mode_parse(const char *name, enum sbx_mode *mode, struct sbx_error *err)
{
    const char *cause = "is no mode";
    for (size_t i = 0; i < SBX_COUNT(modes); i++) {
        if (modes[i].os == sbx_this_os && (!name || sbx_equal(name, modes[i].name))) {
            *mode = (enum sbx_mode)i;
            return true;
        }
        if (sbx_equal(name, modes[i].name))
            cause = modes[i].os == SBX_OS_WINDOWS ? "is for Windows only" : "is for Linux only";
    }
    sbx_fail(err, "--mode %s %s", name, cause);
    return sbx_advise(err, NULL,
                      sbx_this_os == SBX_OS_WINDOWS
                          ? "Choose elevated or unelevated."
                          : "Linux has one sandbox, which needs no --mode: leave the flag out.");
}
