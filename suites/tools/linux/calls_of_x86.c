/* Makes the calls of a 32-bit x86 program, and prints each result. */
#include <fcntl.h>
#include <linux/net.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

/* The kernel ignores the high half of each register. */
#define NOISE 0x5A5A5A5A00000000UL
#define CALL(name, number, ...) printf("%s %d\n", name, call(number, (uint32_t[5]){__VA_ARGS__}))
#define HERE ((uint32_t)AT_FDCWD)

static int call(int number, const uint32_t *words)
{
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(NOISE | words[0]), "c"(NOISE | words[1]), "d"(NOISE | words[2]),
                       "S"(NOISE | words[3]), "D"(NOISE | words[4])
                     : "memory", "r8", "r9", "r10", "r11");
    return number;
}

static uint32_t low_copy(const void *bytes, size_t size)
{
    void *page =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    return (uint32_t)(uintptr_t)memcpy(page, bytes, size);
}

static uint32_t low(const char *text)
{
    return low_copy(text, strlen(text) + 1);
}

static void show(const char *path)
{
    struct stat status = {0};
    lstat(path, &status);
    printf("%s: %o %lld\n", path, status.st_mode, (long long)status.st_size);
}

static void use_sockets(struct sockaddr_un address, int through_socketcall)
{
    uint32_t name = low_copy(&address, sizeof address);
    uint32_t server[] = {(uint32_t)socket(AF_UNIX, SOCK_STREAM, 0), name, sizeof address};
    uint32_t client[] = {(uint32_t)socket(AF_UNIX, SOCK_STREAM, 0), name, sizeof address};
    if (through_socketcall)
        CALL("socketcall bind", 102, SYS_BIND, low_copy(server, sizeof server));
    else
        CALL("bind", 361, server[0], name, sizeof address);
    listen((int)server[0], 1);
    if (through_socketcall)
        CALL("socketcall connect", 102, SYS_CONNECT, low_copy(client, sizeof client));
    else
        CALL("connect", 362, client[0], name, sizeof address);
    show(address.sun_path);
}

int main(void)
{
    CALL("umask", 60, 027);
    CALL("open", 5, low("a"), O_WRONLY | O_CREAT, 0666);
    CALL("creat", 8, low("b"), 0777);
    CALL("openat", 295, HERE, low("c"), O_RDWR | O_CREAT | O_EXCL, 0600);
    CALL("truncate", 92, low("a"), 7);
    CALL("truncate below zero", 92, low("a"), UINT32_MAX);
    CALL("truncate64", 193, low("b"), 0x80000005, 1);
    CALL("mkdir", 39, low("d"), 0777);
    CALL("mkdirat", 296, HERE, low("d/e"), 0777);
    CALL("mknod", 14, low("f"), S_IFIFO | 0666);
    CALL("mknodat", 297, HERE, low("g"), S_IFREG | 0666);
    CALL("symlink", 83, low("a"), low("h"));
    CALL("symlinkat", 304, low("a"), HERE, low("i"));
    CALL("link", 9, low("a"), low("j"));
    CALL("linkat", 303, HERE, low("h"), HERE, low("k"), AT_SYMLINK_FOLLOW);
    CALL("rename", 38, low("j"), low("l"));
    CALL("renameat", 302, HERE, low("l"), HERE, low("m"));
    CALL("renameat2", 353, HERE, low("m"), HERE, low("f"), 2);
    CALL("unlink", 10, low("g"));
    CALL("unlinkat", 301, HERE, low("i"), 0);
    CALL("rmdir", 40, low("d/e"));
    for (char name[] = "a"; *name <= 'm'; ++*name)
        show(name);
    use_sockets((struct sockaddr_un){AF_UNIX, "old"}, 1);
    use_sockets((struct sockaddr_un){AF_UNIX, "new"}, 0);
    CALL("guarded", 39, low(".vscode"), 0777);
    return 0;
}
