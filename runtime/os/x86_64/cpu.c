/* What an x86-64 processor says of itself. Some toolchains lack __builtin_cpu_supports's tables. */
#include "runtime/os/cpu.h"

#include <cpuid.h>
#include <stdatomic.h>
#include <xmmintrin.h>

enum {
    BASIC_LEAF = 1,
    EXTENDED_LEAF = 7,

    /* The bits of XCR0 that say which registers the system saves when it switches threads. */
    SAVES_AVX = 0x06,
    SAVES_AVX512 = 0xE6,

    IS_KNOWN = 1 << 30,
};

typedef struct {
    unsigned eax;
    unsigned ebx;
    unsigned ecx;
    unsigned edx;
} answer;

/* All zeros if the processor has no such leaf. */
static answer ask(unsigned leaf)
{
    answer given = {0};
    __get_cpuid_count(leaf, 0, &given.eax, &given.ebx, &given.ecx, &given.edx);
    return given;
}

static bool has_all(unsigned bits, unsigned wanted)
{
    return (bits & wanted) == wanted;
}

static unsigned find_features(void)
{
    if (!has_all(ask(BASIC_LEAF).ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) {
        return 0;
    }

    unsigned saved = 0;
    __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    answer extended = ask(EXTENDED_LEAF);

    bool has_avx2 = has_all(saved, SAVES_AVX) && has_all(extended.ebx, bit_AVX2);
    bool has_avx512 =
        has_all(saved, SAVES_AVX512) &&
        has_all(extended.ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
    bool has_vnni = has_avx512 && has_all(extended.ecx, bit_AVX512VNNI);

    return (has_avx2 ? RN_CPU_AVX2 : 0) | (has_avx512 ? RN_CPU_AVX512 : 0) |
           (has_vnni ? RN_CPU_BYTE_DOT : 0);
}

/* Asking takes microseconds in a virtual machine, so the answer is kept. */
unsigned rn_cpu_features(void)
{
    static atomic_uint features;
    if (features == 0) {
        features = find_features() | IS_KNOWN;
    }
    return features & ~(unsigned)IS_KNOWN;
}

void rn_cpu_relax(void)
{
    _mm_pause();
}
