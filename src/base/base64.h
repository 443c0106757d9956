#ifndef SBX_BASE_BASE64_H
#define SBX_BASE_BASE64_H

#include "base/text.h"

/* With padding, and on one line. */
char *sbx_base64(struct sbx_arena *arena, const void *bytes, size_t size);

#endif
