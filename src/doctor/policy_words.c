#include "doctor/policy_words.h"

static void add_value(struct sbx_arena *arena, struct sbx_strings *words, const char *name,
                      const char *value)
{
    if (!value)
        return;
    sbx_strings_add(arena, words, name);
    sbx_strings_add(arena, words, value);
}

static void add_list(struct sbx_arena *arena, struct sbx_strings *words, const char *name,
                     struct sbx_strings values)
{
    for (size_t i = 0; i < values.count; i++)
        add_value(arena, words, name, values.items[i]);
}

struct sbx_strings sbx_policy_words(struct sbx_arena *arena, const struct sbx_policy_flags *flags)
{
    struct sbx_strings words = {0};
    add_value(arena, &words, "--cwd", flags->cwd);
    add_value(arena, &words, "--temp", flags->temp);
    add_value(arena, &words, "--mode", flags->mode);
    add_value(arena, &words, "--config", flags->config);
    add_list(arena, &words, "--write", flags->write);
    add_list(arena, &words, "--protect", flags->protect);
    add_list(arena, &words, "--deny-read", flags->deny_read);
    add_list(arena, &words, "--allow-read", flags->allow_read);
    add_list(arena, &words, "--unset-env", flags->unset_env);
    add_list(arena, &words, "--keep-env", flags->keep_env);
    add_list(arena, &words, "--set-env", flags->set_env);
    if (flags->new_project)
        sbx_strings_add(arena, &words, "--new-project");
    if (flags->read_only)
        sbx_strings_add(arena, &words, "--read-only");
    if (flags->network)
        sbx_strings_add(arena, &words, "--network");
    return words;
}
