/* Reads the limits of control groups and of the address space. */
#include "runtime/os/quota.h"

#include "runtime/os/affinity.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    NUMBERS_CAPACITY = 64,
    PATH_CAPACITY = 1024,
    MEMBERSHIPS_CAPACITY = 8192,
};

static int64_t smaller(int64_t left, int64_t right)
{
    return left < right ? left : right;
}

/* False, with an empty text, if it cannot be read. Stdio would allocate behind a host's back. */
static bool read_text(const char *path, char *text, size_t capacity)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor >= 0 ? read(descriptor, text, capacity - 1) : -1;
    if (descriptor >= 0) {
        close(descriptor);
    }

    text[length > 0 ? length : 0] = '\0';
    return length >= 0;
}

/* A control group, such as "/a/b". Version 1 has a tree for each controller; version 2's is "". */
typedef struct {
    const char *controller;
    const char *path;
} group;

static bool read_setting(group owner, const char *name, char text[NUMBERS_CAPACITY])
{
    char path[PATH_CAPACITY];
    snprintf(path, sizeof path, "/sys/fs/cgroup%s%s%s/%s", owner.controller[0] != '\0' ? "/" : "",
             owner.controller, owner.path, name);
    return read_text(path, text, NUMBERS_CAPACITY);
}

static bool lists_controller(char *list, const char *controller)
{
    for (const char *name = strsep(&list, ","); name != NULL; name = strsep(&list, ",")) {
        if (strcmp(name, controller) == 0) {
            return true;
        }
    }
    return false;
}

/* The path of the process's group, from lines such as "4:cpu,cpuacct:/a/b". It lies in `text`. */
static char *find_own_path(const char *controller, char text[MEMBERSHIPS_CAPACITY])
{
    read_text("/proc/self/cgroup", text, MEMBERSHIPS_CAPACITY);

    char *rest = text;
    for (char *line = strsep(&rest, "\n"); line != NULL; line = strsep(&rest, "\n")) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line != NULL && lists_controller(controllers, controller)) {
            return line;
        }
    }

    text[0] = '\0';
    return text;
}

/* No limit is spelled "max" or "-1", neither of which parses as a positive number. */
static int64_t parse_limit(const char *text)
{
    int64_t limit = strtoll(text, NULL, 10);
    return limit > 0 ? limit : INT64_MAX;
}

static int64_t quota_in_cpus(const char *quota_text, const char *period_text)
{
    int64_t quota = parse_limit(quota_text);
    int64_t period = parse_limit(period_text);
    return quota < INT64_MAX && period < INT64_MAX ? (quota - 1) / period + 1 : INT64_MAX;
}

/* These read one group's own limit. They return false if it has no such setting. */
typedef bool limit_reader(group owner, int64_t *limit);

static bool read_memory_limit(group owner, int64_t *limit)
{
    char text[NUMBERS_CAPACITY];
    bool is_version_1 = owner.controller[0] != '\0';
    bool exists = read_setting(owner, is_version_1 ? "memory.limit_in_bytes" : "memory.max", text);
    *limit = parse_limit(text);
    return exists;
}

static bool read_cpu_limit(group owner, int64_t *limit)
{
    char quota[NUMBERS_CAPACITY];
    if (owner.controller[0] == '\0') {
        bool exists = read_setting(owner, "cpu.max", quota);
        *limit = quota_in_cpus(quota, quota + strcspn(quota, " "));
        return exists;
    }

    char period[NUMBERS_CAPACITY];
    bool exists = read_setting(owner, "cpu.cfs_quota_us", quota) &&
                  read_setting(owner, "cpu.cfs_period_us", period);
    *limit = exists ? quota_in_cpus(quota, period) : INT64_MAX;
    return exists;
}

/* The tightest limit of the process's group in one tree, and of the groups above it. */
static int64_t tightest_in_tree(const char *controller, limit_reader *read_limit)
{
    char memberships[MEMBERSHIPS_CAPACITY];
    char *path = find_own_path(controller, memberships);
    int64_t tightest = INT64_MAX;

    /* Under version 1 a container sees its own group as the root, but is told the host's path. */
    while (controller[0] != '\0' && path[0] != '\0' &&
           !read_limit((group){controller, path}, &tightest)) {
        path += 1 + strcspn(path + 1, "/");
    }

    for (;;) {
        int64_t limit = INT64_MAX;
        read_limit((group){controller, path}, &limit);
        tightest = smaller(tightest, limit);

        char *last_slash = strrchr(path, '/');
        if (last_slash == NULL) {
            return tightest;
        }
        *last_slash = '\0';
    }
}

static int64_t within_limits(int64_t amount, const char *controller, limit_reader *read_limit)
{
    amount = smaller(amount, tightest_in_tree(controller, read_limit));
    return smaller(amount, tightest_in_tree("", read_limit));
}

int rn_cpu_count(void)
{
    return (int)within_limits(rn_affinity_count(), "cpu", read_cpu_limit);
}

size_t rn_memory_size(void)
{
    int64_t size = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    uint64_t allowed = (uint64_t)within_limits(size, "memory", read_memory_limit);
    return allowed < SIZE_MAX ? (size_t)allowed : SIZE_MAX;
}

static bool has_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/* It is read once, since callers ask often and it is a setting of the whole machine. */
static bool never_overcommits(void)
{
    static atomic_int mode;
    if (mode == 0) {
        char text[NUMBERS_CAPACITY];
        mode = read_text("/proc/sys/vm/overcommit_memory", text, sizeof text) ? text[0] : '0';
    }
    return mode == '2';
}

bool rn_address_space_is_limited(void)
{
    return has_limit(RLIMIT_AS) || has_limit(RLIMIT_DATA) || never_overcommits();
}
