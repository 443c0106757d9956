#include "cli/learn_file.h"

#include "base/file.h"
#include "base/path.h"
#include "cli/output.h"
#include "doctor/learned.h"

#include <string.h>

bool sbx_learn_claim(struct sbx_arena *arena, const char *typed, struct sbx_policy_flags *flags,
                     struct sbx_error *err)
{
    const char *text = "# sbx run --learn has not finished.\n";
    if (!sbx_output_place(arena, "--learn", typed, flags, &flags->learn_file, err))
        return false;
    const char *path = flags->learn_file;
    enum sbx_file_kind kind = sbx_file_kind(path);
    if (kind == SBX_FILE_REGULAR)
        return sbx_user_may_write(arena, sbx_path_parent(arena, path)) ||
               sbx_fail(err, "cannot replace %s (--learn): its folder is not writable", path);
    bool may_be_stream = kind == SBX_FILE_LINK || kind == SBX_FILE_OTHER;
    return may_be_stream || sbx_file_replace_exactly(path, text, strlen(text), err);
}

bool sbx_learn_check(struct sbx_arena *arena, const struct sbx_policy_flags *flags,
                     const struct sbx_policy *policy, struct sbx_error *err)
{
    const struct sbx_rules *profiles = &policy->given[SBX_OPTION_PROFILE];
    struct sbx_strings used = {0};
    const char *own = flags->learn_file, *other;
    struct sbx_error ignored;
    if (!own || !sbx_path_resolve(arena, own, &own, &ignored) ||
        sbx_file_kind(own) != SBX_FILE_REGULAR)
        return true;
    for (size_t i = 0; i < profiles->count; i++)
        sbx_strings_add(arena, &used, profiles->items[i].path);
    if (policy->config_file)
        sbx_strings_add(arena, &used, policy->config_file);
    if (flags->status_file)
        sbx_strings_add(arena, &used, flags->status_file);
    for (size_t i = 0; i < used.count; i++) {
        if (sbx_path_resolve(arena, used.items[i], &other, &ignored) &&
            sbx_path_equal(own, other)) {
            sbx_fail(err, "--learn would replace %s, which this run uses", own);
            return sbx_advise(err, NULL, "Name another file. --profile can be given twice.");
        }
    }
    return true;
}

bool sbx_learn_save(struct sbx_arena *arena, const char *path, const struct sbx_run_status *status,
                    struct sbx_error *err)
{
    if (!status->denials.is_observed[SBX_DENIED_WRITE] && !status->refusals.count)
        sbx_print_warning("--learn has nothing to go by: refusals cannot be observed here. "
                          "`sbx explain --log FILE` finds them in the command's output");
    const char *text = sbx_learned_profile(arena, status->refusals, &status->denials);
    return sbx_file_replace_exactly(path, text, strlen(text), err);
}
