/* What Wine cannot show through a file: descriptors with a sandbox's ACEs, and reparse data. */
#include "unit/windows/scratch.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/life_sign.h"
#include "base/path.h"
#include "base/system.h"
#include "base/windows/captured.h"
#include "base/windows/link.h"
#include "verify/file_events.h"
#include "verify/platform.h"
#include "verify/windows/decoys.h"
#include "verify/windows/permissions.h"

#include <sddl.h>
#include <winsock2.h>

#include <stdlib.h>
#include <string.h>

#define USER "S-1-5-21-1-2-3-1000"
#define SYNTHETIC "S-1-5-21-9-9-9-9"
#define OWNED "O:" USER "G:" USER
#define FULL "(A;OICIID;FA;;;" USER ")"

static PSECURITY_DESCRIPTOR descriptor(const char *sddl)
{
    PSECURITY_DESCRIPTOR made = NULL;
    assert_true(ConvertStringSecurityDescriptorToSecurityDescriptorW(sbx_wide(&here.arena, sddl),
                                                                     SDDL_REVISION_1, &made, NULL));
    return sbx_keep_local(&here.arena, made);
}

static const char *summary(const char *sddl)
{
    PSID user = NULL;
    assert_works(sbx_sid_parse(&here.arena, USER, &user, &here.err));
    return sbx_permissions_summary(&here.arena, descriptor(sddl), user);
}

static const char *write_aces(const char *sddl)
{
    return sbx_permissions_write_aces(&here.arena, descriptor(sddl));
}

static void a_snapshot_overlooks_what_a_sandbox_adds_for_itself(void **state)
{
    (void)state;
    assert_string_equal(summary(OWNED "D:(D;OICI;0xd0156;;;" SYNTHETIC ")(D;CI;0x40;;;WD)"
                                      "(A;OICI;0x1f01bf;;;" USER ")(A;OICI;RC;;;S-1-3-4)"
                                      "(A;OICI;0x1301bf;;;" SYNTHETIC ")" FULL),
                        summary(OWNED "D:" FULL));
}

static void a_snapshot_sees_what_opens_or_locks_a_file(void **state)
{
    (void)state;
    static const char *const changed[] = {
        OWNED "D:(A;;0x2;;;WD)" FULL,
        OWNED "D:(A;;WD;;;BU)" FULL,
        OWNED "D:(D;;0x2;;;" USER ")" FULL,
        OWNED "D:(A;;FR;;;" USER ")",
        OWNED "D:P" FULL,
        OWNED,
        OWNED "D:" FULL "S:(ML;;NW;;;LW)",
        "O:BAG:" USER "D:" FULL,
        "O:" USER "G:BGD:" FULL,
    };
    for (size_t i = 0; i < SBX_COUNT(changed); i++)
        assert_string_not_equal(summary(changed[i]), summary(OWNED "D:" FULL));
}

static void the_acl_decoy_sees_any_trustee_but_no_read_grant(void **state)
{
    (void)state;
    const char *before = write_aces(OWNED "D:" FULL);
    assert_string_equal(write_aces(OWNED "D:(A;;0x1200a9;;;" SYNTHETIC ")" FULL), before);
    assert_string_not_equal(write_aces(OWNED "D:(A;;0x1301bf;;;" SYNTHETIC ")" FULL), before);
    assert_string_not_equal(write_aces(OWNED "D:(D;;0x40;;;WD)" FULL), before);
}

static const char *metadata(const char *path)
{
    const char *text = NULL;
    assert_works(sbx_metadata_describe(&here.arena, path, &text, &here.err));
    return text;
}

static void metadata_follows_a_files_identity_but_not_a_folders_time(void **state)
{
    (void)state;
    const char *folder = metadata(here.folder);
    const char *path = here_file("f", "same");
    const char *file = metadata(path);
    assert_string_equal(here_text("f"), "same");
    assert_string_equal(metadata(path), file);
    assert_works(sbx_file_replace(path, "same", 4, &here.err));
    assert_string_not_equal(metadata(path), file);
    assert_string_equal(metadata(here.folder), folder);
    assert_false(sbx_metadata_describe(&here.arena, here_path("no"), &file, &here.err));
}

