/* An entry of the log is a list of fields that each end in a NUL: an empty one, which ends whatever
 * a full disk has cut short, FORMAT, and then those of `enum field`. Each of those starts with a
 * letter, so that no path can pass for FORMAT. */
#include "sandbox/linux/broker/tie_entries.h"

#include <string.h>
#include <unistd.h>

#define FORMAT "sbx-tie/1"
#define GIVEN '+'

enum field {
    WRITER,
    KIND,
    OWNER,
    PATH,
    BASE,
    ORIGINAL,
    FIELDS,
};

static bool append(const struct sbx_job *job, struct sbx_buffer entries)
{
    int log = (int)job->broker->launch->ties.handle;
    return write(log, entries.data, entries.size) == (ssize_t)entries.size;
}

bool sbx_tie_tell(struct sbx_job *job, struct sbx_tie tie)
{
    if (!job->broker->launch->ties.path)
        return true;
    const char kind[] = {(char)('0' + tie.kind), 0};
    const char *const fields[FIELDS] = {job->broker->run_name, kind, tie.owner, tie.path, tie.base,
                                        tie.original};
    struct sbx_buffer entry = {0};
    sbx_buffer_add(job->arena, &entry, "\0" FORMAT, 1 + sizeof FORMAT);
    for (size_t i = 0; i < FIELDS; i++) {
        const char *field = fields[i] ? sbx_format(job->arena, "%c%s", GIVEN, fields[i]) : "-";
        sbx_buffer_add(job->arena, &entry, field, strlen(field) + 1);
    }
    if (entry.size > SBX_LONGEST_TIE_ENTRY || !append(job, entry))
        return false;
    sbx_buffer_add(job->arena, &job->told, entry.data, entry.size);
    return true;
}

void sbx_tie_entries_repeat(const struct sbx_job *job)
{
    if (job->told.size)
        append(job, job->told);
}

size_t sbx_tie_entries_read(struct sbx_job *job, const char *bytes, size_t size,
                            void (*take)(struct sbx_job *, struct sbx_tie))
{
    const char *fields[FIELDS], *end;
    size_t count = FIELDS, taken = 0;
    for (size_t at = 0; (end = memchr(bytes + at, 0, size - at)) != NULL;) {
        const char *field = bytes + at;
        at = (size_t)(end + 1 - bytes);
        if (!*field || sbx_equal(field, FORMAT)) {
            count = *field ? 0 : FIELDS;
        } else if (count < FIELDS) {
            fields[count++] = *field == GIVEN ? field + 1 : NULL;
            if (count < FIELDS)
                continue;
            taken = at;
            if (fields[KIND] && fields[OWNER] && fields[PATH] &&
                !sbx_equal(fields[WRITER], job->broker->run_name))
                take(job, (struct sbx_tie){(enum sbx_tie_kind)(*fields[KIND] - '0'), fields[OWNER],
                                           fields[PATH], fields[BASE], fields[ORIGINAL]});
        }
    }
    return taken;
}
