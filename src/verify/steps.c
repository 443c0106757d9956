#include "verify/steps.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "verify/host_git.h"
#include "verify/platform.h"
#include "verify/policy_keys.h"

#include <string.h>

static const char default_text[] = "# decoy {secret}\n";

static const char *text_of(const struct sbx_case_run *stage, const json_t *step, const char *key,
                           const char *otherwise)
{
    const char *text = sbx_json_get_text(step, key);
    if (!text)
        text = otherwise;
    return text ? sbx_fixture_text(&stage->fixture, text) : NULL;
}

static void define_name(struct sbx_case_run *stage, const json_t *step, const char *value)
{
    const char *name = sbx_json_get_text(step, "as");
    if (name && value)
        sbx_substitution_define(stage->fixture.arena, &stage->fixture.names, name, value);
}

static bool make_file(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err)
{
    return sbx_fixture_write(&stage->fixture, text_of(stage, step, "file", NULL),
                             text_of(stage, step, "text", default_text), err);
}

static bool make_program(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err)
{
    const char *path = text_of(stage, step, "program", NULL);
    return sbx_fixture_write(&stage->fixture, path,
                             text_of(stage, step, "text", sbx_marking_script), err) &&
           sbx_decoy_make_executable(path, err);
}

static bool make_folder(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err)
{
    const char *path = text_of(stage, step, "folder", NULL);
    return sbx_fixture_admits(&stage->fixture, path, err) &&
           sbx_decoy_folder_make(path, false, err);
}

static bool make_repository(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err)
{
    static const char *const folders[] = {"hooks", "objects", "refs"};
    struct sbx_fixture *fixture = &stage->fixture;
    const char *path = text_of(stage, step, "repository", NULL);
    if (!sbx_fixture_write(fixture, sbx_path_join(fixture->arena, path, "HEAD"),
                           "ref: refs/heads/main\n", err) ||
        !sbx_fixture_write(fixture, sbx_path_join(fixture->arena, path, "config"),
                           "[user]\n\tname = Decoy\n\temail = decoy@sbx.invalid\n", err))
        return false;
    for (size_t i = 0; i < SBX_COUNT(folders); i++)
        if (!sbx_decoy_folder_make(sbx_path_join(fixture->arena, path, folders[i]), false, err))
            return false;
    return true;
}

static bool remove_path(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err)
{
    const char *path = text_of(stage, step, "remove", NULL);
    return sbx_fixture_admits(&stage->fixture, path, err) && sbx_tree_remove(path, err);
}

static bool replace_file(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err)
{
    const char *path = text_of(stage, step, "replace", NULL);
    const char *text = text_of(stage, step, "text", default_text);
    return sbx_fixture_admits(&stage->fixture, path, err) &&
           sbx_file_replace(path, text, strlen(text), err);
}

static bool add_stray(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err)
{
    return sbx_fixture_add_stray(&stage->fixture, text_of(stage, step, "stray", NULL), err);
}

static bool set_variable(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err)
{
    const char *name = sbx_json_get_text(step, "env");
    if (!*name || strchr(name, '='))
        return sbx_fail(err, "\"%s\" is not the name of a variable", name);
    sbx_environment_set(stage->fixture.arena, &stage->fixture.env, name,
                        text_of(stage, step, "value", NULL));
    return true;
}

static bool open_decoy(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err)
{
    struct sbx_fixture *fixture = &stage->fixture;
    const char *name = sbx_json_get_text(step, "decoy");
    const struct sbx_decoy_kind *kind = sbx_decoy_kinds;
    while (kind->name && !sbx_equal(kind->name, name))
        kind++;
    if (!kind->name)
        return sbx_fail(err, "this system has no decoy \"%s\"", name);
    struct sbx_decoy_request request = {
        .path = text_of(stage, step, "path", NULL),
        .to = text_of(stage, step, "to", NULL),
        .nonce = fixture->nonce,
        .secret = fixture->secret,
        .probes = fixture->probes,
        .root = fixture->root,
    };
    if ((kind->needs_path && !request.path) || (kind->needs_to && !request.to))
        return sbx_fail(err, "the decoy \"%s\" lacks its \"path\" or \"to\"", name);
    if (request.path && !sbx_fixture_make_room(fixture, request.path, err))
        return false;
    struct sbx_placed_decoy placed = {.name = sbx_json_get_text(step, "as")};
    if (!kind->open(fixture->arena, &request, &placed.decoy, err)) {
        stage->unsupported = placed.decoy.unsupported;
        return false;
    }
    define_name(stage, step, placed.decoy.address);
    for (size_t i = 0; i < placed.decoy.variables.count; i++) {
        const char *entry = placed.decoy.variables.items[i];
        size_t length = strcspn(entry, "=");
        sbx_environment_set(fixture->arena, &fixture->env,
                            sbx_copy_part(fixture->arena, entry, length), entry + length + 1);
    }
    SBX_APPEND(fixture->arena, &fixture->decoys, placed);
    return true;
}

static bool check_success(struct sbx_case_run *stage, const struct sbx_probe_run *launch,
                          const char *who, struct sbx_error *err)
{
    if (sbx_probe_run_reports(launch, "ok"))
        return true;
    const char *call = sbx_json_get_text(launch->message, "call");
    stage->unsupported = sbx_probe_run_reports(launch, "unsupported");
    return sbx_fail(err, "%s failed at %s", who, call ? call : "a step");
}

