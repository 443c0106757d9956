#include "proxy/variables.h"

#include "base/environment.h"
#include "proxy/settings.h"

#include <string.h>

/* The command's own servers, and the forwarded ports. */
#define DIRECT "localhost,127.0.0.1,::1"

/* ALL_PROXY is no SOCKS URL, since httpx then fails at once unless it has an extra module. */
static const char *const usual_names[] = {"HTTP_PROXY",  "http_proxy", "HTTPS_PROXY",
                                          "https_proxy", "ALL_PROXY",  "all_proxy"};

static bool lists_exceptions(const char *name)
{
    return sbx_glob_matches("*no_proxy", name, true) || sbx_glob_matches("*_noproxy", name, true);
}

struct sbx_strings sbx_proxy_variables(struct sbx_arena *arena, uint16_t port, const char *token,
                                       struct sbx_strings env, struct sbx_strings users)
{
    const char *login = token ? sbx_format(arena, SBX_PROXY_USER ":%s@", token) : "";
    const char *url = sbx_format(arena, "http://%s127.0.0.1:%u", login, port);
    struct sbx_strings all = {0}, own = {0};
    /* Such as npm_config_proxy, which would lead to a proxy that is out of reach. */
    for (size_t i = 0; i < env.count; i++) {
        const char *name = sbx_environment_name(arena, env.items[i]);
        if (lists_exceptions(name))
            sbx_environment_set(arena, &all, name, DIRECT);
        else if (sbx_glob_matches("*_proxy", name, true) &&
                 sbx_glob_matches("*://*", env.items[i], false))
            sbx_environment_set(arena, &all, name, url);
    }
    for (size_t i = 0; i < SBX_COUNT(usual_names); i++)
        sbx_environment_set(arena, &all, usual_names[i], url);
    sbx_environment_set(arena, &all, "SOCKS_PROXY", sbx_replace(arena, url, "http:", "socks5h:"));
    sbx_environment_set(arena, &all, "no_proxy", DIRECT);
    sbx_environment_set(arena, &all, "NO_PROXY", DIRECT);
    sbx_environment_set(arena, &all, "NODE_USE_ENV_PROXY", "1");
    for (size_t i = 0; i < all.count; i++)
        if (!sbx_environment_get(users, sbx_environment_name(arena, all.items[i])))
            sbx_strings_add(arena, &own, all.items[i]);
    return own;
}

/* Of two values for one property, the last counts. */
void sbx_proxy_java_options(struct sbx_arena *arena, uint16_t port, bool is_needed,
                            struct sbx_strings env, struct sbx_strings *variables)
{
    const char *before = sbx_environment_get(env, SBX_JAVA_OPTIONS);
    if (!is_needed && !(before && strstr(before, ".proxyHost=")))
        return;
    sbx_environment_set(arena, variables, SBX_JAVA_OPTIONS,
                        sbx_format(arena,
                                   "%s%s-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%u "
                                   "-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%u "
                                   "-Dhttp.nonProxyHosts=localhost|127.0.0.1|[::1]",
                                   before ? before : "", before ? " " : "", port, port));
}
