#include "windows_launch/runner_message.h"

#include <string.h>

enum {
    MAGIC = 0x52584253 /* "SBXR" */
};

/* An error's check must be a literal, so it travels as its place in this list. */
static const char *const checks[] = {
    NULL,
    "runner.start",
    "token.restricted",
    "network.block",
    "program.runnable",
    "workspace.acls",
    "workspace.roots",
};

/* One description of the fields serves both directions, so the two cannot disagree. */
struct codec {
    struct sbx_arena *arena;
    struct sbx_buffer *output; /* NULL when decoding */
    const uint8_t *input;
    size_t left;
    bool broken;
};

static const uint8_t *take(struct codec *codec, size_t size)
{
    if (codec->broken || size > codec->left) {
        codec->broken = true;
        return NULL;
    }
    const uint8_t *bytes = codec->input;
    codec->input += size;
    codec->left -= size;
    return bytes;
}

static void number(struct codec *codec, uint32_t *value)
{
    if (codec->output) {
        for (int shift = 0; shift < 32; shift += 8) {
            uint8_t byte = (uint8_t)(*value >> shift);
            sbx_buffer_add(codec->arena, codec->output, &byte, 1);
        }
        return;
    }
    const uint8_t *bytes = take(codec, 4);
    *value = 0;
    for (int i = 0; bytes && i < 4; i++)
        *value |= (uint32_t)bytes[i] << (8 * i);
}

static void numbers(struct codec *codec, uint32_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        number(codec, &values[i]);
}

static void text(struct codec *codec, const char **value)
{
    if (!*value)
        *value = "";
    uint32_t length = (uint32_t)strlen(*value);
    number(codec, &length);
    if (codec->output) {
        sbx_buffer_add(codec->arena, codec->output, *value, length);
        return;
    }
    const uint8_t *bytes = take(codec, length);
    if (!bytes || memchr(bytes, 0, length))
        codec->broken = true;
    else if (length > 0)
        *value = sbx_copy_part(codec->arena, (const char *)bytes, length);
}

static void texts(struct codec *codec, struct sbx_strings *list)
{
    uint32_t count = (uint32_t)list->count;
    number(codec, &count);
    for (uint32_t i = 0; i < count && !codec->broken; i++) {
        const char *item = codec->output ? list->items[i] : NULL;
        text(codec, &item);
        if (!codec->output)
            sbx_strings_add(codec->arena, list, item);
    }
}

static void text_array(struct codec *codec, char *array, size_t size)
{
    const char *value = array;
    text(codec, &value);
    size_t length = strlen(value);
    if (length >= size)
        codec->broken = true;
    else
        memmove(array, value, length + 1);
}

static void error_fields(struct codec *codec, struct sbx_error *error)
{
    uint32_t check = 0;
    for (uint32_t i = 0; i < SBX_COUNT(checks); i++)
        if (sbx_equal(checks[i], error->check))
            check = i;
    number(codec, &check);
    if (check < SBX_COUNT(checks))
        error->check = checks[check];
    else
        codec->broken = true;
    number(codec, &error->code);
    text_array(codec, error->message, sizeof error->message);
    text_array(codec, error->fix, sizeof error->fix);
    uint32_t kind = error->kind, names_stage = error->names_stage;
    number(codec, &kind);
    number(codec, &names_stage);
    if (kind >= SBX_ERROR_KINDS || names_stage > 1)
        codec->broken = true;
    else
        error->kind = (enum sbx_error_kind)kind;
    error->names_stage = names_stage == 1;
}

static void start_fields(struct codec *codec, struct sbx_start_request *start)
{
    text(codec, &start->command.application);
    text(codec, &start->command.line);
    text(codec, &start->command.folder);
    text(codec, &start->command.desktop);
    texts(codec, &start->command.env);
    text(codec, &start->account);
    text(codec, &start->run_sid);
    texts(codec, &start->file_sids);
    number(codec, &start->job);
    numbers(codec, start->streams, SBX_COUNT(start->streams));
    numbers(codec, start->terminal, SBX_COUNT(start->terminal));
    numbers(codec, start->blocked_ports, SBX_COUNT(start->blocked_ports));
}

