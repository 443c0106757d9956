/* Repositories that the broker has not seen made: those that --git leaves loose, those in the
 * shared temp folder, and those that the host makes or changes during the run. They get ties like
 * new ones, whatever they hold. */
#ifndef SBX_SANDBOX_LINUX_BROKER_GIT_FOUND_H
#define SBX_SANDBOX_LINUX_BROKER_GIT_FOUND_H

#include "sandbox/linux/broker/git_tops.h"
#include "sandbox/linux/broker/spot.h"

/* What the command writes this soon after a change of the host's, it could have written before. */
#define SBX_LOOK_LASTS_MS 20

struct sbx_looks *sbx_looks_make(struct sbx_arena *arena);

/* Before the command starts. */
bool sbx_git_tie_loose(struct sbx_broker *broker, struct sbx_error *err);
bool sbx_git_tie_shared_temp(struct sbx_broker *broker, struct sbx_error *err);

/* These tie the repository whose top this is, or each that a spot lies in. What they cannot see,
 * they leave to the sweep. False if that fails too. */
bool sbx_git_look_at(struct sbx_job *job, const char *folder);
bool sbx_git_look_above(struct sbx_job *job, const struct sbx_spot *spot);

/* Ties one place that the host's settings name, whatever it holds. */
void sbx_git_tie_named(struct sbx_job *job, struct sbx_git_top top, struct sbx_git_place place);

/* Whether the host has given this git folder a command whose arguments count from the top. Any of
 * them may be a script, so it gets no new top. */
bool sbx_git_may_run_any_word(struct sbx_job *job, struct sbx_git_top top);

#endif
