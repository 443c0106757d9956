/* Past any of these the policy is refused; nothing is ever dropped to fit. */
#ifndef SBX_POLICY_BOUNDS_H
#define SBX_POLICY_BOUNDS_H

enum {
    SBX_MOST_CONFIG_BYTES = 1 << 20,
    SBX_MOST_CONFIG_NESTING = 32,
    SBX_MOST_GIT_CONFIG_BYTES = 16 << 20,
    SBX_MOST_ROOTS = 256,
    SBX_MOST_PROTECTED = 10000,
    SBX_MOST_UNREADABLE = 10000,
};

#endif
