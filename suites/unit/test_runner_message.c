#include "windows_launch/runner_message.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static struct sbx_arena arena;

static struct sbx_error err;

static struct sbx_buffer encode(const struct sbx_message *message)
{
    struct sbx_buffer bytes;
    assert_true(sbx_message_encode(&arena, message, &bytes, &err));
    return bytes;
}

static struct sbx_message decode(struct sbx_buffer bytes)
{
    struct sbx_message message;
    assert_true(sbx_message_decode(&arena, bytes.data, bytes.size, &message, &err));
    return message;
}

static void assert_refused(const void *bytes, size_t size, const char *reason)
{
    struct sbx_message message;
    assert_false(sbx_message_decode(&arena, bytes, size, &message, &err));
    assert_non_null(strstr(err.message, reason));
}

static struct sbx_message a_start(void)
{
    return (struct sbx_message){
        .kind = SBX_MESSAGE_START,
        .start = {{"C:\\t.exe", "t \"\xED\x95\x9C\"", "C:\\w", "WinSta0\\d",
                   sbx_split(&arena, "A=1 B=", ' ')},
                  "S-1-5-21-1",
                  "S-1-5-21-2",
                  sbx_split(&arena, "S-1-5-21-3", ' '),
                  4,
                  {8, 12, 0xFFFFFFFC},
                  {16, 20},
                  {47200, 47201}},
        .size = {120, 30},
    };
}

static void a_start_keeps_every_field(void **state)
{
    (void)state;
    struct sbx_message sent = a_start();
    struct sbx_message got = decode(encode(&sent));
    assert_string_equal(got.start.command.application, "C:\\t.exe");
    assert_string_equal(got.start.command.line, sent.start.command.line);
    assert_string_equal(got.start.command.folder, "C:\\w");
    assert_string_equal(got.start.command.desktop, "WinSta0\\d");
    assert_string_equal(sbx_join(&arena, got.start.command.env, "|"), "A=1|B=");
    assert_string_equal(got.start.account, "S-1-5-21-1");
    assert_string_equal(got.start.run_sid, "S-1-5-21-2");
    assert_string_equal(sbx_join(&arena, got.start.file_sids, "|"), "S-1-5-21-3");
    assert_int_equal(got.start.job, 4);
    assert_memory_equal(got.start.streams, sent.start.streams, sizeof got.start.streams);
    assert_memory_equal(got.start.terminal, sent.start.terminal, sizeof got.start.terminal);
    assert_memory_equal(got.start.blocked_ports, sent.start.blocked_ports, 8);
    assert_memory_equal(&got.size, &sent.size, sizeof got.size);
}

static void the_bytes_are_as_documented(void **state)
{
    (void)state;
    struct sbx_message resize = {.kind = SBX_MESSAGE_RESIZE, .size = {0x150, 25}};
    struct sbx_buffer bytes = encode(&resize);
    assert_int_equal(bytes.size, 20);
    assert_memory_equal(bytes.data, "SBXR\2\0\4\0\10\0\0\0\x50\1\0\0\31\0\0\0", 20);
}

static void an_error_keeps_every_field(void **state)
{
    (void)state;
    struct sbx_message failed = {
        .kind = SBX_MESSAGE_FAILED,
        .error = {"what", "next", "network.block", 10013, SBX_ERROR_NO_CONSOLE, true}};
    struct sbx_error got = decode(encode(&failed)).error;
    assert_string_equal(got.message, "what");
    assert_string_equal(got.fix, "next");
    assert_string_equal(got.check, "network.block");
    assert_int_equal(got.code, 10013);
    assert_int_equal(got.kind, SBX_ERROR_NO_CONSOLE);
    assert_true(got.names_stage);
}

static void a_message_cut_anywhere_is_refused(void **state)
{
    (void)state;
    struct sbx_message sent = a_start();
    struct sbx_buffer bytes = encode(&sent);
    assert_true(bytes.size >= 100 && bytes.size <= 255);
    for (size_t size = 0; size < bytes.size; size++) {
        bytes.data[8] = (char)(size - SBX_MESSAGE_HEADER_SIZE);
        assert_refused(bytes.data, size, size < SBX_MESSAGE_HEADER_SIZE ? "shorter" : "malformed");
    }
}

static void bad_bytes_are_refused_by_name(void **state)
{
    (void)state;
    assert_refused("HTTP\1\0\7\0\0\0\0\0", 12, "other than a message");
    assert_refused("SBXR\2\0\11\0\0\0\0\0", 12, "unknown kind 9");
    assert_refused("SBXR\2\0\7\0\1\0\x40\0", 12, "over the limit");
    assert_refused("SBXR\2\0\7\0\0\0\0\0x", 13, "not of the size");
    assert_refused("SBXR\2\0\7\0\1\0\0\0x", 13, "malformed");
    assert_refused("SBXR\2\0\2\0\4\0\0\0\xFF\xFF\xFF\xFF", 16, "malformed");
    assert_refused("SBXR\2\0\2\0\12\0\0\0\1\0\0\0\2\0\0\0a\0", 22, "malformed");
    assert_refused("SBXR\1\0\7\0\0\0\0\0", 12, "differ in version");
    assert_non_null(strstr(err.fix, "sbx setup"));
}

static void the_limit_is_exact(void **state)
{
    (void)state;
    size_t longest = SBX_MESSAGE_BODY_LIMIT - 8;
    char *folder = memset(sbx_alloc(&arena, longest + 2, 1), 'a', longest);
    struct sbx_message reopen = {.kind = SBX_MESSAGE_REOPEN};
    struct sbx_buffer bytes;
    sbx_strings_add(&arena, &reopen.folders, folder);
    assert_int_equal(strlen(decode(encode(&reopen)).folders.items[0]), longest);
    folder[longest] = 'a';
    assert_false(sbx_message_encode(&arena, &reopen, &bytes, &err));
    assert_non_null(strstr(err.message, "over the limit"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_start_keeps_every_field),
        cmocka_unit_test(the_bytes_are_as_documented),
        cmocka_unit_test(an_error_keeps_every_field),
        cmocka_unit_test(a_message_cut_anywhere_is_refused),
        cmocka_unit_test(bad_bytes_are_refused_by_name),
        cmocka_unit_test(the_limit_is_exact),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sbx_arena_free(&arena);
    return failed;
}
