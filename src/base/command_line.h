/* Windows hands a program one string, and each kind of program splits it by its own rules. Pure, so
 * that it is tested on every OS. */
#ifndef SBX_BASE_COMMAND_LINE_H
#define SBX_BASE_COMMAND_LINE_H

#include "base/error.h"

/* In UTF-16 units, without the final NUL. */
enum {
    SBX_COMMAND_LINE_LIMIT = 32766,
    SBX_CMD_LINE_LIMIT = 8191,
};

enum sbx_program_kind {
    SBX_PROGRAM_PLAIN, /* splits its command line as the C runtime does */
    SBX_PROGRAM_CMD,   /* cmd.exe */
    SBX_PROGRAM_BATCH, /* .bat or .cmd, which cmd.exe runs */
};

/* By the last name in the path. Windows ignores case and trailing dots and spaces; so does this. */
enum sbx_program_kind sbx_program_kind_of(const char *path);

/* One argument, other than the first, by the C runtime's rules. */
const char *sbx_quote_argument(struct sbx_arena *arena, const char *argument);

/* In the next three, argv.items[0] is the program. Each fails for a line past its limit and for
 * words that cannot be passed on unchanged, and says which. */

/* CommandLineToArgvW and the C runtime give back exactly argv. */
bool sbx_command_line_plain(struct sbx_arena *arena, struct sbx_strings argv, const char **line,
                            struct sbx_error *err);
/* A single word after /c or /k is a script, and reaches cmd.exe as it is, inner quotes included.
 * Several words are joined as if typed at its prompt, with quotes round those that hold a space. */
bool sbx_command_line_cmd(struct sbx_arena *arena, struct sbx_strings argv, const char **line,
                          struct sbx_error *err);
/* Runs a batch file through `cmd_path` so that no argument can become a command. Refuses CR, LF, %
 * and ", which nothing protects from cmd.exe. */
bool sbx_command_line_batch(struct sbx_arena *arena, const char *cmd_path, struct sbx_strings argv,
                            const char **line, struct sbx_error *err);

#endif
