#ifndef SBX_BASE_LINUX_EXACT_OPEN_H
#define SBX_BASE_LINUX_EXACT_OPEN_H

#include <stdbool.h>

/* An O_PATH descriptor for a resolved path, or for the link at its end; -1 and errno otherwise.
 * A link further up is refused: another run has put it there since the policy was resolved. */
int sbx_open_exactly(const char *path);
int sbx_open_exactly_at(int folder, const char *path);

/* In one look, so that closing a folder for a moment hides nothing. The path need not exist. */
bool sbx_has_no_link(const char *path);

#endif