static void size_fields(struct codec *codec, struct sbx_terminal_size *size)
{
    number(codec, &size->columns);
    number(codec, &size->rows);
}

static void body_fields(struct codec *codec, struct sbx_message *message)
{
    switch (message->kind) {
    case SBX_MESSAGE_START:
        start_fields(codec, &message->start);
        size_fields(codec, &message->size);
        break;
    case SBX_MESSAGE_REOPEN:
        texts(codec, &message->folders);
        break;
    case SBX_MESSAGE_INTERRUPT:
        number(codec, &message->event);
        break;
    case SBX_MESSAGE_RESIZE:
        size_fields(codec, &message->size);
        break;
    case SBX_MESSAGE_CREATED:
        number(codec, &message->process);
        number(codec, &message->thread);
        break;
    case SBX_MESSAGE_FAILED:
        error_fields(codec, &message->error);
        break;
    case SBX_MESSAGE_PROGRESS:
    case SBX_MESSAGE_DONE:
        break;
    }
}

static bool fail_too_large(size_t size, struct sbx_error *err)
{
    return sbx_fail(err, "a runner message of %zu bytes is over the limit of %d", size,
                    SBX_MESSAGE_BODY_LIMIT);
}

bool sbx_message_encode(struct sbx_arena *arena, const struct sbx_message *message,
                        struct sbx_buffer *bytes, struct sbx_error *err)
{
    struct sbx_message fields = *message;
    struct sbx_buffer body = {0};
    body_fields(&(struct codec){.arena = arena, .output = &body}, &fields);
    if (body.size > SBX_MESSAGE_BODY_LIMIT)
        return fail_too_large(body.size, err);
    uint32_t header[] = {MAGIC, SBX_MESSAGE_VERSION | (uint32_t)message->kind << 16,
                         (uint32_t)body.size};
    *bytes = (struct sbx_buffer){0};
    numbers(&(struct codec){.arena = arena, .output = bytes}, header, SBX_COUNT(header));
    if (body.size > 0)
        sbx_buffer_add(arena, bytes, body.data, body.size);
    return true;
}

static bool read_header(const void *bytes, enum sbx_message_kind *kind, size_t *size,
                        struct sbx_error *err)
{
    uint32_t header[3];
    numbers(&(struct codec){.input = bytes, .left = SBX_MESSAGE_HEADER_SIZE}, header, 3);
    unsigned version = header[1] & 0xFFFF;
    unsigned kind_number = header[1] >> 16;
    if (header[0] != MAGIC)
        return sbx_fail(err, "the runner's pipe carried something other than a message");
    if (version != SBX_MESSAGE_VERSION) {
        sbx_fail(err, "sbx and its runner differ in version: a message has format %u, not %d",
                 version, SBX_MESSAGE_VERSION);
        return sbx_advise(err, "runner.start", "Run `sbx setup` to install the matching runner.");
    }
    if (kind_number < SBX_MESSAGE_START || kind_number > SBX_MESSAGE_FAILED)
        return sbx_fail(err, "a runner message has the unknown kind %u", kind_number);
    if (header[2] > SBX_MESSAGE_BODY_LIMIT)
        return fail_too_large(header[2], err);
    *kind = (enum sbx_message_kind)kind_number;
    *size = header[2];
    return true;
}

bool sbx_message_body_size(const void *header, size_t *size, struct sbx_error *err)
{
    enum sbx_message_kind kind;
    return read_header(header, &kind, size, err);
}

bool sbx_message_decode(struct sbx_arena *arena, const void *bytes, size_t size,
                        struct sbx_message *message, struct sbx_error *err)
{
    struct codec codec = {.arena = arena, .input = bytes, .left = size};
    const uint8_t *header = take(&codec, SBX_MESSAGE_HEADER_SIZE);
    size_t body_size = 0;
    *message = (struct sbx_message){0};
    if (!header)
        return sbx_fail(err, "a runner message is shorter than its header");
    if (!read_header(header, &message->kind, &body_size, err))
        return false;
    if (body_size != codec.left)
        return sbx_fail(err, "a runner message is not of the size that its header gives");
    body_fields(&codec, message);
    if (codec.broken || codec.left > 0)
        return sbx_fail(err, "a runner message of kind %d is malformed", (int)message->kind);
    return true;
}
