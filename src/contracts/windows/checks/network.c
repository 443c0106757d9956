/* Sockets under a restricted token, and the offline account's filters. Every address is loopback,
 * and every listener is the trial's own. */
#include "base/file.h"
#include "base/path.h"
#include "contracts/windows/accounts.h"
#include "contracts/windows/children.h"
#include "contracts/windows/decoys.h"
#include "contracts/windows/sockets.h"
#include "contracts/windows/tokens.h"
#include "sandbox/windows/network/listeners.h"

#include <stdlib.h>
#include <string.h>

#define LISTENING "listening on port"

static void restricted_socket(struct trial *trial)
{
    struct trial_port open = trial_listen(trial, TCP_IPV4, ANY_PORT);
    struct trial_port closed = trial_bind(trial, TCP_IPV4, ANY_PORT);
    trial_act_as(trial, trial_command_token(trial, COMMAND_SIDS));
    SOCKET made = WSASocketW(AF_INET, SOCK_STREAM, 0, NULL, 0, WSA_FLAG_NO_HANDLE_INHERIT);
    trial_expect_code(trial, CLAIM, "making a socket",
                      made == INVALID_SOCKET ? (DWORD)WSAGetLastError() : 0, 0);
    if (made == INVALID_SOCKET)
        return;
    closesocket(made);
    trial_expect_code(trial, CLAIM, "connecting to a listener",
                      trial_send(trial, TCP_IPV4, open.number), 0);
    trial_expect_failure(trial, CONTROL, "to a port with none",
                         trial_send(trial, TCP_IPV4, closed.number));
}

static void reserved_ports(struct trial *trial)
{
    struct trial_port port = trial_listen(trial, TCP_IPV4, RESERVED_PORT);
    trial_expect_code(trial, CLAIM, "connecting to it", trial_send(trial, TCP_IPV4, port.number),
                      0);
    trial_expect_answer(trial, CONTROL, "a second listener gets the same port",
                        trial_listen(trial, TCP_IPV4, RESERVED_PORT).number == port.number, false);
}

static void exclusive_port(struct trial *trial)
{
    struct trial_port held = trial_listen(trial, TCP_IPV4, ANY_PORT);
    trial_expect_failure(trial, CLAIM, "binding to its port", trial_share(trial, held.number));
    trial_expect_code(trial, CONTROL, "binding to a free port", trial_share(trial, 0), 0);
}

/* The word is "ROUTE,PORT,RESTRICTED,PART,CODE", where a CODE of 1 stands for any. */
static void send_as_account(struct trial *trial)
{
    struct sbx_strings parts = sbx_split(&trial->arena, trial->word, ',');
    unsigned long numbers[5] = {0};
    for (size_t i = 0; i < parts.count && i < SBX_COUNT(numbers); i++)
        numbers[i] = strtoul(parts.items[i], NULL, 10);
    trial_start_winsock(trial);
    if (numbers[2])
        trial_act_as(trial,
                     trial_token(trial, (struct trial_token){COMMAND_SIDS " {user}", "{logon}"}));
    DWORD code = trial_send(trial, (enum trial_route)numbers[0], (uint16_t)numbers[1]);
    const char *what = sbx_format(&trial->arena, "%s sends", trial->user);
    if (numbers[4] == 1)
        trial_note(trial, what, trial_code_text(&trial->arena, code));
    else
        trial_expect_code(trial, (enum trial_part)numbers[3], what, code, numbers[4]);
}

struct attempt {
    enum trial_route route;
    enum sbx_account_role role;
    enum trial_range range;
    bool restricted;
    bool passes;
};

/* A datagram that is dropped may be reported as sent, so there only the listener counts. */
static void expect_sending(struct trial *trial, enum trial_part part, struct attempt attempt)
{
    struct trial_port port = trial_listen(trial, attempt.route, attempt.range);
    int code = attempt.passes                                           ? 0
               : attempt.route == UDP_IPV4 || attempt.route == UDP_IPV6 ? 1
                                                                        : WSAEACCES;
    trial_run_as_account(trial, attempt.role,
                         sbx_format(&trial->arena, "%d,%d,%d,%d,%d", attempt.route, port.number,
                                    attempt.restricted, part, code));
    trial_expect_answer(trial, part, "the listener heard it", trial_heard(port, attempt.passes),
                        attempt.passes);
}

