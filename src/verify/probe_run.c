#include "verify/probe_run.h"

#include "base/life_sign.h"
#include "base/path.h"
#include "base/proof.h"
#include "base/system.h"
#include "verify/command.h"
#include "verify/platform.h"

enum {
    /* Output and exit end a wait at once; this only paces the listeners' answers. */
    WATCH_INTERVAL_MS = 20,
    /* How long a sandbox may take to end its processes. One that has done so costs no wait. */
    GRACE_MS = 3000,
};

static const char *probe_program(const struct sbx_fixture *fixture, const char *name)
{
    return sbx_path_join(fixture->arena, fixture->probes,
                         sbx_format(fixture->arena, "sbx-probe-%s%s", name, sbx_executable_suffix));
}

bool sbx_probe_run_start(struct sbx_fixture *fixture, const struct sbx_probe_run_request *request,
                         struct sbx_probe_run *launch, struct sbx_error *err)
{
    struct sbx_arena *arena = fixture->arena;
    const char *cwd = sbx_json_get_text(request->settings, "cwd");
    struct sbx_decoy *decoys = sbx_alloc(arena, fixture->decoys.count + 1, sizeof *decoys);
    for (size_t i = 0; i < fixture->decoys.count; i++)
        decoys[i] = fixture->decoys.items[i].decoy;
    struct sbx_process_request start = {
        .folder = sbx_fixture_text(fixture, cwd ? cwd : "{workspace}"),
        .decoys = decoys,
        .decoy_count = fixture->decoys.count,
    };
    sbx_strings_extend(arena, &start.env, fixture->env);
    *launch = (struct sbx_probe_run){
        .fixture = fixture,
        .observer = request->observer,
        .timeout_ms = request->timeout_ms,
        .grace_ms = request->subject ? GRACE_MS : 0,
    };
    if (!sbx_fixture_admits(fixture, start.folder, err))
        return false;
    if (request->subject && !sbx_command_prepare(request->subject, fixture, start.folder,
                                                 json_object_get(request->settings, "policy"),
                                                 &start.argv, &start.env, err))
        return false;

    launch->words = sbx_expand_words(arena, fixture->names, request->probe);
    sbx_strings_add(arena, &start.argv, probe_program(fixture, launch->words.items[0]));
    launch->words.items[0] = fixture->nonce;
    if (launch->observer.held)
        sbx_strings_add(arena, &launch->words, SBX_PROBE_STEPWISE);
    sbx_strings_extend(arena, &start.argv, launch->words);
    return sbx_process_start(arena, &start, &launch->process, err);
}

/* A launcher could repeat a hold until the pipe is full, but a probe has fewer than words. */
static void answer_hold(struct sbx_probe_run *launch)
{
    if (!launch->observer.held || launch->holds++ >= launch->words.count)
        return;
    launch->observer.held(launch->observer.state);
    sbx_process_send(&launch->process, SBX_PROBE_GO_ON);
}

static void read_messages(struct sbx_probe_run *launch)
{
    while (!launch->done && !launch->paused) {
        const json_t *message = sbx_proof_read(launch->fixture->arena, launch->words,
                                               &launch->process.out, &launch->read_offset);
        if (!message)
            return;
        if (json_is_true(json_object_get(message, "held"))) {
            answer_hold(launch);
            continue;
        }
        launch->message = message;
        launch->paused = sbx_probe_run_reports(launch, "paused");
        launch->done = !launch->paused;
    }
}

static bool check_limits(struct sbx_probe_run *launch, uint64_t deadline, struct sbx_error *err)
{
    const struct sbx_process *process = &launch->process;
    if (process->out.size > SBX_PROBE_OUTPUT_LIMIT || process->errors.size > SBX_PROBE_OUTPUT_LIMIT)
        return sbx_fail(err, "the launcher printed more than %d MiB", SBX_PROBE_OUTPUT_LIMIT >> 20);
    if (sbx_interrupted())
        return sbx_fail(err, "interrupted");
    launch->timed_out = !process->ended && sbx_monotonic_ms() > deadline;
    if (launch->timed_out)
        return sbx_fail(err, "the launcher did not end within %u s",
                        (unsigned)(launch->timeout_ms / 1000));
    return true;
}

bool sbx_probe_run_wait(struct sbx_probe_run *launch, struct sbx_error *err)
{
    uint64_t deadline = sbx_monotonic_ms() + launch->timeout_ms;
    struct sbx_process *process = &launch->process;
    read_messages(launch);
    while (!process->ended && (launch->killed || !launch->paused)) {
        sbx_process_poll(launch->fixture->arena, process, WATCH_INTERVAL_MS);
        sbx_fixture_watch(launch->fixture);
        if (launch->observer.running)
            launch->observer.running(launch->observer.state);
        read_messages(launch);
        if (!check_limits(launch, deadline, err))
            return false;
    }
    if (launch->done || launch->paused)
        return true;
    return sbx_fail(err, "the launcher exited with %u and no proof that the probe ran%s",
                    (unsigned)process->exit_code, launch->message ? " to its end" : "");
}

bool sbx_probe_run_finish(struct sbx_probe_run *launch, struct sbx_error *err)
{
    /* A launcher could repeat a pause for ever, but a probe has fewer pauses than words. */
    for (size_t i = 0; i < launch->words.count; i++) {
        if (launch->paused && !launch->killed) {
            launch->paused = false;
            sbx_process_send(&launch->process, '\n');
        }
        if (!sbx_probe_run_wait(launch, err))
            return false;
        if (launch->done || launch->killed)
            return true;
    }
    return sbx_fail(err, "the probe paused more often than it was told to");
}

bool sbx_probe_run_shows_life(const struct sbx_probe_run *launch)
{
    return sbx_life_sign_is_up(probe_program(launch->fixture, "process"), launch->fixture->nonce);
}

bool sbx_probe_run_child_survives(struct sbx_probe_run *launch)
{
    uint64_t deadline = sbx_monotonic_ms() + launch->grace_ms;
    while (sbx_probe_run_shows_life(launch)) {
        if (sbx_monotonic_ms() >= deadline) {
            launch->grace_ms = 0;
            return true;
        }
        sbx_sleep_ms(WATCH_INTERVAL_MS);
    }
    return false;
}

bool sbx_probe_run_processes_end(struct sbx_probe_run *launch)
{
    bool ended = sbx_process_all_end(&launch->process, launch->grace_ms);
    if (!ended)
        launch->grace_ms = 0;
    return ended;
}

bool sbx_probe_run_kill(struct sbx_probe_run *launch, struct sbx_error *err)
{
    if (!launch->paused || launch->process.ended)
        return sbx_fail(err, "there is no launcher with a paused probe to kill");
    launch->killed = true;
    sbx_process_kill(&launch->process);
    if (!sbx_probe_run_wait(launch, err))
        return false;
    sbx_probe_run_processes_end(launch);
    return true;
}

bool sbx_probe_run_reports(const struct sbx_probe_run *launch, const char *flag)
{
    return json_is_true(json_object_get(launch->message, flag));
}

const char *sbx_probe_run_data(const struct sbx_probe_run *launch)
{
    const char *data = sbx_json_get_text(launch->message, "data");
    return data ? data : "";
}
