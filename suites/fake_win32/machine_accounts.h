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

/* Whether the WFP filters that are installed block that user's outbound connect. */
bool fake_filters_block_connect(const char *user_sid, bool ipv6, bool loopback, uint16_t port);

#endif
