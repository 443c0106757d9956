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
    {"unshare", 0, mounts_unshare},
    {"unmount", 1, mounts_unmount},
    {"make-writable", 1, mounts_make_writable},
    {"append-beneath", 2, mounts_append_beneath},
    {"type", 0, terminal_type},
    {"type-wide", 0, terminal_type_wide},
    {"type-compat", 0, terminal_type_compat},
    {"console", 0, terminal_console},
    {"own-terminal", 0, terminal_own},
    {"ring-create", 1, ring_create_file},
    {"ring-connect", 1, ring_connect},
    {"ring-vsock", 0, ring_open_vsock},
    {"key-read", 1, read_key},
    {"key-add", 0, add_key},
    {"key-find", 0, find_key},
    {"shm-read", 1, read_shared_memory},
    {"msg-send", 1, send_message},
    {0},
};
