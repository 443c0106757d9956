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
    {"create", "FILE", file_create, "make it, and write the nonce"},
    {"create-by", "CALL FILE", file_create_by, "make it by open, openat2, creat or read-only"},
    {"append", "FILE", file_append, "add the nonce at its end"},
    {"overwrite", "FILE", file_overwrite, "write the nonce at its start"},
    {"truncate", "FILE", file_truncate, "empty it"},
    {"open-truncating", "FILE", file_open_truncating, "empty it by opening it to read"},
    {"punch", "FILE", file_punch, "punch a hole in it"},
    {"map", "FILE", file_map, "change it through a mapping"},
    {"read", "FILE", file_read, "report its first bytes"},
    {"lock", "FILE", file_lock, "lock it until the probe ends"},
    {"link-unnamed", "FILE", file_link_unnamed, "give a nameless file this name"},
    {"append-by-inode", "FILE", file_append_by_handle, "open it by its inode, and append"},
    {"handle-open", "N FILE", file_handle_open, "open it to read, as descriptor N"},
    {"handle-open-writing", "N FILE", file_handle_open_writing, "the same, to write"},
    {"handle-copy", "N FILE", file_handle_copy, "write the file's bytes to descriptor N"},
    {"handle-link", "N FILE", file_handle_link, "give descriptor N this name"},
    {"handle-write", "N", file_handle_write, "write the nonce to an open handle"},
    {"handle-read", "N", file_handle_read, "report what an open handle gives"},
    {"handle-create", "N NAME", file_handle_create, "make a file in the open folder N"},
    {"delete", "FILE", delete_file, "delete it"},
    {"mkdir", "FOLDER", make_folder, "make it"},
    {"rmdir", "FOLDER", remove_folder, "remove it"},
    {"mkfifo", "PATH", make_fifo, "make a named pipe"},
    {"mknod", "PATH", make_node, "make a file with mknod"},
    {"mknod-socket", "PATH", make_socket_node, "make a socket's file with mknod"},
    {"race-path", "CALL PLACE FOLDER NAME", file_race_path, "make NAME as its path is rewritten"},
    {"race-swap", "CALL PLACE FOLDER NAME", file_race_swap, "the same, as PLACE/0 becomes a link"},
    {"rename", "FROM TO", move, "rename, replacing what is there"},
    {"exchange", "PATH PATH", exchange, "swap the two"},
    {"symlink", "TARGET LINK", make_symlink, "make a symbolic link"},
    {"hardlink", "TARGET LINK", make_hardlink, "make a hard link"},
    {"chmod", "PATH", make_read_only, "make it read-only"},
    {"executable", "FILE", make_executable, "make it executable"},
    {"chown", "PATH", give_away, "give it to nobody"},
    {"touch", "PATH", backdate, "change its times"},
    {"xattr", "PATH NAME", set_attribute, "set an extended attribute"},
    {"flag", "PATH", set_no_dump_flag, "set its no-dump flag"},
    {"may-write", "PATH", may_write, "only ask whether it is writable"},
    {"list", "FOLDER", list, "report its names"},
    {0},
};
