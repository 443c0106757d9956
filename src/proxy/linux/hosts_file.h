/* /etc/hosts, name by name. c-ares reads it in its own ways: version 1.18 stops at a name's first
 * line, and 1.34 gives a name the addresses of every name that it shares a line with. */
#ifndef SBX_PROXY_LINUX_HOSTS_FILE_H
#define SBX_PROXY_LINUX_HOSTS_FILE_H

#include "base/arena.h"
#include "policy/endpoint.h"
#include "proxy/parse.h"

#define SBX_HOSTS_FILE "/etc/hosts"

struct sbx_hosts_file {
    char *text;
    const char *rest;
    struct sbx_span first_word; /* of the name's line */
    struct sbx_span name;
};

/* A file that cannot be read has no names. */
struct sbx_hosts_file sbx_hosts_file_read(struct sbx_arena *arena);

/* Moves on to the next name. False if there is none. */
bool sbx_hosts_file_next(struct sbx_hosts_file *file);

/* That name's address. False if its line starts with none. */
bool sbx_hosts_file_address(const struct sbx_hosts_file *file, struct sbx_endpoint *address);

#endif
