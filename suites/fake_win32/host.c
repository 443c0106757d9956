#include "fake_win32/host.h"

#include <inttypes.h>
#include <string.h>

/* Of Linux on x86-64. */
enum {
    CALL_READ = 0,
    CALL_WRITE = 1,
    CALL_OPEN = 2,
    CALL_CLOSE = 3,
    CALL_LSEEK = 8,
    CALL_FLOCK = 73,
    CALL_UNLINK = 87,
    CALL_STATX = 332,
    TO_CREATE = 0x41,
    TO_TRUNCATE = 0x200,
    TO_APPEND = 0x400,
    CLOSE_ON_EXEC = 0x80000,
    FROM_HERE = 1,
    EXCLUSIVE = 2,
    UNLOCKED = 8,
    INTERRUPTED = -4,
    WANT_INODE_AND_BIRTH = 0x900,
};

static int64_t call(int64_t number, int64_t first, int64_t second, int64_t third, int64_t fourth,
                    int64_t fifth)
{
    register int64_t in_r10 __asm__("r10") = fourth;
    register int64_t in_r8 __asm__("r8") = fifth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(in_r10), "r"(in_r8)
                     : "rcx", "r11", "memory");
    return number;
}

static intptr_t host_path(struct sbx_arena *arena, const char *path)
{
    typedef char *(CDECL * converter)(const wchar_t *);
    converter convert = (converter)fake_real(L"kernel32.dll", "wine_get_unix_file_name");
    return (intptr_t)sbx_keep_local(arena, convert(sbx_wide_path(arena, path)));
}

/* Wine reads a whole folder to find that a name is not in it, and each faked call looks for absent
 * files of the machine. So it converts only the machine's folder, once. */
static intptr_t own_path(struct sbx_arena *arena, const char *path)
{
    static const char *_Atomic on_host;
    if (!on_host)
        on_host = strdup((const char *)host_path(arena, fake_path(arena, "")));
    const char *machine = sbx_format(arena, "%s\\", fake_path(arena, ""));
    if (!sbx_starts_with(path, machine))
        return host_path(arena, path);
    struct sbx_strings names = sbx_split(arena, path + strlen(machine), '\\');
    return (intptr_t)sbx_format(arena, "%s/%s", on_host, sbx_join(arena, names, "/"));
}

static int64_t open_file(const char *path, int flags)
{
    DWORD last_error = GetLastError();
    struct sbx_arena arena = {0};
    int64_t file = call(CALL_OPEN, own_path(&arena, path), flags | CLOSE_ON_EXEC, 0666, 0, 0);
    sbx_arena_free(&arena);
    SetLastError(last_error);
    if (file < 0 && flags)
        fake_misuse("cannot open %s", path);
    return file;
}

bool fake_read(struct sbx_arena *arena, const char *path, struct sbx_buffer *content)
{
    int64_t file = open_file(path, 0);
    if (file < 0)
        return false;
    *content = (struct sbx_buffer){0};
    char chunk[4096];
    for (int64_t size = 1; size > 0;) {
        size = call(CALL_READ, file, (intptr_t)chunk, sizeof chunk, 0, 0);
        if (size < 0)
            fake_misuse("cannot read %s", path);
        sbx_buffer_add(arena, content, chunk, (size_t)size);
    }
    call(CALL_CLOSE, file, 0, 0, 0, 0);
    return true;
}

static size_t put(const char *path, int flags, const void *bytes, size_t size)
{
    int64_t file = open_file(path, TO_CREATE | flags);
    if (call(CALL_WRITE, file, (intptr_t)bytes, (int64_t)size, 0, 0) != (int64_t)size)
        fake_misuse("cannot write %s", path);
    int64_t end = call(CALL_LSEEK, file, 0, FROM_HERE, 0, 0);
    call(CALL_CLOSE, file, 0, 0, 0, 0);
    return (size_t)end;
}

void fake_write(const char *path, const void *bytes, size_t size)
{
    put(path, TO_TRUNCATE, bytes, size);
}

size_t fake_host_append(const char *path, const void *bytes, size_t size)
{
    return put(path, TO_APPEND, bytes, size);
}

bool fake_host_unlink(const char *path)
{
    struct sbx_arena arena = {0};
    bool is_gone = call(CALL_UNLINK, host_path(&arena, path), 0, 0, 0, 0) == 0;
    sbx_arena_free(&arena);
    return is_gone;
}

void fake_host_lock(bool take)
{
    static int64_t file = -1;
    if (file < 0) {
        struct sbx_arena arena = {0};
        file = open_file(fake_path(&arena, "lock"), TO_CREATE);
        sbx_arena_free(&arena);
    }
    while (call(CALL_FLOCK, file, take ? EXCLUSIVE : UNLOCKED, 0, 0, 0) == INTERRUPTED)
        continue;
}

/* Wine's file ID is the inode number, which Linux hands to the next new file, whereas NTFS does not
 * repeat an ID. The birth time tells the two files apart. */
const char *fake_host_identity(struct sbx_arena *arena, const char *path)
{
    enum {
        INODE = 4,
        BIRTH_SECONDS = 10,
        BIRTH_NANOSECONDS = 11,
    };
    uint64_t facts[32] = {0};
    if (call(CALL_STATX, 0, host_path(arena, path), 0, WANT_INODE_AND_BIRTH, (intptr_t)facts) != 0)
        return NULL;
    return sbx_format(arena, "%" PRIx64 "-%" PRIx64 "-%" PRIx64, facts[INODE], facts[BIRTH_SECONDS],
                      facts[BIRTH_NANOSECONDS]);
}
