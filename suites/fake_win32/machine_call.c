#include "fake_win32/machine_call.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_RID = 2000
};

DWORD fake_begin(struct fake_call *call, const char *name)
{
    *call = (struct fake_call){.name = name};
    fake_lock();
    return fake_fails(name) ? FAKE_ERROR : 0;
}

DWORD fake_begin_as_administrator(struct fake_call *call, const char *name)
{
    DWORD code = fake_begin(call, name);
    return code || fake_is_administrator() ? code : ERROR_ACCESS_DENIED;
}

DWORD fake_begin_reading(struct fake_call *call, const char *name, const char *hidden_if)
{
    DWORD code = fake_begin(call, name);
    return code || fake_is_administrator() || !fake_switch(hidden_if) ? code : ERROR_ACCESS_DENIED;
}

DWORD fake_begin_reading_accounts(struct fake_call *call, const char *name)
{
    return fake_begin_reading(call, name, "a standard user cannot read accounts");
}

void fake_commit(struct fake_call *call, const char *part, const json_t *document)
{
    if (fake_host_says(call, "ignored", call->name))
        return;
    fake_save(part, document);
    call->changed = true;
}

DWORD fake_end(struct fake_call *call, DWORD code)
{
    sbx_arena_free(&call->arena);
    fake_unlock();
    if (call->changed)
        fake_changed(call->name);
    SetLastError(code);
    return code;
}

json_t *fake_host(struct fake_call *call, const char *key)
{
    return json_object_get(fake_load(&call->arena, "host"), key);
}

bool fake_host_says(struct fake_call *call, const char *key, const char *value)
{
    return sbx_equal(json_string_value(fake_host(call, key)), value);
}

json_int_t fake_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

void fake_set_number(json_t *object, const char *key, json_int_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

static struct result {
    struct sbx_arena arena;
    void *block;
    struct result *next;
} * results;

void *fake_result_new(size_t count, size_t size, struct sbx_arena **arena)
{
    struct result *result = calloc(1, sizeof *result);
    if (!result)
        fake_misuse("out of memory");
    result->block = sbx_alloc(&result->arena, count + 1, size);
    *arena = &result->arena;
    fake_lock();
    result->next = results;
    results = result;
    fake_unlock();
    return result->block;
}

void fake_result_free(void *block)
{
    fake_lock();
    struct result **link = &results;
    while (*link && (*link)->block != block)
        link = &(*link)->next;
    struct result *result = *link;
    if (!result)
        fake_misuse("freeing memory that Windows did not give out");
    *link = result->next;
    fake_unlock();
    sbx_arena_free(&result->arena);
    free(result);
}

PSID fake_sid(struct sbx_arena *arena, const char *text)
{
    struct sbx_sid *sid = sbx_alloc(arena, 1, sizeof *sid);
    if (!sbx_sid_from_text(text, sid))
        fake_misuse("not a SID: %s", text);
    return sid;
}

const char *fake_new_sid(struct fake_call *call)
{
    const char *path = fake_path(&call->arena, "sids");
    struct sbx_buffer tally = {0};
    fake_read(&call->arena, path, &tally);
    sbx_buffer_add_text(&call->arena, &tally, "|");
    fake_write(path, tally.data, tally.size);
    return sbx_format(&call->arena, "S-1-5-21-0-0-0-%zu", FIRST_RID + tally.size);
}
