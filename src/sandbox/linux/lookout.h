/* A thread of sbx that reads git's settings again whenever the broker asks. The broker cannot: its
 * mounts and its Landlock domain keep it to the home folder's files of the launch. */
#ifndef SBX_SANDBOX_LINUX_LOOKOUT_H
#define SBX_SANDBOX_LINUX_LOOKOUT_H

#include "policy/policy.h"

#include <semaphore.h>
#include <stdatomic.h>

/* A place that no setting named at launch is a letter, '0' + its use, and then these fields. Each
 * ends in a NUL. */
enum sbx_news_field {
    SBX_NEWS_TOP, /* empty for a setting of the user's, whose path may then be relative */
    SBX_NEWS_GIT_FOLDER,
    SBX_NEWS_CONFIG,
    SBX_NEWS_PATH,
    SBX_NEWS_FIELDS,
};

#define SBX_NEWS_UNREADABLE '?' /* in place of a use: nothing is known of that top */

/* In memory that sbx and init share, at the start of a page. No launch touches it. */
struct sbx_lookout_board {
    atomic_bool is_wanted; /* the broker has set the next two up, and rung sbx's bell */
    sem_t question;
    sem_t answer;
    atomic_bool is_over;
    bool is_whole;
    uint64_t cost_us;
    size_t size;
    char news[4 << 20];
};

struct sbx_lookout {
    struct sbx_lookout_board *board; /* NULL without a broker */
    const struct sbx_policy *policy;
    bool has_started;
};

/* Whenever the bell has rung. */
bool sbx_lookout_start_if_wanted(struct sbx_lookout *lookout, struct sbx_error *err);
/* Does not wait for the thread, which a command can keep in an open for a while. */
void sbx_lookout_dismiss(struct sbx_lookout *lookout);

/* Of processor time, for the calling thread. */
uint64_t sbx_lookout_spent_us(void);

#endif
