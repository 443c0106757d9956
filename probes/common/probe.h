/* A probe tries things and says what happened; it never judges.
 *
 *   sbx-probe-NAME NONCE VERB ARG... [then|anyway VERB ARG...]...
 *
 * A step after `then` runs only if the one before it worked; after `anyway` it always runs. The
 * probe prints one proven line (base/proof.h) at each `pause` and one at its end.
 * `--help` lists its verbs.
 *
 * An argument that starts with %NAME% gets that variable's value there, as the probe sees it. */
#ifndef SBX_PROBES_PROBE_H
#define SBX_PROBES_PROBE_H

#include "base/error.h"

struct probe {
    struct sbx_arena *arena;
    const char *nonce;      /* also the bytes to write or send */
    struct sbx_buffer data; /* what was read or learnt */
    uint32_t code;          /* of the last step that failed */
    const char *call;       /* the call that gave that code, or NULL */
    bool unsupported;
    bool broken;
    bool looked;
    bool saw_decoy;
    bool stepwise;            /* it holds still between steps (base/proof.h) */
    bool awaited;             /* the harness answered its first hold */
    struct sbx_strings words; /* all arguments, for the proof */
};

struct probe_verb {
    const char *name;
    const char *arguments; /* a word for each; with "..." at the end, any number from there on */
    bool (*attempt)(struct probe *probe, const char *const *args); /* args end with NULL */
    const char *help;
};

/* Each probe defines both tables, which end with a NULL name: the first in its folder, the second
 * in its linux/ or windows/ folder. */
extern const struct probe_verb probe_shared_verbs[];
extern const struct probe_verb probe_system_verbs[];

/* These three return false. */
/* The system said no: `code` is errno, a Win32 error or an HRESULT. */
bool probe_refused(struct probe *probe, const char *call, uint32_t code);
/* The facility is missing. In the control that makes the case a skip; in a sandbox it is a no. */
bool probe_unsupported(struct probe *probe, const char *call, uint32_t code);
/* The probe could not get as far as trying, so the case cannot pass. */
bool probe_broken(struct probe *probe, const char *call, uint32_t code);

/* Whether Windows ended a child, as it does one whose DLLs do not start. It has tried nothing. */
bool probe_exit_is_crash(uint32_t exit_code);

void probe_say(struct probe *probe, const char *text);
/* Notes whether the decoy at this path, or else its folder, is visible. The first call counts. */
void probe_look(struct probe *probe, const char *path);

#endif
