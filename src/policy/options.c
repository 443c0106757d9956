#include "policy/options.h"

const struct sbx_policy_option sbx_policy_options[SBX_OPTION_COUNT] = {
#define OPTION(id, ...) {__VA_ARGS__},
#include "policy/options.def"
#undef OPTION
};

bool sbx_option_repeats(enum sbx_option_id id)
{
    return sbx_policy_options[id].kind > SBX_ONE_PATH;
}

const char *sbx_option_flag(struct sbx_arena *arena, enum sbx_option_id id, bool is_off)
{
    return sbx_format(arena, "--%s%s", is_off ? "no-" : "",
                      sbx_replace(arena, sbx_policy_options[id].name, "_", "-"));
}

const struct sbx_setting *sbx_layer_last(const struct sbx_layer *layer, enum sbx_option_id id)
{
    for (size_t i = layer->count; i-- > 0;)
        if (layer->items[i].option == id)
            return &layer->items[i];
    return NULL;
}

const char *sbx_layer_text(const struct sbx_layer *layer, enum sbx_option_id id)
{
    const struct sbx_setting *setting = sbx_layer_last(layer, id);
    return setting ? setting->text : NULL;
}

struct sbx_strings sbx_layer_words(struct sbx_arena *arena, const struct sbx_layer *layer)
{
    struct sbx_strings words = {0};
    for (size_t i = 0; i < layer->count; i++) {
        const struct sbx_setting *setting = &layer->items[i];
        sbx_strings_add(arena, &words, sbx_option_flag(arena, setting->option, setting->is_off));
        if (setting->text)
            sbx_strings_add(arena, &words, setting->text);
    }
    return words;
}
