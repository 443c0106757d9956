#include "base/life_sign.h"

#include <fcntl.h>
#include <unistd.h>

static struct flock lock_for(const char *nonce, short type)
{
    return (struct flock){
        .l_type = type,
        .l_whence = SEEK_SET,
        .l_start = (off_t)sbx_life_sign_offset(nonce),
        .l_len = 1,
    };
}

bool sbx_life_sign_raise(const char *program, const char *nonce)
{
    struct flock lock = lock_for(nonce, F_RDLCK);
    int file = open(program, O_RDONLY | O_CLOEXEC);
    return file >= 0 && fcntl(file, F_OFD_SETLK, &lock) == 0;
}

bool sbx_life_sign_is_up(const char *program, const char *nonce)
{
    struct flock lock = lock_for(nonce, F_WRLCK);
    int file = open(program, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is_up = fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(file);
    return is_up;
}
