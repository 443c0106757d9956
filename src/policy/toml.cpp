#include "policy/toml.h"

#include "policy/bounds.h"

#define TOML_ENABLE_FORMATTERS 0
#define TOML_ENABLE_WINDOWS_COMPAT 0
#define TOML_MAX_NESTED_VALUES SBX_MOST_CONFIG_NESTING
// toml++ asserts on some malformed input that it goes on to report as an error.
#ifndef NDEBUG
#define NDEBUG
#endif
#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <cstdio>

static json_t *convert(const toml::node &node)
{
    json_t *value = json_null();
    if (const auto *table = node.as_table()) {
        value = json_object();
        for (const auto &[key, item] : *table)
            json_object_setn_new(value, key.data(), key.length(), convert(item));
    } else if (const auto *array = node.as_array()) {
        value = json_array();
        for (const auto &item : *array)
            json_array_append_new(value, convert(item));
    } else if (const auto *text = node.as_string()) {
        value = json_stringn(text->get().data(), text->get().size());
    } else if (const auto *flag = node.as_boolean()) {
        value = json_boolean(flag->get());
    }
    return json_pack("{s:i, s:o}", "line", static_cast<int>(node.source().begin.line), "value",
                     value);
}

// Where the part of a dotted key that begins at `at` ends, blanks included.
static size_t skip_key_part(std::string_view text, size_t at)
{
    at = std::min(text.find_first_not_of(" \t", at), text.size());
    if (at < text.size() && (text[at] == '"' || text[at] == '\'')) {
        const char quote = text[at++];
        while (at < text.size() && text[at] != quote)
            at += quote == '"' && text[at] == '\\' ? 2 : 1;
        at++;
    } else {
        while (at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) ||
                                    text[at] == '_' || text[at] == '-'))
            at++;
    }
    return std::min(text.find_first_not_of(" \t", at), text.size());
}

// toml++ bounds the nesting of values but not of dotted keys, which would overflow its stack.
static size_t find_deep_key(std::string_view text)
{
    for (size_t dot = text.find('.'); dot != text.npos; dot = text.find('.', dot + 1)) {
        int depth = 0;
        for (size_t at = dot; at < text.size() && text[at] == '.';) {
            const size_t end = skip_key_part(text, at + 1);
            if (end == at + 1)
                break;
            if (++depth >= SBX_MOST_CONFIG_NESTING)
                return dot;
            at = end;
        }
    }
    return text.npos;
}

json_t *sbx_toml_parse(const char *text, size_t size, sbx_toml_problem *problem)
{
    const std::string_view document(text, size);
    if (const size_t at = find_deep_key(document); at != document.npos) {
        problem->line = 1 + static_cast<unsigned>(std::count(text, text + at, '\n'));
        std::snprintf(problem->text, sizeof problem->text,
                      "a key is nested deeper than the limit of %d", SBX_MOST_CONFIG_NESTING);
        return nullptr;
    }
    const toml::parse_result result = toml::parse(document);
    if (result)
        return convert(result.table());
    const std::string_view description = result.error().description();
    problem->line = result.error().source().begin.line;
    std::snprintf(problem->text, sizeof problem->text, "%.*s", static_cast<int>(description.size()),
                  description.data());
    return nullptr;
}
