#include "sandbox/linux/denial_table.h"

#include "sandbox/host_ports.h"
#include "sandbox/linux/lookout.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
    SHELVES = 1 + SBX_DENIAL_KINDS,
    LONGEST_OBJECTION = 1024,
    LONGEST_PROGRAM = 16, /* the kernel's */
};

/* Only its counters change once it is on a shelf. */
struct entry {
    enum sbx_denial_kind kind;
    atomic_bool is_removal;
    _Atomic uint64_t count;
    bool makes_folder;
    bool has_way_round;
    bool is_datagram;
    char program[LONGEST_PROGRAM];
    char objection[LONGEST_OBJECTION];
    char target[PATH_MAX + NAME_MAX + 1];
};

struct port {
    _Atomic uint32_t count;
    atomic_bool is_own;
    char program[LONGEST_PROGRAM];
};

/* Only the pages that are touched take memory. */
struct sbx_denial_table {
    struct sbx_lookout_board board;
    pthread_mutex_t lock; /* among init's threads */
    _Atomic uint64_t dropped;
    atomic_size_t counts[SHELVES];
    atomic_bool has_foreign_port;
    struct entry shelves[SHELVES][SBX_MOST_DENIALS];
    struct port ports[UINT16_MAX + 1];
};

static void unmap(void *table)
{
    munmap(table, sizeof(struct sbx_denial_table));
}

struct sbx_denial_table *sbx_denial_table_make(struct sbx_arena *arena, struct sbx_error *err)
{
    struct sbx_denial_table *table =
        mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (table == MAP_FAILED) {
        sbx_fail_native(err, errno, "cannot make room for the denial report");
        return NULL;
    }
    pthread_mutex_init(&table->lock, NULL);
    return sbx_defer(arena, unmap, table);
}

struct sbx_lookout_board *sbx_denial_table_board(struct sbx_denial_table *table)
{
    return &table->board;
}

static struct entry *find_or_add(struct sbx_denial_table *table, size_t shelf,
                                 const struct sbx_denial *denial)
{
    char objection[LONGEST_OBJECTION];
    snprintf(objection, sizeof objection, "%s", denial->objection ? denial->objection : "");
    struct entry *entry = table->shelves[shelf], *end = entry + table->counts[shelf];
    for (; entry < end; entry++)
        if (sbx_equal(entry->target, denial->target) && sbx_equal(entry->objection, objection) &&
            entry->is_datagram == denial->is_datagram)
            return entry;
    if (table->counts[shelf] == SBX_MOST_DENIALS ||
        (size_t)snprintf(entry->target, sizeof entry->target, "%s", denial->target) >=
            sizeof entry->target)
        return NULL;
    entry->kind = denial->kind;
    entry->makes_folder = denial->makes_folder;
    entry->has_way_round = denial->has_way_round;
    entry->is_datagram = denial->is_datagram;
    snprintf(entry->program, sizeof entry->program, "%s", denial->program);
    snprintf(entry->objection, sizeof entry->objection, "%s", objection);
    table->counts[shelf]++;
    return entry;
}

void sbx_denial_table_add(struct sbx_denial_table *table, const struct sbx_denial *denial,
                          bool is_guarded)
{
    pthread_mutex_lock(&table->lock);
    struct entry *entry = find_or_add(table, is_guarded ? 0 : 1 + denial->kind, denial);
    atomic_fetch_add(entry ? &entry->count : &table->dropped, 1);
    /* What allows a removal allows a write too. */
    if (entry && denial->action == SBX_ACTION_REMOVE)
        entry->is_removal = true;
    pthread_mutex_unlock(&table->lock);
}

bool sbx_denial_table_count_port(struct sbx_denial_table *table, uint16_t port)
{
    if (table->ports[port].is_own)
        return false;
    table->has_foreign_port = true;
    return atomic_fetch_add(&table->ports[port].count, 1) == 0;
}

void sbx_denial_table_name_port(struct sbx_denial_table *table, uint16_t port, const char *program)
{
    snprintf(table->ports[port].program, LONGEST_PROGRAM, "%s", program ? program : "");
}

void sbx_denial_table_own_port(struct sbx_denial_table *table, uint16_t port)
{
    table->ports[port].is_own = true;
}

static void add_hosts_ports(struct sbx_arena *arena, const struct sbx_denial_table *table,
                            struct sbx_denials *denials)
{
    struct sbx_ports listening = sbx_listening_ports(arena);
    for (size_t i = 0, added = 0; i < listening.count; i++) {
        const struct port *port = &table->ports[listening.items[i]];
        if (!port->count || port->is_own)
            continue;
        if (added++ >= SBX_MOST_DENIALS) {
            denials->dropped += port->count;
            continue;
        }
        SBX_APPEND(arena, denials,
                   (struct sbx_denial){
                       SBX_DENIED_NETWORK, sbx_format(arena, "localhost:%u", listening.items[i]),
                       .program = *port->program ? sbx_copy(arena, port->program) : NULL,
                       .count = port->count, .is_hosts_port = true});
    }
}

static struct sbx_denial copy_of(struct sbx_arena *arena, const struct entry *entry)
{
    enum sbx_action usual = entry->kind == SBX_DENIED_WRITE ? SBX_ACTION_WRITE : SBX_ACTION_READ;
    return (struct sbx_denial){
        .kind = entry->kind,
        .target = sbx_copy(arena, entry->target),
        .action = entry->is_removal ? SBX_ACTION_REMOVE : usual,
        .objection = *entry->objection ? sbx_copy(arena, entry->objection) : NULL,
        .program = *entry->program ? sbx_copy(arena, entry->program) : NULL,
        .count = entry->count,
        .makes_folder = entry->makes_folder,
        .has_way_round = entry->has_way_round,
        .is_datagram = entry->is_datagram,
    };
}

void sbx_denial_table_read(struct sbx_arena *arena, const struct sbx_denial_table *table,
                           struct sbx_denials *denials)
{
    for (size_t shelf = 0; shelf < SHELVES; shelf++)
        for (size_t i = 0; i < table->counts[shelf]; i++)
            SBX_APPEND(arena, denials, copy_of(arena, &table->shelves[shelf][i]));
    denials->dropped += table->dropped;
    if (table->has_foreign_port)
        add_hosts_ports(arena, table, denials);
}
