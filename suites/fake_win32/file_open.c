/* Opening and creating files: the access check, and the descriptor of what is new. */
#include "fake_win32/file_store.h"

#include "access/inherit.h"
#include "base/path.h"
#include "sandbox/windows/files/native.h"

#define ACCESS_DENIED ((NTSTATUS)0xC0000022)
#define INVALID_OWNER ((NTSTATUS)0xC000005A)

static struct sbx_token chosen_token;

void fake_set_file_token(const struct sbx_token *token)
{
    chosen_token = *token;
}

struct sbx_token fake_file_token(struct sbx_arena *arena)
{
    if (chosen_token.enabled.count)
        return chosen_token;
    static const uint32_t wine_user[] = {21, 0, 0, 0, 1000};
    struct sbx_token token = {0};
    SBX_APPEND(arena, &token.enabled, sbx_sid_make(5, wine_user, SBX_COUNT(wine_user)));
    SBX_APPEND(arena, &token.enabled, sbx_sid_everyone);
    SBX_APPEND(arena, &token.enabled, sbx_sid_users);
    SBX_APPEND(arena, &token.enabled, sbx_sid_authenticated_users);
    SBX_APPEND(arena, &token.enabled, sbx_sid_interactive);
    return token;
}

static bool grants(const struct sbx_descriptor *descriptor, const struct sbx_token *token,
                   uint32_t access)
{
    return sbx_access_check(descriptor, token, access, &sbx_file_mapping).verdict ==
           SBX_ACCESS_ALLOWED;
}

bool fake_file_allows(const char *path, const struct sbx_token *token, uint32_t access)
{
    struct sbx_arena arena = {0};
    bool exists = GetFileAttributesW(sbx_wide_path(&arena, path)) != INVALID_FILE_ATTRIBUTES;
    struct sbx_descriptor own = fake_store_get(&arena, path);
    bool allowed = grants(&own, token, access);
    if (!allowed) {
        /* NTFS grants these two for a right on the parent. */
        struct sbx_descriptor parent = fake_store_get(&arena, sbx_path_parent(&arena, path));
        if (grants(&parent, token, FILE_LIST_DIRECTORY))
            access &= ~FILE_READ_ATTRIBUTES;
        if (grants(&parent, token, FILE_DELETE_CHILD))
            access &= ~DELETE;
        allowed = access == 0 || grants(&own, token, access);
    }
    sbx_arena_free(&arena);
    return exists && allowed;
}

static bool may_open(struct sbx_arena *arena, const char *path, uint32_t access)
{
    struct sbx_token token = fake_file_token(arena);
    return fake_file_allows(path, &token, access);
}

static void note_creation(struct sbx_arena *arena, const char *path, PSECURITY_DESCRIPTOR given,
                          const char *call)
{
    struct sbx_descriptor wish = {0};
    if (given)
        wish = fake_descriptor_from_pointer(arena, given);
    fake_store_create(path, &fake_file_token(arena).enabled.items[0], &wish);
    fake_changed(call);
}

/* What a creator may not ask for: another's name as the owner; or, where the folder passes on
 * OWNER RIGHTS, a DACL that it would not be allowed to set afterwards. */
static NTSTATUS judge_wish(const char *path, PSECURITY_DESCRIPTOR given, bool is_folder)
{
    if (!given)
        return 0;
    struct sbx_arena arena = {0};
    struct sbx_token token = fake_file_token(&arena);
    struct sbx_descriptor wish = fake_descriptor_from_pointer(&arena, given);
    struct sbx_descriptor parent = fake_store_get(&arena, sbx_path_parent(&arena, path));
    struct sbx_descriptor plain = {.owner = token.enabled.items[0], .has_dacl = true};
    plain.dacl = sbx_acl_inherit(&arena, &parent.dacl, is_folder, &plain.owner, &plain.owner);
    bool limits_owner = false;
    for (size_t i = 0; i < plain.dacl.count; i++)
        limits_owner |= sbx_sid_equal(&plain.dacl.items[i].sid, &sbx_sid_owner_rights);
    NTSTATUS status = 0;
    if (wish.owner.revision && !sbx_sids_contain(token.enabled, &wish.owner))
        status = INVALID_OWNER;
    else if (wish.has_dacl && limits_owner && !grants(&plain, &token, WRITE_DAC) &&
             !fake_switch("OWNER RIGHTS does not bind a creator"))
        status = ACCESS_DENIED;
    sbx_arena_free(&arena);
    return status;
}

static bool may_create(const wchar_t *name, PSECURITY_DESCRIPTOR given, bool is_folder)
{
    struct sbx_arena arena = {0};
    NTSTATUS status = judge_wish(sbx_narrow_path(&arena, name), given, is_folder);
    sbx_arena_free(&arena);
    SetLastError(RtlNtStatusToDosError(status));
    return status == 0;
}

static const char *named_path(struct sbx_arena *arena, const OBJECT_ATTRIBUTES *attributes)
{
    const UNICODE_STRING *name = attributes->ObjectName;
    const char *text = sbx_narrow_part(arena, name->Buffer, name->Length / sizeof(wchar_t));
    if (attributes->RootDirectory)
        return sbx_path_join(arena, fake_handle_path(arena, attributes->RootDirectory), text);
    if (!sbx_starts_with(text, "\\??\\"))
        fake_misuse("NtCreateFile needs an NT path, not %s", text);
    return text + 4;
}

