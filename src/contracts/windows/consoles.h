#ifndef SBX_CONTRACTS_WINDOWS_CONSOLES_H
#define SBX_CONTRACTS_WINDOWS_CONSOLES_H

#include "contracts/windows/trial.h"

/* The role that looks for a console as wide as the one below. */
#define PSEUDOCONSOLE_ROLE "console 97"

/* A pseudoconsole whose output is discarded, and which the arena closes. Returns the error. Before
 * Windows 10 1809, the trial is skipped. */
DWORD trial_pseudoconsole(struct trial *trial, void **console);

#endif
