/* What an order means for a machine, worked out from the inspection alone. */
#include "setup/setup.h"

enum {
    ACCESS_DENIED = 5
};

/* What the helper will do about the item, or NULL. */
static const char *verb_for(bool remove, const struct sbx_setup_item *item)
{
    bool hidden_from_user = item->code == ACCESS_DENIED;
    switch (item->status) {
    case SBX_ITEM_PRESENT:
        return remove ? "remove" : NULL;
    case SBX_ITEM_MISSING:
        return remove ? NULL : "create";
    case SBX_ITEM_WRONG:
        return remove ? "remove" : "repair";
    case SBX_ITEM_UNKNOWN:
        /* Removal asks for an administrator only if one would see more. */
        return remove ? (hidden_from_user ? "remove" : NULL) : "check";
    case SBX_ITEM_SKIPPED:
        return hidden_from_user ? (remove ? "remove" : "check") : NULL;
    default:
        return NULL;
    }
}

static const char *describe(struct sbx_arena *arena, const struct sbx_setup_item *item)
{
    return item->detail ? sbx_format(arena, "%s: %s", item->title, item->detail) : item->title;
}

struct sbx_strings sbx_setup_changes(struct sbx_arena *arena, const struct sbx_setup_order *order,
                                     const struct sbx_setup_view *view)
{
    struct sbx_strings lines = {0};
    for (size_t i = 0; i < view->traces.count; i++)
        sbx_strings_add(arena, &lines, sbx_format(arena, "remove %s", view->traces.items[i]));
    for (size_t i = 0; i < view->machine.count; i++) {
        const struct sbx_setup_item *item = &view->machine.items[i];
        const char *verb = verb_for(order->remove, item);
        bool with_reason = !order->remove && item->status == SBX_ITEM_WRONG;
        if (verb)
            sbx_strings_add(arena, &lines,
                            sbx_format(arena, "%s %s", verb,
                                       with_reason ? describe(arena, item) : item->title));
    }
    return lines;
}

static bool is_as_ordered(bool remove, enum sbx_item_status status)
{
    if (status == SBX_ITEM_SKIPPED)
        return true;
    return remove ? status == SBX_ITEM_MISSING || status == SBX_ITEM_FOREIGN
                  : status == SBX_ITEM_PRESENT;
}

struct sbx_strings sbx_setup_shortfalls(struct sbx_arena *arena,
                                        const struct sbx_setup_order *order,
                                        const struct sbx_setup_view *view)
{
    struct sbx_strings lines = {0};
    sbx_strings_extend(arena, &lines, view->traces);
    for (size_t i = 0; i < view->machine.count; i++) {
        if (!is_as_ordered(order->remove, view->machine.items[i].status))
            sbx_strings_add(arena, &lines, describe(arena, &view->machine.items[i]));
    }
    return lines;
}

bool sbx_setup_needs_helper(const struct sbx_setup_order *order,
                            const struct sbx_setup_inspection *machine)
{
    for (size_t i = 0; i < machine->count; i++) {
        if (verb_for(order->remove, &machine->items[i]))
            return true;
    }
    return false;
}

bool sbx_setup_may_install(const struct sbx_setup_inspection *machine, struct sbx_error *err)
{
    if (machine->domain_controller) {
        sbx_fail(err, "this machine is a domain controller, where the sandbox accounts would be "
                      "accounts of the whole domain");
        return sbx_advise(err, NULL, "Use another machine, or `--mode unelevated`.");
    }
    for (size_t i = 0; i < machine->count; i++) {
        if (machine->items[i].status == SBX_ITEM_FOREIGN) {
            sbx_fail(err, "%s", machine->items[i].detail);
            return sbx_advise(err, NULL,
                              "sbx will not touch it. Have an administrator rename or delete it, "
                              "then run `sbx setup` again.");
        }
    }
    return true;
}
