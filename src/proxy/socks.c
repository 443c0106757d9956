#include "proxy/socks.h"

#include <stdio.h>
#include <string.h>

enum {
    TYPE_V4 = 1,
    TYPE_NAME = 3,
    TYPE_V6 = 4,
    V4_SIZE = 4,
};

static enum sbx_parsed conclude(struct sbx_span bytes, struct sbx_cursor cursor, size_t *size)
{
    *size = bytes.size - cursor.rest.size;
    return cursor.ran_out ? SBX_NEEDS_MORE : SBX_PARSED;
}

static bool lacks(struct sbx_cursor *cursor, unsigned byte)
{
    return sbx_cursor_number(cursor, 1) != byte && !cursor->ran_out;
}

enum sbx_parsed sbx_socks_methods_parse(struct sbx_span bytes, struct sbx_span *methods,
                                        size_t *size)
{
    struct sbx_cursor cursor = {bytes};
    if (lacks(&cursor, SBX_SOCKS_VERSION))
        return SBX_MALFORMED;
    *methods = sbx_cursor_counted(&cursor, 1);
    return conclude(bytes, cursor, size);
}

enum sbx_parsed sbx_socks_login_parse(struct sbx_span bytes, struct sbx_span *password,
                                      size_t *size)
{
    struct sbx_cursor cursor = {bytes};
    if (lacks(&cursor, SBX_SOCKS_LOGIN_VERSION))
        return SBX_MALFORMED;
    sbx_cursor_counted(&cursor, 1); /* the user */
    *password = sbx_cursor_counted(&cursor, 1);
    return conclude(bytes, cursor, size);
}

static const char *read_host(unsigned type, struct sbx_span host, struct sbx_endpoint *target)
{
    struct sbx_address address;
    if (type == TYPE_NAME)
        return sbx_host_parse(host.data, host.size, target);
    if (type == TYPE_V4)
        address = sbx_address_from_v4(host.data);
    else
        memcpy(address.bytes, host.data, sizeof address.bytes);
    *target = sbx_endpoint_at(address, 0);
    return NULL;
}

enum sbx_parsed sbx_socks_message_parse(struct sbx_span bytes, struct sbx_socks_message *message,
                                        size_t *size)
{
    struct sbx_cursor cursor = {bytes};
    if (lacks(&cursor, SBX_SOCKS_VERSION))
        return SBX_MALFORMED;
    message->code = sbx_cursor_number(&cursor, 1);
    if (lacks(&cursor, 0))
        return SBX_MALFORMED;
    unsigned type = sbx_cursor_number(&cursor, 1);
    if (!cursor.ran_out && type != TYPE_V4 && type != TYPE_NAME && type != TYPE_V6)
        return SBX_MALFORMED;
    struct sbx_span host =
        type == TYPE_NAME
            ? sbx_cursor_counted(&cursor, 1)
            : sbx_cursor_take(&cursor, type == TYPE_V4 ? V4_SIZE : sizeof(struct sbx_address));
    uint16_t port = (uint16_t)sbx_cursor_number(&cursor, 2);
    if (cursor.ran_out)
        return SBX_NEEDS_MORE;
    message->problem = read_host(type, host, &message->target);
    message->target.port = port;
    if (!message->problem && !port)
        message->problem = "the port is 0";
    return conclude(bytes, cursor, size);
}

size_t sbx_socks_message_write(unsigned code, const struct sbx_endpoint *target,
                               char bytes[SBX_LONGEST_SOCKS_REQUEST])
{
    struct sbx_span host = {(const char *)target->address.bytes, sizeof target->address.bytes};
    size_t size = 0;
    bytes[size++] = SBX_SOCKS_VERSION;
    bytes[size++] = (char)code;
    bytes[size++] = 0;
    if (!target->is_address) {
        host = sbx_span_of(target->name);
        bytes[size++] = TYPE_NAME;
        bytes[size++] = (char)host.size;
    } else if (sbx_address_is_v4(target->address)) {
        host = (struct sbx_span){host.data + host.size - V4_SIZE, V4_SIZE};
        bytes[size++] = TYPE_V4;
    } else {
        bytes[size++] = TYPE_V6;
    }
    memcpy(bytes + size, host.data, host.size);
    size += host.size;
    bytes[size++] = (char)(target->port >> 8);
    bytes[size++] = (char)target->port;
    return size;
}

size_t sbx_introduction_write(const char *program, const struct sbx_endpoint *target,
                              char bytes[SBX_LONGEST_INTRODUCTION])
{
    size_t start = 1 + SBX_PROGRAM_NAME_SIZE;
    memset(bytes, SBX_INTRODUCTION, start);
    snprintf(bytes + 1, SBX_PROGRAM_NAME_SIZE, "%s", program ? program : "");
    return start + sbx_socks_message_write(target ? SBX_SOCKS_CONNECT : SBX_SOCKS_NO_TARGET,
                                           target ? target : &(struct sbx_endpoint){0},
                                           bytes + start);
}

enum sbx_parsed sbx_introduction_parse(struct sbx_span bytes, char program[SBX_PROGRAM_NAME_SIZE],
                                       struct sbx_socks_message *message, size_t *size)
{
    struct sbx_cursor cursor = {bytes};
    if (lacks(&cursor, SBX_INTRODUCTION))
        return SBX_MALFORMED;
    struct sbx_span name = sbx_cursor_take(&cursor, SBX_PROGRAM_NAME_SIZE);
    enum sbx_parsed parsed = sbx_socks_message_parse(cursor.rest, message, size);
    if (parsed != SBX_PARSED)
        return parsed;
    memcpy(program, name.data, SBX_PROGRAM_NAME_SIZE - 1);
    program[SBX_PROGRAM_NAME_SIZE - 1] = '\0';
    *size += bytes.size - cursor.rest.size;
    return SBX_PARSED;
}
