/* A kernel before 6.6, which cannot have a caller and the broker take turns on one processor. */
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/ioctl.h>

#define SET_LISTENER_FLAGS _IOW('!', 4, uint64_t)

int __real_ioctl(int fd, unsigned long request, ...);
int __wrap_ioctl(int fd, unsigned long request, ...);

int __wrap_ioctl(int fd, unsigned long request, ...)
{
    va_list list;
    va_start(list, request);
    void *argument = va_arg(list, void *);
    va_end(list);
    if (request != SET_LISTENER_FLAGS)
        return __real_ioctl(fd, request, argument);
    errno = EINVAL;
    return -1;
}
