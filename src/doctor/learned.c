#include "doctor/learned.h"

#include "base/path.h"

#define LONGEST_COMMENT 400 /* keeps the file within the size limit of a config */

struct page {
    struct sbx_arena *arena;
    struct sbx_refusals refusals;
    struct sbx_buffer text;
};

static void put(struct page *page, const char *line)
{
    sbx_buffer_add_text(page->arena, &page->text, sbx_format(page->arena, "%s\n", line));
}

/* The command chose these words, so none of them may end the comment. */
static const char *comment(struct page *page, const struct sbx_refusal *refusal)
{
    const struct sbx_denial *denial = &refusal->denial;
    const char *text =
        sbx_format(page->arena, "%s: %s %s: %s", denial->program ? denial->program : "?",
                   sbx_denial_kind_names[denial->kind], denial->target, refusal->because);
    return sbx_printable(page->arena, sbx_format(page->arena, "# %.*s", LONGEST_COMMENT, text));
}

static void put_switch(struct page *page, enum sbx_option_id id, const char *line)
{
    for (size_t i = 0; i < page->refusals.count; i++) {
        const struct sbx_refusal *refusal = &page->refusals.items[i];
        if (!refusal->is_delicate && sbx_layer_last(&refusal->allow, id)) {
            put(page, comment(page, refusal));
            put(page, line);
            return;
        }
    }
}

/* Whether the grant of refusal `index` adds nothing. Of equal ones, the first stays. */
static bool is_covered(const struct page *page, enum sbx_option_id id, size_t index,
                       const char *path)
{
    bool is_delicate = page->refusals.items[index].is_delicate;
    for (size_t i = 0; i < page->refusals.count; i++) {
        const struct sbx_refusal *other = &page->refusals.items[i];
        for (size_t k = 0; other->is_delicate == is_delicate && k < other->allow.count; k++) {
            const char *root = other->allow.items[k].text;
            if (other->allow.items[k].option == id &&
                (sbx_path_equal(path, root) ? i < index
                                            : !is_delicate && sbx_path_is_within(path, root)))
                return true;
        }
    }
    return false;
}

static void put_paths(struct page *page, enum sbx_option_id id, const char *key)
{
    struct sbx_arena *arena = page->arena;
    struct sbx_strings lines = {0};
    for (size_t i = 0; i < page->refusals.count; i++) {
        const struct sbx_refusal *refusal = &page->refusals.items[i];
        for (size_t k = 0; k < refusal->allow.count; k++) {
            const char *path = refusal->allow.items[k].text;
            if (refusal->allow.items[k].option != id || is_covered(page, id, i, path))
                continue;
            path = sbx_replace(arena, sbx_replace(arena, path, "\\", "\\\\"), "\"", "\\\"");
            sbx_strings_add(arena, &lines,
                            sbx_format(arena, "    %s\n    %s\"%s\",", comment(page, refusal),
                                       refusal->is_delicate ? "# " : "", path));
        }
    }
    if (lines.count)
        put(page, sbx_format(arena, "%s = [\n%s\n]", key, sbx_join(arena, lines, "\n")));
}

static bool offers_hosts(const struct page *page)
{
    for (size_t i = 0; i < page->refusals.count; i++)
        if (sbx_layer_last(&page->refusals.items[i].allow, SBX_OPTION_ALLOW_HOST))
            return true;
    return false;
}

static void put_rest(struct page *page, const struct sbx_denials *denials)
{
    const char *heading = "\n# No grant is offered for these.";
    for (size_t i = 0; i < page->refusals.count; i++) {
        if (page->refusals.items[i].allow.count)
            continue;
        if (heading)
            put(page, heading);
        heading = NULL;
        put(page, comment(page, &page->refusals.items[i]));
    }
    if (denials->dropped)
        put(page, sbx_format(page->arena, "\n# %llu more refusals were not recorded.",
                             (unsigned long long)denials->dropped));
}

const char *sbx_learned_profile(struct sbx_arena *arena, struct sbx_refusals refusals,
                                const struct sbx_denials *denials)
{
    struct page page = {arena, refusals};
    bool sees_only_proxy = !denials->is_observed[SBX_DENIED_WRITE];
    if (sees_only_proxy && !refusals.count)
        return "# sbx run --learn observed nothing. That does not mean that nothing was refused.\n";
    put(&page, "# Suggested by sbx run --learn. The command chose what to try, so read each line\n"
               "# before you use this file with --profile. Grants for credentials, protected\n"
               "# paths and this machine's own services are commented out.\n");
    if (sees_only_proxy)
        put(&page, "# Only what the proxy refused could be observed.\n");
    put_switch(&page, SBX_OPTION_READ_ONLY, "sandbox_mode = \"workspace-write\"\n");
    put(&page, "[sandbox_workspace_write]");
    /* The two do not go together, and the list is the narrower. */
    put_switch(&page, SBX_OPTION_NETWORK,
               offers_hosts(&page) ? "# network_access = true" : "network_access = true");
    put_paths(&page, SBX_OPTION_WRITE, "writable_roots");
    put(&page, "\n[sbx]");
    put_switch(&page, SBX_OPTION_GIT, "git = true");
    put_paths(&page, SBX_OPTION_ALLOW_READ, "allow_read");
    put_paths(&page, SBX_OPTION_ALLOW_HOST, "allow_hosts");
    put_paths(&page, SBX_OPTION_ALLOW_PORT, "allow_ports");
    put_paths(&page, SBX_OPTION_ALLOW_SOCKET, "allow_sockets");
    put_rest(&page, denials);
    return page.text.data;
}
