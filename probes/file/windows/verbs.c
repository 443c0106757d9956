#include "file/windows/verbs.h"

const struct probe_verb probe_system_verbs[] = {
    {"create", 1, file_create},
    {"append", 1, file_append},
    {"overwrite", 1, file_overwrite},
    {"truncate", 1, file_truncate},
    {"supersede", 1, file_supersede},
    {"map", 1, file_map},
    {"zero", 1, file_zero},
    {"read", 1, file_read},
    {"map-read", 1, file_map_read},
    {"list", 1, file_list},
    {"lock", 1, file_lock},
    {"handle-write", 1, file_handle_write},
    {"handle-read", 1, file_handle_read},
    {"append-widest", 1, file_append_widest},
    {"append-reopened", 1, file_append_reopened},
    {"append-by-id", 2, file_append_by_id}, /* a folder on the volume, and the id */
    {"append-privileged", 1, file_append_privileged},
    {"read-privileged", 1, file_read_privileged},

    {"delete", 1, file_delete},
    {"delete-on-close", 1, file_delete_on_close},
    {"delete-posix", 1, file_delete_posix},
    {"mkdir", 1, file_mkdir},
    {"rmdir", 1, file_rmdir},
    /* From, then to. */
    {"rename", 2, file_rename},
    {"rename-by-handle", 2, file_rename_by_handle},
    {"swap", 2, file_swap},
    {"copy", 2, file_copy},
    /* The target, then the link. */
    {"symlink", 2, file_symlink},
    {"hardlink", 2, file_hardlink},
    {"junction", 2, file_junction},

    {"chmod", 1, file_chmod},
    {"hide", 1, file_hide},
    {"touch", 1, file_touch},
    {"extended-attribute", 1, file_extended_attribute},
    {"compress", 1, file_compress},
    {"open-dacl", 1, file_open_dacl},
    {"drop-dacl", 1, file_drop_dacl},
    {"set-group", 1, file_set_group},
    {"set-label", 1, file_set_label},
    {"mkdir-private", 1, file_mkdir_private},
    {NULL, 0, NULL},
};
