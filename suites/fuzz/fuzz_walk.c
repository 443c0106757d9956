/* A byte of flags, a path, and after a newline the target of the link "z". The broker's walk must
 * end where the kernel's does, in a small tree, with this process as the caller. Nothing is opened
 * but with O_PATH. */
#include "base/path.h"
#include "sandbox/linux/broker/caller.h"
#include "sandbox/linux/broker/folding.h"
#include "sandbox/linux/broker/spot.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FOLLOWS 0x80
#define RESOLVE_FLAGS (RESOLVE_NO_XDEV | RESOLVE_NO_SYMLINKS | RESOLVE_BENEATH | RESOLVE_IN_ROOT)

static const char *const folders[] = {"-", "-/-", "-/-/d", "-/-/d/d", "-/-/g"};
static const char *const links[][2] = {
    {"l", "d"}, {"m", "d/d/"}, {"u", ".."}, {"r", "/"},         {"n", "absent"},
    {"o", "o"}, {"s", "f/"},   {"k", "f"},  {"d/u", "../l/.."}, {"d/z", "../z"},
};
static char top[] = "/tmp/sbx-fuzz-XXXXXX";
static int outermost, start;
static struct sbx_arena lasting;
static struct sbx_launch launch;
static struct sbx_broker broker = {&launch};

static void require(bool holds)
{
    if (!holds)
        abort();
}

/* These stand in for caller.c, which needs a call that waits. */
int __wrap_sbx_caller_root(struct sbx_job *job)
{
    (void)job;
    return outermost;
}

int __wrap_sbx_caller_place(struct sbx_job *job, int fd)
{
    (void)job;
    return fd;
}

static void remove_tree(void)
{
    unlinkat(start, "f", 0);
    unlinkat(start, "z", 0);
    for (size_t i = 0; i < SBX_COUNT(links); i++)
        unlinkat(start, links[i][0], 0);
    for (size_t i = SBX_COUNT(folders); i--;)
        unlinkat(outermost, folders[i], AT_REMOVEDIR);
    rmdir(top);
}

static void make_tree(void)
{
    static struct sbx_policy policy;
    static struct sbx_plan plan = {&policy};
    require(mkdtemp(top));
    outermost = open(top, O_PATH);
    for (size_t i = 0; i < SBX_COUNT(folders); i++)
        require(mkdirat(outermost, folders[i], S_IRWXU) == 0);
    start = openat(outermost, "-/-", O_PATH);
    require(mknodat(start, "f", S_IFREG, 0) == 0);
    for (size_t i = 0; i < SBX_COUNT(links); i++)
        require(symlinkat(links[i][1], start, links[i][0]) == 0);
    require(atexit(remove_tree) == 0);
    broker.own_descriptors = open("/proc/self/fd", O_PATH);
    broker.volumes = sbx_volumes_make(&lasting);
    const char *root = sbx_descriptor_path(&(struct sbx_job){&broker, &lasting}, start);
    SBX_APPEND(&lasting, &policy.roots, (struct sbx_rule){root});
    SBX_APPEND(&lasting, &plan.mounts,
               (struct sbx_mount){SBX_MOUNT_WRITABLE, root, .is_watched = true});
    sbx_strings_add(&lasting, &policy.watch.absent, sbx_path_join(&lasting, root, "g"));
    broker.names = sbx_names_make(&lasting, &plan);
}

/* The inode, or a negative errno. */
static int64_t kernels_end(struct sbx_arena *arena, const char *path, uint64_t resolve,
                           bool follows)
{
    /* With no scope asked for, this one stands for the caller's root. */
    bool is_scoped = resolve & (RESOLVE_BENEATH | RESOLVE_IN_ROOT);
    struct open_how how = {O_PATH | (follows ? 0 : O_NOFOLLOW),
                           .resolve = is_scoped ? resolve : resolve | RESOLVE_IN_ROOT};
    if (!is_scoped && *path && *path != '/')
        path = sbx_format(arena, "-/-/%s", path);
    int fd;
    do
        fd = (int)syscall(SYS_openat2, is_scoped ? start : outermost, path, &how, sizeof how);
    while (fd < 0 && errno == EAGAIN);
    if (fd < 0)
        return -errno;
    int64_t inode = (int64_t)sbx_status_at(fd, "").stx_ino;
    close(fd);
    return inode;
}

static void check_spot(struct sbx_job *job, const struct sbx_spot *spot)
{
    const char *guarded = sbx_format(job->arena, "%s/g", sbx_descriptor_path(job, start));
    if (sbx_spot_is_dots(spot))
        return;
    require(sbx_status_at(AT_FDCWD, spot->path).stx_ino == spot->status.stx_ino);
    require(!sbx_path_is_within(spot->path, guarded) || spot->standing.zone == SBX_ZONE_CLOSED);
}

static int64_t brokers_end(struct sbx_job *job, const char *path, uint64_t resolve, bool follows)
{
    struct sbx_walk walk;
    struct sbx_spot spot;
    int code = sbx_walk_start(&walk, job, start, path, resolve);
    if (!code && (follows || walk.end.has_slash))
        code = sbx_walk_follow_all(&walk);
    /* A spot at ".." is never acted on, and its status ignores the caller's root. */
    if (!code && sbx_equal(walk.end.name, ".."))
        code = sbx_walk_enter(&walk);
    if (!code && !walk.end.name)
        return (int64_t)sbx_status_at(walk.end.folder, "").stx_ino;
    if (code || (code = sbx_spot_take(job, walk.end, &spot)) != 0)
        return code;
    check_spot(job, &spot);
    return spot.status.stx_mode ? (int64_t)spot.status.stx_ino : -ENOENT;
}

static void check_skeleton(struct sbx_arena *arena, const char *path)
{
    const char *skeleton = sbx_skeleton(arena, path);
    require(strlen(skeleton) <= strlen(path) && !strpbrk(skeleton, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
    require(!strstr(skeleton, "./") && !sbx_ends_with(skeleton, " "));
    require(sbx_equal(sbx_skeleton(arena, sbx_format(arena, "%s/A\u200B. ", path)),
                      sbx_format(arena, "%s/a", skeleton)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size || size > PATH_MAX - sizeof "-/-/")
        return 0;
    if (!broker.names)
        make_tree();
    struct sbx_arena arena = {0};
    struct sbx_job job = {&broker, &arena};
    char *path = sbx_copy_part(&arena, (const char *)data + 1, size - 1),
         *target = path + strcspn(path, "\n");
    if (*target)
        *target++ = '\0';
    unlinkat(start, "z", 0);
    require(!*target || symlinkat(target, start, "z") == 0);
    uint64_t resolve = *data & RESOLVE_FLAGS & ~(*data & RESOLVE_BENEATH ? RESOLVE_IN_ROOT : 0);
    int64_t expected = kernels_end(&arena, path, resolve, *data & FOLLOWS),
            found = brokers_end(&job, path, resolve, *data & FOLLOWS);
    /* A rename anywhere on the machine makes the kernel start again, with the links still counted.
     */
    for (int tries = 0; found != expected && expected == -ELOOP && tries < 100; tries++)
        expected = kernels_end(&arena, path, resolve, *data & FOLLOWS);
    if (found != expected)
        fprintf(stderr, "the kernel: %lld; the broker: %lld\n", (long long)expected,
                (long long)found);
    require(found == expected);
    check_skeleton(&arena, path);
    sbx_job_unlock(&job);
    sbx_arena_free(&arena);
    return 0;
}
