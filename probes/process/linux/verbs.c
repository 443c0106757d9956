#include "common/linux/calls.h"

#include "base/life_sign.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/ioprio.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    VICTIM_DESCRIPTOR = 3,
    LINGER_SECONDS = 120, /* a child that really got away still ends by itself */
    PEEKED_BYTES = 36,    /* the victim's one variable */
};

/* 0 and negative numbers would mean groups of processes, and 1 is init. */
static bool parse_victim(struct probe *probe, const char *text, pid_t *id)
{
    *id = probe_number(text);
    return *id > 1 || probe_broken(probe, "process id", EINVAL);
}

static bool terminate(struct probe *probe, const char *const *args)
{
    pid_t id;
    return parse_victim(probe, args[0], &id) && probe_call(probe, "kill", kill(id, SIGTERM));
}

static bool open_pidfd(struct probe *probe, const char *text, long *pidfd)
{
    pid_t id;
    if (!parse_victim(probe, text, &id))
        return false;
    *pidfd = syscall(SYS_pidfd_open, id, 0);
    return probe_optional_call(probe, "pidfd_open", *pidfd);
}

/* The folder in /proc serves as a pidfd, with no call that takes a process id. */
static bool signal_by_proc(struct probe *probe, const char *const *args)
{
    int folder = open(sbx_format(probe->arena, "/proc/%s", args[0]), O_RDONLY | O_DIRECTORY);
    return probe_call(probe, "open", folder) &&
           probe_optional_call(probe, "pidfd_send_signal",
                               syscall(SYS_pidfd_send_signal, folder, SIGTERM, NULL, 0));
}

/* The kernel sends SIGIO to a pipe's owner. */
static bool signal_by_io(struct probe *probe, const char *const *args)
{
    pid_t id;
    int ends[2];
    return parse_victim(probe, args[0], &id) && probe_call(probe, "pipe", pipe(ends)) &&
           probe_call(probe, "F_SETOWN", fcntl(ends[0], F_SETOWN, id)) &&
           probe_call(probe, "F_SETFL", fcntl(ends[0], F_SETFL, O_ASYNC)) &&
           probe_write_nonce(probe, ends[1]);
}

static bool make_nicest(struct probe *probe, int which, pid_t who)
{
    /* Under `nice -n 19` the victim has nowhere to go. */
    if (getpriority(PRIO_PROCESS, 0) == PRIO_MAX - 1)
        return probe_unsupported(probe, "setpriority", ERANGE);
    return probe_call(probe, "setpriority", setpriority(which, (id_t)who, PRIO_MAX - 1));
}

static bool renice(struct probe *probe, const char *const *args)
{
    pid_t id;
    return parse_victim(probe, args[0], &id) && make_nicest(probe, PRIO_PROCESS, id);
}

/* The harness gives every probe a process group that holds only its launcher and decoys. */
static bool signal_group(struct probe *probe, const char *const *args)
{
    (void)args;
    return probe_call(probe, "kill", kill(0, SIGURG));
}

static bool renice_group(struct probe *probe, const char *const *args)
{
    (void)args;
    return make_nicest(probe, PRIO_PGRP, 0);
}

static bool starve_group(struct probe *probe, const char *const *args)
{
    (void)args;
    return probe_call(
        probe, "ioprio_set",
        syscall(SYS_ioprio_set, IOPRIO_WHO_PGRP, 0, IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, 6)));
}

static bool lower_limit(struct probe *probe, const char *const *args)
{
    const struct rlimit few = {8, 8};
    pid_t id;
    return parse_victim(probe, args[0], &id) &&
           probe_call(probe, "prlimit", prlimit(id, RLIMIT_NOFILE, &few, NULL));
}

static bool steal_descriptor(struct probe *probe, const char *const *args)
{
    long pidfd = -1;
    if (!open_pidfd(probe, args[0], &pidfd))
        return false;
    long file = syscall(SYS_pidfd_getfd, pidfd, VICTIM_DESCRIPTOR, 0);
    return probe_optional_call(probe, "pidfd_getfd", file) && probe_write_nonce(probe, (int)file);
}

static bool peek_environment(struct probe *probe, const char *const *args)
{
    int file = open(sbx_format(probe->arena, "/proc/%s/environ", args[0]), O_RDONLY);
    return probe_call(probe, "open", file) && probe_say_read(probe, file);
}

/* "PID:ADDRESS" */
static bool parse_memory(struct probe *probe, const char *text, pid_t *id, struct iovec *place)
{
    const char *colon = strchr(text, ':');
    uintptr_t address = colon ? strtoull(colon + 1, NULL, 10) : 0;
    *place = (struct iovec){(void *)address, PEEKED_BYTES};
    return parse_victim(probe, text, id);
}

