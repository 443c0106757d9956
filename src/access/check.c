/* Windows reads a DACL until every right is granted or a needed one is denied. So the first entry
 * that names a right settles it, and the rights can be judged one by one. */
#include "access/check.h"

enum {
    LABEL_NO_WRITE_UP = 0x1,
    LABEL_NO_READ_UP = 0x2,
    LABEL_NO_EXECUTE_UP = 0x4,
};

/* MAXIMUM_ALLOWED ranges over the specific and the standard rights. */
#define GRANTABLE_RIGHTS 0x1FFFFFU

struct question {
    const struct sbx_descriptor *descriptor;
    const struct sbx_token *token;
    const struct sbx_generic_mapping *mapping;
    uint32_t asked; /* by name, not through MAXIMUM_ALLOWED */
};

static struct sbx_access answer(enum sbx_access_verdict verdict, enum sbx_access_cause cause,
                                const struct sbx_ace *ace)
{
    return (struct sbx_access){.verdict = verdict, .cause = cause, .ace = ace};
}

static bool is_effective(const struct sbx_ace *ace)
{
    return !(ace->flags & SBX_ACE_INHERIT_ONLY);
}

static bool may_allow(const struct sbx_ace *ace)
{
    return ace->type != SBX_ACE_DENY && ace->type != SBX_ACE_DENY_CALLBACK;
}

static bool may_deny(const struct sbx_ace *ace)
{
    return ace->type != SBX_ACE_ALLOW && ace->type != SBX_ACE_ALLOW_CALLBACK;
}

static bool is_enabled(const struct sbx_token *token, const struct sbx_sid *sid)
{
    return sbx_sids_contain(token->enabled, sid) && !sbx_sids_contain(token->deny_only, sid);
}

static bool concerns(const struct question *question, const struct sbx_ace *ace, uint32_t right,
                     bool second_pass)
{
    if (!is_effective(ace))
        return false;
    if (!ace->sid.revision)
        return true; /* it could name anyone */
    if (!(ace->mask & right))
        return false;
    const struct sbx_token *token = question->token;
    const struct sbx_sid *sid = &ace->sid;
    if (sbx_sid_equal(sid, &sbx_sid_owner_rights))
        sid = &question->descriptor->owner;
    if (second_pass)
        return sbx_sids_contain(token->restricting, sid);
    return is_enabled(token, sid) || (may_deny(ace) && sbx_sids_contain(token->deny_only, sid));
}

/* An entry that cannot be judged matters only if it could overturn what the others say. */
static struct sbx_access run_pass(const struct question *question, uint32_t right, bool second_pass)
{
    const struct sbx_acl *dacl = &question->descriptor->dacl;
    const struct sbx_ace *could_allow = NULL;
    const struct sbx_ace *could_deny = NULL;
    struct sbx_access result = answer(SBX_ACCESS_DENIED, SBX_CAUSE_NO_ACE, NULL);
    for (size_t i = 0; i < dacl->count && !result.ace; i++) {
        const struct sbx_ace *ace = &dacl->items[i];
        if (!concerns(question, ace, right, second_pass))
            continue;
        if (ace->type == SBX_ACE_ALLOW) {
            result = answer(SBX_ACCESS_ALLOWED, SBX_CAUSE_ACE, ace);
        } else if (ace->type == SBX_ACE_DENY) {
            result = answer(SBX_ACCESS_DENIED, SBX_CAUSE_ACE, ace);
        } else {
            could_allow = !could_allow && may_allow(ace) ? ace : could_allow;
            could_deny = !could_deny && may_deny(ace) ? ace : could_deny;
        }
    }
    const struct sbx_ace *doubt = result.verdict == SBX_ACCESS_ALLOWED ? could_deny : could_allow;
    if (doubt)
        result = answer(SBX_ACCESS_UNKNOWN, SBX_CAUSE_ACE, doubt);
    result.by_restricting_sids = second_pass;
    return result;
}

static bool has_implicit_owner_rights(const struct question *question)
{
    const struct sbx_descriptor *descriptor = question->descriptor;
    const struct sbx_token *token = question->token;
    for (size_t i = 0; i < descriptor->dacl.count; i++) {
        const struct sbx_ace *ace = &descriptor->dacl.items[i];
        if (is_effective(ace) && sbx_sid_equal(&ace->sid, &sbx_sid_owner_rights))
            return false;
    }
    return is_enabled(token, &descriptor->owner) &&
           (!token->restricting.count || sbx_sids_contain(token->restricting, &descriptor->owner));
}

static const struct sbx_ace *find_label(const struct sbx_descriptor *descriptor)
{
    for (size_t i = 0; descriptor->has_sacl && i < descriptor->sacl.count; i++) {
        const struct sbx_ace *ace = &descriptor->sacl.items[i];
        if (ace->type == SBX_ACE_LABEL && is_effective(ace) && ace->sid.count > 0)
            return ace;
    }
    return NULL;
}

/* An object with no label is Medium, and refuses writes from below. */
static bool integrity_permits(const struct question *question, uint32_t right)
{
    const struct sbx_ace *label = find_label(question->descriptor);
    uint32_t level = label ? label->sid.parts[label->sid.count - 1] : SBX_INTEGRITY_MEDIUM;
    uint32_t rules = label ? label->mask : LABEL_NO_WRITE_UP;
    uint32_t own = question->token->integrity ? question->token->integrity : SBX_INTEGRITY_MEDIUM;
    const struct sbx_generic_mapping *mapping = question->mapping;
    return own >= level || (!(rules & LABEL_NO_WRITE_UP) && (mapping->write & right)) ||
           (!(rules & LABEL_NO_READ_UP) && (mapping->read & right)) ||
           (!(rules & LABEL_NO_EXECUTE_UP) && (mapping->execute & right));
}

