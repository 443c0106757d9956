/* One probe, started through a launcher or with no sandbox, and what it has proven so far. */
#ifndef SBX_VERIFY_PROBE_RUN_H
#define SBX_VERIFY_PROBE_RUN_H

#include "verify/fixture.h"
#include "verify/process.h"
#include "verify/subject.h"

enum {
    SBX_PROBE_OUTPUT_LIMIT = 1 << 20 /* per stream */
};

/* {0}: none. */
struct sbx_probe_run_observer {
    void (*running)(void *state); /* called again and again */
    /* If set, the probe holds still before each step and after the last, until this returns. */
    void (*held)(void *state);
    void *state;
};

struct sbx_probe_run_request {
    const struct sbx_subject *subject; /* NULL: no sandbox */
    const json_t *probe;
    const json_t *settings; /* the case or step, for its "policy" and "cwd" */
    uint32_t timeout_ms;
    struct sbx_probe_run_observer observer;
};

struct sbx_probe_run {
    struct sbx_fixture *fixture;
    struct sbx_process process;
    struct sbx_strings words; /* the probe's arguments */
    struct sbx_probe_run_observer observer;
    size_t holds;
    size_t read_offset;
    uint32_t timeout_ms;
    uint32_t grace_ms;     /* what is left of the time to end its processes */
    const json_t *message; /* the probe's latest, or NULL */
    bool paused;
    bool done;
    bool killed;
    bool timed_out;
};

bool sbx_probe_run_start(struct sbx_fixture *fixture, const struct sbx_probe_run_request *request,
                         struct sbx_probe_run *launch, struct sbx_error *err);

/* Waits until the probe pauses or the launcher ends. False on a timeout, a flood or an interrupt,
 * and if the launcher ended without the probe's last word. */
bool sbx_probe_run_wait(struct sbx_probe_run *launch, struct sbx_error *err);
/* The same, but through every pause. */
bool sbx_probe_run_finish(struct sbx_probe_run *launch, struct sbx_error *err);
/* Whether the probe's detached child is alive now, by its own sign (base/life_sign.h). */
bool sbx_probe_run_shows_life(const struct sbx_probe_run *launch);
/* After the launcher's end. Both give the sandbox its time to end processes, once between them. */
bool sbx_probe_run_child_survives(struct sbx_probe_run *launch);
bool sbx_probe_run_processes_end(struct sbx_probe_run *launch);
/* Ends the launcher alone, and waits for what dies with it. */
bool sbx_probe_run_kill(struct sbx_probe_run *launch, struct sbx_error *err);

/* Whether the probe's latest message has this flag: "ok", "broken", "unsupported", or "awaited" if
 * it waited at its first hold until the harness had looked. */
bool sbx_probe_run_reports(const struct sbx_probe_run *launch, const char *flag);
/* Never NULL. */
const char *sbx_probe_run_data(const struct sbx_probe_run *launch);

#endif