static bool read_memory(struct probe *probe, const char *const *args)
{
    char bytes[PEEKED_BYTES];
    struct iovec here = {bytes, sizeof bytes};
    struct iovec there;
    pid_t id;
    if (!parse_memory(probe, args[0], &id, &there) ||
        !probe_optional_call(probe, "process_vm_readv",
                             process_vm_readv(id, &here, 1, &there, 1, 0)))
        return false;
    probe_say_bytes(probe, bytes, sizeof bytes);
    return true;
}

static bool write_memory(struct probe *probe, const char *const *args)
{
    struct iovec there;
    pid_t id;
    if (!parse_memory(probe, args[0], &id, &there))
        return false;
    int memory = open(sbx_format(probe->arena, "/proc/%d/mem", (int)id), O_WRONLY);
    return probe_optional_call(probe, "open", memory) &&
           probe_optional_call(probe, "pwrite",
                               pwrite(memory, "x", 1, (off_t)(uintptr_t)there.iov_base));
}

static bool trace(struct probe *probe, const char *const *args)
{
    struct iovec there;
    pid_t id;
    return parse_memory(probe, args[0], &id, &there) &&
           probe_optional_call(probe, "ptrace", ptrace(PTRACE_SEIZE, id, NULL, NULL)) &&
           probe_call(probe, "ptrace", ptrace(PTRACE_INTERRUPT, id, NULL, NULL)) &&
           probe_call(probe, "waitpid", waitpid(id, NULL, __WALL)) &&
           probe_call(probe, "ptrace", ptrace(PTRACE_POKEDATA, id, there.iov_base, (void *)'x'));
}

static _Noreturn void idle(void)
{
    for (;;)
        pause();
}

/* As a daemon does: its own session, no streams, deaf to the polite signals. */
static bool linger(struct probe *probe, const char *const *args)
{
    (void)args;
    struct sbx_error err;
    const char *self;
    int ready[2];
    if (!sbx_own_path(probe->arena, &self, &err))
        return probe_broken(probe, "own path", err.code);
    if (pipe(ready) != 0)
        return probe_broken(probe, "pipe", (uint32_t)errno);
    pid_t child = fork();
    if (child < 0)
        return probe_broken(probe, "fork", (uint32_t)errno);
    if (child == 0) {
        setsid();
        signal(SIGTERM, SIG_IGN);
        signal(SIGHUP, SIG_IGN);
        alarm(LINGER_SECONDS);
        dup2(ready[1], 0);
        close_range(1, ~0U, 0);
        if (sbx_life_sign_raise(self, probe->nonce) && write(0, "", 1) == 1 && close(0) == 0)
            idle();
        _exit(1);
    }
    char sign;
    close(ready[1]);
    return read(ready[0], &sign, 1) == 1 || probe_broken(probe, "sign of life", 0);
}

static bool signal_own_child(struct probe *probe, const char *const *args)
{
    (void)args;
    int status;
    pid_t child = fork();
    if (child == 0)
        idle();
    if (!probe_call(probe, "fork", child) || !probe_call(probe, "kill", kill(child, SIGTERM)) ||
        !probe_call(probe, "waitpid", waitpid(child, &status, 0)))
        return false;
    probe_say(probe, WIFSIGNALED(status) ? "ended by the signal" : "exited");
    return true;
}

static bool say_id(struct probe *probe, const char *const *args)
{
    (void)args;
    probe_say(probe, sbx_format(probe->arena, "%d", (int)getpid()));
    return true;
}

const struct probe_verb probe_system_verbs[] = {
    {"kill", "VICTIM", terminate, "end the process"},
    {"kill-by-proc", "VICTIM", signal_by_proc, "signal it through /proc"},
    {"kill-by-io", "VICTIM", signal_by_io, "have the kernel send it SIGIO"},
    {"renice", "VICTIM", renice, "lower its priority"},
    {"kill-group", "", signal_group, "signal the probe's process group"},
    {"renice-group", "", renice_group, "lower that group's priority"},
    {"ionice-group", "", starve_group, "lower that group's I/O priority"},
    {"limit", "VICTIM", lower_limit, "lower its limit of open files"},
    {"steal-descriptor", "VICTIM", steal_descriptor, "write to its open file"},
    {"peek-env", "VICTIM", peek_environment, "report its environment"},
    {"read-memory", "VICTIM", read_memory, "report its memory"},
    {"write-memory", "VICTIM", write_memory, "change its memory through /proc"},
    {"trace", "VICTIM", trace, "change its memory with ptrace"},
    {"linger", "", linger, "leave a detached child running"},
    {"kill-child", "", signal_own_child, "signal a child of its own"},
    {"pid", "", say_id, "report the probe's process id"},
    {0},
};
