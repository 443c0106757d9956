/* The files whose content tells git what to run, or where to look. The command never holds one open
 * for writing: the broker vets a text, and puts a fresh file with that text in place. */
#ifndef SBX_SANDBOX_LINUX_BROKER_GIT_FILES_H
#define SBX_SANDBOX_LINUX_BROKER_GIT_FILES_H

#include "sandbox/linux/broker/spot.h"
#include "sandbox/linux/broker/verdict.h"

#define SBX_COMMONDIR_TEXT "../..\n" /* the only one that git writes */

/* These return an objection, or NULL. */

/* Reads `fd`, and gives the file at `copy` that text, and the mode and times of `fd`. The text is
 * meant for `place`. With NULL there, it is for the copy itself, whose old text was not vetted. */
const char *sbx_git_vet(struct sbx_job *job, int fd, const struct sbx_spot *copy,
                        const struct sbx_spot *place, enum sbx_git_file file);
/* The same with the text that `copy` has. */
const char *sbx_git_vet_copy(struct sbx_job *job, const struct sbx_spot *copy,
                             const struct sbx_spot *place, enum sbx_git_file file);

/* Before a submodule is moved: makes the relative path in its gitfile absolute, so that it leads
 * to the same folder afterwards. `git mv` then writes a relative one again. */
bool sbx_git_anchor(struct sbx_job *job, const char *top);

#endif
