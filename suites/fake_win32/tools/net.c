/* The command of the network tests: `net.exe ACTION WORDS...`. Every address is loopback.
 *
 *   lend                   prints HTTP_PROXY, for a client of the test's, and waits for input
 *   listen ADDRESS PORT    says "ready", and waits for input
 *   reach tcp|udp ADDRESS PORT...   prints the error of each connect, or 0 */
#include "base/system.h"
#include "base/windows/win32.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ws2tcpip.h>

static int wait_after(const char *line)
{
    puts(line);
    fflush(stdout);
    return getchar() == EOF ? 0 : 1;
}

static int use_socket(const char *kind, const char *host, const char *port)
{
    SOCKADDR_INET address = {.si_family = strchr(host, ':') ? AF_INET6 : AF_INET};
    bool is_v4 = address.si_family == AF_INET;
    int size = is_v4 ? sizeof address.Ipv4 : sizeof address.Ipv6;
    address.Ipv4.sin_port = htons((u_short)strtoul(port, NULL, 10));
    inet_pton(address.si_family, host,
              is_v4 ? (void *)&address.Ipv4.sin_addr : (void *)&address.Ipv6.sin6_addr);
    SOCKET made = socket(address.si_family, sbx_equal(kind, "udp") ? SOCK_DGRAM : SOCK_STREAM, 0);
    bool failed = sbx_equal(kind, "listen")
                      ? bind(made, (struct sockaddr *)&address, size) || listen(made, 1)
                      : connect(made, (struct sockaddr *)&address, size);
    return failed ? WSAGetLastError() : 0;
}

int main(int argc, char **argv)
{
    struct sbx_arena arena = {0};
    WSADATA data;
    WSAStartup(MAKEWORD(2, 2), &data);
    if (argc == 2 && sbx_equal(argv[1], "lend"))
        return wait_after(sbx_env_get(&arena, "HTTP_PROXY"));
    if (argc == 4 && sbx_equal(argv[1], "listen"))
        return use_socket(argv[1], argv[2], argv[3]) ? 1 : wait_after("ready");
    if (argc < 2 || !sbx_equal(argv[1], "reach"))
        return 2;
    for (int i = 2; i + 2 < argc; i += 3)
        printf("%d\n", use_socket(argv[i], argv[i + 1], argv[i + 2]));
    return 0;
}
