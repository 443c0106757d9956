/* Shorthand for the files that hold the check table. */
#ifndef SBX_DOCTOR_CHECK_ROWS_H
#define SBX_DOCTOR_CHECK_ROWS_H

#include "doctor/checks.h"

#define FAIL(topic, condition) .health = SBX_HEALTH_FAIL, .subject = (topic), .when = (condition)
#define WARN(topic, condition) .health = SBX_HEALTH_WARN, .subject = (topic), .when = (condition)
#define SKIP(topic, condition) .health = SBX_HEALTH_SKIP, .subject = (topic), .when = (condition)

#define RUN_SETUP "Run set-up, which asks for an administrator once:\nsbx setup"
#define RUN_REPAIR "Let sbx repair it:\nsbx doctor --fix"
#define REPORT_LEAK "Do not rely on this sandbox. Report it with the output of:\nsbx verify --json"

#endif
