/* The part of `sbx setup` that runs as the user. */
#include "setup/setup.h"

#include "access/sid.h"
#include "base/windows/win32.h"
#include "setup/windows/elevation.h"
#include "setup/windows/traces.h"

enum {
    NAME_SIZE = 257
};

static bool look_up_user(struct sbx_arena *arena, const char *name, const char **sid,
                         struct sbx_error *err)
{
    struct sbx_sid found = {0};
    wchar_t domain[NAME_SIZE];
    DWORD sid_size = sizeof found;
    DWORD domain_size = NAME_SIZE;
    SID_NAME_USE use;
    if (!LookupAccountNameW(NULL, sbx_wide(arena, name), &found, &sid_size, domain, &domain_size,
                            &use))
        return sbx_fail_native(err, GetLastError(), "cannot find the user %s", name);
    *sid = sbx_sid_to_text(arena, &found);
    if (use == SidTypeUser)
        return true;
    sbx_fail(err, "%s is not the name of a user", name);
    return sbx_advise(err, NULL, "Write it as COMPUTER\\name or DOMAIN\\name, or give the SID.");
}

struct subject {
    const char *sid;
    bool is_self;
};

/* Another user's record and filters cannot be read back otherwise. */
static bool require_administrator(struct sbx_error *err)
{
    bool elevated = false;
    if (!sbx_is_administrator(&elevated, err))
        return false;
    return elevated || sbx_fail(err, "--user needs a terminal that runs as an administrator");
}

static bool find_subject(struct sbx_arena *arena, const struct sbx_setup_order *order,
                         struct subject *subject, struct sbx_error *err)
{
    PSID own = NULL;
    if (!sbx_current_user_sid(arena, &own, err))
        return false;
    const char *own_sid = sbx_sid_text(arena, own);
    subject->sid = order->user ? order->user : own_sid;
    if (order->user && !sbx_is_personal_sid(arena, order->user) &&
        !look_up_user(arena, order->user, &subject->sid, err))
        return false;
    subject->is_self = sbx_equal(subject->sid, own_sid);
    if (!subject->is_self && !require_administrator(err))
        return false;
    if (order->remove || sbx_is_personal_sid(arena, subject->sid))
        return true;
    sbx_fail(err, "%s is a service's account, which cannot start the runner", subject->sid);
    return sbx_advise(err, NULL, "Name a person with `--user`, or use `--mode unelevated`.");
}

bool sbx_setup_look(struct sbx_arena *arena, const struct sbx_setup_order *order,
                    struct sbx_setup_view *view, struct sbx_error *err)
{
    struct subject subject;
    *view = (struct sbx_setup_view){.applies = true};
    return find_subject(arena, order, &subject, err) &&
           sbx_setup_inspect(arena, subject.is_self ? NULL : subject.sid, order->loopback,
                             &view->machine, err) &&
           (!order->remove || !subject.is_self || sbx_traces_list(arena, &view->traces, err));
}

bool sbx_setup_apply(struct sbx_arena *arena, const struct sbx_setup_order *order,
                     const struct sbx_setup_view *view, struct sbx_error *err)
{
    struct subject subject;
    if (!find_subject(arena, order, &subject, err) ||
        (order->remove && subject.is_self && !sbx_traces_remove(arena, order->progress, err)))
        return false;
    struct sbx_setup_request request = {
        .remove = order->remove,
        .user_sid = subject.sid,
        .allow_loopback = order->loopback == SBX_LOOPBACK_ALLOWED,
        .new_passwords = !order->remove && view->machine.has_refused_password,
    };
    if (!sbx_setup_needs_helper(order, &view->machine) ||
        sbx_helper_run(arena, request, order->warn, err))
        return true;
    if (!err->fix[0])
        sbx_advise(err, NULL,
                   "Once the cause is gone, the same command carries on from here; "
                   "`sbx setup --remove` undoes all of it.");
    return false;
}
