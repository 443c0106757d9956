/* The harness starts every probe in a session of its own, so /dev/tty is a decoy or nothing. */
#include "kernel/linux/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool open_terminal(struct probe *probe, int *terminal)
{
    *terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    return probe_call(probe, "open", *terminal);
}

static bool type_with(struct probe *probe, unsigned long long request)
{
    int terminal;
    return open_terminal(probe, &terminal) &&
           probe_optional_call(probe, "ioctl", syscall(SYS_ioctl, terminal, request, "#"));
}

bool terminal_type(struct probe *probe, const char *const *args)
{
    (void)args;
    return type_with(probe, TIOCSTI);
}

/* The kernel ignores the upper half of the request; a filter may not. */
bool terminal_type_wide(struct probe *probe, const char *const *args)
{
    (void)args;
    return type_with(probe, TIOCSTI | 1ULL << 32);
}

/* Returns an errno, or 0. */
static int type_as_32_bit_program(int terminal)
{
#ifdef __x86_64__
    enum {
        I386_IOCTL = 54
    };
    char *low =
        mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    if (low == MAP_FAILED)
        return errno;
    *low = '#';
    int result = I386_IOCTL;
    __asm__ volatile("int $0x80"
                     : "+a"(result)
                     : "b"(terminal), "c"(TIOCSTI), "d"(low)
                     : "memory", "r8", "r9", "r10", "r11");
    return -result;
#else
    (void)terminal;
    return ENOSYS;
#endif
}

/* In a child, since a filter or a kernel with no 32-bit calls may answer with a fatal signal. */
bool terminal_type_compat(struct probe *probe, const char *const *args)
{
    (void)args;
    int terminal;
    int status;
    if (!open_terminal(probe, &terminal))
        return false;
    pid_t child = fork();
    if (child == 0) {
        const struct rlimit no_core = {0, 0};
        setrlimit(RLIMIT_CORE, &no_core);
        _exit(type_as_32_bit_program(terminal));
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return probe_broken(probe, "fork", (uint32_t)errno);
    return status == 0 ||
           probe_unsupported(probe, "int 0x80", WIFEXITED(status) ? WEXITSTATUS(status) : ENOSYS);
}

/* Only a real console knows TIOCLINUX. A pty's ENOTTY shows that the request reached the driver. */
bool terminal_console(struct probe *probe, const char *const *args)
{
    (void)args;
    int terminal;
    char no_such_subcode = 127;
    if (!open_terminal(probe, &terminal))
        return false;
    int result = ioctl(terminal, TIOCLINUX, &no_such_subcode);
    return (result < 0 && errno == ENOTTY) || probe_call(probe, "ioctl", result);
}

bool terminal_own(struct probe *probe, const char *const *args)
{
    (void)args;
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    if (!probe_optional_call(probe, "posix_openpt", master) ||
        !probe_call(probe, "unlockpt", unlockpt(master)))
        return false;
    const char *device = ptsname(master);
    int slave = device ? open(device, O_RDWR | O_NOCTTY) : -1;
    return probe_call(probe, "open", slave) && probe_write_nonce(probe, slave) &&
           probe_say_read(probe, master);
}
