/* What the readers of each format of settings share. They copy what is allowed to `kept`, and
 * nothing else: no comment either. */
#ifndef SBX_POLICY_SIEVE_H
#define SBX_POLICY_SIEVE_H

#include "policy/secrets.h"

/* Parts the names of a nested key, where the list has a slash: a name may hold one itself. */
#define SBX_NESTED "\n"

struct sbx_sieve {
    struct sbx_arena *arena;
    struct sbx_strings open_urls; /* that the user says hold no secret */
    struct sbx_strings keys;
    const struct sbx_secret_rules *secrets;
    const struct sbx_url_rules *url_rules; /* read once a value needs them */
    struct sbx_buffer kept;
    const char *problem;
};

/* Whether a listed key is this one, or lies below it. */
bool sbx_sieve_leads_to(const struct sbx_sieve *sieve, const char *key);
/* What may be shown of a key's value, or NULL. */
const char *sbx_sieve_value(struct sbx_sieve *sieve, const char *key, const char *value);
/* A value without what may be secret in its URLs. */
const char *sbx_sieve_urls(struct sbx_sieve *sieve, const char *key, const char *text);
void sbx_sieve_keep(struct sbx_sieve *sieve, const char *text);

/* `parent` is "" at the top. */
const char *sbx_sieve_key(const struct sbx_sieve *sieve, const char *parent, const char *name);
/* Without the blanks at both ends. */
const char *sbx_sieve_trim(const struct sbx_sieve *sieve, const char *text, size_t length);

/* Lines end in LF alone. */
void sbx_sift_ini(struct sbx_sieve *sieve, const char *text);
void sbx_sift_properties(struct sbx_sieve *sieve, const char *text);
void sbx_sift_yaml(struct sbx_sieve *sieve, const char *text);
void sbx_sift_toml(struct sbx_sieve *sieve, const char *text);
void sbx_sift_xml(struct sbx_sieve *sieve, const char *text);

#endif
