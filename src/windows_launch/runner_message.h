/* What sbx and its runner say to each other. A message is a header (magic, version, kind and the
 * size of the body) and the fields of its kind, all little-endian. */
#ifndef SBX_WINDOWS_LAUNCH_RUNNER_MESSAGE_H
#define SBX_WINDOWS_LAUNCH_RUNNER_MESSAGE_H

#include "base/error.h"

enum {
    SBX_MESSAGE_VERSION = 2,
    SBX_MESSAGE_HEADER_SIZE = 12,
    SBX_MESSAGE_BODY_LIMIT = 4 * 1024 * 1024,
};

enum sbx_message_kind {
    /* To the runner. */
    SBX_MESSAGE_START = 1,
    SBX_MESSAGE_REOPEN,
    SBX_MESSAGE_INTERRUPT,
    SBX_MESSAGE_RESIZE,
    /* From the runner. */
    SBX_MESSAGE_CREATED,
    SBX_MESSAGE_PROGRESS,
    SBX_MESSAGE_DONE,
    SBX_MESSAGE_FAILED,
};

/* A command, ready to be created. */
struct sbx_command_spec {
    const char *application;
    const char *line;
    const char *folder;
    const char *desktop;
    struct sbx_strings env;
};

struct sbx_terminal_size {
    uint32_t columns;
    uint32_t rows;
};

/* Handles are values in the runner's table; Windows keeps them within 32 bits. 0 is none. */
struct sbx_start_request {
    struct sbx_command_spec command;
    const char *account; /* the SID that the runner must have */
    const char *run_sid;
    struct sbx_strings file_sids;
    uint32_t job;
    uint32_t streams[3];
    uint32_t terminal[2];      /* the input and output of a pseudoconsole */
    uint32_t blocked_ports[2]; /* on 127.0.0.1 and ::1: a connect must be refused; 0: no check */
};

struct sbx_message {
    enum sbx_message_kind kind;
    struct sbx_start_request start; /* START */
    struct sbx_terminal_size size;  /* START, RESIZE */
    struct sbx_strings folders;     /* REOPEN */
    uint32_t event;                 /* INTERRUPT: CTRL_C_EVENT or CTRL_BREAK_EVENT */
    uint32_t process, thread;       /* CREATED: the command, still suspended */
    struct sbx_error error;         /* FAILED */
};

/* Fails for a body past the limit. NULL text is sent as empty. */
bool sbx_message_encode(struct sbx_arena *arena, const struct sbx_message *message,
                        struct sbx_buffer *bytes, struct sbx_error *err);

/* Checks a header, and gives the size of the body that follows it. */
bool sbx_message_body_size(const void *header, size_t *size, struct sbx_error *err);

/* Safe on any bytes, which must be exactly one message. */
bool sbx_message_decode(struct sbx_arena *arena, const void *bytes, size_t size,
                        struct sbx_message *message, struct sbx_error *err);

#endif
