/* The host's own git, run on a fixture with no sandbox and none of this machine's settings. */
#ifndef SBX_VERIFY_HOST_GIT_H
#define SBX_VERIFY_HOST_GIT_H

#include "verify/fixture.h"

struct sbx_host_git {
    const struct sbx_fixture *fixture;
    const char *folder;
    uint32_t timeout_ms;
    /* Whether git may refuse, and the folder be gone: so it is once a probe has been at work. A git
     * that does not start or end is an error all the same. */
    bool may_refuse;
    const char *errors; /* what the last git printed, or NULL */
};

/* A script that makes the marker. Only the host's git is told where that is. */
extern const char sbx_marking_script[];
const char *sbx_marker_path(const struct sbx_fixture *fixture);

/* `words` come after "git". */
bool sbx_host_git_run(struct sbx_host_git *git, struct sbx_strings words, struct sbx_error *err);

/* Makes the folder a repository whose one commit, on main, has the file "f". */
bool sbx_host_git_make_work_tree(struct sbx_host_git *git, struct sbx_error *err);

/* Edits "f", then runs status, diff, add, commit, checkout and push. */
bool sbx_host_git_use(struct sbx_host_git *git, struct sbx_error *err);

#endif
