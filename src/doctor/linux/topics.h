/* The topics of Linux that have a file of their own. Each has the form of sbx_topic.gather. */
#ifndef SBX_DOCTOR_LINUX_TOPICS_H
#define SBX_DOCTOR_LINUX_TOPICS_H

#include "doctor/facts.h"

json_t *sbx_gather_surroundings(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_kernel(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_namespaces(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_hard_links(struct sbx_examination *exam, struct sbx_error *err);

#endif
