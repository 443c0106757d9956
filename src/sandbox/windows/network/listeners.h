/* The machine's TCP listeners, whoever their user is. */
#ifndef SBX_SANDBOX_WINDOWS_NETWORK_LISTENERS_H
#define SBX_SANDBOX_WINDOWS_NETWORK_LISTENERS_H

#include "base/error.h"
#include "base/text.h"

struct sbx_listener {
    uint16_t port;
    uint32_t process_id;
    bool is_on_loopback; /* on 127.0.0.1, on ::1, or on every address */
    const char *program; /* its file's name, once it is asked for */
};

struct sbx_listeners {
    struct sbx_listener *items;
    size_t count;
};

/* Those on the ports from `first` to `last`. */
bool sbx_listeners_read(struct sbx_arena *arena, uint16_t first, uint16_t last,
                        struct sbx_listeners *listeners, struct sbx_error *err);

/* Leaves `program` NULL where the process has ended. */
bool sbx_listeners_name(struct sbx_arena *arena, struct sbx_listeners listeners,
                        struct sbx_error *err);

#endif
