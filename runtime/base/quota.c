/* Reads the limits of the affinity mask and of control groups. */
#include "runtime/base/quota.h"

#include "runtime/base/integer.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINE_CAPACITY = 512,
    FILE_CAPACITY = 4096,
};

/*
 * The first line of a file that starts with `prefix`, without it; empty when there is none. Stdio
 * would allocate behind the back of a host's allocator.
 */
static void read_line(const char *path, const char *prefix, char line[LINE_CAPACITY])
{
    line[0] = '\0';
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return;
    }

    char text[FILE_CAPACITY];
    ssize_t length = read(descriptor, text, sizeof text - 1);
    text[RN_MAX(length, 0)] = '\0';
    close(descriptor);

    char *rest = NULL;
    for (char *next = strtok_r(text, "\n", &rest); next != NULL;
         next = strtok_r(NULL, "\n", &rest)) {
        if (strncmp(next, prefix, strlen(prefix)) == 0) {
            snprintf(line, LINE_CAPACITY, "%s", next + strlen(prefix));
            return;
        }
    }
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
    return quota < INT64_MAX && period < INT64_MAX ? rn_ceil_div(quota, period) : INT64_MAX;
}

static int64_t parse_cpu_limit(const char *text)
{
    return quota_in_cpus(text, text + strcspn(text, " "));
}

/* The tightest limit in the file `name` of this process's version 2 group and those above it. */
static int64_t tightest_limit(const char *name, int64_t (*parse)(const char *text))
{
    char group[LINE_CAPACITY];
    read_line("/proc/self/cgroup", "0::", group);

    int64_t tightest = INT64_MAX;
    for (;;) {
        char path[2 * LINE_CAPACITY];
        char text[LINE_CAPACITY];
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", group, name);
        read_line(path, "", text);

        int64_t limit = parse(text);
        tightest = RN_MIN(tightest, limit);

        char *last_slash = strrchr(group, '/');
        if (last_slash == NULL) {
            return tightest;
        }
        *last_slash = '\0';
    }
}

int rn_cpu_count(void)
{
    cpu_set_t allowed;
    bool has_mask = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    int64_t count = has_mask ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);

    char quota[LINE_CAPACITY];
    char period[LINE_CAPACITY];
    read_line("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "", quota);
    read_line("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "", period);

    count = rn_clamp(count, 1, quota_in_cpus(quota, period));
    return (int)rn_clamp(count, 1, tightest_limit("cpu.max", parse_cpu_limit));
}

size_t rn_memory_size(void)
{
    char limit[LINE_CAPACITY];
    read_line("/sys/fs/cgroup/memory/memory.limit_in_bytes", "", limit);

    int64_t size = rn_clamp(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), 1, parse_limit(limit));
    return (size_t)rn_clamp(size, 1, tightest_limit("memory.max", parse_limit));
}
