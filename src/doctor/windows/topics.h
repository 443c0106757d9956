/* The topics of Windows, by file. Each has the form of sbx_topic.gather. */
#ifndef SBX_DOCTOR_WINDOWS_TOPICS_H
#define SBX_DOCTOR_WINDOWS_TOPICS_H

#include "base/windows/win32.h"
#include "doctor/facts.h"
#include "sandbox/windows/view.h"

/* shared_looks.c. NULL on failure; the view skips `topic` for a refused policy. */
const struct sbx_view *sbx_exam_view(struct sbx_examination *exam, const char *topic);
const struct sbx_ledger_state *sbx_exam_ledger(struct sbx_examination *exam, struct sbx_error *err);

/* machine.c */
json_t *sbx_gather_token(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_elevation(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_services(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_desktop(struct sbx_examination *exam, struct sbx_error *err);

/* accounts.c */
json_t *sbx_gather_setup(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_firewall(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_logon(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_sessions(struct sbx_examination *exam, struct sbx_error *err);

/* programs.c */
json_t *sbx_gather_helpers(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_runner(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_programs(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_tools(struct sbx_examination *exam, struct sbx_error *err);

/* workspace.c */
json_t *sbx_gather_roots(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_security(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_tree(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_ancestors(struct sbx_examination *exam, struct sbx_error *err);

/* outside.c */
json_t *sbx_gather_reads(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_overreach(struct sbx_examination *exam, struct sbx_error *err);
json_t *sbx_gather_outside(struct sbx_examination *exam, struct sbx_error *err);

#endif
