#include "sandbox/linux/broker/folding.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <unistd.h>

/* Each character that Unicode folds to ASCII, and those that ext4 ignores. None grows. */
static const struct {
    uint32_t first, last;
    const char *letters;
} foldings[] = {
    {0xAD, 0xAD, ""},        {0xDF, 0xDF, "ss"},      {0x130, 0x131, "i"},
    {0x17F, 0x17F, "s"},     {0x34F, 0x34F, ""},      {0x61C, 0x61C, ""},
    {0x115F, 0x1160, ""},    {0x17B4, 0x17B5, ""},    {0x180B, 0x180F, ""},
    {0x1E9E, 0x1E9E, "ss"},  {0x200B, 0x200F, ""},    {0x202A, 0x202E, ""},
    {0x2060, 0x206F, ""},    {0x212A, 0x212A, "k"},   {0x3164, 0x3164, ""},
    {0xFB00, 0xFB00, "ff"},  {0xFB01, 0xFB01, "fi"},  {0xFB02, 0xFB02, "fl"},
    {0xFB03, 0xFB03, "ffi"}, {0xFB04, 0xFB04, "ffl"}, {0xFB05, 0xFB06, "st"},
    {0xFE00, 0xFE0F, ""},    {0xFEFF, 0xFEFF, ""},    {0xFFA0, 0xFFA0, ""},
    {0xFFF0, 0xFFF8, ""},    {0x1BCA0, 0x1BCA3, ""},  {0x1D173, 0x1D17A, ""},
    {0xE0000, 0xE0FFF, ""},
};

/* What the character at `text` folds to, or NULL. Sets *length if it folds. */
static const char *folded(const unsigned char *text, size_t *length)
{
    size_t size = *text >= 0xF0 ? 4 : *text >= 0xE0 ? 3 : 2;
    uint32_t code = *text & (0x7F >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return NULL;
        code = code << 6 | (text[i] & 0x3F);
    }
    for (size_t i = 0; i < SBX_COUNT(foldings); i++) {
        if (code >= foldings[i].first && code <= foldings[i].last) {
            *length = size;
            return foldings[i].letters;
        }
    }
    return NULL;
}

char *sbx_skeleton(struct sbx_arena *arena, const char *path)
{
    char *skeleton = sbx_alloc(arena, strlen(path) + 1, 1), *end = skeleton;
    for (const unsigned char *at = (const unsigned char *)path;;) {
        size_t length = 1;
        const char *letters = *at >= 0xC0 ? folded(at, &length) : NULL;
        while ((*at == '/' || !*at) && end > skeleton && (end[-1] == '.' || end[-1] == ' '))
            end--;
        if (letters)
            end = stpcpy(end, letters);
        else
            *end++ = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
        if (!*at)
            return skeleton;
        at += length;
    }
}

/* FNV-1a */
uint64_t sbx_path_hash(const char *path)
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (; *path; path++)
        hash = (hash ^ (unsigned char)*path) * UINT64_C(0x100000001B3);
    return hash;
}

bool sbx_folder_folds(const char *folder)
{
    static const long tell_by_flag[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                        F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC};
    struct statfs volume;
    bool folds = true;
    int flags = 0, fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return true;
    if (fstatfs(fd, &volume) == 0 && (ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 || errno == ENOTTY))
        for (size_t i = 0; i < SBX_COUNT(tell_by_flag); i++)
            if (volume.f_type == tell_by_flag[i])
                folds = flags & FS_CASEFOLD_FL;
    close(fd);
    return folds;
}