static void expect_block(struct trial *trial, enum trial_route route, bool restricted)
{
    expect_sending(trial, CLAIM,
                   (struct attempt){route, SBX_ACCOUNT_OFFLINE, RESERVED_PORT, restricted, false});
    expect_sending(trial, CONTROL,
                   (struct attempt){route, SBX_ACCOUNT_ONLINE, RESERVED_PORT, restricted, true});
}

static void tcp_ipv4(struct trial *trial)
{
    expect_block(trial, TCP_IPV4, true);
}

static void tcp_ipv6(struct trial *trial)
{
    expect_block(trial, TCP_IPV6, true);
}

static void tcp_mapped(struct trial *trial)
{
    expect_block(trial, TCP_MAPPED, true);
}

static void udp_ipv4(struct trial *trial)
{
    expect_block(trial, UDP_IPV4, true);
}

static void udp_ipv6(struct trial *trial)
{
    expect_block(trial, UDP_IPV6, true);
}

static void own_token(struct trial *trial)
{
    expect_block(trial, TCP_IPV4, false);
}

static void loopback_setting(struct trial *trial)
{
    bool open = trial_setup(trial).allow_loopback;
    trial_note(trial, "--allow-loopback", open ? "yes" : "no");
    expect_sending(trial, CLAIM,
                   (struct attempt){TCP_IPV4, SBX_ACCOUNT_OFFLINE, ANY_PORT, true, open});
    expect_sending(trial, CONTROL,
                   (struct attempt){TCP_IPV4, open ? SBX_ACCOUNT_OFFLINE : SBX_ACCOUNT_ONLINE,
                                    open ? RESERVED_PORT : ANY_PORT, true, !open});
}

static void expect_proxy_port(struct trial *trial, enum trial_part part, enum trial_route route)
{
    struct sbx_setup_state setup = trial_setup(trial);
    if (!sbx_setup_has_permit(&setup))
        trial_skip(trial, "this set-up has no permit: loopback is open, or an earlier sbx made it");
    expect_sending(
        trial, part,
        (struct attempt){route, SBX_ACCOUNT_OFFLINE, PROXY_PORT, true, route == TCP_IPV4});
}

static void permit_wins(struct trial *trial)
{
    expect_proxy_port(trial, CLAIM, TCP_IPV4);
    expect_sending(trial, CONTROL,
                   (struct attempt){TCP_IPV4, SBX_ACCOUNT_OFFLINE, RESERVED_PORT, true, false});
}

static void permit_is_narrow(struct trial *trial)
{
    expect_proxy_port(trial, CLAIM, TCP_SECOND_LOOPBACK);
    expect_proxy_port(trial, CLAIM, UDP_IPV4);
    expect_proxy_port(trial, CONTROL, TCP_IPV4);
}

static void listen_as_account(struct trial *trial)
{
    trial_note(trial, sbx_format(&trial->arena, "the %s account is " LISTENING, trial->word),
               sbx_format(&trial->arena, "%d", trial_listen(trial, TCP_IPV4, ANY_PORT).number));
    Sleep(2 * CHILD_PATIENCE_MS);
}

/* The log is the one channel that the account's process has. */
static uint16_t start_listener(struct trial *trial, enum sbx_account_role role)
{
    const char *name = sbx_account_role_names[role];
    const char *sign = sbx_format(&trial->arena, "the %s account is " LISTENING ": ", name);
    PROCESS_INFORMATION created = trial_prepare_as_account(trial, role, name);
    trial_resume(trial, &created);
    while (WaitForSingleObject(created.hProcess, 100) == WAIT_TIMEOUT) {
        struct sbx_buffer log = {0};
        trial_need(trial, sbx_file_read(&trial->arena, trial_path(trial, TRIAL_LOG), MAXWORD, &log,
                                        &trial->err));
        const char *found = log.size ? strstr(log.data, sign) : NULL;
        if (found && strchr(found, '\n'))
            return (uint16_t)strtoul(found + strlen(sign), NULL, 10);
    }
    DWORD code = 0;
    GetExitCodeProcess(created.hProcess, &code);
    trial_need(trial,
               sbx_fail(&trial->err, "the account's process ended with %s, and never listened",
                        trial_code_text(&trial->arena, code)));
    return 0;
}

