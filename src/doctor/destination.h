/* Where a URL, git's user@host:path or HOST:PORT leads. Pure. Nothing of the text but the host and
 * the port comes out, since the rest may hold a password. */
#ifndef SBX_DOCTOR_DESTINATION_H
#define SBX_DOCTOR_DESTINATION_H

#include "policy/endpoint.h"

enum sbx_destination_form {
    SBX_FORM_PATH, /* so it is no destination */
    SBX_FORM_URL,
    SBX_FORM_SHORT, /* the other two, which could be a file's name too */
};

struct sbx_destination {
    enum sbx_destination_form form;
    const char *problem;
    struct sbx_endpoint endpoint; /* with a port, unless the problem is just that */
    bool lacks_only_port;
};

/* `has_drives`: C:x is a path. */
struct sbx_destination sbx_destination_parse(const char *text, bool has_drives);

#endif
