/* The AppArmor profile that lets one install of sbx make user namespaces, as text. */
#ifndef SBX_SETUP_LINUX_PROFILE_H
#define SBX_SETUP_LINUX_PROFILE_H

#include "base/text.h"

/* Each path has a name of its own, so that installs do not replace each other's profiles. */
const char *sbx_profile_name(struct sbx_arena *arena, const char *program);
const char *sbx_profile_text(struct sbx_arena *arena, const char *program);
/* The program that such a text is for; NULL if it is not one that sbx wrote under that name. */
const char *sbx_profile_program(struct sbx_arena *arena, const char *name, const char *text);

#endif
