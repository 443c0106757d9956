/* SOCKS5 (RFC 1928) with its password step (RFC 1929). *size is how long the message was. */
#ifndef SBX_PROXY_SOCKS_H
#define SBX_PROXY_SOCKS_H

#include "policy/endpoint.h"
#include "proxy/parse.h"

#define SBX_LONGEST_SOCKS_REQUEST (7 + SBX_LONGEST_HOST_NAME)

enum {
    SBX_SOCKS_VERSION = 5,
    SBX_SOCKS_LOGIN_VERSION = 1,
    SBX_SOCKS_NO_TARGET = 0, /* only in an introduction */
    SBX_SOCKS_CONNECT = 1,
};

enum sbx_socks_method {
    SBX_SOCKS_NO_LOGIN = 0,
    SBX_SOCKS_PASSWORD = 2,
    SBX_SOCKS_NO_METHOD = 0xFF,
};

enum sbx_socks_reply {
    SBX_SOCKS_GRANTED = 0,
    SBX_SOCKS_FAILED = 1,
    SBX_SOCKS_NOT_ALLOWED = 2,
    SBX_SOCKS_UNREACHABLE = 4,
    SBX_SOCKS_CONNECTION_REFUSED = 5,
    SBX_SOCKS_NO_SUCH_COMMAND = 7,
};

/* A request, or a reply, which has the same form. */
struct sbx_socks_message {
    unsigned code;              /* the command, or the reply */
    struct sbx_endpoint target; /* if there is no problem */
    const char *problem;        /* with the host or the port */
};

enum sbx_parsed sbx_socks_methods_parse(struct sbx_span bytes, struct sbx_span *methods,
                                        size_t *size);
enum sbx_parsed sbx_socks_login_parse(struct sbx_span bytes, struct sbx_span *password,
                                      size_t *size);
enum sbx_parsed sbx_socks_message_parse(struct sbx_span bytes, struct sbx_socks_message *message,
                                        size_t *size);

/* Returns its size. */
size_t sbx_socks_message_write(unsigned code, const struct sbx_endpoint *target,
                               char bytes[SBX_LONGEST_SOCKS_REQUEST]);

/* What the broker sends before a program's own bytes: a zero, the program's name, and a request. It
 * gets no reply. With no target, the program is about to speak to the proxy itself. */
#define SBX_INTRODUCTION 0
#define SBX_PROGRAM_NAME_SIZE 16
#define SBX_LONGEST_INTRODUCTION (1 + SBX_PROGRAM_NAME_SIZE + SBX_LONGEST_SOCKS_REQUEST)

/* `target` may be NULL. */
size_t sbx_introduction_write(const char *program, const struct sbx_endpoint *target,
                              char bytes[SBX_LONGEST_INTRODUCTION]);
enum sbx_parsed sbx_introduction_parse(struct sbx_span bytes, char program[SBX_PROGRAM_NAME_SIZE],
                                       struct sbx_socks_message *message, size_t *size);

#endif
