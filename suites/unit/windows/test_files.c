#include "unit/windows/scratch.h"

#include "base/path.h"
#include "base/system.h"
#include "base/windows/exact.h"
#include "base/windows/listing.h"
#include "policy/credentials.h"

#include <string.h>

static const char *extended(const char *path)
{
    return sbx_narrow(&here.arena, sbx_wide_path(&here.arena, path));
}

static const char *resolved(const char *path)
{
    assert_works(sbx_path_resolve(&here.arena, path, &path, &here.err));
    return path;
}

static void roots_are_drives_and_shares(void **state)
{
    (void)state;
    assert_int_equal(sbx_path_root_length("c:/x"), 3);
    assert_int_equal(sbx_path_root_length("\\\\server\\share\\x"), 14);
    const char *relative[] = {"", "C:", "C:x", "\\x", "\\\\server", "\\\\server\\", "1:\\"};
    for (size_t i = 0; i < SBX_COUNT(relative); i++)
        assert_int_equal(sbx_path_root_length(relative[i]), 0);
}

static void a_tail_with_no_drive_counts_from_the_root(void **state)
{
    (void)state;
    assert_string_equal(sbx_path_join(&here.arena, "C:\\a\\b", "\\x"), "C:\\x");
    assert_string_equal(sbx_path_join(&here.arena, "C:\\a", "/dev/null"), "C:\\dev\\null");
    assert_string_equal(sbx_path_join(&here.arena, "\\\\s\\h\\a", "\\x"), "\\\\s\\h\\x");
}

static void home_takes_the_credentials_along(void **state)
{
    (void)state;
    assert_true(SetEnvironmentVariableW(L"HOME", L"D:\\home"));
    struct sbx_strings none = {0}, paths = {0};
    struct sbx_credentials found = sbx_credentials(&here.arena, none, none);
    SetEnvironmentVariableW(L"HOME", NULL);
    for (size_t i = 0; i < found.count; i++)
        sbx_strings_add(&here.arena, &paths,
                        sbx_path_join(&here.arena, found.items[i].place, found.items[i].tail));
    assert_true(sbx_strings_contain(paths, "D:\\home\\.ssh"));
}

static void names_ignore_case_in_any_script(void **state)
{
    (void)state;
    assert_true(sbx_path_equal("C:\\\xc3\x89t\xc3\xa9", "c:\\\xc3\xa9T\xc3\x89"));
    assert_false(sbx_path_equal("C:\\\xc3\xa9", "C:\\\xc3\xa8"));
    assert_false(sbx_path_bytes_equal("ab", "abc", 3));
    assert_false(sbx_path_bytes_equal("\xc3\xa9", "\xc4\xa9", 1));
}

static void the_extended_form_goes_there_and_back(void **state)
{
    (void)state;
    assert_string_equal(extended("C:/a//b/./../../../c. /"), "\\\\?\\C:\\c. ");
    assert_string_equal(extended("C:\\"), "\\\\?\\C:\\");
    assert_string_equal(extended("//s/h/a/../b"), "\\\\?\\UNC\\s\\h\\b");
    assert_string_equal(extended("\\\\.\\pipe\\x"), "\\\\.\\pipe\\x");
    assert_string_equal(extended("NUL"), "\\\\.\\NUL");
    assert_string_equal(sbx_narrow_path(&here.arena, L"\\\\?\\UNC\\s\\h\\"), "\\\\s\\h");
    assert_string_equal(sbx_narrow_path(&here.arena, L"\\??\\C:\\x"), "C:\\x");
    const char *current = NULL;
    assert_works(sbx_current_folder(&here.arena, &current, &here.err));
    assert_string_equal(extended("a/b"), extended(sbx_path_join(&here.arena, current, "a/b")));
}

static void spellings_resolve_to_one_path(void **state)
{
    (void)state;
    const char *file = here_file("work/file", "");
    assert_string_equal(resolved(here_path("work/../work/./file")), file);
    assert_string_equal(resolved(here_path("work/file.")), file);
    assert_string_equal(resolved(extended(file)), file);
    assert_true(sbx_path_equal(resolved(here_path("WORK/FILE")), file));
    assert_string_equal(resolved(here_path("work/no/such/")), here_path("work/no/such"));
    assert_false(sbx_path_resolve(&here.arena, "", &file, &here.err));
}

static void files_are_written_read_and_replaced(void **state)
{
    (void)state;
    struct sbx_buffer content;
    struct sbx_entries entries;
    here_file("f", "a long first text");
    const char *path = here_file("f", "a\r\nb");
    assert_string_equal(here_text("f"), "a\r\nb");
    assert_works(sbx_file_read(&here.arena, path, 4, &content, &here.err));
    assert_false(sbx_file_read(&here.arena, path, 3, &content, &here.err));
    assert_non_null(strstr(here.err.message, "limit of 3 bytes"));
    assert_works(sbx_file_replace(path, "", 0, &here.err));
    assert_string_equal(here_text("f"), "");
    assert_works(sbx_folder_list(&here.arena, here.folder, &entries, &here.err));
    assert_int_equal(entries.count, 1);
    assert_int_equal(entries.items[0].kind, SBX_FILE_REGULAR);
}

