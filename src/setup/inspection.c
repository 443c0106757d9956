#include "setup/inspection.h"

const char *sbx_item_status_name(enum sbx_item_status status)
{
    static const char *const names[] = {
        [SBX_ITEM_PRESENT] = "present", [SBX_ITEM_MISSING] = "missing",
        [SBX_ITEM_WRONG] = "wrong",     [SBX_ITEM_FOREIGN] = "foreign",
        [SBX_ITEM_UNKNOWN] = "unknown", [SBX_ITEM_SKIPPED] = "skipped",
    };
    return names[status];
}

size_t sbx_setup_count(const struct sbx_setup_inspection *inspection, enum sbx_item_status status)
{
    size_t count = 0;
    for (size_t i = 0; i < inspection->count; i++)
        count += inspection->items[i].status == status;
    return count;
}

json_t *sbx_setup_inspection_to_json(const struct sbx_setup_inspection *inspection)
{
    json_t *items = json_array();
    for (size_t i = 0; i < inspection->count; i++) {
        const struct sbx_setup_item *item = &inspection->items[i];
        json_array_append_new(items,
                              json_pack("{s:s, s:o, s:s, s:o, s:I, s:O?, s:b}", "id", item->id,
                                        "title", sbx_json_text(item->title), "status",
                                        sbx_item_status_name(item->status), "detail",
                                        sbx_json_text(item->detail), "code", (json_int_t)item->code,
                                        "facts", item->facts, "optional", item->is_optional));
    }
    return json_pack("{s:b, s:b, s:o}", "allow_loopback", inspection->allow_loopback,
                     "domain_controller", inspection->domain_controller, "items", items);
}
