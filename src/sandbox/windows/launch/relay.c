#include "sandbox/windows/launch/relay.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CURSOR_QUERY "\x1b[6n"
/* A pseudoconsole turns on Win32 key records and focus events. Older ones do not turn them off. */
#define INPUT_MODES_OFF "\x1b[?9001l\x1b[?1004l"

enum {
    IN_STREAM,
    OUT_STREAM,
    ERROR_STREAM,
    STREAMS,
    CHUNK = 4096,
    CTRL_C = 0x03,
    CTRL_Z = 0x1A,
};

/* Belongs to its thread, which may outlive the arena while the console holds it up. */
struct copier {
    HANDLE console;
    HANDLE pipe;
    bool by_lines;
    HANDLE answers; /* the pseudoconsole's input, until it has been told where the cursor is */
};

struct sbx_relay {
    HANDLE own[STREAMS];
    bool is_console[STREAMS];
    DWORD modes[STREAMS]; /* as they were found */
    HANDLE threads[STREAMS];
    bool interactive;
    HANDLE input; /* the pipe to the command, until a thread takes it over */
    struct sbx_terminal_size size;
};

/* Of the thread that reads keys. A process has one console, which one run at a time can read. */
static volatile LONG stopping;

static DWORD end_copier(struct copier *copier)
{
    CloseHandle(copier->pipe);
    if (copier->answers)
        CloseHandle(copier->answers);
    free(copier);
    return 0;
}

static bool put(HANDLE to, const char *bytes, size_t size)
{
    DWORD written = 0;
    return size == 0 || WriteFile(to, bytes, (DWORD)size, &written, NULL);
}

/* A new pseudoconsole asks where the cursor is, and an older one waits for ever for the answer,
 * which not every terminal gives. So sbx gives it. Returns what is left to copy. */
static const char *answer_cursor_query(struct copier *copier, const char *text)
{
    const char *query = copier->answers ? strstr(text, CURSOR_QUERY) : NULL;
    if (!query)
        return text;
    put(copier->console, text, (size_t)(query - text));
    CONSOLE_SCREEN_BUFFER_INFO screen = {0};
    GetConsoleScreenBufferInfo(copier->console, &screen);
    char answer[32];
    (void)snprintf(answer, sizeof answer, "\x1b[%d;%dR",
                   max(screen.dwCursorPosition.Y - screen.srWindow.Top, 0) + 1,
                   screen.dwCursorPosition.X + 1);
    put(copier->answers, answer, strlen(answer));
    CloseHandle(copier->answers);
    copier->answers = NULL;
    return query + strlen(CURSOR_QUERY);
}

static DWORD WINAPI copy_output(void *argument)
{
    struct copier *copier = argument;
    char bytes[CHUNK + 1];
    DWORD size = 0;
    while (ReadFile(copier->pipe, bytes, CHUNK, &size, NULL)) {
        bytes[size] = '\0';
        const char *rest = answer_cursor_query(copier, bytes);
        if (!put(copier->console, rest, size - (size_t)(rest - bytes)))
            break;
    }
    return end_copier(copier);
}

/* Read as UTF-16, because older consoles turn other scripts into NULs when asked for UTF-8. */
static DWORD WINAPI copy_input(void *argument)
{
    struct copier *copier = argument;
    wchar_t text[CHUNK];
    char bytes[3 * CHUNK];
    DWORD held = 0; /* the first half of a surrogate pair, kept for the next round */
    DWORD count = 0;
    while (!stopping && ReadConsoleW(copier->console, text + held, CHUNK - held, &count, NULL)) {
        count += held;
        if (count == 0)
            continue;
        if (copier->by_lines && text[0] == CTRL_Z)
            break;
        held = IS_HIGH_SURROGATE(text[count - 1]);
        int size =
            WideCharToMultiByte(CP_UTF8, 0, text, (int)(count - held), bytes, sizeof bytes, 0, 0);
        text[0] = text[count - 1];
        if (size > 0 && !WriteFile(copier->pipe, bytes, (DWORD)size, &count, NULL))
            break;
    }
    return end_copier(copier);
}

static void restore_modes(const struct sbx_relay *relay)
{
    SetConsoleMode(relay->own[IN_STREAM], relay->modes[IN_STREAM]);
    SetConsoleMode(relay->own[OUT_STREAM], relay->modes[OUT_STREAM]);
}

static void stop(void *argument)
{
    const struct sbx_relay *relay = argument;
    HANDLE reader = relay->threads[IN_STREAM];
    if (reader)
        InterlockedExchange(&stopping, TRUE);
    /* Repeated, since a cancel that comes before the read is lost. */
    for (int tries = 0; reader && tries < 50; tries++) {
        CancelSynchronousIo(reader);
        if (WaitForSingleObject(reader, 10) != WAIT_TIMEOUT)
            break;
    }
    for (int i = 0; i < STREAMS; i++)
        if (relay->threads[i])
            CloseHandle(relay->threads[i]);
    if (relay->input)
        CloseHandle(relay->input);
    if (!relay->interactive)
        return;
    put(relay->own[OUT_STREAM], INPUT_MODES_OFF, strlen(INPUT_MODES_OFF));
    /* What is queued was encoded for the pseudoconsole, and would be noise to the user's shell. */
    if (reader)
        FlushConsoleInputBuffer(relay->own[IN_STREAM]);
    restore_modes(relay);
}

