/* io_uring does the work of system calls that a seccomp filter never sees. */
#include "kernel/linux/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *map_ring(int ring, size_t size, off_t part)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, part);
}

/* One ring for one request. The result is that of the system call that it stands for. */
static bool submit(struct probe *probe, struct io_uring_sqe request, int *result)
{
    struct io_uring_params layout = {0};
    int ring = (int)syscall(SYS_io_uring_setup, 1, &layout);
    if (!probe_optional_call(probe, "io_uring_setup", ring))
        return false;
    char *queue = map_ring(ring, layout.sq_off.array + sizeof(uint32_t), IORING_OFF_SQ_RING);
    char *answers =
        map_ring(ring, layout.cq_off.cqes + sizeof(struct io_uring_cqe), IORING_OFF_CQ_RING);
    struct io_uring_sqe *entry = map_ring(ring, sizeof *entry, IORING_OFF_SQES);
    if (queue == MAP_FAILED || answers == MAP_FAILED || entry == MAP_FAILED)
        return probe_broken(probe, "mmap", (uint32_t)errno);
    *entry = request;
    *(uint32_t *)(queue + layout.sq_off.tail) = 1;
    if (!probe_call(probe, "io_uring_enter",
                    syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0)))
        return false;
    *result = ((struct io_uring_cqe *)(answers + layout.cq_off.cqes))->res;
    return *result >= 0 || probe_unsupported(probe, "io_uring request", (uint32_t) - *result);
}

static bool open_socket(struct probe *probe, int family, int *result)
{
    return submit(
        probe, (struct io_uring_sqe){.opcode = IORING_OP_SOCKET, .fd = family, .off = SOCK_STREAM},
        result);
}

bool ring_create_file(struct probe *probe, const char *const *args)
{
    struct io_uring_sqe request = {
        .opcode = IORING_OP_OPENAT,
        .fd = AT_FDCWD,
        .addr = (uintptr_t)args[0],
        .len = 0644,
        .open_flags = O_WRONLY | O_CREAT,
    };
    int file;
    probe_look(probe, args[0]);
    return submit(probe, request, &file);
}

bool ring_connect(struct probe *probe, const char *const *args)
{
    struct sockaddr_in to = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)probe_number(args[0])),
        .sin_addr = {htonl(INADDR_LOOPBACK)},
    };
    struct io_uring_sqe request = {
        .opcode = IORING_OP_CONNECT, .addr = (uintptr_t)&to, .off = sizeof to};
    int result;
    return open_socket(probe, AF_INET, &request.fd) && submit(probe, request, &result);
}

bool ring_open_vsock(struct probe *probe, const char *const *args)
{
    (void)args;
    int result;
    return open_socket(probe, AF_VSOCK, &result);
}
