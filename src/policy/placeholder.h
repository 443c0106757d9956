/* An absent protected name gets a folder in its place, since a file there would break git. The
 * folder holds one marker file, which also hides it from git status and git clean. */
#ifndef SBX_POLICY_PLACEHOLDER_H
#define SBX_POLICY_PLACEHOLDER_H

#include <stdbool.h>

#define SBX_PLACEHOLDER_MARKER ".gitignore"
#define SBX_PLACEHOLDER_TEXT                                                                       \
    "# sbx-placeholder/1: sbx removes this folder after its last run here.\n*\n"

/* In place of a file that git reads or runs: to git, a comment. */
#define SBX_FILE_PLACEHOLDER_TEXT                                                                  \
    "# sbx-placeholder/1: sbx removes this file after its last run here.\n"

/* Protected in every root, present or not. Ends in NULL. */
extern const char *const sbx_protected_names[];

/* Whether this folder holds the marker and nothing else. */
bool sbx_is_placeholder(const char *path);
bool sbx_is_file_placeholder(const char *path);

#endif