static NTSTATUS NTAPI fake_NtCreateFile(HANDLE *file, ACCESS_MASK access,
                                        OBJECT_ATTRIBUTES *attributes, IO_STATUS_BLOCK *io,
                                        LARGE_INTEGER *size, ULONG file_attributes, ULONG share,
                                        ULONG disposition, ULONG options, void *ea, ULONG ea_size)
{
    if (fake_fails("NtCreateFile"))
        return FAKE_STATUS;
    if ((options & FILE_SYNCHRONOUS_IO_NONALERT) && !(access & SYNCHRONIZE))
        fake_misuse("a synchronous handle needs SYNCHRONIZE");
    struct sbx_arena arena = {0};
    OBJECT_ATTRIBUTES plain = *attributes;
    plain.SecurityDescriptor = NULL;
    uint32_t add = options & FILE_DIRECTORY_FILE ? FILE_ADD_SUBDIRECTORY : FILE_ADD_FILE;
    const char *path = named_path(&arena, attributes);
    fake_lock();
    NTSTATUS status = fake_file_trouble(path);
    if (status == 0 && disposition == FILE_CREATE)
        status =
            may_open(&arena, sbx_path_parent(&arena, path), add)
                ? judge_wish(path, attributes->SecurityDescriptor, options & FILE_DIRECTORY_FILE)
                : ACCESS_DENIED;
    if (status == 0)
        status =
            FAKE_REAL(L"ntdll.dll", NtCreateFile)(file, access, &plain, io, size, file_attributes,
                                                  share, disposition, options, ea, ea_size);
    if (status == 0 && io->Information == FILE_CREATED) {
        note_creation(&arena, fake_handle_path(&arena, *file), attributes->SecurityDescriptor,
                      "NtCreateFile");
    } else if (status == 0 && !may_open(&arena, fake_handle_path(&arena, *file), access)) {
        CloseHandle(*file);
        status = ACCESS_DENIED;
    }
    fake_unlock();
    sbx_arena_free(&arena);
    return status;
}
FAKE_IMPORT(NtCreateFile);

/* Only calls that concern security are counted and checked. */
static HANDLE WINAPI fake_CreateFileW(LPCWSTR name, DWORD access, DWORD share,
                                      SECURITY_ATTRIBUTES *attributes, DWORD disposition,
                                      DWORD flags, HANDLE template)
{
    PSECURITY_DESCRIPTOR given = attributes ? attributes->lpSecurityDescriptor : NULL;
    bool concerned = given || (access & (WRITE_DAC | WRITE_OWNER));
    if (concerned && fake_fails("CreateFileW"))
        return INVALID_HANDLE_VALUE;
    if (given && disposition == CREATE_NEW && !may_create(name, given, false))
        return INVALID_HANDLE_VALUE;
    SECURITY_ATTRIBUTES plain = {sizeof plain, NULL, attributes && attributes->bInheritHandle};
    HANDLE file = FAKE_REAL(L"kernel32.dll", CreateFileW)(name, access, share, &plain, disposition,
                                                          flags, template);
    if (!concerned || file == INVALID_HANDLE_VALUE || !fake_is_file(file))
        return file;

    DWORD error = GetLastError();
    struct sbx_arena arena = {0};
    const char *path = fake_handle_path(&arena, file);
    if (disposition != OPEN_EXISTING && error != ERROR_ALREADY_EXISTS) {
        note_creation(&arena, path, given, "CreateFileW");
    } else if (!may_open(&arena, path, access)) {
        CloseHandle(file);
        file = INVALID_HANDLE_VALUE;
        error = ERROR_ACCESS_DENIED;
    }
    sbx_arena_free(&arena);
    SetLastError(error);
    return file;
}
FAKE_IMPORT(CreateFileW);

static BOOL WINAPI fake_CreateDirectoryW(LPCWSTR name, SECURITY_ATTRIBUTES *attributes)
{
    PSECURITY_DESCRIPTOR given = attributes ? attributes->lpSecurityDescriptor : NULL;
    if (given && (fake_fails("CreateDirectoryW") || !may_create(name, given, true)))
        return FALSE;
    struct sbx_arena arena = {0};
    name = fake_redirected(&arena, name);
    BOOL made = FAKE_REAL(L"kernel32.dll", CreateDirectoryW)(name, NULL);
    DWORD error = GetLastError();
    if (made && given)
        note_creation(&arena, sbx_narrow_path(&arena, name), given, "CreateDirectoryW");
    sbx_arena_free(&arena);
    SetLastError(error);
    return made;
}
FAKE_IMPORT(CreateDirectoryW);

/* The last step of replacing a state file, and so a point at which to fail or to end. */
static BOOL WINAPI fake_MoveFileExW(LPCWSTR from, LPCWSTR to, DWORD flags)
{
    if (fake_fails("MoveFileExW") || !FAKE_REAL(L"kernel32.dll", MoveFileExW)(from, to, flags))
        return FALSE;
    fake_changed("MoveFileExW");
    return TRUE;
}
FAKE_IMPORT(MoveFileExW);
