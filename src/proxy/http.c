#include "proxy/http.h"

#include <string.h>

#define SCHEME "http://"
#define LONGEST_LENGTH 18 /* digits */

static enum sbx_parsed reject(struct sbx_http_head *head, const char *problem)
{
    head->problem = problem;
    return SBX_MALFORMED;
}

static bool is_token(struct sbx_span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] <= ' ' || text.data[i] > '~' ||
            strchr("\"(),/:;<=>?@[\\]{}", text.data[i]))
            return false;
    return text.size > 0;
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

/* What comes before the first `separator`, which is dropped too. With none, all of it. */
static struct sbx_span cut(struct sbx_span *text, char separator)
{
    const char *found = memchr(text->data, separator, text->size);
    struct sbx_span first = {text->data, found ? (size_t)(found - text->data) : text->size};
    size_t used = first.size + (found != NULL);
    *text = (struct sbx_span){text->data + used, text->size - used};
    return first;
}

static const char *add_field(struct sbx_http_head *head, struct sbx_span line)
{
    struct sbx_span value = line, name = cut(&value, ':');
    if (name.size == line.size || !is_token(name))
        return "a header is not a name, a colon and a value";
    while (value.size && is_blank(*value.data))
        value = (struct sbx_span){value.data + 1, value.size - 1};
    while (value.size && is_blank(value.data[value.size - 1]))
        value.size--;
    if (head->count == SBX_MOST_HTTP_FIELDS) {
        head->is_too_long = true;
        return "there are more headers than the limit of 256";
    }
    head->fields[head->count++] = (struct sbx_http_field){name, value};
    return NULL;
}

/* Rejects a line as soon as it is wrong, and not only once it has ended. */
static enum sbx_parsed read_line(struct sbx_span bytes, struct sbx_http_head *head,
                                 struct sbx_span *line)
{
    for (size_t at = head->size; at < SBX_LONGEST_HEAD; at++) {
        if (at == bytes.size)
            return SBX_NEEDS_MORE;
        bool follows_return = at > head->size && bytes.data[at - 1] == '\r';
        if (follows_return && bytes.data[at] == '\n') {
            *line = (struct sbx_span){bytes.data + head->size, at - 1 - head->size};
            head->size = at + 1;
            return SBX_PARSED;
        }
        if (follows_return || (bytes.data[at] != '\r' && sbx_http_is_control(bytes.data[at])))
            return reject(head, "a line has a control character, or does not end in CR LF");
    }
    head->is_too_long = true;
    return reject(head, "the headers are longer than the limit of 64 KiB");
}

static enum sbx_parsed read_head(struct sbx_span bytes, struct sbx_http_head *head)
{
    head->size = head->count = 0;
    head->is_too_long = false;
    struct sbx_span line;
    enum sbx_parsed parsed = read_line(bytes, head, &head->first_line);
    while (parsed == SBX_PARSED && (parsed = read_line(bytes, head, &line)) == SBX_PARSED &&
           line.size) {
        const char *problem = add_field(head, line);
        if (problem)
            return reject(head, problem);
    }
    return parsed;
}

static size_t count_fields(const struct sbx_http_head *head, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < head->count; i++)
        count += sbx_span_is(head->fields[i].name, name);
    return count;
}

const struct sbx_span *sbx_http_find(const struct sbx_http_head *head, const char *name)
{
    for (size_t i = 0; i < head->count; i++)
        if (sbx_span_is(head->fields[i].name, name))
            return &head->fields[i].value;
    return NULL;
}

static bool read_decimal(struct sbx_span text, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9' || i == LONGEST_LENGTH)
            return false;
        *number = *number * 10 + (uint64_t)(text.data[i] - '0');
    }
    return text.size > 0;
}

