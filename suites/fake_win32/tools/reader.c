/* `reader.exe PATH` keeps a file open for reading until its own input ends. Fails if it cannot. */
#include "base/system.h"
#include "base/windows/win32.h"

int main(int argc, char **argv)
{
    struct sbx_arena arena = {0};
    struct sbx_strings args = sbx_program_start(&arena, argc, argv);
    bool opened = args.count == 2 && sbx_open_path(&arena, args.items[1], GENERIC_READ, 0);
    if (opened) {
        puts("ready");
        fflush(stdout);
        getchar();
    }
    sbx_arena_free(&arena);
    return !opened;
}