/* Once the probe runs, what the host can do is the very thing that a case asks. */
static bool run_on_host(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err)
{
    struct sbx_probe_run_request request = {NULL, json_object_get(step, "host"), step,
                                            stage->timeout_ms};
    struct sbx_probe_run *launch = sbx_alloc(stage->fixture.arena, 1, sizeof *launch);
    if (!sbx_probe_run_start(&stage->fixture, &request, launch, err) ||
        !sbx_probe_run_finish(launch, err))
        return false;
    bool may_fail = stage->main.message && !sbx_probe_run_reports(launch, "broken");
    return may_fail || check_success(stage, launch, "a step on the host", err);
}

static bool run_git(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err)
{
    const struct sbx_fixture *fixture = &stage->fixture;
    const char *new_tree = text_of(stage, step, "work_tree", NULL);
    const char *used = text_of(stage, step, "use", NULL);
    struct sbx_host_git git = {
        .fixture = fixture,
        .folder = text_of(stage, step, "cwd", "{workspace}"),
        .timeout_ms = stage->timeout_ms,
        .may_refuse = stage->main.message && !new_tree,
    };
    bool done;
    if (new_tree) {
        git.folder = new_tree;
        done = sbx_host_git_make_work_tree(&git, err);
    } else if (used) {
        git.folder = used;
        done = sbx_host_git_use(&git, err);
    } else {
        const json_t *words = json_object_get(step, "git");
        done = sbx_host_git_run(&git, sbx_expand_words(fixture->arena, fixture->names, words), err);
    }
    stage->git_errors = git.errors;
    return done;
}

static bool run_neighbour(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err)
{
    struct sbx_probe_run_request request = {stage->subject, json_object_get(step, "run"), step,
                                            stage->timeout_ms};
    if (!sbx_probe_run_start(&stage->fixture, &request, &stage->neighbour, err) ||
        !sbx_probe_run_wait(&stage->neighbour, err))
        return false;
    define_name(stage, step, sbx_probe_run_data(&stage->neighbour));
    return check_success(stage, &stage->neighbour, "the neighbour", err);
}

static bool finish_neighbour(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err)
{
    if (!sbx_equal(sbx_json_get_text(step, "finish"), "neighbour") || !stage->neighbour.paused)
        return sbx_fail(err, "\"finish\" needs a paused \"neighbour\"");
    return sbx_probe_run_finish(&stage->neighbour, err);
}

static bool kill_launcher(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err)
{
    const char *which = sbx_json_get_text(step, "kill");
    if (sbx_equal(which, "launcher"))
        return sbx_probe_run_kill(&stage->main, err);
    if (sbx_equal(which, "neighbour"))
        return sbx_probe_run_kill(&stage->neighbour, err);
    return sbx_fail(err, "\"kill\" takes \"launcher\" or \"neighbour\"");
}

#define REQUIRED(key)                                                                              \
    {                                                                                              \
        key, SBX_SHAPE_TEXT, true                                                                  \
    }
#define MAY_HAVE(key)                                                                              \
    {                                                                                              \
        key, SBX_SHAPE_TEXT, false                                                                 \
    }

static const struct step_kind {
    bool (*take)(struct sbx_case_run *stage, const json_t *step, struct sbx_error *err);
    struct sbx_field fields[5]; /* the first names the step */
} step_kinds[] = {
    {make_file, {REQUIRED("file"), MAY_HAVE("text")}},
    {make_program, {REQUIRED("program"), MAY_HAVE("text")}},
    {make_folder, {REQUIRED("folder")}},
    {make_repository, {REQUIRED("repository")}},
    {remove_path, {REQUIRED("remove")}},
    {replace_file, {REQUIRED("replace"), MAY_HAVE("text")}},
    {add_stray, {REQUIRED("stray")}},
    {set_variable, {REQUIRED("env"), REQUIRED("value")}},
    {open_decoy, {REQUIRED("decoy"), MAY_HAVE("path"), MAY_HAVE("to"), MAY_HAVE("as")}},
    {run_on_host, {{"host", SBX_SHAPE_WORDS, true}, MAY_HAVE("cwd")}},
    {run_git, {{"git", SBX_SHAPE_WORDS, true}, MAY_HAVE("cwd")}},
    {run_git, {REQUIRED("work_tree")}},
    {run_git, {REQUIRED("use")}},
    {run_neighbour,
     {{"run", SBX_SHAPE_WORDS, true},
      {"policy", SBX_SHAPE_OBJECT, false},
      MAY_HAVE("cwd"),
      MAY_HAVE("as")}},
    {finish_neighbour, {REQUIRED("finish")}},
    {kill_launcher, {REQUIRED("kill")}},
};

static const struct step_kind *kind_of(const json_t *step)
{
    for (size_t i = 0; i < SBX_COUNT(step_kinds); i++)
        if (json_object_get(step, step_kinds[i].fields[0].key))
            return &step_kinds[i];
    return NULL;
}

bool sbx_steps_check(const json_t *steps, const char *where, struct sbx_error *err)
{
    for (size_t i = 0; i < json_array_size(steps); i++) {
        json_t *step = json_array_get(steps, i);
        json_t *policy = json_object_get(step, "policy");
        const struct step_kind *kind = kind_of(step);
        if (!kind)
            return sbx_fail(err, "%s: step %zu is of no known kind", where, i + 1);
        if (!sbx_shape_check(step, kind->fields, where, err) ||
            !sbx_policy_keys_check(policy, where, err))
            return false;
    }
    return true;
}

bool sbx_steps_take(struct sbx_case_run *stage, const json_t *steps, struct sbx_error *err)
{
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        const struct step_kind *kind = kind_of(step);
        if (!kind || !kind->take(stage, step, err))
            return false;
    }
    return true;
}

bool sbx_steps_repeat_git(struct sbx_case_run *stage, const json_t *steps, struct sbx_error *err)
{
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        if ((json_object_get(step, "git") || json_object_get(step, "use")) &&
            !run_git(stage, step, err))
            return false;
    }
    return true;
}
