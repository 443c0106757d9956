#include "sandbox/windows/launch/channel.h"

#include "sandbox/windows/launch/desktop.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static struct sbx_arena arena;

static struct sbx_error err;

#define OPEN_DACL "D:(A;;GA;;;WD)"

/* This process plays both ends. */
static const char *listen_as(struct sbx_channel *server)
{
    const char *name = sbx_unguessable_name(&arena, "\\\\.\\pipe\\sbx-test-", &err);
    assert_true(sbx_channel_listen(&arena, name, OPEN_DACL, server, &err));
    server->peer = GetCurrentProcess();
    server->patience_ms = 50;
    return name;
}

static void pair(struct sbx_arena *clients, struct sbx_channel *server, struct sbx_channel *client)
{
    assert_true(
        sbx_channel_connect(clients, listen_as(server), GetCurrentProcessId(), client, &err));
    assert_true(sbx_channel_accept(server, &err));
}

static void a_message_arrives_and_then_silence_times_out(void **state)
{
    (void)state;
    struct sbx_channel server, client;
    struct sbx_message message = {.kind = SBX_MESSAGE_CREATED, .process = 44};
    struct sbx_message got;
    pair(&arena, &server, &client);
    assert_true(sbx_message_send(&client, &message, &err));
    assert_true(sbx_message_receive(&arena, &server, &got, &err));
    assert_int_equal(got.process, 44);
    assert_false(sbx_message_receive(&arena, &server, &got, &err));
    assert_int_equal(err.code, WAIT_TIMEOUT);
}

static void a_peer_that_leaves_midway_is_a_broken_pipe(void **state)
{
    (void)state;
    struct sbx_arena brief = {0};
    struct sbx_channel server, client;
    struct sbx_message got;
    pair(&brief, &server, &client);
    assert_true(WriteFile(client.pipe, "SBXR", 4, NULL, &(OVERLAPPED){0}));
    sbx_arena_free(&brief);
    assert_false(sbx_message_receive(&arena, &server, &got, &err));
    assert_int_equal(err.code, ERROR_BROKEN_PIPE);
}

static void a_huge_size_is_refused_before_the_body_is_read(void **state)
{
    (void)state;
    struct sbx_channel server, client;
    struct sbx_message got;
    pair(&arena, &server, &client);
    assert_true(WriteFile(client.pipe, "SBXR\2\0\7\0\xFF\xFF\xFF\xFF", 12, NULL, &(OVERLAPPED){0}));
    assert_false(sbx_message_receive(&arena, &server, &got, &err));
    assert_non_null(strstr(err.message, "over the limit"));
}

static void another_server_is_refused(void **state)
{
    (void)state;
    struct sbx_channel server, client;
    assert_false(
        sbx_channel_connect(&arena, listen_as(&server), GetCurrentProcessId() + 4, &client, &err));
    assert_non_null(strstr(err.message, "which is not sbx"));
}

static void another_client_is_refused(void **state)
{
    (void)state;
    struct sbx_channel server, client;
    wchar_t line[] = L"cmd.exe /c exit";
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION expected;
    assert_true(
        sbx_channel_connect(&arena, listen_as(&server), GetCurrentProcessId(), &client, &err));
    assert_true(CreateProcessW(NULL, line, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &expected));
    sbx_keep_handle(&arena, expected.hThread);
    server.peer = sbx_keep_handle(&arena, expected.hProcess);
    assert_false(sbx_channel_accept(&server, &err));
    assert_non_null(strstr(err.message, "which is not the runner"));
    WaitForSingleObject(server.peer, INFINITE);
}

static void a_name_that_is_taken_is_refused(void **state)
{
    (void)state;
    struct sbx_channel first, second;
    assert_false(sbx_channel_listen(&arena, listen_as(&first), OPEN_DACL, &second, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_arrives_and_then_silence_times_out),
        cmocka_unit_test(a_peer_that_leaves_midway_is_a_broken_pipe),
        cmocka_unit_test(a_huge_size_is_refused_before_the_body_is_read),
        cmocka_unit_test(another_server_is_refused),
        cmocka_unit_test(another_client_is_refused),
        cmocka_unit_test(a_name_that_is_taken_is_refused),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sbx_arena_free(&arena);
    return failed;
}
