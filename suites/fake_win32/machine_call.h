/* What the fakes of accounts, rights, the registry, the firewall and WFP share. Tests shape the
 * machine through state/host.json, whose keys are all optional:
 *
 *   users_group           the name of BUILTIN\Users      domain_controller      true
 *   min_password_length   a number                       deny_local_logon       true
 *   uac                   "decline"                      profiles_in_use        true
 *   firewall              "stopped", "off", "overridden" filtering_engine       "stopped"
 *   firewall_policy       a number: Group Policy's EnableFirewall
 *   ignored               the name of a call that reports success and does nothing */
#ifndef FAKE_WIN32_MACHINE_CALL_H
#define FAKE_WIN32_MACHINE_CALL_H

#include "fake_win32/fake.h"

#define FAKE_USER_SID "S-1-5-21-0-0-0-1000"
#define FAKE_USERS_SID "S-1-5-32-545"

/* One call, which holds the machine's lock from its beginning to its end. */
struct fake_call {
    struct sbx_arena arena;
    const char *name;
    bool changed;
};

/* Both return 0, or the error with which the call must fail; in either case, end the call. */
DWORD fake_begin(struct fake_call *call, const char *name);
DWORD fake_begin_as_administrator(struct fake_call *call, const char *name);
/* For a call that a standard user is denied under the switch `hidden_if`. */
DWORD fake_begin_reading(struct fake_call *call, const char *name, const char *hidden_if);
DWORD fake_begin_reading_accounts(struct fake_call *call, const char *name);
/* Saves a part that the call has changed. */
void fake_commit(struct fake_call *call, const char *part, const json_t *document);
/* Returns `code`, which becomes the last error too. */
DWORD fake_end(struct fake_call *call, DWORD code);

/* The body of a faked call: `work` is an expression that may use `call` and gives the error. */
#define FAKE_CALL(begin, name, work)                                                               \
    struct fake_call context;                                                                      \
    struct fake_call *call = &context;                                                             \
    DWORD code = begin(call, name);                                                                \
    code = fake_end(call, code ? code : (work))

bool fake_is_administrator(void);
json_t *fake_host(struct fake_call *call, const char *key);
bool fake_host_says(struct fake_call *call, const char *key, const char *value);
json_int_t fake_number(const json_t *object, const char *key);
void fake_set_number(json_t *object, const char *key, json_int_t value);

/* Memory for the caller: fake_result_new makes the block that the caller frees, and what it points
 * to comes from *arena. Freeing any other pointer, or one twice, is a misuse. */
void *fake_result_new(size_t count, size_t size, struct sbx_arena **arena);
void fake_result_free(void *block);
PSID fake_sid(struct sbx_arena *arena, const char *text);

/* state/groups.json and the built-in ones: {name: {"sid", "comment"}}. */
json_t *fake_all_groups(struct fake_call *call);
/* The names of the local groups that a SID is in. */
struct sbx_strings fake_groups_of(struct fake_call *call, const char *sid);
/* Takes a deleted account or group out of every membership. */
void fake_drop_memberships(struct fake_call *call, const char *sid);
/* Like Windows, it never gives a SID out twice. */
const char *fake_new_sid(struct fake_call *call);

#endif
