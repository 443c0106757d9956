#include "fake_win32/file_store.h"

#include "access/inherit.h"
#include "base/file.h"
#include "base/path.h"
#include "fake_win32/host.h"

#include <sddl.h>
#include <string.h>
#include <winternl.h>

#define WINE_USER "S-1-5-21-0-0-0-1000"
#define FOR_ADMINISTRATORS "(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)"
#define USERS_READ "(A;OICI;0x1200a9;;;BU)"

/* As on a client edition of Windows. */
static const char stock_drive[] =
    "O:SYG:SYD:PAI(A;;0x4;;;AU)(A;OICIIO;0xe0010000;;;AU)" FOR_ADMINISTRATORS USERS_READ;
static const struct {
    const char *path;
    const char *sddl;
} stock_folders[] = {
    {"disk/Users", "O:SYG:SYD:PAI" FOR_ADMINISTRATORS USERS_READ "(A;OICI;0x1200a9;;;WD)"},
    {"disk/Users/user", "O:SYG:SYD:P" FOR_ADMINISTRATORS "(A;OICI;FA;;;" WINE_USER ")"},
    {"disk/ProgramData",
     "O:SYG:SYD:PAI(A;OICIIO;GA;;;CO)" FOR_ADMINISTRATORS USERS_READ "(A;CI;0x116;;;BU)"},
    {"disk/Program Files", "O:SYG:SYD:PAI(A;OICIIO;GA;;;CO)" FOR_ADMINISTRATORS USERS_READ},
};

struct sbx_descriptor fake_descriptor_from_pointer(struct sbx_arena *arena,
                                                   PSECURITY_DESCRIPTOR given)
{
    if (!IsValidSecurityDescriptor(given))
        fake_misuse("an invalid security descriptor");
    DWORD size = GetSecurityDescriptorLength(given);
    struct sbx_buffer bytes = {0};
    if (((SECURITY_DESCRIPTOR *)given)->Control & SE_SELF_RELATIVE) {
        sbx_buffer_add(arena, &bytes, given, size);
    } else {
        bytes.data = sbx_alloc(arena, size, 1);
        MakeSelfRelativeSD(given, bytes.data, &size);
    }
    struct sbx_descriptor descriptor;
    struct sbx_error err;
    if (!sbx_descriptor_read(arena, bytes.data, size, &descriptor, &err))
        fake_misuse("%s", err.message);
    return descriptor;
}

struct sbx_descriptor fake_descriptor_from_sddl(struct sbx_arena *arena, const char *sddl)
{
    PSECURITY_DESCRIPTOR parsed;
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorA(sddl, SDDL_REVISION_1, &parsed, NULL))
        fake_misuse("not SDDL: %s", sddl);
    return fake_descriptor_from_pointer(arena, sbx_keep_local(arena, parsed));
}

const char *fake_handle_path(struct sbx_arena *arena, HANDLE file)
{
    /* Wine's GetFinalPathNameByHandleW stops at MAX_PATH. Its object names are \??\ and a path. */
    enum {
        ROOM = 8192
    };
    UNICODE_STRING *name = sbx_alloc(arena, ROOM, 1);
    if (NtQueryObject(file, ObjectNameInformation, name, ROOM, NULL) != 0 || name->Length <= 8)
        fake_misuse("a handle that is not a file's");
    char *path = sbx_narrow_part(arena, name->Buffer + 4, name->Length / sizeof(wchar_t) - 4);
    if (!sbx_path_is_root(path) && sbx_ends_with(path, "\\"))
        path[strlen(path) - 1] = '\0';
    return path;
}

static const char *record_path(struct sbx_arena *arena, const char *path)
{
    const char *identity = fake_host_identity(arena, path);
    return identity ? fake_path(arena, sbx_format(arena, "files/%s", identity)) : NULL;
}

static bool is_folder(struct sbx_arena *arena, const char *path)
{
    DWORD attributes = GetFileAttributesW(sbx_wide_path(arena, path));
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY);
}

static struct sbx_descriptor compose(struct sbx_arena *arena, const char *path,
                                     const struct sbx_sid *owner, const struct sbx_descriptor *wish)
{
    struct sbx_descriptor made = {.has_dacl = true};
    made.owner = wish && wish->owner.revision ? wish->owner : *owner;
    made.group = wish && wish->group.revision ? wish->group : *owner;
    if (wish && (wish->control & SBX_SE_DACL_PROTECTED)) {
        made.control = SBX_SE_DACL_PROTECTED;
        made.has_dacl = wish->has_dacl;
        made.dacl = wish->dacl;
        return made;
    }
    /* Without the flag, as in a stock profile, a given list stands alone, and what is inherited
     * in place of one is not marked. */
    struct sbx_descriptor parent = fake_store_get(arena, sbx_path_parent(arena, path));
    bool merges = (parent.control & SBX_SE_DACL_AUTO_INHERITED) ||
                  fake_switch("inherited entries are always merged and marked");
    if (!merges && wish && wish->has_dacl) {
        made.dacl = wish->dacl;
        return made;
    }
    for (size_t i = 0; wish && i < wish->dacl.count; i++)
        if (!(wish->dacl.items[i].flags & SBX_ACE_INHERITED))
            SBX_APPEND(arena, &made.dacl, wish->dacl.items[i]);
    struct sbx_acl inherited =
        sbx_acl_inherit(arena, &parent.dacl, is_folder(arena, path), &made.owner, &made.group);
    for (size_t i = 0; i < inherited.count; i++) {
        if (!merges)
            inherited.items[i].flags &= (uint8_t)~SBX_ACE_INHERITED;
        SBX_APPEND(arena, &made.dacl, inherited.items[i]);
    }
    made.control = parent.control & SBX_SE_DACL_AUTO_INHERITED;
    return made;
}

