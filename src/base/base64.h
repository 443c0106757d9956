#ifndef SBX_BASE_BASE64_H
#define SBX_BASE_BASE64_H

#include "base/text.h"

/* With padding, and on one line. */
char *sbx_base64(struct sbx_arena *arena, const void *bytes, size_t size);

/* The alphabet of URLs and JWTs. Stops at the first byte that is not of it. */
struct sbx_buffer sbx_base64url_decode(struct sbx_arena *arena, const char *text);

#endif
