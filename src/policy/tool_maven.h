/* Maven's local repository. */
#ifndef SBX_POLICY_TOOL_MAVEN_H
#define SBX_POLICY_TOOL_MAVEN_H

#include "policy/tool_places.h"

/* In the cache. */
#define SBX_MAVEN_REPOSITORY "maven/repository"

/* `settings` is the text of the user's settings.xml, or NULL. */
void sbx_place_maven_repository(const struct sbx_tool_setup *setup, const char *settings);

/* Whether the Maven on PATH is one before 3.9, which reads a single repository. */
bool sbx_maven_is_old(const struct sbx_tool_setup *setup);

#endif
