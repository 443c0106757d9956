/* What was there at launch, so that the sweep can tell what a run added. */
#ifndef SBX_POLICY_WATCH_H
#define SBX_POLICY_WATCH_H

#include "base/text.h"

struct sbx_watch {
    struct sbx_strings repositories; /* the .git entries and git folders in the roots */
};

#endif
