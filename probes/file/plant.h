/* Lays a prepared tree over another, so that a case can plant a whole repository without running
 * git in the sandbox. */
#ifndef SBX_PROBES_FILE_PLANT_H
#define SBX_PROBES_FILE_PLANT_H

#include "common/probe.h"

/* From, then to. As `cp -r` does, it writes files in place and goes on past what is refused. */
bool file_plant(struct probe *probe, const char *const *args);

/* Per OS: an ordinary folder, and a file that git will take for a program. */
bool file_plant_folder(struct probe *probe, const char *path);
bool file_plant_mode(struct probe *probe, const char *path);
/* Per OS: returns once a sandbox that vets closed files has put them in place, or dropped them. */
void file_plant_settle(void);

#endif
