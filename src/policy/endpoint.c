#include "policy/endpoint.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define LONGEST_LABEL 63
#define DIGITS "0123456789"

/* Some resolvers take 127.1, 2130706433 and 0x7f000001 for addresses, and others for names. */
static bool ends_in_number(const char *name)
{
    const char *dot = strrchr(name, '.'), *last = dot ? dot + 1 : name;
    return sbx_starts_with(last, "0x") ? !last[2 + strspn(last + 2, DIGITS "abcdef")]
                                       : !last[strspn(last, DIGITS)];
}

static const char *check_name(const char *name)
{
    for (const char *letter = name; *letter; letter++)
        if ((unsigned char)*letter >= 0x80)
            return "a name must be ASCII, so write its xn-- form";
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz" DIGITS "-_.")])
        return "a name has only letters, digits, hyphens and dots";
    for (const char *label = name;; label++) {
        size_t length = strcspn(label, ".");
        if (!length || length > LONGEST_LABEL)
            return "each part of a name has 1 to 63 characters";
        label += length;
        if (!*label)
            break;
    }
    return ends_in_number(name) ? "an IPv4 address is four decimal numbers, with no leading zeros"
                                : NULL;
}

const char *sbx_host_parse(const char *text, size_t length, struct sbx_endpoint *endpoint)
{
    *endpoint = (struct sbx_endpoint){0};
    bool has_last_dot = length && text[length - 1] == '.';
    length -= has_last_dot;
    if (!length)
        return "the host is missing";
    if (length > SBX_LONGEST_HOST_NAME)
        return "a name has at most 253 characters";
    if (memchr(text, '\0', length))
        return "a name has no NUL";
    for (size_t i = 0; i < length; i++)
        endpoint->name[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] | 0x20 : text[i]);
    struct sbx_address address;
    if (has_last_dot || !sbx_address_parse(endpoint->name, &address))
        return check_name(endpoint->name);
    *endpoint = sbx_endpoint_at(address, 0);
    return NULL;
}

const char *sbx_port_parse(const char *text, size_t length, uint16_t *port)
{
    const char *wrong = "a port is a number from 1 to 65535";
    unsigned number = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] < '0' || text[i] > '9')
            return wrong;
        number = number * 10 + (unsigned)(text[i] - '0');
        if (!number || number > UINT16_MAX)
            return wrong;
    }
    *port = (uint16_t)number;
    return length ? NULL : wrong;
}

const char *sbx_endpoint_parse(const char *text, size_t length, struct sbx_endpoint *endpoint)
{
    const char *end = text + length, *problem;
    bool has_brackets = length && *text == '[';
    const char *rest = memchr(text, has_brackets ? ']' : ':', length);
    *endpoint = (struct sbx_endpoint){0};
    if (has_brackets) {
        size_t inside = rest ? (size_t)(rest++ - text) - 1 : 0;
        if (!memchr(text + 1, ':', inside) || sbx_host_parse(text + 1, inside, endpoint))
            return "brackets hold an IPv6 address, with no zone";
    } else {
        rest = rest ? rest : end;
        if (rest < end && memchr(rest + 1, ':', (size_t)(end - rest) - 1))
            return "an IPv6 address goes in brackets";
        if ((problem = sbx_host_parse(text, (size_t)(rest - text), endpoint)) != NULL)
            return problem;
    }
    if (rest == end)
        return NULL;
    return *rest == ':' ? sbx_port_parse(rest + 1, (size_t)(end - rest) - 1, &endpoint->port)
                        : "only a port can follow the brackets";
}

struct sbx_endpoint sbx_endpoint_at(struct sbx_address address, uint16_t port)
{
    struct sbx_endpoint endpoint = {.is_address = true, .address = address, .port = port};
    sbx_address_format(address, endpoint.name);
    return endpoint;
}

char *sbx_endpoint_format(const struct sbx_endpoint *endpoint, char text[SBX_ENDPOINT_TEXT_SIZE])
{
    bool is_v6 = endpoint->is_address && !sbx_address_is_v4(endpoint->address);
    int length = snprintf(text, SBX_ENDPOINT_TEXT_SIZE, is_v6 ? "[%s]" : "%s", endpoint->name);
    if (endpoint->port)
        snprintf(text + length, SBX_ENDPOINT_TEXT_SIZE - (size_t)length, ":%u", endpoint->port);
    return text;
}

bool sbx_name_is_below(const char *name, const char *parent)
{
    size_t length = strlen(name), suffix = strlen(parent);
    return length > suffix && name[length - suffix - 1] == '.' && sbx_ends_with(name, parent);
}

bool sbx_endpoint_is_loopback(const struct sbx_endpoint *endpoint)
{
    if (!endpoint->is_address)
        return sbx_equal(endpoint->name, "localhost") ||
               sbx_name_is_below(endpoint->name, "localhost");
    return sbx_address_classify(endpoint->address) == SBX_ADDRESS_LOOPBACK &&
           sbx_address_equal(sbx_address_unwrap(endpoint->address), endpoint->address);
}