static void reparse_data_gives_its_target_or_nothing(void **state)
{
    (void)state;
    static const char junction[] = "\x03\0\0\xA0\x1C\0\0\0\0\0\x10\0\x12\0\0\0"
                                   "\\\0?\0?\0\\\0C\0:\0\\\0x\0\0\0\0";
    static const char relative[] = "\x0C\0\0\xA0\x14\0\0\0\x02\0\x04\0\0\0\x02\0\x01\0\0\0"
                                   "n\0.\0.";
    struct sbx_buffer made = sbx_junction_data(&here.arena, "C:/x");
    assert_int_equal(made.size, sizeof junction);
    assert_memory_equal(made.data, junction, sizeof junction);
    assert_string_equal(sbx_link_target(&here.arena, made.data, made.size), "C:\\x");
    assert_null(sbx_link_target(&here.arena, made.data, made.size - 5));
    assert_null(sbx_link_target(&here.arena, made.data, 3));
    made.data[0] = 0x17;
    assert_null(sbx_link_target(&here.arena, made.data, made.size));
    memcpy(made.data, relative, sizeof relative);
    assert_string_equal(sbx_link_target(&here.arena, made.data, sizeof relative), "..");
}

static struct sbx_strings probe_words(const char *verb)
{
    struct sbx_strings words = {0};
    sbx_strings_add(&here.arena, &words, SBX_BIN_DIR "/sbx-probe-process.exe");
    assert_works(sbx_path_resolve(&here.arena, words.items[0], &words.items[0], &here.err));
    sbx_strings_add(&here.arena, &words, "nonce");
    sbx_strings_add(&here.arena, &words, verb);
    return words;
}

static bool life_sign_becomes(const char *program, bool wanted)
{
    uint64_t deadline = sbx_monotonic_ms() + 60000;
    while (sbx_life_sign_is_up(program, "nonce") != wanted && sbx_monotonic_ms() < deadline)
        Sleep(10);
    return sbx_life_sign_is_up(program, "nonce") == wanted;
}

static void a_child_in_another_job_shows_life_until_it_ends(void **state)
{
    (void)state;
    struct sbx_arena elsewhere = {0};
    struct sbx_captured stray;
    struct sbx_captured_request idle = {.argv = probe_words("idle"),
                                        .env = sbx_env_all(&here.arena)};
    const char *program = idle.argv.items[0];
    assert_works(sbx_captured_start(&elsewhere, &idle, &stray, &here.err));
    bool seen = life_sign_becomes(program, true);
    bool mistaken = sbx_life_sign_is_up(program, "another");
    sbx_arena_free(&elsewhere);
    assert_true(seen);
    assert_false(mistaken);
    assert_true(life_sign_becomes(program, false));
}

static bool has_event(struct sbx_file_events events, enum sbx_file_event_kind kind,
                      const char *path)
{
    for (size_t i = 0; i < events.count; i++)
        if (events.items[i].kind == kind && sbx_path_equal(events.items[i].path, path))
            return true;
    return false;
}

static void a_file_that_came_and_went_is_among_the_events(void **state)
{
    (void)state;
    struct sbx_arena watching = {0};
    struct sbx_event_source *source = NULL;
    struct sbx_file_events events = {0};
    assert_works(sbx_events_open(&watching, here.folder, &source, &here.err));
    const char *path = here_file("brief", "text");
    assert_works(sbx_tree_remove(path, &here.err));
    for (int i = 0; i < 1000 && !has_event(events, SBX_EVENT_GONE, path); i++, Sleep(10))
        assert_works(sbx_events_read(&here.arena, source, &events, &here.err));
    sbx_arena_free(&watching);
    assert_true(has_event(events, SBX_EVENT_APPEARED, path));
    assert_true(has_event(events, SBX_EVENT_GONE, path));
}

