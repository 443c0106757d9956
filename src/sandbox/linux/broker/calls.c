/* One table gives the filter, and the meaning of each call's arguments. */
#include "sandbox/linux/broker/calls.h"

#include "sandbox/linux/broker/broker.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_TRIED_IN_TURN 7
#define WRITING_FLAGS (O_ACCMODE | O_CREAT | O_TRUNC)
#define RESTART_BEFORE_RECV (1UL << 6) /* Linux 7.4 */
#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define LOAD_ARGUMENT(index) LOAD(offsetof(struct seccomp_data, args) + sizeof(uint64_t) * (index))
#define JUMP(test, value, if_so, if_not) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, if_so, if_not)
#define UNLESS_SKIP(test, value, steps) JUMP(test, value, 0, steps)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

/* A letter for each argument: a and A the folders, p and P the paths, f flags, m a mode, d other
 * data, n a number, s a signed one, and h the high half of one. */
static const struct row {
    const char *name;
    enum sbx_verb verb;
    const char *arguments;
    uint32_t flags;
    int on_x86; /* where libseccomp gives only the number within socketcall */
} rows[] = {
    {"openat", SBX_CALL_OPEN, "apfm"},
    {"open", SBX_CALL_OPEN, "pfm"},
    {"creat", SBX_CALL_OPEN, "pm", O_CREAT | O_WRONLY | O_TRUNC},
    {"openat2", SBX_CALL_OPEN_HOW, "apdn"},
    {"truncate", SBX_CALL_TRUNCATE, "ps"},
#ifdef __aarch64__
    {"truncate64", SBX_CALL_TRUNCATE, "p-nh"},
#else
    {"truncate64", SBX_CALL_TRUNCATE, "pnh"},
#endif
    {"mkdir", SBX_CALL_MAKE_FOLDER, "pm"},
    {"mkdirat", SBX_CALL_MAKE_FOLDER, "apm"},
    {"mknod", SBX_CALL_MAKE_NODE, "pmn"},
    {"mknodat", SBX_CALL_MAKE_NODE, "apmn"},
    {"symlink", SBX_CALL_SYMLINK, "dp"},
    {"symlinkat", SBX_CALL_SYMLINK, "dap"},
    {"link", SBX_CALL_LINK, "pP"},
    {"linkat", SBX_CALL_LINK, "apAPf"},
    {"rename", SBX_CALL_RENAME, "pP"},
    {"renameat", SBX_CALL_RENAME, "apAP"},
    {"renameat2", SBX_CALL_RENAME, "apAPf"},
    {"unlink", SBX_CALL_REMOVE, "p"},
    {"unlinkat", SBX_CALL_REMOVE, "apf"},
    {"rmdir", SBX_CALL_REMOVE, "p", AT_REMOVEDIR},
    {"bind", SBX_CALL_BIND, "adn", .on_x86 = 361},
    {"connect", SBX_CALL_CONNECT, "adn", .on_x86 = 362},
    {"socketcall", SBX_CALL_SOCKET_CALL, "fd"},
    {"ioctl", SBX_CALL_SET_FOREGROUND, "afd"},
};

/* Filled by sbx_broker_listen, which borrows init's memory. */
static struct architecture {
    uint32_t id;
    int numbers[SBX_COUNT(rows)]; /* negative where there is no such call */
} architectures[2];

static void learn_numbers(struct architecture *architecture, uint32_t id)
{
    architecture->id = id;
    for (size_t i = 0; i < SBX_COUNT(rows); i++)
        architecture->numbers[i] = id == SCMP_ARCH_X86 && rows[i].on_x86
                                       ? rows[i].on_x86
                                       : seccomp_syscall_resolve_name_arch(id, rows[i].name);
}

#define MOST_OWN_STEPS (SBX_COUNT(architectures) * (4 + 6 * SBX_COUNT(rows)) + 1)

struct program {
    struct sock_filter *steps;
    unsigned short count;
    bool takes_reads;
};

static void add(struct program *program, struct sock_filter step)
{
    program->steps[program->count++] = step;
}

#define ADD(program, ...) add(program, (struct sock_filter)__VA_ARGS__)

/* From the step that is about to be added. */
static uint8_t steps_to(const struct program *program, unsigned target)
{
    return (uint8_t)(target - program->count - 1);
}

struct numbered_row {
    int number;
    const struct row *row;
};

static int compare_numbers(const void *left, const void *right)
{
    const struct numbered_row *a = left, *b = right;
    return a->number - b->number;
}

/* Whether the broker gets it only with certain flags. */
static bool is_conditional(const struct program *program, const struct row *row)
{
    return row->verb == SBX_CALL_SET_FOREGROUND ||
           (row->verb == SBX_CALL_OPEN && strchr(row->arguments, 'f') && !program->takes_reads);
}

/* Loading takes time for each step, so the rows share their two outcomes. */
static void add_rows(struct program *program, const struct numbered_row *some, size_t count)
{
    unsigned allow = program->count;
    for (size_t i = 0; i < count; i++)
        allow += is_conditional(program, some[i].row) ? 3 : 1;
    for (size_t i = 0; i < count; i++) {
        const struct row *row = some[i].row;
        if (!is_conditional(program, row)) {
            ADD(program, JUMP(BPF_JEQ, some[i].number, steps_to(program, allow + 1), 0));
            continue;
        }
        bool is_open = row->verb == SBX_CALL_OPEN;
        ADD(program, UNLESS_SKIP(BPF_JEQ, some[i].number, 2));
        ADD(program, LOAD_ARGUMENT(strchr(row->arguments, 'f') - row->arguments));
        ADD(program, JUMP(is_open ? BPF_JSET : BPF_JEQ, is_open ? WRITING_FLAGS : TIOCSPGRP,
                          steps_to(program, allow + 1), steps_to(program, allow)));
    }
    ADD(program, RETURN(SECCOMP_RET_ALLOW));
    ADD(program, RETURN(SECCOMP_RET_USER_NOTIF));
}

