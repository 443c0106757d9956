/* Runs as a program other than `sbx run` would have them: two at once, on streams of their own. */
#include "base/file.h"
#include "base/linux/fd.h"
#include "base/path.h"
#include "sandbox/linux/init.h"
#include "sandbox/run.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

static struct sbx_arena arena;
static struct sbx_policy policy;
static const char *scratch;

static int make_policy(void **state)
{
    (void)state;
    struct sbx_error err;
    scratch = mkdtemp(sbx_copy(&arena, "/tmp/sbx-test-XXXXXX"));
    if (!scratch || setenv("HOME", sbx_path_join(&arena, scratch, "home"), 1) != 0 ||
        unsetenv("XDG_CACHE_HOME") != 0 || unsetenv("XDG_CONFIG_HOME") != 0)
        return -1;
    struct sbx_setting typed = {SBX_OPTION_CWD, sbx_path_join(&arena, scratch, "w"), "--cwd"};
    const struct sbx_policy_flags flags = {{&typed, 1}};
    return sbx_folder_make(typed.text, &err) && sbx_policy_resolve(&arena, &flags, &policy, &err)
               ? 0
               : -1;
}

static int remove_scratch(void **state)
{
    (void)state;
    struct sbx_error err;
    bool is_removed = sbx_tree_remove(scratch, &err);
    sbx_arena_free(&arena);
    return is_removed ? 0 : -1;
}

struct piped_run {
    struct sbx_run *run;
    int input;
    int output;
};

static struct piped_run start(const char *script, const char *variable)
{
    struct sbx_error err;
    /* AppArmor may keep user namespaces from a program at this path. */
    if (!sbx_init_try(&arena, &err) && (err.code == EPERM || err.code == EACCES))
        skip();
    int in[2], out[2];
    assert_int_equal(pipe2(in, O_CLOEXEC), 0);
    assert_int_equal(pipe2(out, O_CLOEXEC), 0);
    struct sbx_run_request request = {.policy = &policy, .streams = {in[0], out[1], out[1]}};
    const char *words[] = {"/bin/sh", "-c", script};
    sbx_strings_extend(&arena, &request.command, (struct sbx_strings){words, SBX_COUNT(words)});
    sbx_strings_add(&arena, &request.env, variable);
    struct piped_run started = {sbx_run_start(&request, &err), sbx_fd_keep(&arena, in[1]),
                                sbx_fd_keep(&arena, out[0])};
    assert_non_null(started.run);
    close(in[0]);
    close(out[1]);
    return started;
}

static void expect_line(struct piped_run from, const char *line)
{
    char bytes[100] = {0};
    assert_true(read(from.output, bytes, sizeof bytes - 1) > 0);
    assert_string_equal(bytes, line);
}

static struct sbx_run_result finish(struct piped_run started)
{
    struct sbx_run_result result;
    struct sbx_error err;
    assert_true(sbx_run_wait(started.run, &result, &err));
    sbx_run_close(started.run);
    return result;
}

static void two_runs_have_their_own_streams_variables_and_signals(void **state)
{
    (void)state;
    const char *script = "echo $WHO ${HOME-alone}; read code; exit $code";
    struct piped_run first = start(script, "WHO=first"), second = start(script, "WHO=second");
    expect_line(first, "first alone\n");
    expect_line(second, "second alone\n");
    sbx_run_signal(first.run, SIGTERM);
    assert_int_equal(finish(first).signal, SIGTERM);
    assert_int_equal(write(second.input, "7\n", 2), 2);
    assert_int_equal(finish(second).exit_code, 7);
}

static void one_run_does_not_hold_anothers_streams_open(void **state)
{
    (void)state;
    struct piped_run first = start("echo ready; read line || echo ended", "A=1");
    struct piped_run second = start("echo ready; read line", "A=1");
    expect_line(first, "ready\n");
    expect_line(second, "ready\n");
    assert_int_equal(dup3(first.output, first.input, O_CLOEXEC), first.input);
    expect_line(first, "ended\n");
    sbx_run_close(first.run);
    sbx_run_close(second.run);
}

static void close_a_waiting_run(enum sbx_file_kind meanwhile)
{
    const char *placeholder = sbx_path_join(&arena, policy.workspace, ".git");
    struct piped_run started = start("echo ready; read line", "A=1");
    expect_line(started, "ready\n");
    assert_int_equal(sbx_file_kind(placeholder), meanwhile);
    sbx_run_close(started.run);
    char byte;
    assert_int_equal(read(started.output, &byte, 1), 0);
    assert_int_equal(sbx_file_kind(placeholder), SBX_FILE_ABSENT);
}

static void closing_ends_the_command(void **state)
{
    (void)state;
    close_a_waiting_run(SBX_FILE_ABSENT);
}

/* The broker's place is taken until the listener is closed. */
static void closing_takes_the_placeholders_away_where_there_is_no_broker(void **state)
{
    (void)state;
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    int listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                SECCOMP_FILTER_FLAG_NEW_LISTENER, &(struct sock_fprog){1, &allow});
    assert_true(listener >= 0);
    close_a_waiting_run(SBX_FILE_FOLDER);
    close(listener);
}

static void a_run_leaves_the_process_as_it_was(void **state)
{
    (void)state;
    struct rlimit files;
    sigset_t mask;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){200, files.rlim_max}), 0);
    signal(SIGCHLD, SIG_IGN);
    assert_int_equal(finish(start("exit 3", "A=1")).exit_code, 3);
    assert_true(signal(SIGCHLD, SIG_DFL) == SIG_IGN);
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
    assert_int_equal(files.rlim_cur, 200);
    assert_int_equal(sigprocmask(SIG_SETMASK, NULL, &mask), 0);
    assert_false(sigismember(&mask, SIGTERM));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_runs_have_their_own_streams_variables_and_signals),
        cmocka_unit_test(closing_ends_the_command),
        cmocka_unit_test(a_run_leaves_the_process_as_it_was),
        cmocka_unit_test(one_run_does_not_hold_anothers_streams_open),
        cmocka_unit_test(closing_takes_the_placeholders_away_where_there_is_no_broker),
    };
    alarm(120); /* a stream that stays open would make a read wait for ever */
    return cmocka_run_group_tests(tests, make_policy, remove_scratch);
}
