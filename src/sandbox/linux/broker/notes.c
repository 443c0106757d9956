#include "sandbox/linux/broker/notes.h"

#include "base/path.h"
#include "sandbox/linux/broker/caller.h"
#include "sandbox/linux/broker/spot.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The program with its first word that is no option, as in "git status". */
static const char *command_of(struct sbx_job *job, const char *program)
{
    struct sbx_strings words = sbx_caller_words(job);
    bool is_skipped = true;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (!is_skipped && *word != '-')
            return sbx_format(job->arena, "%s %s", program, word);
        is_skipped = sbx_equal_ignoring_case(word, "-c"); /* git's -c and -C take a value */
    }
    return program;
}

void sbx_broker_note(struct sbx_job *job, struct sbx_denial denial)
{
    const struct sbx_launch *launch = job->broker->launch;
    const char *command = denial.program;
    denial.makes_folder = job->call.verb == SBX_CALL_MAKE_FOLDER;
    if (!command)
        command = command_of(job, denial.program = sbx_caller_program(job));
    if (denial.objection || !sbx_denial_is_noise(job->arena, &denial, command))
        sbx_denial_table_add(launch->denials, &denial,
                             sbx_denial_is_guarded(launch->plan.policy, &denial));
}

/* A hidden folder looks empty, so the walk may end before the path does. NULL if it leads nowhere.
 */
static const char *host_path_of(struct sbx_job *job, const char *path)
{
    for (size_t length = strlen(path); length;) {
        struct sbx_walk walk;
        struct sbx_spot spot;
        const char *head = sbx_copy_part(job->arena, path, length);
        int code = sbx_walk_start(&walk, job, job->call.paths[0].at, head, 0);
        if (!code && (code = sbx_walk_follow_all(&walk)) == 0 && walk.end.name &&
            (code = sbx_spot_take(job, walk.end, &spot)) == 0)
            return sbx_format(job->arena, "%s%s", spot.path, path + length);
        if (code != -ENOENT && code != -EACCES)
            break;
        while (length && path[--length] != '/')
            continue;
    }
    return NULL;
}

long sbx_serve_read(struct sbx_job *job)
{
    const struct sbx_launch *launch = job->broker->launch;
    const char *path;
    if (!launch->observes_reads || sbx_caller_read_path(job, job->call.paths[0].address, &path) ||
        !(path = host_path_of(job, path)))
        return SBX_LEAVE_TO_KERNEL;
    const struct sbx_rule *rule = sbx_rules_find(launch->plan.policy->deny_read, path);
    if (rule && !rule->is_known_absent)
        sbx_broker_note(job, (struct sbx_denial){SBX_DENIED_READ, path, SBX_ACTION_READ});
    return SBX_LEAVE_TO_KERNEL;
}
