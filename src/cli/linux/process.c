#include "cli/process.h"

#include "sandbox/linux/channel.h"
#include "sandbox/linux/groundwork.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define LAUNCH_HEAP_SIZE (480 << 10)

static uintptr_t heap_start;
static struct sbx_groundwork *early_groundwork; /* for the first launch */
static struct sbx_run *volatile receiver;
static volatile sig_atomic_t has_waited[NSIG]; /* for a run to go to */

static void forward(int number)
{
    int code = errno;
    if (receiver)
        sbx_run_signal(receiver, number);
    else
        has_waited[number] = true;
    errno = code;
}

/* Even during the start, since dying there would leave placeholders. What sbx was told to ignore,
 * the command ignores too. */
void sbx_process_hold_signals(void)
{
    const struct sigaction forwarding = {.sa_handler = forward, .sa_flags = SA_RESTART};
    sigset_t forwarded = sbx_forwarded_signals();
    for (int number = 1; number < NSIG; number++) {
        struct sigaction found;
        if (sigismember(&forwarded, number) == 1 && sigaction(number, NULL, &found) == 0 &&
            found.sa_handler != SIG_IGN)
            sigaction(number, &forwarding, NULL);
    }
}

/* Each root and placeholder takes descriptors. Returns the limit that sbx was started with. */
static rlim_t raise_open_files(void)
{
    static struct rlimit first;
    if (!first.rlim_max && getrlimit(RLIMIT_NOFILE, &first) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){first.rlim_max, first.rlim_max});
    return first.rlim_cur;
}

/* A launch touches about this much, and one call maps it far sooner than a fault for each page. */
static void map_heap(void)
{
    madvise((void *)(heap_start - heap_start % (uintptr_t)getpagesize()), LAUNCH_HEAP_SIZE,
            MADV_POPULATE_WRITE);
}

void sbx_process_warm_up(struct sbx_arena *arena)
{
    struct sbx_error ignored; /* the launch tries again */
    mallopt(M_TOP_PAD, 2 * LAUNCH_HEAP_SIZE);
    mallopt(M_MMAP_THRESHOLD, 2 * LAUNCH_HEAP_SIZE);
    void *heap = malloc(LAUNCH_HEAP_SIZE);
    heap_start = (uintptr_t)heap;
    free(heap);
    early_groundwork = sbx_groundwork_start(arena, map_heap, &ignored);
}

void sbx_process_lend(struct sbx_run_request *request)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        request->streams[fd] = fd;
    request->most_open_files = raise_open_files();
    request->groundwork = early_groundwork;
    early_groundwork = NULL;
    sbx_process_hold_signals();
}

bool sbx_process_forward_to(struct sbx_run *run, struct sbx_error *err)
{
    (void)err;
    receiver = run;
    for (int number = 1; number < NSIG; number++) {
        if (has_waited[number]) {
            has_waited[number] = false;
            sbx_run_signal(run, number);
        }
    }
    return true;
}

static void take_terminal(bool only_from_the_dead)
{
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal < 0)
        return;
    sigset_t stop, before;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTTOU);
    pid_t foreground = tcgetpgrp(terminal);
    bool is_dead = foreground > 0 && kill(-foreground, 0) != 0 && errno == ESRCH;
    if ((is_dead || !only_from_the_dead) && sigprocmask(SIG_BLOCK, &stop, &before) == 0) {
        tcsetpgrp(terminal, getpgrp());
        sigprocmask(SIG_SETMASK, &before, NULL);
    }
    close(terminal);
}

void sbx_process_take_terminal(void)
{
    take_terminal(false);
}

/* A shell inside may have taken the terminal, and kept it. */
void sbx_process_take_back(const struct sbx_run_request *request, bool has_started)
{
    (void)request;
    receiver = NULL;
    if (has_started)
        take_terminal(true);
}
