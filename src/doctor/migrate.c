#include "doctor/migrate.h"

#define DID_NOT_LOOK "the sbx that saved these facts did not look"

static void migrate_linux(json_t *facts)
{
    if (json_object_get(facts, "kernel") && !json_object_get(facts, "surroundings"))
        json_object_set_new(json_object_get(facts, "skipped"), "surroundings",
                            json_string(DID_NOT_LOOK));
    json_object_update_missing_new(
        json_object_get(facts, "kernel"),
        json_pack("{ss}", "broker_obstacle", "the sbx that saved these facts had none"));
    json_t *namespaces = json_object_get(facts, "namespaces");
    bool was_restricted =
        json_integer_value(json_object_get(namespaces, "apparmor_restriction")) == 1 &&
        !sbx_json_get_text(namespaces, "container");
    json_object_update_missing_new(namespaces, json_pack("{ss sn ss?}", "program", "sbx",
                                                         "apparmor_label", "apparmor_obstacle",
                                                         was_restricted ? "restriction" : NULL));
}

static void migrate_network(json_t *facts)
{
    if (json_object_get(facts, "network"))
        return;
    json_object_update_missing_new(json_object_get(facts, "skipped"),
                                   json_pack("{ss}", "network", DID_NOT_LOOK));
    json_object_update_missing_new(json_object_get(facts, "probes"), json_pack("{s[]}", "proxy"));
}

void sbx_facts_migrate(json_t *facts)
{
    migrate_network(facts);
    if (sbx_equal(sbx_json_get_text(facts, "os"), "linux"))
        migrate_linux(facts);
}
