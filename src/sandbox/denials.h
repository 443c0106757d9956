/* What a run refused its command. */
#ifndef SBX_SANDBOX_DENIALS_H
#define SBX_SANDBOX_DENIALS_H

#include "policy/ruling.h"

enum sbx_denial_kind {
    SBX_DENIED_WRITE,
    SBX_DENIED_READ,
    SBX_DENIED_NETWORK,
    SBX_DENIED_SOCKET,
};

struct sbx_denial {
    enum sbx_denial_kind kind;
    const char *target;     /* a resolved path, or ADDRESS:PORT */
    enum sbx_action action; /* on a path */
    /* The reason, if it lies in what the command did and so is not the plan's to give. */
    const char *objection;
    const char *program;
    uint64_t count;
};

#endif
