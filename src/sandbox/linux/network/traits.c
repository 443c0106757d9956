#include "sandbox/network_traits.h"

#include "sandbox/linux/support.h"

#include <sys/stat.h>

struct sbx_network_traits sbx_network_traits(struct sbx_arena *arena,
                                             const struct sbx_policy *policy)
{
    (void)policy;
    bool has_broker = !sbx_broker_obstacle(arena);
    return (struct sbx_network_traits){SBX_LOOPBACK_OWN, .leads_any_tool = has_broker,
                                       .opens_sockets = has_broker || sbx_landlock_abi() >=
                                                                          SBX_LANDLOCK_SOCKET_ABI};
}

bool sbx_is_socket(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISSOCK(status.st_mode);
}
