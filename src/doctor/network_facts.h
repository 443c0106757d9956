/* The topic `network`: what a policy opens, beside what the machine has there. */
#ifndef SBX_DOCTOR_NETWORK_FACTS_H
#define SBX_DOCTOR_NETWORK_FACTS_H

#include "doctor/facts.h"

json_t *sbx_gather_network(struct sbx_examination *exam, struct sbx_error *err);

/* Why the proxy of this policy cannot be tried on the doctor's listeners, or NULL. */
const char *sbx_proxy_trial_obstacle(const struct sbx_policy *policy);

#endif
