#include "sandbox/windows/files/reserve.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "cache/furnish.h"
#include "policy/placeholder.h"
#include "policy/rules.h"
#include "sandbox/windows/files/placeholders.h"

struct sbx_reservation sbx_reservation_wanted(struct sbx_arena *arena,
                                              const struct sbx_policy *policy, const char *temp)
{
    struct sbx_reservation reservation = {.temp = temp};
    for (size_t i = 0; i < policy->protected_paths.count; i++) {
        const char *path = policy->protected_paths.items[i].path;
        if (sbx_file_kind(path) == SBX_FILE_ABSENT ||
            sbx_placeholder_look(path) != SBX_NO_PLACEHOLDER)
            sbx_strings_add(arena, &reservation.placeholders, path);
    }
    return reservation;
}

const char *sbx_reservation_obstacle(const struct sbx_reservation *reservation, const char *root)
{
    for (size_t i = 0; i < reservation->refused.count; i++)
        if (sbx_path_is_within(reservation->refused.items[i].path, root))
            return reservation->refused.items[i].reason;
    return NULL;
}

static bool take_placeholders(struct sbx_arena *holds, const struct sbx_applier *applier,
                              const struct sbx_sid *group, struct sbx_reservation *reservation,
                              struct sbx_error *err)
{
    if (!sbx_store_lock(&applier->store, SBX_LOCK_LEDGER, err))
        return false;
    enum sbx_placement placement = SBX_PLACED;
    for (size_t i = 0; i < reservation->placeholders.count && placement != SBX_PLACE_FAILED; i++) {
        const char *path = reservation->placeholders.items[i];
        placement = sbx_placeholder_take(holds, applier, path, group, err);
        if (placement == SBX_PLACE_REFUSED)
            SBX_APPEND(holds, &reservation->refused,
                       (struct sbx_unreserved_name){path, sbx_copy(holds, err->message)});
    }
    sbx_store_unlock(&applier->store, SBX_LOCK_LEDGER);
    return placement != SBX_PLACE_FAILED;
}

/* Leaves *sid as it is unless the command may write the workspace as a root. */
static bool find_workspace_sid(const struct sbx_grants_request *request,
                               const struct sbx_reservation *reservation, struct sbx_sid *sid,
                               struct sbx_error *err)
{
    const char *path = request->policy->workspace;
    if (!sbx_rules_exact(request->policy->roots, path) ||
        sbx_reservation_obstacle(reservation, path))
        return true;
    struct sbx_arena handles = {0};
    struct sbx_object folder;
    bool opened =
        sbx_object_open_resolved(&handles, &(struct sbx_object_request){path}, &folder, err);
    sbx_arena_free(&handles);
    if (!opened)
        return sbx_advise_ownership(path, err);
    *sid = sbx_grant_sid(&(struct sbx_grant){SBX_GRANT_ROOT, path, folder.id},
                         &request->identity.user);
    return true;
}

/* Its SID is synthetic, so that removal knows it on a file that was moved out of the folder. */
static bool make_temp(struct sbx_arena *holds, const struct sbx_grants_request *request,
                      struct sbx_reservation *reservation, struct sbx_error *err)
{
    struct sbx_grant unique = {SBX_GRANT_TEMP};
    struct sbx_sid workspace = {0};
    if (!sbx_random(unique.id.file, sizeof unique.id.file, err) ||
        !find_workspace_sid(request, reservation, &workspace, err))
        return false;
    reservation->temp_sid = sbx_grant_sid(&unique, &request->identity.user);
    struct sbx_descriptor descriptor = {.control = SBX_SE_DACL_PROTECTED,
                                        .has_dacl = true,
                                        .dacl = sbx_private_temp_entries(holds, &request->identity,
                                                                         &reservation->temp_sid,
                                                                         &workspace)};
    struct sbx_object_request creation = {reservation->temp,
                                          .access = READ_CONTROL | FILE_LIST_DIRECTORY,
                                          .hold = true, .new_folder = &descriptor};
    struct sbx_object folder;
    return sbx_object_open(holds, &creation, &folder, err) &&
           sbx_object_read_back(holds, &folder, &descriptor.dacl, err);
}

bool sbx_reservation_make(struct sbx_arena *holds, const struct sbx_applier *applier,
                          const struct sbx_grants_request *request,
                          struct sbx_reservation *reservation, struct sbx_error *err)
{
    return (!request->policy->cache || sbx_cache_furnish(request->policy, err)) &&
           take_placeholders(holds, applier, &request->identity.group, reservation, err) &&
           (!reservation->temp || make_temp(holds, request, reservation, err));
}