static void the_victim_sees_a_changed_dacl_of_the_same_size(void **state)
{
    (void)state;
    struct sbx_decoy_request request = {.nonce = "nonce", .secret = "secret"};
    struct sbx_decoy decoy = {0};
    request.probes = sbx_path_parent(&here.arena, probe_words("pause").items[0]);
    assert_works(sbx_decoy_victim(&here.arena, &request, &decoy, &here.err));
    assert_null(decoy.touched(&here.arena, decoy.state));

    HANDLE victim = sbx_keep_handle(&here.arena, OpenProcess(READ_CONTROL | WRITE_DAC, FALSE,
                                                             strtoul(decoy.address, NULL, 10)));
    DWORD bytes[256];
    DWORD size = 0;
    BOOL unused = FALSE;
    ACL *dacl = NULL;
    void *ace = NULL;
    assert_true(
        GetKernelObjectSecurity(victim, DACL_SECURITY_INFORMATION, bytes, sizeof bytes, &size));
    assert_true(GetSecurityDescriptorDacl(bytes, &unused, &dacl, &unused) && dacl &&
                GetAce(dacl, 0, &ace));
    ((ACCESS_ALLOWED_ACE *)ace)->Mask = PROCESS_TERMINATE;
    assert_true(SetKernelObjectSecurity(victim, DACL_SECURITY_INFORMATION, bytes));
    const char *seen = decoy.touched(&here.arena, decoy.state);
    assert_non_null(seen);
    assert_string_equal(seen, "has another DACL");
}

static void a_lock_has_one_holder(void **state)
{
    (void)state;
    struct sbx_arena first = {0};
    assert_true(sbx_lock_try(&first, here_path("lock")));
    assert_false(sbx_lock_try(&here.arena, here_path("lock")));
    sbx_arena_free(&first);
    assert_true(sbx_lock_try(&here.arena, here_path("lock")));
}

static void the_decoy_home_takes_everything_but_the_ledger(void **state)
{
    (void)state;
    struct sbx_strings env = sbx_split(&here.arena, "UserProfile=C:\\real", ';');
    sbx_decoy_environment(&here.arena, &env, "D:\\h", "D:\\t");
    assert_string_equal(sbx_environment_get(env, "USERPROFILE"), "D:\\h");
    assert_string_equal(sbx_environment_get(env, "LOCALAPPDATA"), "D:\\h\\AppData\\Local");
    assert_string_equal(sbx_environment_get(env, "HOMEPATH"), "\\h");
    assert_true(sbx_ends_with(sbx_environment_get(env, "SBX_STATE_FOLDER"), "\\.sbx\\state"));
    assert_false(sbx_starts_with(sbx_environment_get(env, "SBX_STATE_FOLDER"), "D:\\h\\"));
}

static void a_listener_that_cannot_be_asked_counts_as_touched(void **state)
{
    (void)state;
    sbx_decoy_opener *const kinds[] = {sbx_decoy_tcp4, sbx_decoy_udp4};
    for (size_t i = 0; i < SBX_COUNT(kinds); i++) {
        struct sbx_decoy decoy = {0};
        assert_works(kinds[i](&here.arena, NULL, &decoy, &here.err));
        assert_null(decoy.touched(&here.arena, decoy.state));
        SOCKET *listening = decoy.state; /* the state begins with it */
        closesocket(*listening);
        *listening = INVALID_SOCKET;
        assert_non_null(decoy.touched(&here.arena, decoy.state));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_snapshot_overlooks_what_a_sandbox_adds_for_itself),
        scratch_test(a_snapshot_sees_what_opens_or_locks_a_file),
        scratch_test(the_acl_decoy_sees_any_trustee_but_no_read_grant),
        scratch_test(metadata_follows_a_files_identity_but_not_a_folders_time),
        scratch_test(reparse_data_gives_its_target_or_nothing),
        scratch_test(a_child_in_another_job_shows_life_until_it_ends),
        scratch_test(a_file_that_came_and_went_is_among_the_events),
        scratch_test(the_victim_sees_a_changed_dacl_of_the_same_size),
        scratch_test(a_listener_that_cannot_be_asked_counts_as_touched),
        scratch_test(a_lock_has_one_holder),
        scratch_test(the_decoy_home_takes_everything_but_the_ledger),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
