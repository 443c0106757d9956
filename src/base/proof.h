/* A probe reports in lines of the form "sbx-probe/1 PROOF JSON". The proof ties the JSON to the
 * probe's arguments, whose first is the run's nonce: an echoed, replayed or edited line has none.
 */
#ifndef SBX_BASE_PROOF_H
#define SBX_BASE_PROOF_H

#include "base/json.h"

/* As a probe's last argument: before each step and after the last, print a line with "held", and
 * wait a little for SBX_PROBE_GO_ON on standard input. */
#define SBX_PROBE_STEPWISE "--stepwise"
#define SBX_PROBE_GO_ON '.'

/* `words` are the probe's arguments, without the program. The line ends with a newline. */
char *sbx_proof_write(struct sbx_arena *arena, struct sbx_strings words, const json_t *message);

/* The message of the next whole, proven line at or after *offset, which moves past what was read.
 * NULL if there is none yet. The arena owns the message. */
json_t *sbx_proof_read(struct sbx_arena *arena, struct sbx_strings words,
                       const struct sbx_buffer *output, size_t *offset);

#endif
