/* What the processor offers, and how much of it this process may use. */
#include "runtime/base/cpu.h"

#include "runtime/base/integer.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#if defined(__x86_64__)

#include <xmmintrin.h>

enum {
    FLUSH_DENORMALS = 1U << 15 | 1U << 6
}; /* MXCSR's FTZ and DAZ */

unsigned rn_cpu_features(void)
{
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    bool has_vnni = __builtin_cpu_supports("avx512vnni");

    return (has_avx2 ? RN_CPU_AVX2 : 0) | (has_avx512 ? RN_CPU_AVX512 : 0) |
           (has_vnni ? RN_CPU_BYTE_DOT : 0);
}

void rn_cpu_relax(void)
{
    _mm_pause();
}

rn_float_mode rn_float_mode_get(void)
{
    return _mm_getcsr();
}

void rn_float_mode_set(rn_float_mode mode)
{
    _mm_setcsr((unsigned)mode);
}

#elif defined(__aarch64__)

#include <sys/auxv.h>

enum {
    FLUSH_DENORMALS = 1U << 24
}; /* FPCR's FZ */

unsigned rn_cpu_features(void)
{
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? RN_CPU_BYTE_DOT : 0;
}

void rn_cpu_relax(void)
{
    __asm__ volatile("yield");
}

rn_float_mode rn_float_mode_get(void)
{
    rn_float_mode mode = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

void rn_float_mode_set(rn_float_mode mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}

#else
#error "Runnel is written for x86-64 and AArch64"
#endif

rn_float_mode rn_float_mode_flushing(rn_float_mode mode)
{
    return mode | FLUSH_DENORMALS;
}

const char *rn_isa_name(rn_isa isa)
{
    static const char *const names[] = {
        [RN_ISA_BEST] = "best",     [RN_ISA_SCALAR] = "scalar", [RN_ISA_AVX2] = "avx2",
        [RN_ISA_AVX512] = "avx512", [RN_ISA_NEON] = "neon",
    };
    return (size_t)isa < RN_COUNT_OF(names) ? names[isa] : "unknown";
}

enum {
    LINE_CAPACITY = 512
};

/* The first line of a file that starts with `prefix`, without it; empty when there is none. */
static void read_line(const char *path, const char *prefix, char line[LINE_CAPACITY])
{
    line[0] = '\0';
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return;
    }

    char candidate[LINE_CAPACITY];
    while (line[0] == '\0' && fgets(candidate, sizeof candidate, file) != NULL) {
        if (strncmp(candidate, prefix, strlen(prefix)) == 0) {
            candidate[strcspn(candidate, "\n")] = '\0';
            snprintf(line, LINE_CAPACITY, "%s", candidate + strlen(prefix));
        }
    }
    fclose(file);
}

/* An unlimited quota is spelled "max" or "-1", neither of which parses as a positive number. */
static int64_t quota_in_cpus(const char *quota_text, const char *period_text)
{
    int64_t quota = strtoll(quota_text, NULL, 10);
    int64_t period = strtoll(period_text, NULL, 10);
    return quota > 0 && period > 0 ? rn_ceil_div(quota, period) : INT_MAX;
}

static int64_t cgroup_v1_quota(void)
{
    char quota[LINE_CAPACITY];
    char period[LINE_CAPACITY];
    read_line("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "", quota);
    read_line("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "", period);
    return quota_in_cpus(quota, period);
}

/* The tightest quota on this process's group and those above it. */
static int64_t cgroup_v2_quota(void)
{
    char group[LINE_CAPACITY];
    read_line("/proc/self/cgroup", "0::", group);

    int64_t tightest = INT_MAX;
    for (;;) {
        char path[2 * LINE_CAPACITY];
        char limit[LINE_CAPACITY];
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.max", group);
        read_line(path, "", limit);

        int64_t quota = quota_in_cpus(limit, limit + strcspn(limit, " "));
        tightest = RN_MIN(tightest, quota);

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

    count = rn_clamp(count, 1, cgroup_v1_quota());
    return (int)rn_clamp(count, 1, cgroup_v2_quota());
}

int64_t rn_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