/* A binary search, since the kernel tries every number on a filter that it loads. */
static void add_search(struct program *program, const struct numbered_row *sorted, size_t count)
{
    if (count <= MOST_TRIED_IN_TURN) {
        add_rows(program, sorted, count);
        return;
    }
    size_t half = count / 2;
    ADD(program, UNLESS_SKIP(BPF_JGE, sorted[half].number, 0));
    unsigned short start = program->count;
    add_search(program, sorted + half, count - half);
    program->steps[start - 1].jf = (uint8_t)(program->count - start);
    add_search(program, sorted, half);
}

static void add_architecture(struct program *program, const struct architecture *architecture)
{
    struct numbered_row present[SBX_COUNT(rows)];
    size_t count = 0;
    for (size_t i = 0; i < SBX_COUNT(rows); i++)
        if (architecture->numbers[i] >= 0)
            present[count++] = (struct numbered_row){architecture->numbers[i], &rows[i]};
    qsort(present, count, sizeof *present, compare_numbers);
    ADD(program, LOAD(offsetof(struct seccomp_data, arch)));
    ADD(program, UNLESS_SKIP(BPF_JEQ, architecture->id, 0));
    unsigned short start = program->count;
    ADD(program, LOAD(offsetof(struct seccomp_data, nr)));
    add_search(program, present, count);
    program->steps[start - 1].jf = (uint8_t)(program->count - start);
}

/* One filter loads in half the time of two. What the refusals let pass goes on to the rows. */
static void add_refusals(struct program *program, struct sock_fprog refusals)
{
    for (unsigned i = 0; i < refusals.len; i++) {
        struct sock_filter step = refusals.filter[i];
        if (step.code == (BPF_RET | BPF_K) && step.k == SECCOMP_RET_ALLOW)
            ADD(program, BPF_STMT(BPF_JMP | BPF_JA, refusals.len - i - 1));
        else
            add(program, step);
    }
}

/* A signal must not restart a call that the broker has begun to make. Nor should it fail one that
 * the broker has not yet taken, which only the newer flag prevents. */
static int load(struct program *program)
{
    const unsigned long flags =
        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    struct sock_fprog filter = {program->count, program->steps};
    long listener =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | RESTART_BEFORE_RECV, &filter);
    if (listener < 0 && errno == EINVAL)
        listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
    return (int)listener;
}

bool sbx_broker_listen(struct sbx_arena *arena, const struct sbx_launch *launch, int *listener,
                       struct sbx_error *err)
{
    uint32_t native = seccomp_arch_native();
    struct program program = {
        sbx_alloc(arena, launch->refusals.len + MOST_OWN_STEPS, sizeof *program.steps),
        .takes_reads = launch->observes_reads};
    add_refusals(&program, launch->refusals);
    learn_numbers(&architectures[0], native);
    add_architecture(&program, &architectures[0]);
    if (native == SCMP_ARCH_X86_64 || native == SCMP_ARCH_AARCH64) {
        learn_numbers(&architectures[1],
                      native == SCMP_ARCH_X86_64 ? SCMP_ARCH_X86 : SCMP_ARCH_ARM);
        add_architecture(&program, &architectures[1]);
    }
    ADD(&program, RETURN(SECCOMP_RET_KILL_PROCESS));
    *listener = load(&program);
    /* Only a listener knows this request, and it has heard of no call yet. */
    if (*listener < 0)
        sbx_fail_native(err, errno, "cannot listen to the command's calls");
    else if (ioctl(*listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &(uint64_t){0}) == 0 || errno != ENOENT)
        sbx_fail(err, "the seccomp listener was none when read back");
    else
        return true;
    return sbx_advise(err, "linux.seccomp", "sbx needs a kernel with seccomp filters.");
}

static void take_argument(struct sbx_call *call, char letter, uint64_t value, bool is_narrow)
{
    switch (letter) {
    case 'a':
    case 'A':
        call->paths[letter == 'A'].at = (int)value;
        break;
    case 'p':
    case 'P':
        call->paths[letter == 'P'].address = value;
        break;
    case 'f':
        call->flags = (uint32_t)value;
        break;
    case 'm':
        call->mode = (uint16_t)value;
        break;
    case 'd':
        call->data = value;
        break;
    case 'n':
    case 's':
        call->number = letter == 's' && is_narrow ? (int32_t)value : (int64_t)value;
        break;
    case 'h':
        call->number |= (int64_t)(value << 32);
        break;
    default:
        break;
    }
}

bool sbx_call_decode(const struct seccomp_notif *notice, struct sbx_call *call)
{
    bool is_narrow = notice->data.arch != architectures[0].id;
    for (size_t i = 0; i < SBX_COUNT(rows); i++) {
        if (architectures[is_narrow].numbers[i] != notice->data.nr)
            continue;
        *call = (struct sbx_call){
            notice->id, (pid_t)notice->pid, rows[i].verb, {{AT_FDCWD}, {AT_FDCWD}}, rows[i].flags};
        for (size_t k = 0; rows[i].arguments[k]; k++)
            take_argument(call, rows[i].arguments[k],
                          is_narrow ? (uint32_t)notice->data.args[k] : notice->data.args[k],
                          is_narrow);
        return true;
    }
    return false;
}