static bool needs_second_pass(const struct question *question, uint32_t right)
{
    const struct sbx_token *token = question->token;
    return token->restricting.count > 0 &&
           (!token->write_restricted || (right & sbx_rights_write_restricted(question->mapping)));
}

static struct sbx_access judge_by_dacl(const struct question *question, uint32_t right)
{
    struct sbx_access first = run_pass(question, right, false);
    if (first.verdict == SBX_ACCESS_DENIED || !needs_second_pass(question, right))
        return first;
    struct sbx_access second = run_pass(question, right, true);
    return first.verdict == SBX_ACCESS_UNKNOWN && second.verdict != SBX_ACCESS_DENIED ? first
                                                                                      : second;
}

static struct sbx_access judge_right(const struct question *question, uint32_t right)
{
    unsigned privileges = question->token->privileges;
    if (right == SBX_ACCESS_SYSTEM_SECURITY)
        return answer(privileges & SBX_PRIVILEGE_SECURITY ? SBX_ACCESS_ALLOWED : SBX_ACCESS_DENIED,
                      SBX_CAUSE_PRIVILEGE, NULL);
    if (!integrity_permits(question, right))
        return answer(SBX_ACCESS_DENIED, SBX_CAUSE_INTEGRITY, find_label(question->descriptor));
    if ((right & question->asked & SBX_WRITE_OWNER) && (privileges & SBX_PRIVILEGE_TAKE_OWNERSHIP))
        return answer(SBX_ACCESS_ALLOWED, SBX_CAUSE_PRIVILEGE, NULL);
    if (!question->descriptor->has_dacl)
        return answer(SBX_ACCESS_ALLOWED, SBX_CAUSE_NULL_DACL, NULL);
    if ((right & (SBX_READ_CONTROL | SBX_WRITE_DAC)) && has_implicit_owner_rights(question))
        return answer(SBX_ACCESS_ALLOWED, SBX_CAUSE_OWNER, NULL);
    return judge_by_dacl(question, right);
}

/* Of two rights' answers, whether `next` is the one that explains the whole request. */
static bool explains_better(const struct sbx_access *next, const struct sbx_access *best)
{
    if (next->verdict != best->verdict)
        return next->verdict == SBX_ACCESS_DENIED || best->verdict == SBX_ACCESS_ALLOWED;
    bool allowed = next->verdict == SBX_ACCESS_ALLOWED;
    if (next->by_restricting_sids != best->by_restricting_sids)
        return next->by_restricting_sids == allowed;
    if (!next->ace || !best->ace)
        return next->ace != NULL;
    if (next->cause != best->cause)
        return next->cause == SBX_CAUSE_INTEGRITY;
    return allowed ? next->ace > best->ace : next->ace < best->ace;
}

/* The answer that explains the rights best, with those of them that were granted. */
static struct sbx_access judge_rights(const struct question *question, uint32_t rights,
                                      bool any_will_do)
{
    struct sbx_access best = answer(SBX_ACCESS_DENIED, SBX_CAUSE_NO_ACE, NULL);
    uint32_t granted = 0;
    bool found = false;
    for (uint32_t right = 1; right != 0; right <<= 1) {
        if (!(rights & right))
            continue;
        struct sbx_access next = judge_right(question, right);
        if (next.verdict == SBX_ACCESS_ALLOWED)
            granted |= right;
        if (any_will_do && next.verdict == SBX_ACCESS_DENIED)
            continue;
        if (!found || explains_better(&next, &best))
            best = next;
        found = true;
    }
    best.granted = granted;
    return best;
}

struct sbx_access sbx_access_check(const struct sbx_descriptor *descriptor,
                                   const struct sbx_token *token, uint32_t desired,
                                   const struct sbx_generic_mapping *mapping)
{
    uint32_t asked = sbx_rights_map(desired, mapping) & ~SBX_MAXIMUM_ALLOWED;
    const struct question question = {descriptor, token, mapping, asked};
    struct sbx_access result = judge_rights(&question, asked, false);
    if ((desired & SBX_MAXIMUM_ALLOWED) && (!asked || result.verdict == SBX_ACCESS_ALLOWED)) {
        uint32_t range = descriptor->has_dacl ? GRANTABLE_RIGHTS : mapping->all;
        result = judge_rights(&question, range | asked, true);
    }
    if (result.verdict != SBX_ACCESS_ALLOWED)
        result.missing = asked & ~result.granted;
    if (result.verdict == SBX_ACCESS_DENIED)
        result.granted = 0;
    return result;
}

struct sbx_access sbx_access_check_delete(const struct sbx_descriptor *descriptor,
                                          const struct sbx_descriptor *parent,
                                          const struct sbx_token *token)
{
    struct sbx_access own = sbx_access_check(descriptor, token, SBX_DELETE, &sbx_file_mapping);
    if (own.verdict == SBX_ACCESS_ALLOWED || !parent)
        return own;
    struct sbx_access through =
        sbx_access_check(parent, token, SBX_FILE_DELETE_CHILD, &sbx_file_mapping);
    through.by_parent = true;
    return through.verdict == SBX_ACCESS_DENIED ? own : through;
}

struct sbx_token sbx_token_of_any_user(struct sbx_arena *arena, const struct sbx_sid *also)
{
    struct sbx_token token = {0};
    SBX_APPEND(arena, &token.enabled, sbx_sid_everyone);
    SBX_APPEND(arena, &token.enabled, sbx_sid_users);
    SBX_APPEND(arena, &token.enabled, sbx_sid_authenticated_users);
    SBX_APPEND(arena, &token.enabled, sbx_sid_interactive);
    if (also)
        SBX_APPEND(arena, &token.enabled, *also);
    return token;
}
