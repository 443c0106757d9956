#include "sandbox/linux/terminal.h"

#include "base/arena.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define UNLESS_SKIP(value, steps) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, steps)

int sbx_terminal_listen(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal < 0)
        return -1;
    close(terminal);
    struct sock_filter steps[] = {
        LOAD(arch),
        UNLESS_SKIP(seccomp_arch_native(), 5),
        LOAD(nr),
        UNLESS_SKIP(SYS_ioctl, 3),
        LOAD(args[1]),
        UNLESS_SKIP(TIOCSPGRP, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {SBX_COUNT(steps), steps};
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
                        &program);
}

static void respond(int listener, uint64_t call, uint32_t flags)
{
    struct seccomp_notif_resp response = {.id = call, .flags = flags};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

bool sbx_terminal_is_returned(int listener, uint64_t *call)
{
    struct seccomp_notif notice = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0)
        return false;
    *call = notice.id;
    pid_t caller = (pid_t)notice.pid, group = -1;
    struct iovec here = {&group, sizeof group}, there = {(void *)notice.data.args[2], sizeof group};
    /* sbx's session has no number here either. */
    if (getsid(caller) == 0 && process_vm_readv(caller, &here, 1, &there, 1, 0) > 0 && group == 0)
        return true;
    respond(listener, notice.id, SECCOMP_USER_NOTIF_FLAG_CONTINUE);
    return false;
}

void sbx_terminal_answer(int listener, uint64_t call)
{
    respond(listener, call, 0);
}
