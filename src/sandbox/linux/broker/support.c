/* Whether this machine lets sbx hear of a command's calls, and read their arguments. */
#include "sandbox/linux/support.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    YAMA_ADMIN_ONLY = 2,
    YAMA_NOBODY = 3,
};

enum finding {
    FINE,
    NO_LISTENER,
    NO_READING,
};

static bool can_read_memory(void)
{
    char from = 1, to = 0;
    return process_vm_readv(getpid(), &(struct iovec){&to, 1}, 1, &(struct iovec){&from, 1}, 1, 0) >
           0;
}

static enum finding try_calls(void)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                            &(struct sock_fprog){1, &allow});
    if (listener < 0)
        return NO_LISTENER;
    long self = syscall(SYS_pidfd_open, getpid(), 0);
    return can_read_memory() && syscall(SYS_pidfd_getfd, self, listener, 0) >= 0 ? FINE
                                                                                 : NO_READING;
}

/* In a child, since a filter cannot be taken off, and another's may kill for these calls. */
static enum finding try_under_filter(void)
{
    int status = 0;
    pid_t child = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);
    if (child == 0)
        _exit(try_calls());
    /* Where no process can start, the launch says so. */
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)) < 0)
        return FINE;
    return WIFEXITED(status) ? WEXITSTATUS(status) : NO_READING;
}

const char *sbx_broker_obstacle(struct sbx_arena *arena)
{
    long long yama = sbx_kernel_setting(arena, "kernel/yama/ptrace_scope");
    if (yama >= YAMA_NOBODY ||
        (yama == YAMA_ADMIN_ONLY && geteuid() == 0 && prctl(PR_CAPBSET_READ, CAP_SYS_PTRACE) != 1))
        return "kernel.yama.ptrace_scope forbids reading a command's calls";
    enum finding finding = prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER ? try_under_filter()
                           : can_read_memory()                          ? FINE
                                                                        : NO_READING;
    if (finding == NO_LISTENER)
        return "another program holds the one seccomp listener that a process can have";
    return finding == NO_READING ? "process_vm_readv or pidfd_getfd is refused here" : NULL;
}
