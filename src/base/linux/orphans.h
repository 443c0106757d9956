#ifndef SBX_BASE_LINUX_ORPHANS_H
#define SBX_BASE_LINUX_ORPHANS_H

/* For a subreaper: kills and reaps its children, and those that it inherits meanwhile. Leaves them
 * if /proc cannot be listed. */
void sbx_orphans_end(void);

#endif
