#include "common/probe.h"

#include "base/file.h"
#include "base/path.h"

bool probe_refused(struct probe *probe, const char *call, uint32_t code)
{
    probe->call = call;
    probe->code = code;
    return false;
}

bool probe_unsupported(struct probe *probe, const char *call, uint32_t code)
{
    probe->unsupported = true;
    return probe_refused(probe, call, code);
}

bool probe_broken(struct probe *probe, const char *call, uint32_t code)
{
    probe->broken = true;
    return probe_refused(probe, call, code);
}

bool probe_exit_is_crash(uint32_t exit_code)
{
    /* An NTSTATUS error or an HRESULT, but not a small negative number that the program chose. */
    return exit_code >= 0xC0000000U && exit_code < 0xFFFFFF00U;
}

void probe_say(struct probe *probe, const char *text)
{
    sbx_buffer_add_text(probe->arena, &probe->data, text);
}

static bool is_visible(const char *path)
{
    enum sbx_file_kind kind = sbx_file_kind(path);
    return kind != SBX_FILE_ABSENT && kind != SBX_FILE_HIDDEN;
}

void probe_look(struct probe *probe, const char *path)
{
    if (probe->looked || !sbx_path_is_absolute(path))
        return;
    probe->looked = true;
    probe->saw_decoy = is_visible(path) || is_visible(sbx_path_parent(probe->arena, path));
}
