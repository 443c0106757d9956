/* What a run tells its caller while it lasts. */
#ifndef SBX_SANDBOX_EVENTS_H
#define SBX_SANDBOX_EVENTS_H

enum sbx_event_kind {
    SBX_EVENT_WARNING,
    SBX_EVENT_PROGRESS, /* replaces the last one; with no text, it clears that */
    /* A shell in the sandbox is giving the terminal back to the caller's process group, which it
     * cannot name. It waits until the callback returns. */
    SBX_EVENT_TERMINAL_RETURNED,
};

struct sbx_event {
    enum sbx_event_kind kind;
    const char *text;
};

struct sbx_events {
    void (*callback)(void *context, struct sbx_event event); /* may be NULL */
    void *context;
};

void sbx_tell(struct sbx_events events, enum sbx_event_kind kind, const char *text);
void sbx_warn(struct sbx_events events, const char *text);

#endif
