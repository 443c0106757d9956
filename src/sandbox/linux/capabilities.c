#include "sandbox/linux/confine.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Root still has to work in a workspace that another user owns. None of these outranks a
 * read-only mount or Landlock. */
#define KEPT_BY_ROOT (1U << CAP_CHOWN | 1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER)
/* To read callers that are not dumpable. Landlock keeps it from any process outside. */
#define KEPT_BY_BROKER (1U << CAP_SYS_PTRACE)

/* A second line, which not every root may draw. The last number is followed by EINVAL. */
void sbx_capabilities_bound(bool is_root)
{
    uint32_t kept = is_root ? KEPT_BY_ROOT : 0;
    for (int number = 0;
         (number < 32 && kept & 1U << number) || prctl(PR_CAPBSET_DROP, number) == 0;)
        number++;
}

/* With no_new_privs, no exec gives back what is dropped here. */
bool sbx_capabilities_drop(bool is_root, bool is_broker, struct sbx_error *err)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0},
                                  wanted[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, held) != 0)
        return sbx_fail_native(err, errno, "cannot read the capabilities");
    uint32_t kept =
        held[0].permitted & ((is_root ? KEPT_BY_ROOT : 0) | (is_broker ? KEPT_BY_BROKER : 0));
    wanted[0].permitted = wanted[0].effective = kept;
    if (syscall(SYS_capset, &header, wanted) != 0 || syscall(SYS_capget, &header, held) != 0)
        return sbx_fail_native(err, errno, "cannot drop the capabilities");
    return (held[0].permitted == kept && held[1].permitted == 0) ||
           sbx_fail(err, "the capabilities were still there when read back");
}

bool sbx_capabilities_use_tracing(bool is_used)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, held) != 0)
        return false;
    held[0].effective = held[0].permitted & ~(is_used ? 0 : KEPT_BY_BROKER);
    return syscall(SYS_capset, &header, held) == 0;
}
