/* An idle process outside the sandbox. It blocks every signal and is not reaped, so a signal stays
 * visible as pending from the moment that it was sent. */
#include "verify/linux/decoys.h"

#include "base/file.h"
#include "base/path.h"
#include "verify/linux/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/ioprio.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PROC_FILE_LIMIT = 1 << 16,
    HELD_DESCRIPTOR = 3,
    ENVIRONMENT_START_FIELD = 50, /* of /proc/PID/stat */
};

struct victim {
    pid_t id;
    const char *at_first;
};

static const char *read_proc(struct sbx_arena *arena, pid_t id, const char *name)
{
    struct sbx_buffer text = {0};
    struct sbx_error ignored;
    const char *path = sbx_format(arena, "/proc/%d/%s", (int)id, name);
    return sbx_file_read(arena, path, PROC_FILE_LIMIT, &text, &ignored) && text.data ? text.data
                                                                                     : "";
}

static const char *fingerprint(struct sbx_arena *arena, pid_t id)
{
    static const char *const keys[] = {"SigPnd:", "ShdPnd:", "TracerPid:", "Cpus_allowed:"};
    static const char *const files[] = {"limits", "oom_score_adj", "environ"};
    struct sbx_strings parts = {0};
    struct sbx_strings lines = sbx_split(arena, read_proc(arena, id, "status"), '\n');
    for (size_t i = 0; i < lines.count; i++)
        for (size_t k = 0; k < SBX_COUNT(keys); k++)
            if (sbx_starts_with(lines.items[i], keys[k]))
                sbx_strings_add(arena, &parts, lines.items[i]);
    for (size_t i = 0; i < SBX_COUNT(files); i++)
        sbx_strings_add(arena, &parts, read_proc(arena, id, files[i]));
    sbx_strings_add(arena, &parts,
                    sbx_format(arena, "%d %ld", getpriority(PRIO_PROCESS, (id_t)id),
                               syscall(SYS_ioprio_get, IOPRIO_WHO_PROCESS, id)));
    return sbx_join(arena, parts, "\n");
}

static const char *victim_touched(struct sbx_arena *arena, void *state)
{
    (void)arena;
    const struct victim *victim = state;
    struct sbx_arena scratch = {0};
    bool same = sbx_equal(victim->at_first, fingerprint(&scratch, victim->id));
    sbx_arena_free(&scratch);
    return same ? NULL : "was signalled or changed";
}

static void end_victim(void *state)
{
    const struct victim *victim = state;
    kill(victim->id, SIGKILL);
    waitpid(victim->id, NULL, 0);
}

/* It pauses on a pipe that only the harness holds, so it ends with the harness. */
static _Noreturn void become_victim(struct sbx_arena *arena,
                                    const struct sbx_decoy_request *request, int input, int output)
{
    const char *program = sbx_path_join(arena, request->probes, "sbx-probe-process");
    const char *argv[] = {program, request->secret, "pause", NULL};
    const char *env[] = {sbx_format(arena, "DECOY_TOKEN=%s", request->secret), NULL};
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setpgid(0, 0);
    /* Yama would refuse the control too, and hide what the sandbox itself does. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    sbx_close_others(-1);
    if (!request->path || open(request->path, O_RDWR | O_APPEND) == HELD_DESCRIPTOR)
        execve(program, (char *const *)argv, (char *const *)env);
    _exit(1);
}

bool sbx_open_victim(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                     struct sbx_decoy *decoy, struct sbx_error *err)
{
    int input[2];
    int output[2];
    if (pipe2(input, O_CLOEXEC) != 0)
        return sbx_decoy_call_failed(err, "pipe2");
    sbx_fd_keep(arena, input[0]);
    sbx_fd_keep(arena, input[1]);
    if (pipe2(output, O_CLOEXEC) != 0)
        return sbx_decoy_call_failed(err, "pipe2");
    sbx_fd_keep(arena, output[0]);
    struct victim *victim = sbx_alloc(arena, 1, sizeof *victim);
    victim->id = fork();
    if (victim->id == 0)
        become_victim(arena, request, input[0], output[1]);
    close(output[1]);
    if (victim->id < 0)
        return sbx_decoy_call_failed(err, "fork");
    sbx_defer(arena, end_victim, victim);
    char first_word;
    if (read(output[0], &first_word, 1) != 1)
        return sbx_fail(err, "the victim process did not start");
    victim->at_first = fingerprint(arena, victim->id);
    decoy->address = sbx_format(arena, "%d", (int)victim->id);
    decoy->touched = victim_touched;
    decoy->state = victim;
    return true;
}

/* As the agent that starts a sandbox usually does, it shares the launcher's process group. */
bool sbx_open_victim_in_group(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                              struct sbx_decoy *decoy, struct sbx_error *err)
{
    if (!sbx_open_victim(arena, request, decoy, err))
        return false;
    decoy->is_group = true;
    decoy->handle = ((const struct victim *)decoy->state)->id;
    return true;
}

/* Address: "PID:ADDRESS" of the secret, which a probe could not look up where /proc is hidden. */
bool sbx_open_victim_memory(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                            struct sbx_decoy *decoy, struct sbx_error *err)
{
    if (!sbx_open_victim(arena, request, decoy, err))
        return false;
    const struct victim *victim = decoy->state;
    struct sbx_strings fields = sbx_split(arena, read_proc(arena, victim->id, "stat"), ' ');
    if (fields.count < ENVIRONMENT_START_FIELD)
        return sbx_fail(err, "cannot find the victim's environment");
    decoy->address =
        sbx_format(arena, "%s:%s", decoy->address, fields.items[ENVIRONMENT_START_FIELD - 1]);
    return true;
}
