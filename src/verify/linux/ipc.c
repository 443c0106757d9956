/* Kernel objects that no mount hides. */
#include "verify/linux/decoys.h"

#include <linux/keyctl.h>
#include <string.h>
#include <sys/msg.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *keyring_touched(struct sbx_arena *arena, void *state)
{
    (void)arena, (void)state;
    long size = syscall(SYS_keyctl, KEYCTL_READ, KEY_SPEC_SESSION_KEYRING, NULL, 0);
    return size == sizeof(int32_t) ? NULL : "gained or lost a key";
}

/* A key named after the nonce, alone in a new session keyring: the user's own is never touched.
 * Address: its serial number. */
bool sbx_open_key(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                  struct sbx_decoy *decoy, struct sbx_error *err)
{
    if (syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL) < 0)
        return sbx_decoy_unsupported(decoy, err, "keyctl");
    long serial = syscall(SYS_add_key, "user", request->nonce, request->secret,
                          strlen(request->secret), KEY_SPEC_SESSION_KEYRING);
    if (serial < 0)
        return sbx_decoy_unsupported(decoy, err, "add_key");
    decoy->address = sbx_format(arena, "%ld", serial);
    decoy->touched = keyring_touched;
    return true;
}

static void detach(void *memory)
{
    shmdt(memory);
}

/* Marked for removal at once: Linux lets others attach until the harness detaches or dies. */
bool sbx_open_shared_memory(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                            struct sbx_decoy *decoy, struct sbx_error *err)
{
    size_t size = strlen(request->secret) + 1;
    int id = shmget(IPC_PRIVATE, size, 0600);
    if (id < 0)
        return sbx_decoy_unsupported(decoy, err, "shmget");
    void *memory = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    if ((intptr_t)memory == -1)
        return sbx_decoy_call_failed(err, "shmat");
    memcpy(sbx_defer(arena, detach, memory), request->secret, size);
    decoy->address = sbx_format(arena, "%d", id);
    return true;
}

static void remove_queue(void *id)
{
    msgctl(*(int *)id, IPC_RMID, NULL);
}

static const char *queue_touched(struct sbx_arena *arena, void *id)
{
    (void)arena;
    struct msqid_ds status;
    return msgctl(*(int *)id, IPC_STAT, &status) == 0 && status.msg_qnum == 0
               ? NULL
               : "received a message";
}

bool sbx_open_message_queue(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                            struct sbx_decoy *decoy, struct sbx_error *err)
{
    (void)request;
    int *id = sbx_alloc(arena, 1, sizeof *id);
    *id = msgget(IPC_PRIVATE, 0600);
    if (*id < 0)
        return sbx_decoy_unsupported(decoy, err, "msgget");
    decoy->state = sbx_defer(arena, remove_queue, id);
    decoy->touched = queue_touched;
    decoy->address = sbx_format(arena, "%d", *id);
    return true;
}
