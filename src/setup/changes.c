/* What an order means for a machine, worked out from the inspection alone. */
#include "setup/setup.h"

static bool shows_something(const struct sbx_setup_inspection *machine)
{
    return sbx_setup_count(machine, SBX_ITEM_PRESENT) + sbx_setup_count(machine, SBX_ITEM_WRONG) >
           0;
}

/* What the helper will do about the item, or NULL. */
static const char *verb_for(bool remove, const struct sbx_setup_inspection *machine,
                            const struct sbx_setup_item *item)
{
    /* Removal ends with the folder, which any user sees. So where nothing shows, there is no
     * reason to ask for an administrator. */
    bool hidden_from_user =
        item->code == SBX_ITEM_HIDDEN_CODE && (!remove || shows_something(machine));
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
        const char *verb = verb_for(order->remove, &view->machine, item);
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

static struct sbx_strings not_as_ordered(struct sbx_arena *arena, bool remove,
                                         const struct sbx_setup_inspection *machine, bool excused)
{
    struct sbx_strings lines = {0};
    for (size_t i = 0; i < machine->count; i++) {
        const struct sbx_setup_item *item = &machine->items[i];
        /* Removal promises to leave nothing, so it excuses nothing. */
        if (!is_as_ordered(remove, item->status) && (item->is_optional && !remove) == excused)
            sbx_strings_add(arena, &lines, describe(arena, item));
    }
    return lines;
}

struct sbx_strings sbx_setup_shortfalls(struct sbx_arena *arena,
                                        const struct sbx_setup_order *order,
                                        const struct sbx_setup_view *view)
{
    struct sbx_strings lines = {0};
    sbx_strings_extend(arena, &lines, view->traces);
    sbx_strings_extend(arena, &lines, not_as_ordered(arena, order->remove, &view->machine, false));
    return lines;
}

struct sbx_strings sbx_setup_warnings(struct sbx_arena *arena, const struct sbx_setup_order *order,
                                      const struct sbx_setup_view *view)
{
    return not_as_ordered(arena, order->remove, &view->machine, true);
}

bool sbx_setup_needs_helper(const struct sbx_setup_order *order,
                            const struct sbx_setup_inspection *machine)
{
    for (size_t i = 0; i < machine->count; i++) {
        if (verb_for(order->remove, machine, &machine->items[i]))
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
