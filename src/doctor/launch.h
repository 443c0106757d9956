/* The live launch: this sbx's own `run`, once, with probes that touch only decoys. */
#ifndef SBX_DOCTOR_LAUNCH_H
#define SBX_DOCTOR_LAUNCH_H

#include "doctor/facts.h"

/* Adds the topics `launch` and `probes`. */
void sbx_launch_examine(struct sbx_examination *exam);

#endif