/* Keys and escape sequences then pass untouched. Older consoles cannot do this. */
static bool go_interactive(const struct sbx_relay *relay)
{
    DWORD cooking = ENABLE_LINE_INPUT | ENABLE_ECHO_INPUT | ENABLE_PROCESSED_INPUT;
    DWORD input = (relay->modes[IN_STREAM] & ~cooking) | ENABLE_VIRTUAL_TERMINAL_INPUT;
    DWORD output = relay->modes[OUT_STREAM] | ENABLE_PROCESSED_OUTPUT |
                   ENABLE_VIRTUAL_TERMINAL_PROCESSING | DISABLE_NEWLINE_AUTO_RETURN;
    if (!relay->is_console[IN_STREAM] || !relay->is_console[OUT_STREAM] ||
        !sbx_optional_function(L"kernel32.dll", "CreatePseudoConsole"))
        return false;
    if (SetConsoleMode(relay->own[IN_STREAM], input) &&
        SetConsoleMode(relay->own[OUT_STREAM], output))
        return true;
    restore_modes(relay);
    return false;
}

static bool start_thread(struct sbx_relay *relay, int stream, HANDLE pipe, struct sbx_error *err)
{
    struct copier *copier = malloc(sizeof *copier);
    if (!copier) {
        CloseHandle(pipe);
        return sbx_fail(err, "no memory is left for the console");
    }
    *copier = (struct copier){relay->own[stream], pipe, !relay->interactive, NULL};
    /* Without this copy, the terminal gets the cursor query and has to answer it. */
    if (relay->interactive && stream == OUT_STREAM &&
        !DuplicateHandle(GetCurrentProcess(), relay->input, GetCurrentProcess(), &copier->answers,
                         0, FALSE, DUPLICATE_SAME_ACCESS))
        copier->answers = NULL;
    relay->threads[stream] =
        CreateThread(NULL, 0, stream == IN_STREAM ? copy_input : copy_output, copier, 0, NULL);
    if (relay->threads[stream])
        return true;
    sbx_fail_native(err, GetLastError(), "cannot start a thread for the console");
    end_copier(copier);
    return false;
}

static bool relay_console(struct sbx_relay *relay, int stream, const struct sbx_runner *runner,
                          uint32_t *value, struct sbx_error *err)
{
    HANDLE ends[2];
    if (!CreatePipe(&ends[0], &ends[1], NULL, 0))
        return sbx_fail_native(err, GetLastError(), "cannot create a pipe for the console");
    HANDLE theirs = ends[stream == IN_STREAM ? 0 : 1];
    if (stream == IN_STREAM)
        relay->input = ends[1];
    bool given = (stream == IN_STREAM || start_thread(relay, stream, ends[0], err)) &&
                 sbx_runner_give(runner, theirs, value, err);
    CloseHandle(theirs);
    return given;
}

bool sbx_relay_read_keys(struct sbx_relay *relay, struct sbx_error *err)
{
    HANDLE pipe = relay->input;
    relay->input = NULL;
    if (!pipe)
        return true;
    InterlockedExchange(&stopping, FALSE);
    return start_thread(relay, IN_STREAM, pipe, err);
}

static bool pass_stream(struct sbx_relay *relay, int stream, const struct sbx_runner *runner,
                        struct sbx_start_request *start, struct sbx_error *err)
{
    HANDLE own = relay->own[stream];
    uint32_t *value = &start->streams[stream];
    DWORD flags = 0;
    if (own == INVALID_HANDLE_VALUE || !GetHandleInformation(own, &flags))
        return true;
    if (!relay->is_console[stream])
        return sbx_runner_give(runner, own, value, err);
    if (relay->interactive)
        return stream == ERROR_STREAM ||
               relay_console(relay, stream, runner, &start->terminal[stream], err);
    /* One pipe for both keeps their order. */
    if (stream == ERROR_STREAM && relay->is_console[OUT_STREAM]) {
        *value = start->streams[OUT_STREAM];
        return true;
    }
    return relay_console(relay, stream, runner, value, err);
}

bool sbx_relay_resized(struct sbx_relay *relay, struct sbx_terminal_size *size)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!relay->interactive || !GetConsoleScreenBufferInfo(relay->own[OUT_STREAM], &screen))
        return false;
    size->columns = (uint32_t)(screen.srWindow.Right - screen.srWindow.Left + 1);
    size->rows = (uint32_t)(screen.srWindow.Bottom - screen.srWindow.Top + 1);
    bool changed = size->columns != relay->size.columns || size->rows != relay->size.rows;
    relay->size = *size;
    return changed;
}

struct sbx_relay *sbx_relay_start(struct sbx_arena *arena, const struct sbx_runner *runner,
                                  const intptr_t streams[3], bool may_use_pseudoconsole,
                                  struct sbx_message *request, struct sbx_error *err)
{
    struct sbx_relay *relay = sbx_defer(arena, stop, sbx_alloc(arena, 1, sizeof *relay));
    for (int i = 0; i < STREAMS; i++) {
        relay->own[i] = (HANDLE)streams[i];
        relay->is_console[i] = GetConsoleMode(relay->own[i], &relay->modes[i]);
    }
    relay->interactive = may_use_pseudoconsole && go_interactive(relay);
    sbx_relay_resized(relay, &request->size);
    for (int i = 0; i < STREAMS; i++)
        if (!pass_stream(relay, i, runner, &request->start, err))
            return NULL;
    return relay;
}

bool sbx_relay_interrupt(const struct sbx_relay *relay)
{
    INPUT_RECORD key = {
        .EventType = KEY_EVENT,
        .Event.KeyEvent = {.bKeyDown = TRUE, .wRepeatCount = 1, .uChar.UnicodeChar = CTRL_C},
    };
    DWORD written = 0;
    return relay->interactive && WriteConsoleInputW(relay->own[IN_STREAM], &key, 1, &written);
}

void sbx_relay_drain(const struct sbx_relay *relay)
{
    for (int i = OUT_STREAM; i < STREAMS; i++)
        if (relay->threads[i])
            WaitForSingleObject(relay->threads[i], SBX_RUNNER_PATIENCE_MS);
}
