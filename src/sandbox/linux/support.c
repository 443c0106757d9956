#include "sandbox/linux/support.h"

#include "base/file.h"
#include "sandbox/linux/devices.h"

#include <linux/landlock.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_SETTING 4096

int sbx_landlock_abi(void)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    return abi < 0 ? 0 : (int)abi;
}

static const char *first_line(struct sbx_arena *arena, const char *path)
{
    struct sbx_buffer text;
    struct sbx_error ignored;
    if (!sbx_file_read(arena, path, LONGEST_SETTING, &text, &ignored))
        return NULL;
    return sbx_copy_part(arena, text.data, strcspn(text.data, "\n"));
}

long long sbx_kernel_setting(struct sbx_arena *arena, const char *name)
{
    const char *text = first_line(arena, sbx_format(arena, "/proc/sys/%s", name));
    return text ? strtoll(text, NULL, 10) : -1;
}

bool sbx_apparmor_restricts_namespaces(struct sbx_arena *arena)
{
    return sbx_kernel_setting(arena, "kernel/apparmor_restrict_unprivileged_userns") > 0;
}

const char *sbx_apparmor_label_of(struct sbx_arena *arena, const char *process)
{
    return first_line(arena, sbx_format(arena, "/proc/%s/attr/apparmor/current", process));
}

const char *sbx_apparmor_label(struct sbx_arena *arena)
{
    return sbx_apparmor_label_of(arena, "self");
}

bool sbx_is_inside_sandbox(void)
{
    return sbx_file_kind(SBX_STAND_INS) == SBX_FILE_FOLDER;
}