/* Leaves the body as it is if no field speaks of it. */
static const char *read_framing(struct sbx_http_head *head, struct sbx_span version)
{
    const struct sbx_span *length = sbx_http_find(head, "content-length");
    const struct sbx_span *coding = sbx_http_find(head, "transfer-encoding");
    if (count_fields(head, "content-length") + count_fields(head, "transfer-encoding") > 1)
        return "the body has more than one length";
    if (coding && (!sbx_span_is(*coding, "chunked") || sbx_span_is(version, "http/1.0")))
        return "the only transfer coding is chunked, in HTTP/1.1";
    if (length && !read_decimal(*length, &head->body.left))
        return "Content-Length is not a number";
    if (coding)
        head->body.state = SBX_BODY_CHUNK_START;
    else if (length)
        head->body.state = head->body.left ? SBX_BODY_COUNTED : SBX_BODY_ENDED;
    return NULL;
}

static bool is_version(struct sbx_span text)
{
    return (sbx_span_is(text, "http/1.0") || sbx_span_is(text, "http/1.1")) &&
           memcmp(text.data, "HTTP", strlen("HTTP")) == 0;
}

static const char *read_target(struct sbx_http_request *request, struct sbx_span target)
{
    struct sbx_endpoint *endpoint = &request->target;
    request->has_target = request->is_connect || sbx_span_starts_with(target, SCHEME);
    request->path = target;
    if (memchr(target.data, '\t', target.size))
        return "the target has a tab";
    if (request->is_connect) {
        const char *problem = sbx_endpoint_parse(target.data, target.size, endpoint);
        return problem || endpoint->port ? problem : "CONNECT needs a port";
    }
    if (!request->has_target)
        return sbx_span_starts_with(target, "/") || sbx_span_is(target, "*")
                   ? NULL
                   : "only http:// can be asked for in the clear; all else needs CONNECT";
    size_t end = strlen(SCHEME);
    while (end < target.size && target.data[end] != '/' && target.data[end] != '?')
        end++;
    request->path = (struct sbx_span){target.data + end, target.size - end};
    const char *problem =
        sbx_endpoint_parse(target.data + strlen(SCHEME), end - strlen(SCHEME), endpoint);
    if (!endpoint->port)
        endpoint->port = SBX_PORT_HTTP;
    return problem;
}

static const char *read_host(struct sbx_http_request *request)
{
    const struct sbx_span *host = sbx_http_find(&request->head, "host");
    request->has_host = host && !request->is_connect; /* a CONNECT's goes no further */
    if (count_fields(&request->head, "host") > 1)
        return "there is more than one Host";
    return request->has_host ? sbx_endpoint_parse(host->data, host->size, &request->host) : NULL;
}

enum sbx_parsed sbx_http_request_parse(struct sbx_span bytes, struct sbx_http_request *request)
{
    struct sbx_http_head *head = &request->head;
    enum sbx_parsed parsed = read_head(bytes, head);
    if (parsed != SBX_PARSED)
        return parsed;
    request->version = head->first_line;
    request->method = cut(&request->version, ' ');
    struct sbx_span target = cut(&request->version, ' ');
    if (!is_token(request->method) || !is_version(request->version))
        return reject(head, "the first line is not a method, a target and HTTP/1.0 or HTTP/1.1");
    request->is_connect = sbx_span_is(request->method, "connect");
    head->body = (struct sbx_http_body){SBX_BODY_ENDED};
    const char *problem = read_target(request, target);
    if (!problem)
        problem = read_host(request);
    if (!problem)
        problem = read_framing(head, request->version);
    return problem ? reject(head, problem) : SBX_PARSED;
}

enum sbx_parsed sbx_http_response_parse(struct sbx_span bytes, struct sbx_http_response *response)
{
    struct sbx_http_head *head = &response->head;
    enum sbx_parsed parsed = read_head(bytes, head);
    if (parsed != SBX_PARSED)
        return parsed;
    struct sbx_span rest = head->first_line, version = cut(&rest, ' '), code = cut(&rest, ' ');
    uint64_t status;
    if (!is_version(version) || code.size != 3 || !read_decimal(code, &status))
        return reject(head, "the first line is not a version and a status");
    response->status = (unsigned)status;
    head->body = (struct sbx_http_body){SBX_BODY_UNTIL_CLOSE};
    const char *problem = read_framing(head, version);
    if (status < 200 || status == 204 || status == 304)
        head->body = (struct sbx_http_body){SBX_BODY_ENDED};
    return problem ? reject(head, problem) : SBX_PARSED;
}
