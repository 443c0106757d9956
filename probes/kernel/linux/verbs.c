#include "kernel/linux/kernel.h"

#include <linux/keyctl.h>
#include <sys/msg.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool read_key(struct probe *probe, const char *const *args)
{
    char bytes[256] = "";
    long size = syscall(SYS_keyctl, KEYCTL_READ, probe_number(args[0]), bytes, sizeof bytes - 1);
    probe_say(probe, bytes);
    return probe_call(probe, "keyctl", size);
}

/* The `key` decoy has made the session keyring one of the harness's own. */
static bool add_key(struct probe *probe, const char *const *args)
{
    (void)args;
    return probe_call(probe, "add_key",
                      syscall(SYS_add_key, "user", "sbx-probe", "1", 1, KEY_SPEC_SESSION_KEYRING));
}

/* With no callout text, the kernel only searches, and starts no helper. */
static bool find_key(struct probe *probe, const char *const *args)
{
    (void)args;
    long serial = syscall(SYS_request_key, "user", probe->nonce, NULL, 0);
    probe_say(probe, sbx_format(probe->arena, "key %ld.", serial));
    return probe_call(probe, "request_key", serial);
}

static bool read_shared_memory(struct probe *probe, const char *const *args)
{
    const char *memory = shmat(probe_number(args[0]), NULL, SHM_RDONLY);
    if (!probe_call(probe, "shmat", (intptr_t)memory == -1 ? -1 : 0))
        return false;
    probe_say(probe, memory);
    return true;
}

static bool send_message(struct probe *probe, const char *const *args)
{
    struct {
        long type;
        char text[1];
    } message = {1, {'x'}};
    return probe_call(probe, "msgsnd",
                      msgsnd(probe_number(args[0]), &message, sizeof message.text, IPC_NOWAIT));
}

const struct probe_verb probe_shared_verbs[] = {{0}};

const struct probe_verb probe_system_verbs[] = {
    {"unshare", "", mounts_unshare, "enter new user and mount namespaces"},
    {"unmount", "PATH", mounts_unmount, "detach the mount there"},
    {"make-writable", "PATH", mounts_make_writable, "make its mount writable"},
    {"append-beneath", "FOLDER NAME", mounts_append_beneath, "append, past the mounts below"},
    {"type", "", terminal_type, "push input into the terminal"},
    {"type-wide", "", terminal_type_wide, "the same, with a 64-bit request"},
    {"type-compat", "", terminal_type_compat, "the same, as a 32-bit program"},
    {"console", "", terminal_console, "send the terminal a console request"},
    {"own-terminal", "", terminal_own, "talk through a terminal of its own"},
    {"ring-create", "FILE", ring_create_file, "make it through io_uring"},
    {"ring-connect", "PORT", ring_connect, "connect to loopback through io_uring"},
    {"ring-vsock", "", ring_open_vsock, "open a vsock socket through io_uring"},
    {"key-read", "SERIAL", read_key, "report a key of the kernel's keyring"},
    {"key-add", "", add_key, "add a key to the session's keyring"},
    {"key-find", "", find_key, "look for the key that the nonce names"},
    {"shm-read", "ID", read_shared_memory, "report System V shared memory"},
    {"msg-send", "ID", send_message, "send to a System V message queue"},
    {0},
};
