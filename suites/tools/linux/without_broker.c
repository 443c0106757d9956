/* Takes the one seccomp listener that a process tree can have, as WSL 2 may, and becomes the
 * command. Any sbx below it must then do without its broker. The filter allows every call. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CLEAR_OF_SHELLS = 20, /* a script names descriptors up to 9, and its shell uses the next few */
    EXIT_NOT_STARTED = 127,
};

static int listen_to_nothing(void)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &(struct sock_fprog){1, &allow});
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: without-broker COMMAND...\n", stderr);
        return EXIT_NOT_STARTED;
    }
    int listener = listen_to_nothing();
    if (listener < 0 && errno == EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        listener = listen_to_nothing();
    /* The place is taken for as long as a descriptor is open, so the command inherits one. */
    if (listener < 0 ? errno != EBUSY : fcntl(listener, F_DUPFD, CLEAR_OF_SHELLS) < 0) {
        perror("without-broker: cannot hold a seccomp listener");
        return EXIT_NOT_STARTED;
    }
    execvp(argv[1], argv + 1);
    perror(argv[1]);
    return EXIT_NOT_STARTED;
}
