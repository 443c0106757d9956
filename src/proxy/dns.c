#include "proxy/dns.h"

#include <string.h>

enum {
    HEADER_SIZE = 12,
    IS_ANSWER_OR_OTHER_OPERATION = 0xF800,
    LONGEST_LABEL = 63,
    TYPE_A = 1,
    CLASS_INTERNET = 1,
    SECONDS_TO_KEEP = 60,
};

bool sbx_dns_query_parse(struct sbx_span bytes, struct sbx_dns_query *query)
{
    struct sbx_cursor cursor = {bytes};
    sbx_cursor_take(&cursor, 2);
    if ((sbx_cursor_number(&cursor, 2) & IS_ANSWER_OR_OTHER_OPERATION) ||
        sbx_cursor_number(&cursor, 2) != 1)
        return false;
    sbx_cursor_take(&cursor, 6);
    char name[SBX_LONGEST_HOST_NAME + 1] = "";
    size_t length = 0;
    bool has_dot_in_label = false;
    for (struct sbx_span label; (label = sbx_cursor_counted(&cursor, 1)).size;) {
        if (label.size > LONGEST_LABEL || length + label.size >= sizeof name)
            return false;
        has_dot_in_label |= memchr(label.data, '.', label.size) != NULL;
        memcpy(name + length, label.data, label.size);
        length += label.size;
        name[length++] = '.';
    }
    query->has_name = !has_dot_in_label && !sbx_host_parse(name, length, &query->name);
    query->wants_v4 = sbx_cursor_number(&cursor, 4) == (TYPE_A << 16 | CLASS_INTERNET);
    query->size = bytes.size - cursor.rest.size;
    return !cursor.ran_out;
}

size_t sbx_dns_answer(char message[SBX_LONGEST_DNS_MESSAGE], const struct sbx_dns_query *query,
                      enum sbx_dns_code code, const struct sbx_address *v4)
{
    /* An answer with authority, from a server that offers recursion. */
    const uint8_t flags_and_counts[HEADER_SIZE - 2] = {
        (uint8_t)(0x84 | (message[2] & 1)), (uint8_t)(0x80 | code), 0, 1, 0, v4 != NULL};
    const uint8_t record[] = {0xC0, HEADER_SIZE, 0, TYPE_A,          0, CLASS_INTERNET,
                              0,    0,           0, SECONDS_TO_KEEP, 0, 4};
    memcpy(message + 2, flags_and_counts, sizeof flags_and_counts);
    if (!v4)
        return query->size;
    memcpy(message + query->size, record, sizeof record);
    memcpy(message + query->size + sizeof record, v4->bytes + sizeof v4->bytes - 4, 4);
    return query->size + sizeof record + 4;
}
