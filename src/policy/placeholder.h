/* An absent protected name gets a folder in its place, since a file there would break git. The
 * folder holds one marker file, which also hides it from git status and git clean. */
#ifndef SBX_POLICY_PLACEHOLDER_H
#define SBX_POLICY_PLACEHOLDER_H

#include "base/text.h"

#define SBX_PLACEHOLDER_MARKER ".gitignore"
#define SBX_PLACEHOLDER_TEXT                                                                       \
    "# sbx-placeholder/1: sbx removes this folder after its last run here.\n*\n"

/* In place of a file that git reads or runs: to git, a comment. */
#define SBX_FILE_PLACEHOLDER_TEXT                                                                  \
    "# sbx-placeholder/1: sbx removes this file after its last run here.\n"

/* Protected in every root, present or not. Ends in NULL. */
extern const char *const sbx_protected_names[];

enum sbx_marker {
    SBX_MARKER_UNWRITTEN,
    SBX_MARKER_WHOLE,
    SBX_MARKER_FOREIGN,
};

/* What a look at a folder shows. */
struct sbx_placeholder_signs {
    enum sbx_marker marker;
    bool holds_more;
    bool is_stamped; /* it has what a backend gives it in the very call that makes it */
};

enum sbx_placeholder_state {
    SBX_NO_PLACEHOLDER,
    SBX_PLACEHOLDER_HALF_MADE, /* its run has yet to write the marker, or was killed first */
    SBX_PLACEHOLDER_BARE,
    SBX_PLACEHOLDER_OCCUPIED, /* somebody has put files in it, which must be kept */
};

/* The one definition. A backend that holds the folder open gathers the signs itself. */
enum sbx_placeholder_state sbx_placeholder_judge(struct sbx_placeholder_signs signs);
enum sbx_marker sbx_marker_judge(const char *content, size_t size);
/* Sees no stamp. */
enum sbx_placeholder_state sbx_placeholder_look(const char *path);

/* Whether only sbx's own bytes are there, so that the name counts as absent. */
bool sbx_is_placeholder(const char *path);
bool sbx_is_file_placeholder(const char *path);

#endif
