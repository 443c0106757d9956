#include "verify/diff_report.h"

#include "verify/case.h"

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

static bool adds_up(const struct sbx_saved_report *report)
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

bool sbx_saved_report_take(struct sbx_arena *arena, const char *name, json_t *root,
                           struct sbx_saved_report *report, struct sbx_error *err)
{
    report->root = root;
    report->results = json_object_get(root, "results");
    report->by_id = sbx_json_keep(arena, json_object());
    if (!check_header(root, name, err) || !index_results(report, name, err))
        return sbx_advise(err, NULL,
                          "Give a whole report, as `sbx verify --output FILE` writes it.");
    report->adds_up = adds_up(report);
    return true;
}

bool sbx_saved_report_load(struct sbx_arena *arena, const char *path,
                           struct sbx_saved_report *report, struct sbx_error *err)
{
    json_t *root;
    return sbx_json_load(arena, path, SBX_SAVED_REPORT_MAX_BYTES, &root, err) &&
           sbx_saved_report_take(arena, path, root, report, err);
}

static void add_selected(const struct sbx_saved_report *report, const char *pattern, json_t *ids)
{
    const char *id;
    json_t *result;
    json_object_foreach(report->by_id, id, result)
    {
        if (sbx_pattern_selects(pattern, sbx_json_get_text(result, "family"), id))
            json_object_set_new(ids, id, json_true());
    }
}

static void keep_selected(struct sbx_arena *arena, struct sbx_saved_report *report,
                          const json_t *ids)
{
    json_t *all = report->results;
    report->results = sbx_json_keep(arena, json_array());
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *result = json_array_get(all, i);
        const char *id = sbx_json_get_text(result, "id");
        if (json_object_get(ids, id))
            json_array_append(report->results, result);
        else
            json_object_del(report->by_id, id);
    }
}

bool sbx_saved_reports_select(struct sbx_arena *arena, struct sbx_saved_report *before,
                              struct sbx_saved_report *after, struct sbx_strings patterns,
                              struct sbx_error *err)
{
    if (patterns.count == 0)
        return true;
    json_t *ids = sbx_json_keep(arena, json_object());
    for (size_t i = 0; i < patterns.count; i++) {
        json_t *found = sbx_json_keep(arena, json_object());
        add_selected(before, patterns.items[i], found);
        add_selected(after, patterns.items[i], found);
        if (json_object_size(found) == 0)
            return sbx_fail(err, "--only %s matches no case of either report", patterns.items[i]);
        json_object_update(ids, found);
    }
    keep_selected(arena, before, ids);
    keep_selected(arena, after, ids);
    return true;
}
