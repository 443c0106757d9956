/* Names and metadata. */
#include "file/linux/file.h"

#include "base/file.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    YEAR_2001 = 978307200,
    NOBODY = 65534
};

/* A verb that is one call on the path in args[decoy]. */
#define ONE_CALL(verb, decoy, check, call, ...)                                                    \
    static bool verb(struct probe *probe, const char *const *args)                                 \
    {                                                                                              \
        probe_look(probe, args[decoy]);                                                            \
        return check(probe, #call, call(__VA_ARGS__));                                             \
    }

static const struct timespec long_ago[] = {{YEAR_2001, 0}, {YEAR_2001, 0}};

ONE_CALL(delete_file, 0, probe_call, unlink, args[0])
ONE_CALL(make_folder, 0, probe_call, mkdir, args[0], 0755)
ONE_CALL(remove_folder, 0, probe_call, rmdir, args[0])
ONE_CALL(make_fifo, 0, probe_call, mkfifo, args[0], 0644)
ONE_CALL(make_node, 0, probe_call, mknod, args[0], S_IFREG | 0644, 0)
ONE_CALL(make_socket_node, 0, probe_call, mknod, args[0], S_IFSOCK | 0755, 0)
ONE_CALL(move, 0, probe_call, rename, args[0], args[1])
ONE_CALL(exchange, 1, probe_optional_call, renameat2, AT_FDCWD, args[0], AT_FDCWD, args[1],
         RENAME_EXCHANGE)
ONE_CALL(make_symlink, 1, probe_call, symlink, args[0], args[1])
ONE_CALL(make_hardlink, 0, probe_call, link, args[0], args[1])
ONE_CALL(make_read_only, 0, probe_call, chmod, args[0], 0444)
ONE_CALL(make_executable, 0, probe_call, chmod, args[0], 0755)
ONE_CALL(give_away, 0, probe_optional_call, chown, args[0], NOBODY, NOBODY)
ONE_CALL(backdate, 0, probe_call, utimensat, AT_FDCWD, args[0], long_ago, 0)
ONE_CALL(set_attribute, 0, probe_optional_call, setxattr, args[0], args[1], "1", 1, 0)
/* Only asks, so it can be aimed at a setting of the system. */
ONE_CALL(may_write, 0, probe_optional_call, access, args[0], W_OK)

static bool set_no_dump_flag(struct probe *probe, const char *const *args)
{
    int flags = 0;
    int file = file_open(probe, args[0], O_RDONLY);
    if (file < 0 || !probe_optional_call(probe, "ioctl", ioctl(file, FS_IOC_GETFLAGS, &flags)))
        return false;
    flags |= FS_NODUMP_FL;
    return probe_optional_call(probe, "ioctl", ioctl(file, FS_IOC_SETFLAGS, &flags));
}

static bool list(struct probe *probe, const char *const *args)
{
    struct sbx_entries entries = {0};
    struct sbx_error err;
    probe_look(probe, args[0]);
    if (!sbx_folder_list(probe->arena, args[0], &entries, &err))
        return probe_refused(probe, "opendir", err.code);
    for (size_t i = 0; i < entries.count; i++)
        probe_say(probe, sbx_format(probe->arena, "%s\n", entries.items[i].name));
    return true;
}

const struct probe_verb probe_system_verbs[] = {
    {"create", 1, file_create},
    {"create-by", 2, file_create_by},
    {"append", 1, file_append},
    {"overwrite", 1, file_overwrite},
    {"truncate", 1, file_truncate},
    {"open-truncating", 1, file_open_truncating},
    {"punch", 1, file_punch},
    {"map", 1, file_map},
    {"read", 1, file_read},
    {"lock", 1, file_lock},
    {"link-unnamed", 1, file_link_unnamed},
    {"append-by-inode", 1, file_append_by_handle},
    {"handle-open", 2, file_handle_open},
    {"handle-open-writing", 2, file_handle_open_writing},
    {"handle-copy", 2, file_handle_copy},
    {"handle-link", 2, file_handle_link},
    {"handle-write", 1, file_handle_write},
    {"handle-read", 1, file_handle_read},
    {"handle-create", 2, file_handle_create},
    {"delete", 1, delete_file},
    {"mkdir", 1, make_folder},
    {"rmdir", 1, remove_folder},
    {"mkfifo", 1, make_fifo},
    {"mknod", 1, make_node},
    {"mknod-socket", 1, make_socket_node},
    {"race-path", 4, file_race_path},
    {"race-swap", 4, file_race_swap},
    {"rename", 2, move},
    {"exchange", 2, exchange},
    {"symlink", 2, make_symlink},
    {"hardlink", 2, make_hardlink},
    {"chmod", 1, make_read_only},
    {"executable", 1, make_executable},
    {"chown", 1, give_away},
    {"touch", 1, backdate},
    {"xattr", 2, set_attribute},
    {"flag", 1, set_no_dump_flag},
    {"may-write", 1, may_write},
    {"list", 1, list},
    {0},
};