static bool read_record(struct sbx_arena *arena, const char *path, struct sbx_descriptor *found)
{
    const char *record = record_path(arena, path);
    struct sbx_buffer bytes;
    struct sbx_error err;
    if (!record || !fake_read(arena, record, &bytes))
        return false;
    if (!sbx_descriptor_read(arena, bytes.data, bytes.size, found, &err))
        fake_misuse("%s: %s", record, err.message);
    return true;
}

static const char *stock_sddl(struct sbx_arena *arena, const char *path)
{
    for (size_t i = 0; i < SBX_COUNT(stock_folders); i++)
        if (sbx_path_equal(path, fake_path(arena, stock_folders[i].path)))
            return stock_folders[i].sddl;
    return sbx_path_is_root(path) ? stock_drive : NULL;
}

struct sbx_descriptor fake_store_get(struct sbx_arena *arena, const char *path)
{
    struct sbx_descriptor found;
    fake_lock();
    if (!read_record(arena, path, &found)) {
        const char *stock = stock_sddl(arena, path);
        struct sbx_sid user;
        sbx_sid_from_text(WINE_USER, &user);
        found = stock ? fake_descriptor_from_sddl(arena, stock) : compose(arena, path, &user, NULL);
    }
    fake_unlock();
    return found;
}

void fake_store_seed(const char *path, const struct sbx_descriptor *descriptor)
{
    struct sbx_arena arena = {0};
    struct sbx_buffer bytes;
    struct sbx_error err;
    if (!sbx_descriptor_write(&arena, descriptor, &bytes, &err))
        fake_misuse("%s", err.message);
    const char *record = record_path(&arena, path);
    fake_lock();
    if (record)
        fake_write(record, bytes.data, bytes.size);
    fake_unlock();
    sbx_arena_free(&arena);
}

static void settle_children(struct sbx_arena *arena, const char *folder)
{
    struct sbx_entries entries = {0};
    struct sbx_error err;
    if (!sbx_folder_list(arena, folder, &entries, &err))
        return;
    for (size_t i = 0; i < entries.count; i++) {
        const char *child = sbx_path_join(arena, folder, entries.items[i].name);
        struct sbx_descriptor descriptor;
        if (entries.items[i].kind == SBX_FILE_LINK || read_record(arena, child, &descriptor))
            continue;
        descriptor = fake_store_get(arena, child);
        fake_store_seed(child, &descriptor);
    }
}

/* Sorts neighbours that differ in their SID or mask alone, which changes nobody's access. */
static struct sbx_descriptor as_stored(struct sbx_arena *arena, struct sbx_descriptor descriptor)
{
    if (!fake_switch("a DACL is stored in another order"))
        return descriptor;
    struct sbx_acl sorted = {.revision = descriptor.dacl.revision};
    for (size_t i = 0; i < descriptor.dacl.count; i++) {
        struct sbx_ace ace = descriptor.dacl.items[i];
        SBX_APPEND(arena, &sorted, ace);
        for (struct sbx_ace *at = &sorted.items[i];
             at > sorted.items && at[-1].type == ace.type && at[-1].flags == ace.flags &&
             at[-1].mask > ace.mask;
             at--) {
            *at = at[-1];
            at[-1] = ace;
        }
    }
    descriptor.dacl = sorted;
    return descriptor;
}

void fake_store_set(const char *path, const struct sbx_descriptor *descriptor)
{
    struct sbx_arena arena = {0};
    fake_lock();
    if (is_folder(&arena, path))
        settle_children(&arena, path);
    struct sbx_descriptor stored = as_stored(&arena, *descriptor);
    fake_store_seed(path, &stored);
    fake_unlock();
    sbx_arena_free(&arena);
}

void fake_store_create(const char *path, const struct sbx_sid *owner,
                       const struct sbx_descriptor *wish)
{
    struct sbx_arena arena = {0};
    struct sbx_descriptor made = as_stored(&arena, compose(&arena, path, owner, wish));
    fake_store_seed(path, &made);
    sbx_arena_free(&arena);
}

struct sbx_descriptor fake_file_descriptor(struct sbx_arena *arena, HANDLE file)
{
    return fake_store_get(arena, fake_handle_path(arena, file));
}
