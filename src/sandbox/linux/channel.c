#include "sandbox/linux/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* One description of the launch serves both directions. */
struct codec {
    struct sbx_arena *arena;
    struct sbx_buffer written;
    const char *unread; /* NULL while writing */
};

static void code_bytes(struct codec *codec, void *bytes, size_t size)
{
    if (codec->unread) {
        memcpy(bytes, codec->unread, size);
        codec->unread += size;
    } else {
        sbx_buffer_add(codec->arena, &codec->written, bytes, size);
    }
}

static void *code_array(struct codec *codec, void *items, size_t *count, size_t item_size)
{
    code_bytes(codec, count, sizeof *count);
    return codec->unread ? sbx_alloc(codec->arena, *count + 1, item_size) : items;
}

static void code_text(struct codec *codec, const char **text)
{
    size_t size = *text ? strlen(*text) + 1 : 0;
    code_bytes(codec, &size, sizeof size);
    if (codec->unread) {
        *text = size ? codec->unread : NULL;
        codec->unread += size;
    } else {
        sbx_buffer_add(codec->arena, &codec->written, *text, size);
    }
}

static void code_strings(struct codec *codec, struct sbx_strings *list)
{
    list->items = code_array(codec, (void *)list->items, &list->count, sizeof *list->items);
    for (size_t i = 0; i < list->count; i++)
        code_text(codec, &list->items[i]);
}

static void code_launch(struct codec *codec, struct sbx_launch *launch)
{
    struct sbx_mounts *mounts = &launch->plan.mounts;
    code_bytes(codec, &launch->settings, sizeof launch->settings);
    mounts->items = code_array(codec, mounts->items, &mounts->count, sizeof *mounts->items);
    for (size_t i = 0; i < mounts->count; i++) {
        code_bytes(codec, &mounts->items[i].kind, sizeof mounts->items[i].kind);
        code_text(codec, &mounts->items[i].path);
        code_text(codec, &mounts->items[i].source);
        code_text(codec, &mounts->items[i].stand_in);
    }
    code_strings(codec, &launch->plan.pins);

    code_text(codec, &launch->workspace);
    code_strings(codec, &launch->command);
    code_strings(codec, &launch->env);
    code_strings(codec, &launch->host_namespaces);
    launch->filter.data = code_array(codec, launch->filter.data, &launch->filter.size, 1);
    code_bytes(codec, launch->filter.data, launch->filter.size);
}

bool sbx_channel_send(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent =
            TEMP_FAILURE_RETRY(send(fd, (const char *)bytes + done, size - done, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

bool sbx_channel_receive(int fd, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, (char *)bytes + done, size - done));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

bool sbx_launch_send(struct sbx_arena *arena, int fd, struct sbx_launch launch)
{
    struct codec codec = {.arena = arena};
    code_launch(&codec, &launch);
    return sbx_channel_send(fd, &codec.written.size, sizeof codec.written.size) &&
           sbx_channel_send(fd, codec.written.data, codec.written.size);
}

bool sbx_launch_receive(struct sbx_arena *arena, int fd, struct sbx_launch *launch)
{
    size_t size;
    if (!sbx_channel_receive(fd, &size, sizeof size))
        return false;
    char *bytes = sbx_alloc(arena, size, 1);
    if (!sbx_channel_receive(fd, bytes, size))
        return false;
    struct codec codec = {.arena = arena, .unread = bytes};
    *launch = (struct sbx_launch){0};
    code_launch(&codec, launch);
    return true;
}

sigset_t sbx_forwarded_signals(void)
{
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < SBX_COUNT(numbers); i++)
        sigaddset(&signals, numbers[i]);
    return signals;
}

bool sbx_signal_take(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    return sigtimedwait(&one, NULL, &(struct timespec){0}) == number;
}
