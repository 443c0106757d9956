#include "doctor/destination.h"

#include "base/text.h"
#include "proxy/parse.h"

#include <string.h>

#define DIGITS "0123456789"

static const struct {
    const char *name;
    uint16_t port;
} schemes[] = {
    {"http", 80},          {"https", 443},        {"ws", 80},
    {"wss", 443},          {"ssh", SBX_PORT_SSH}, {"sftp", SBX_PORT_SSH},
    {"scp", SBX_PORT_SSH}, {"git", 9418},         {"svn", 3690},
    {"rsync", 873},        {"ftp", 21},           {"ldap", 389},
    {"ldaps", 636},        {"smtp", 25},          {"smtps", 465},
    {"postgres", 5432},    {"postgresql", 5432},  {"mysql", 3306},
    {"mariadb", 3306},     {"redis", 6379},       {"rediss", 6379},
    {"mongodb", 27017},    {"amqp", 5672},        {"amqps", 5671},
    {"mqtt", 1883},        {"mqtts", 8883},       {"nats", 4222},
};

/* Of git+ssh, jdbc:mysql or mysql+pymysql, the last part that is known counts. 0 if none is. */
static uint16_t port_of_scheme(const char *text, const char *end)
{
    uint16_t port = 0;
    for (struct sbx_span part; text < end; text += part.size + 1) {
        part = (struct sbx_span){text, strcspn(text, "+:")};
        if (sbx_span_is(part, "srv")) /* its hosts and ports are in the DNS */
            return 0;
        for (size_t i = 0; i < SBX_COUNT(schemes); i++)
            port = sbx_span_is(part, schemes[i].name) ? schemes[i].port : port;
    }
    return port;
}

static const char *after_login(const char *text, const char *end)
{
    while (end > text && end[-1] != '@')
        end--;
    return end;
}

/* A password with a bare / would make a part of itself look like the host. npm has /@scope. */
static bool hides_its_host(const char *text, const char *end)
{
    const char *at = strrchr(end, '@');
    size_t size = (size_t)(end - text);
    return memchr(text, '\\', size) || (at && at[-1] != '/' && memchr(text, ':', size));
}

static void read_authority(const char *text, uint16_t usual_port, struct sbx_destination *found)
{
    const char *end = text + strcspn(text, "/?#"), *host = after_login(text, end);
    if (hides_its_host(text, end))
        found->problem = "it is unclear where its host begins, so give just the host and the port";
    else if (host == end)
        found->problem = "it has no host; give a file or a socket by its path";
    else
        found->problem = sbx_endpoint_parse(host, (size_t)(end - host), &found->endpoint);
    if (found->problem || found->endpoint.port)
        return;
    found->endpoint.port = usual_port;
    found->lacks_only_port = !usual_port;
    if (!usual_port)
        found->problem = "it names no port, and sbx knows no usual one for it";
}

static bool is_number(const char *text, size_t length)
{
    return length && strspn(text, DIGITS) >= length;
}

/* With no scheme. As for git, the colon must come before any slash. */
static struct sbx_destination parse_short(const char *text)
{
    struct sbx_destination found = {SBX_FORM_SHORT};
    const char *first = text + strcspn(text, ":/\\"), *host = after_login(text, first);
    const char *bracket = *host == '[' ? strstr(host, "]:") : NULL;
    const char *colon = bracket ? bracket + 1 : first;
    if (*first != ':')
        return (struct sbx_destination){SBX_FORM_PATH};
    size_t length = (size_t)(colon - host);
    if (colon == text && is_number(colon + 1, strlen(colon + 1))) {
        sbx_host_parse("localhost", strlen("localhost"), &found.endpoint);
        found.problem = sbx_port_parse(colon + 1, strlen(colon + 1), &found.endpoint.port);
    } else if (is_number(colon + 1, strcspn(colon + 1, "/?#")) || strchr(colon, '@')) {
        read_authority(text, 0, &found);
    } else if (host > text || (memchr(host, '.', length) && strchr(colon, '/'))) {
        found.problem = sbx_endpoint_parse(host, length, &found.endpoint);
        found.endpoint.port = SBX_PORT_SSH;
    } else {
        found.form = SBX_FORM_PATH;
    }
    return found;
}

struct sbx_destination sbx_destination_parse(const char *text, bool has_drives)
{
    const char *mark = strstr(text, "://");
    if (*text && text[1] == ':' && (has_drives || text[2] == '/' || text[2] == '\\'))
        return (struct sbx_destination){SBX_FORM_PATH};
    if (!mark || mark > text + strcspn(text, "/\\"))
        return parse_short(text);
    struct sbx_destination found = {SBX_FORM_URL};
    read_authority(mark + strlen("://"), port_of_scheme(text, mark), &found);
    return found;
}