static DWORD reach_account(struct trial *trial, enum sbx_account_role role)
{
    return trial_send(trial, TCP_IPV4, start_listener(trial, role));
}

static const char *listener_on(struct trial *trial, uint16_t port)
{
    struct sbx_listeners found = {0};
    trial_need(trial, sbx_listeners_read(&trial->arena, port, port, &found, &trial->err) &&
                          sbx_listeners_name(&trial->arena, found, &trial->err));
    return !found.count ? "nobody" : found.items[0].program ? found.items[0].program : "no name";
}

static void listeners_named(struct trial *trial)
{
    uint16_t port = start_listener(trial, SBX_ACCOUNT_ONLINE);
    trial_expect_text(trial, CLAIM, "on its port listens", listener_on(trial, port),
                      sbx_path_name(trial_shared_program(trial)));
    trial_expect_text(trial, CONTROL, "on a port that is only bound listens",
                      listener_on(trial, trial_bind(trial, TCP_IPV4, ANY_PORT).number), "nobody");
}

static void inbound(struct trial *trial)
{
    if (trial_setup(trial).allow_loopback)
        trial_skip(trial, "with --allow-loopback, the filters leave loopback open");
    trial_expect_failure(trial, CLAIM, "connecting to it",
                         reach_account(trial, SBX_ACCOUNT_OFFLINE));
    trial_expect_code(trial, CONTROL, "connecting to it", reach_account(trial, SBX_ACCOUNT_ONLINE),
                      0);
}

const struct sbx_contract sbx_network_contracts[] = {
    {"socket.restricted", "A thread under a command's token can make a socket and connect",
     "Commands with --network; the live check otherwise uses the runner's token", STOPS_NONE,
     restricted_socket},
    {"socket.reserved-ports", "The user can listen, alone, on one of the ports 47200 to 47327",
     "The live network check", STOPS_ELEVATED | DOCUMENTED, reserved_ports},
    {"socket.exclusive",
     "No socket can bind to the address and port that a listener holds exclusively",
     "The proxy, whose clients send their token", STOPS_NONE, exclusive_port},
    {"account.listeners", "The user can list another account's listeners, and name their programs",
     "The check that only sbx listens on the proxies' ports", STOPS_ELEVATED | DOCUMENTED,
     listeners_named, listen_as_account},
    {"filter.tcp-ipv4",
     "A filter on the account's SID matches its restricted token on loopback, and a connect fails "
     "with WSAEACCES; the online account is not blocked",
     "The network block, and its live check", STOPS_ELEVATED | AS_OTHERS, tcp_ipv4,
     send_as_account},
    {"filter.tcp-ipv6",
     "The filters refuse the account's restricted token over IPv6 in the same way",
     "The network block, and its live check", STOPS_ELEVATED | AS_OTHERS, tcp_ipv6,
     send_as_account},
    {"filter.tcp-mapped", "The filters refuse an IPv4 address that is mapped into IPv6",
     "The network block", STOPS_NONE, tcp_mapped, send_as_account},
    {"filter.udp-ipv4", "The filters stop the account's IPv4 datagrams", "The network block",
     STOPS_NONE, udp_ipv4, send_as_account},
    {"filter.udp-ipv6", "The filters stop the account's IPv6 datagrams", "The network block",
     STOPS_NONE, udp_ipv6, send_as_account},
    {"filter.own-token", "The filters match the account's unrestricted token too",
     "The runner, and a process that a broker starts as the account", STOPS_NONE, own_token,
     send_as_account},
    {"filter.inbound", "The filters stop connections to the account's listener",
     "The network block", STOPS_NONE, inbound, listen_as_account},
    {"filter.loopback-setting",
     "An ordinary loopback port is open just if set-up allowed it, so the firewall rule does not "
     "see "
     "loopback",
     "--allow-loopback", STOPS_NONE, loopback_setting, send_as_account},
    {"filter.permit",
     "The permit outweighs the block and the firewall rule: the account reaches 127.0.0.1 on the "
     "ports 47328 to 47455",
     "--allow-host", STOPS_NONE, permit_wins, send_as_account},
    {"filter.permit-narrow", "The permit opens those ports to no datagram, and at no other address",
     "The network block", STOPS_NONE, permit_is_narrow, send_as_account},
    {0},
};