static void failures_name_the_path_and_the_code(void **state)
{
    (void)state;
    struct sbx_buffer content;
    struct sbx_entries entries;
    const char *target = NULL;
    const char *file = here_file("f", "");
    assert_false(sbx_file_read(&here.arena, here_path("no"), 1, &content, &here.err));
    assert_non_null(strstr(here.err.message, here_path("no")));
    assert_non_null(strstr(here.err.message, "ERROR_FILE_NOT_FOUND"));
    assert_false(sbx_file_read(&here.arena, here.folder, 1, &content, &here.err));
    assert_non_null(strstr(here.err.message, "it is a folder"));
    assert_false(sbx_file_write(here_path("no/f"), "", 0, &here.err));
    assert_false(sbx_file_replace(here_path("no/f"), "", 0, &here.err));
    assert_int_equal(here.err.code, ERROR_PATH_NOT_FOUND);
    assert_false(sbx_folder_make(here_path("f/sub"), &here.err));
    assert_false(sbx_folder_list(&here.arena, file, &entries, &here.err));
    assert_false(sbx_link_read(&here.arena, file, &target, &here.err));
}

static void a_failed_replace_keeps_the_file_and_leaves_no_draft(void **state)
{
    (void)state;
    struct sbx_entries entries;
    const char *path = here_file("f", "old");
    assert_non_null(sbx_open_path(&here.arena, path, GENERIC_READ, 0));
    assert_false(sbx_file_replace(path, "new", 3, &here.err));
    assert_string_equal(here_text("f"), "old");
    assert_works(sbx_folder_list(&here.arena, here.folder, &entries, &here.err));
    assert_int_equal(entries.count, 1);
}

static void a_secret_is_updated_under_a_reader(void **state)
{
    (void)state;
    const char *path = resolved(here_file("f", "a long old text"));
    assert_non_null(sbx_open_path(&here.arena, path, GENERIC_READ, 0));
    assert_false(sbx_file_replace_secret(path, "new", 3, &here.err));
    assert_works(sbx_file_update_secret(path, "new", 3, &here.err));
    assert_string_equal(here_text("f"), "new");
}

static void a_deep_read_only_tree_is_removed(void **state)
{
    (void)state;
    const char *name = sbx_format(&here.arena, "tree/%0200d/%0200d/%0200d", 1, 2, 3);
    const char *deep = here_file(name, "deep");
    assert_true(SetFileAttributesW(sbx_wide_path(&here.arena, deep), FILE_ATTRIBUTE_READONLY));
    assert_string_equal(here_text(name), "deep");
    for (int i = 0; i < 300; i++)
        here_file(sbx_format(&here.arena, "tree/%060d", i), "");
    assert_int_equal(sbx_file_kind(here_path("tree")), SBX_FILE_FOLDER);
    assert_works(sbx_tree_remove(here_path("tree"), &here.err));
    assert_int_equal(sbx_file_kind(here_path("tree")), SBX_FILE_ABSENT);
    assert_works(sbx_tree_remove(here_path("tree"), &here.err));
}

static void removal_names_the_file_in_use(void **state)
{
    (void)state;
    const char *held = here_file("tree/a/held", "");
    sbx_keep_handle(&here.arena, CreateFileW(sbx_wide_path(&here.arena, held), GENERIC_READ, 0,
                                             NULL, OPEN_EXISTING, 0, NULL));
    assert_false(sbx_tree_remove(here_path("tree"), &here.err));
    assert_non_null(strstr(here.err.message, held));
    assert_int_equal(here.err.code, ERROR_SHARING_VIOLATION);
}

static void the_search_ignores_case_and_skips_what_it_must(void **state)
{
    (void)state;
    here_file("a/.GIT/modules/.git", "");
    here_file("b/c/.git", "");
    here_file("d/HEAD/Head", "");
    struct sbx_tree_findings found = {0};
    assert_works(sbx_tree_find(&here.arena, here.folder, ".git", "HEAD", &found, &here.err));
    sbx_strings_sort(found.entries);
    assert_int_equal(found.entries.count, 3);
    assert_string_equal(found.entries.items[0], here_path("a/.GIT"));
    assert_string_equal(found.entries.items[1], here_path("b/c/.git"));
    assert_string_equal(found.entries.items[2], here_path("d/HEAD/Head"));
}

static void only_name_surrogates_are_links(void **state)
{
    (void)state;
    const DWORD folder = FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT;
    const DWORD cloud_tag = 0x9000001A;
    assert_int_equal(sbx_kind_from_attributes(folder, IO_REPARSE_TAG_MOUNT_POINT), SBX_FILE_LINK);
    assert_int_equal(sbx_kind_from_attributes(folder, IO_REPARSE_TAG_SYMLINK), SBX_FILE_LINK);
    assert_int_equal(sbx_kind_from_attributes(folder, cloud_tag), SBX_FILE_FOLDER);
    assert_int_equal(sbx_kind_from_attributes(FILE_ATTRIBUTE_REPARSE_POINT, 0x80000023),
                     SBX_FILE_OTHER);
}

