#include "sandbox/events.h"

void sbx_tell(struct sbx_events events, enum sbx_event_kind kind, const char *text)
{
    if (events.callback)
        events.callback(events.context, (struct sbx_event){kind, text});
}

void sbx_warn(struct sbx_events events, const char *text)
{
    sbx_tell(events, SBX_EVENT_WARNING, text);
}
