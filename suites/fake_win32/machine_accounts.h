/* What the other fakes may ask of the fake accounts and network filters. SIDs are text. */
#ifndef FAKE_WIN32_MACHINE_ACCOUNTS_H
#define FAKE_WIN32_MACHINE_ACCOUNTS_H

#include <stdbool.h>
#include <stdint.h>
#include <wchar.h>

enum {
    FAKE_SID_TEXT_SIZE = 96,
    FAKE_LOGON_GROUP_LIMIT = 8,
};

struct fake_logon {
    char sid[FAKE_SID_TEXT_SIZE];
    char groups[FAKE_LOGON_GROUP_LIMIT][FAKE_SID_TEXT_SIZE]; /* the local groups that it is in */
    size_t group_count;
};

/* An interactive logon. Returns 0, or what Windows would: 1326 (counted towards a lockout), 1331,
 * 1385, 1907 or 1909. */
uint32_t fake_account_logon(const wchar_t *name, const wchar_t *password, struct fake_logon *logon);

/* Always to loopback. */
struct fake_connection {
    const char *user_sid;
    bool is_v6;
    bool is_datagram;
    uint32_t v4_address; /* in the host's byte order */
    uint16_t port;
};

/* Whether the WFP filters that are installed block it. */
bool fake_filters_block_connect(struct fake_connection to);

#endif