static void sids_go_to_text_and_back(void **state)
{
    (void)state;
    PSID user = NULL;
    PSID parsed = NULL;
    assert_works(sbx_current_user_sid(&here.arena, &user, &here.err));
    assert_works(sbx_sid_parse(&here.arena, sbx_sid_text(&here.arena, user), &parsed, &here.err));
    assert_true(EqualSid(user, parsed));
    assert_false(sbx_sid_parse(&here.arena, "nobody", &parsed, &here.err));
    assert_null(sbx_token_query(&here.arena, NULL, TokenUser, &here.err));
    assert_int_equal(here.err.code, ERROR_INVALID_HANDLE);
}

static void user_folders_fall_back_on_the_account(void **state)
{
    (void)state;
    const char *account = sbx_user_folder(&here.arena, SBX_FOLDER_ACCOUNT_HOME);
    assert_true(SetEnvironmentVariableW(L"USERPROFILE", L"C:/h\u00e9/"));
    assert_true(SetEnvironmentVariableW(L"APPDATA", L"relative"));
    assert_true(SetEnvironmentVariableW(L"LOCALAPPDATA", L""));
    assert_string_equal(sbx_user_folder(&here.arena, SBX_FOLDER_HOME), "C:\\h\xc3\xa9");
    assert_string_equal(sbx_user_folder(&here.arena, SBX_FOLDER_ACCOUNT_HOME), account);
    assert_true(sbx_path_is_within(sbx_user_folder(&here.arena, SBX_FOLDER_CONFIG), account));
    assert_null(sbx_env_get(&here.arena, "LOCALAPPDATA"));
}

static DWORD WINAPI serve_in_pieces(void *pipe)
{
    const char *pieces[] = {"first ", "", "second"};
    ConnectNamedPipe(pipe, NULL);
    for (size_t i = 0; i < SBX_COUNT(pieces); i++) {
        DWORD written = 0;
        Sleep(100); /* so that each piece ends a read of its own */
        WriteFile(pipe, pieces[i], (DWORD)strlen(pieces[i]), &written, NULL);
    }
    CloseHandle(pipe);
    return 0;
}

static void an_empty_write_does_not_end_a_pipe(void **state)
{
    (void)state;
    const char *name = sbx_format(&here.arena, "\\\\.\\pipe\\sbx-test-%lu", GetCurrentProcessId());
    HANDLE pipe = CreateNamedPipeW(sbx_wide(&here.arena, name), PIPE_ACCESS_DUPLEX,
                                   PIPE_TYPE_MESSAGE, 1, 64, 64, 0, NULL);
    assert_true(pipe != INVALID_HANDLE_VALUE);
    assert_non_null(
        sbx_keep_handle(&here.arena, CreateThread(NULL, 0, serve_in_pieces, pipe, 0, NULL)));
    struct sbx_buffer content;
    assert_works(sbx_file_read(&here.arena, name, 64, &content, &here.err));
    assert_string_equal(content.data, "first second");
}

static struct sbx_listing entries_of(const char *folder)
{
    struct sbx_listing listing = {0};
    HANDLE handle = sbx_open_path(&here.arena, folder, FILE_LIST_DIRECTORY, 0);
    assert_true(sbx_listing_read(&here.arena, handle, &listing));
    return listing;
}

/* Only an empty folder can become a junction. */
static void an_occupied_folder_cannot_be_emptied(void **state)
{
    (void)state;
    struct sbx_arena hold = {0};
    const char *folder = resolved(here.folder);
    assert_works(sbx_folder_occupy(&hold, folder, &here.err));
    struct sbx_listing listing = entries_of(folder);
    assert_int_equal(listing.count, 1);
    const char *occupant = here_path(sbx_narrow(&here.arena, listing.items[0].name));
    assert_false(DeleteFileW(sbx_wide_path(&here.arena, occupant)));
    assert_int_equal(GetLastError(), ERROR_SHARING_VIOLATION);
    sbx_arena_free(&hold);
    assert_int_equal(entries_of(folder).count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(roots_are_drives_and_shares),
        scratch_test(a_tail_with_no_drive_counts_from_the_root),
        scratch_test(home_takes_the_credentials_along),
        scratch_test(names_ignore_case_in_any_script),
        scratch_test(the_extended_form_goes_there_and_back),
        scratch_test(spellings_resolve_to_one_path),
        scratch_test(files_are_written_read_and_replaced),
        scratch_test(an_empty_write_does_not_end_a_pipe),
        scratch_test(failures_name_the_path_and_the_code),
        scratch_test(a_failed_replace_keeps_the_file_and_leaves_no_draft),
        scratch_test(a_secret_is_updated_under_a_reader),
        scratch_test(an_occupied_folder_cannot_be_emptied),
        scratch_test(a_deep_read_only_tree_is_removed),
        scratch_test(removal_names_the_file_in_use),
        scratch_test(the_search_ignores_case_and_skips_what_it_must),
        scratch_test(only_name_surrogates_are_links),
        scratch_test(sids_go_to_text_and_back),
        scratch_test(user_folders_fall_back_on_the_account),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
