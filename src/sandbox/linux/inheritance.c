#include "sandbox/linux/inheritance.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

static struct sbx_strings copy_all(struct sbx_arena *arena, struct sbx_strings texts)
{
    struct sbx_strings copies = {0};
    for (size_t i = 0; i < texts.count; i++)
        sbx_strings_add(arena, &copies, sbx_copy(arena, texts.items[i]));
    return copies;
}

/* Anyone may read a command line, and `pgrep -f` inside would take sbx's for the command's. The
 * kernel lays the arguments and the variables out in one run of bytes, up to the program's path. */
void sbx_forget_command_line(struct sbx_arena *arena, struct sbx_launch *launch)
{
    launch->command = copy_all(arena, launch->command);
    launch->env = copy_all(arena, launch->env);
    /* The broker finds the user's folders by sbx's own variables. */
    struct sbx_strings own = {0};
    for (char **entry = environ; *entry; entry++)
        sbx_strings_add(arena, &own, sbx_copy(arena, *entry));
    if (own.count)
        environ = (char **)own.items;
    char *start = program_invocation_name, *end = (char *)getauxval(AT_EXECFN);
    if (end > start + sizeof "sbx") {
        memset(start, 0, (size_t)(end - start));
        memcpy(start, "sbx", sizeof "sbx");
    }
}

/* By way of copies, since one of them may have another's number. */
bool sbx_take_streams(const int streams[3], struct sbx_error *err)
{
    int copies[] = {-1, -1, -1};
    bool are_taken = true;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (streams[fd] != fd)
            copies[fd] = fcntl(streams[fd], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    for (int fd = STDIN_FILENO; are_taken && fd <= STDERR_FILENO; fd++)
        are_taken = streams[fd] == fd || (dup2(copies[fd], fd) == fd && close(copies[fd]) == 0);
    return are_taken || sbx_fail_native(err, errno, "cannot give the command its streams");
}

/* Init has a copy of each of the caller's descriptors. It needs the locks, but an end of a pipe or
 * socket would keep the other end from ever seeing it close. */
void sbx_drop_callers_pipes(struct sbx_arena *arena, const int *own, size_t own_count)
{
    struct sbx_entries open = {0};
    struct sbx_error ignored;
    sbx_folder_list(arena, "/proc/self/fd", &open, &ignored);
    for (size_t i = 0; i < open.count; i++) {
        int fd = (int)strtol(open.items[i].name, NULL, 10);
        struct stat status;
        size_t k = 0;
        while (k < own_count && own[k] != fd)
            k++;
        if (k == own_count && fstat(fd, &status) == 0 &&
            (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
            close(fd);
    }
}

/* The caller's handlers must run neither here, nor in the command before its exec. */
void sbx_drop_handlers(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction found;
        if (sigaction(number, NULL, &found) == 0 && found.sa_handler != SIG_DFL &&
            (found.sa_handler != SIG_IGN || number == SIGCHLD))
            signal(number, SIG_DFL);
    }
}
