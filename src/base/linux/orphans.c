#include "base/linux/orphans.h"

#include <dirent.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/wait.h>

/* waitid answers only for this process's own children, so no stranger can be hit. The list in
 * /proc/thread-self may be another's, in a sandbox whose supervisor opens files for its command. */
static bool kill_children(void)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;
    for (struct dirent *entry = readdir(processes); entry; entry = readdir(processes)) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        siginfo_t info;
        if (id > 0 && waitid(P_PID, (id_t)id, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0)
            kill(id, SIGKILL);
    }
    closedir(processes);
    return true;
}

void sbx_orphans_end(void)
{
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
        if (ended > 0)
            continue;
        if (!kill_children())
            return;
        waitpid(-1, NULL, __WALL);
    }
}
