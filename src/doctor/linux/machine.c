/* Facts about bubblewrap and the kernel. */
#include "doctor/linux/topics.h"

#include "base/child.h"
#include "base/file.h"
#include "base/system.h"
#include "sandbox/linux/support.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define SYSTEM_BUBBLEWRAP "/usr/bin/bwrap"

enum {
    BUBBLEWRAP_TIMEOUT_MS = 20000,
    OUTPUT_LIMIT = 16 * 1024,
};

/* Returns why it failed, or NULL. *said gets its output as one line. */
static const char *run_bubblewrap(struct sbx_arena *arena, const char *path, const char *words,
                                  const char **said)
{
    struct sbx_child_request request = {.timeout_ms = BUBBLEWRAP_TIMEOUT_MS,
                                        .output_limit = OUTPUT_LIMIT};
    /* It is not confined, so LD_LIBRARY_PATH and its like must not reach it. */
    sbx_strings_add(arena, &request.env, "PATH=/usr/bin:/bin");
    sbx_strings_add(arena, &request.argv, path);
    sbx_strings_extend(arena, &request.argv, sbx_split(arena, words, ' '));
    struct sbx_child_result result;
    struct sbx_error err;
    if (!sbx_child_run(arena, &request, &result, &err))
        return sbx_copy(arena, err.message);
    *said = sbx_one_line(arena, result.out.data);
    if (result.timed_out)
        return "it hangs";
    if (result.exit_code == 0)
        return NULL;
    return result.errors.size ? sbx_one_line(arena, result.errors.data)
                              : sbx_format(arena, "it exits with %u", (unsigned)result.exit_code);
}

json_t *sbx_gather_bubblewrap(struct sbx_examination *exam, struct sbx_error *err)
{
    static const char name[] = "bubblewrap ";
    /* With no policy, nobody knows which folders on PATH a command could have written. */
    const char *path = SYSTEM_BUBBLEWRAP;
    if (!exam->policy && sbx_file_kind(path) == SBX_FILE_ABSENT)
        return sbx_topic_skip(exam, "bubblewrap", "there is no valid policy");
    if (exam->policy && !sbx_bubblewrap_find(exam->arena, exam->policy, &path, err))
        return json_pack("{sn}", "path");

    const char *said = "";
    const char *error = run_bubblewrap(exam->arena, path, "--version", &said);
    if (!error && !sbx_starts_with(said, name))
        error = "it does not answer --version as bubblewrap does";
    const char *version = error ? NULL : said + strlen(name);
    return json_pack("{so so so ss sb}", "path", sbx_json_text(path), "error", sbx_json_text(error),
                     "version", sbx_json_text(version), "least_version",
                     SBX_BUBBLEWRAP_LEAST_VERSION, "too_old",
                     version && strverscmp(version, SBX_BUBBLEWRAP_LEAST_VERSION) < 0);
}

json_t *sbx_gather_kernel(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)exam;
    (void)err;
    /* A kernel that has filters gets as far as reading the missing program. */
    bool has_seccomp =
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL, 0, 0) != 0 && errno == EFAULT;
    int abi = sbx_landlock_abi();
    return json_pack("{sb si sb sb}", "seccomp", has_seccomp, "landlock_abi", abi,
                     "landlock_suffices", abi >= SBX_LANDLOCK_LEAST_ABI, "landlock_guards_sockets",
                     abi >= SBX_LANDLOCK_SOCKET_ABI);
}

/* Null where this kernel has no such setting. */
static json_t *sysctl_number(struct sbx_arena *arena, const char *name)
{
    struct sbx_buffer text = {0};
    struct sbx_error ignored;
    if (!sbx_file_read(arena, sbx_format(arena, "/proc/sys/%s", name), OUTPUT_LIMIT, &text,
                       &ignored))
        return json_null();
    return json_integer(strtoll(text.data, NULL, 10));
}

static const char *container_kind(struct sbx_arena *arena)
{
    if (sbx_env_get(arena, "KUBERNETES_SERVICE_HOST"))
        return "Kubernetes";
    if (sbx_file_kind("/.dockerenv") == SBX_FILE_REGULAR)
        return "Docker";
    if (sbx_file_kind("/run/.containerenv") == SBX_FILE_REGULAR)
        return "Podman";
    return sbx_env_get(arena, "container");
}

json_t *sbx_gather_namespaces(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)err;
    struct sbx_arena *arena = exam->arena;
    const char *error = NULL;
    if (sbx_facts_show(exam, "launch", "check=linux.namespaces")) {
        error = sbx_json_get_text(json_object_get(exam->facts, "launch"), "error");
    } else if (!sbx_facts_show(exam, "launch", "started")) {
        if (!sbx_facts_show(exam, "bubblewrap", "path !error !too_old"))
            return sbx_topic_skip(exam, "namespaces", "there is no working bubblewrap");
        const char *said = NULL;
        error = run_bubblewrap(
            arena, sbx_json_get_text(json_object_get(exam->facts, "bubblewrap"), "path"),
            "--unshare-all --ro-bind / / --proc /proc true", &said);
    }
    return json_pack("{so so so so so}", "error", sbx_json_text(error), "container",
                     sbx_json_text(container_kind(arena)), "max_user_namespaces",
                     sysctl_number(arena, "user/max_user_namespaces"), "unprivileged_userns_clone",
                     sysctl_number(arena, "kernel/unprivileged_userns_clone"),
                     "apparmor_restriction",
                     sysctl_number(arena, "kernel/apparmor_restrict_unprivileged_userns"));
}
