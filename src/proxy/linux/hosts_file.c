#include "proxy/linux/hosts_file.h"

#include "base/file.h"

#include <string.h>

#define LARGEST_FILE (64 << 20)
#define BLANKS " \t\r"

struct sbx_hosts_file sbx_hosts_file_read(struct sbx_arena *arena)
{
    struct sbx_buffer content;
    struct sbx_error ignored;
    if (!sbx_file_read(arena, SBX_HOSTS_FILE, LARGEST_FILE, &content, &ignored) || !content.size)
        return (struct sbx_hosts_file){.rest = ""};
    return (struct sbx_hosts_file){content.data, content.data};
}

bool sbx_hosts_file_next(struct sbx_hosts_file *file)
{
    while (*(file->rest += strspn(file->rest, BLANKS))) {
        struct sbx_span word = {file->rest, strcspn(file->rest, BLANKS "\n#")};
        file->rest += word.size;
        if (!word.size) {
            file->rest += strcspn(file->rest, "\n");
            file->rest += *file->rest == '\n';
            file->first_word.size = 0;
        } else if (!file->first_word.size) {
            file->first_word = word;
        } else {
            file->name = word;
            return true;
        }
    }
    return false;
}

bool sbx_hosts_file_address(const struct sbx_hosts_file *file, struct sbx_endpoint *address)
{
    return !sbx_host_parse(file->first_word.data, file->first_word.size, address) &&
           address->is_address;
}
