/* How a probe's detached child shows the harness that it is alive, whoever its parent is: it locks
 * one byte of its own executable, far past the end, at a place that the nonce chooses. That is the
 * one file that every sandbox must show, and the system drops the lock when the process ends. */
#ifndef SBX_BASE_LIFE_SIGN_H
#define SBX_BASE_LIFE_SIGN_H

#include <stdbool.h>
#include <stdint.h>

/* Per OS. The sign stays up until this process ends. */
bool sbx_life_sign_raise(const char *program, const char *nonce);
/* Per OS. False if that cannot be learnt: trust "down" only of a sign that was seen up. */
bool sbx_life_sign_is_up(const char *program, const char *nonce);

uint64_t sbx_life_sign_offset(const char *nonce);

#endif
