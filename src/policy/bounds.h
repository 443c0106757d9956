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
    SBX_MOST_CREDENTIAL_FOLDERS = 20000,
    SBX_MOST_PATTERN_NAMES = 63,
    SBX_MOST_PATTERN_FOLDERS = 1000000,
    SBX_MOST_SET_VARIABLES = 1000,
    SBX_MOST_HOST_RULES = 1000,
    SBX_MOST_PORTS = 100, /* each way, and as many sockets */
};

/* Not a refusal: a larger file of settings is hidden whole, with a warning. */
enum {
    SBX_MOST_SETTINGS_BYTES = 256 << 10
};

/* Not a refusal: the search for links in a profile or a cache takes this many folders, the
 * shallowest first. All of it is unreadable either way. */
enum {
    SBX_MOST_BULK_FOLDERS = 64
};

#endif
