#include "verify/diff_report.h"

#define SCHEMA "sbx-report/1"

static const char *const statuses[] = {"pass", "fail", "known_gap", "skip", "error"};

static bool is_status(const char *text)
{
    for (size_t i = 0; i < SBX_COUNT(statuses); i++) {
        if (sbx_equal(text, statuses[i]))
            return true;
    }
    return false;
}

static bool has_text(const json_t *object, const char *key)
{
    const char *text = sbx_json_get_text(object, key);
    return text && *text;
}

static bool has_object(const json_t *object, const char *key)
{
    return json_is_object(json_object_get(object, key));
}

/* The first field that a result lacks or has with the wrong type, or NULL. */
static const char *missing_field(const json_t *result)
{
    static const char *const texts[] = {"id", "family", "claim", "expect", "status"};
    static const char *const objects[] = {"control", "probe", "witness"};

    for (size_t i = 0; i < SBX_COUNT(texts); i++) {
        if (!has_text(result, texts[i]))
            return texts[i];
    }
    for (size_t i = 0; i < SBX_COUNT(objects); i++) {
        if (!has_object(result, objects[i]))
            return objects[i];
    }
    return NULL;
}

static bool check_header(const json_t *root, const char *name, struct sbx_error *err)
{
    static const char *const objects[] = {"tool", "host", "subject"};

    const char *schema = sbx_json_get_text(root, "schema");
    if (!schema)
        return sbx_fail(err, "%s is not a report: it has no \"schema\"", name);
    if (!sbx_equal(schema, SCHEMA))
        return sbx_fail(err, "%s has the schema \"%s\", not \"" SCHEMA "\"", name, schema);
    for (size_t i = 0; i < SBX_COUNT(objects); i++) {
        if (!has_object(root, objects[i]))
            return sbx_fail(err, "%s has no \"%s\" object", name, objects[i]);
    }
    return true;
}

static bool index_results(struct sbx_saved_report *report, const char *name, struct sbx_error *err)
{
    size_t count = json_array_size(report->results);
    if (count == 0)
        return sbx_fail(err, "%s has no results", name);
    if (count > SBX_SAVED_REPORT_MAX_RESULTS) {
        return sbx_fail(err, "%s has %zu results; the limit is %d", name, count,
                        SBX_SAVED_REPORT_MAX_RESULTS);
    }
    for (size_t i = 0; i < count; i++) {
        json_t *result = json_array_get(report->results, i);
        const char *missing = missing_field(result);
        if (missing)
            return sbx_fail(err, "%s: result %zu has no valid \"%s\"", name, i + 1, missing);

        const char *id = sbx_json_get_text(result, "id");
        const char *status = sbx_json_get_text(result, "status");
        if (!is_status(status))
            return sbx_fail(err, "%s: %s has the unknown status \"%s\"", name, id, status);
        if (json_object_get(report->by_id, id))
            return sbx_fail(err, "%s: the id %s is repeated", name, id);
        if (json_object_set(report->by_id, id, result) != 0)
            return sbx_fail(err, "%s: out of memory", name);
    }
    return true;
}

bool sbx_saved_report_take(struct sbx_arena *arena, const char *name, json_t *root,
                           struct sbx_saved_report *report, struct sbx_error *err)
{
    report->root = root;
    report->results = json_object_get(root, "results");
    report->by_id = sbx_json_keep(arena, json_object());
    if (check_header(root, name, err) && index_results(report, name, err))
        return true;
    return sbx_advise(err, NULL, "Give a whole report, as `sbx verify --output FILE` writes it.");
}

bool sbx_saved_report_load(struct sbx_arena *arena, const char *path,
                           struct sbx_saved_report *report, struct sbx_error *err)
{
    json_t *root;
    return sbx_json_load(arena, path, SBX_SAVED_REPORT_MAX_BYTES, &root, err) &&
           sbx_saved_report_take(arena, path, root, report, err);
}

bool sbx_saved_report_adds_up(const struct sbx_saved_report *report)
{
    const json_t *summary = json_object_get(report->root, "summary");
    for (size_t s = 0; s < SBX_COUNT(statuses); s++) {
        json_int_t count = 0;
        for (size_t i = 0; i < json_array_size(report->results); i++) {
            const json_t *result = json_array_get(report->results, i);
            count += sbx_equal(sbx_json_get_text(result, "status"), statuses[s]);
        }
        if (json_integer_value(json_object_get(summary, statuses[s])) != count)
            return false;
    }
    return true;
}
