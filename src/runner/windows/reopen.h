#ifndef SBX_RUNNER_WINDOWS_REOPEN_H
#define SBX_RUNNER_WINDOWS_REOPEN_H

#include "sandbox/windows/launch/channel.h"

/* Gives the real user back what this account made private within the folders. A large tree takes
 * long, so meanwhile sbx is told each second that the work goes on. */
bool sbx_reopen_folders(const struct sbx_channel *channel, struct sbx_strings folders,
                        const char *real_user, struct sbx_error *err);

#endif
