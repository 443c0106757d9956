#include "policy/rules.h"

#include "base/path.h"

#include <stdlib.h>
#include <string.h>

#define WORD 8

static int rank(char byte, bool ignore_case)
{
    if (byte == sbx_path_separator)
        return 1;
    if (ignore_case && byte >= 'A' && byte <= 'Z')
        byte = (char)(byte - 'A' + 'a');
    return byte ? (unsigned char)byte + 1 : 0;
}

int sbx_path_order(const char *a, const char *b)
{
    bool ignore_case = sbx_path_separator == '\\';
    /* Sorted paths share long starts. */
    size_t at = 0, shorter = strnlen(b, strlen(a));
    while (at + WORD <= shorter && memcmp(a + at, b + at, WORD) == 0)
        at += WORD;
    while (a[at] == b[at] && a[at])
        at++;
    while (ignore_case && a[at] && rank(a[at], true) == rank(b[at], true))
        at++;
    return rank(a[at], ignore_case) - rank(b[at], ignore_case);
}

static int compare_rules(const void *left, const void *right)
{
    const struct sbx_rule *a = left, *b = right;
    int order = sbx_path_order(a->path, b->path);
    if (order == 0)
        order = a->is_default - b->is_default;
    return order ? order : strcmp(a->origin, b->origin);
}

void sbx_rules_settle(struct sbx_rules *rules)
{
    if (!rules->count)
        return;
    qsort(rules->items, rules->count, sizeof *rules->items, compare_rules);
    size_t kept = 1;
    for (size_t i = 1; i < rules->count; i++)
        if (!sbx_path_equal(rules->items[i].path, rules->items[kept - 1].path))
            rules->items[kept++] = rules->items[i];
    rules->count = kept;
}

const struct sbx_rule *sbx_rules_find(struct sbx_rules rules, const char *path)
{
    for (size_t i = rules.count; i-- > 0;)
        if (sbx_path_is_within(path, rules.items[i].path))
            return &rules.items[i];
    return NULL;
}

const struct sbx_rule *sbx_rules_exact(struct sbx_rules rules, const char *path)
{
    for (size_t i = 0; i < rules.count; i++)
        if (sbx_path_equal(rules.items[i].path, path))
            return &rules.items[i];
    return NULL;
}

const struct sbx_rule *sbx_rules_below(struct sbx_rules rules, const char *folder)
{
    for (size_t i = 0; i < rules.count; i++)
        if (sbx_path_is_within(rules.items[i].path, folder))
            return &rules.items[i];
    return NULL;
}
