/* The kernel's settings, as `sysctl` shows them. */
#ifndef RN_OS_DARWIN_SETTING_H
#define RN_OS_DARWIN_SETTING_H

#include <stdint.h>
#include <sys/sysctl.h>

/* 0 if there is none of that name. Both processors are little-endian, so it may have 32 bits. */
static inline uint64_t rn_darwin_setting(const char *name)
{
    uint64_t value = 0;
    size_t size = sizeof value;
    return sysctlbyname(name, &value, &size, NULL, 0) == 0 ? value : 0;
}

#endif
