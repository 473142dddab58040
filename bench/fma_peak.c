/* Prints how many GFLOP/s one core reaches in multiply-adds on its widest vectors. */
#include <stdio.h>
#include <time.h>

/* Enough independent chains to hide the latency, and few enough to stay in registers. */
#if defined(__AVX512F__)
#define LANES 16
#define CHAINS 24
#elif defined(__aarch64__)
#define LANES 4
#define CHAINS 24
#else
#define LANES 8
#define CHAINS 12
#endif

enum {
    STEPS = 1000000,
    LAPS = 100,
};

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));

/* Volatile, so that the compiler can neither work out the chains nor drop them. */
static volatile vector operand;

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void multiply_and_add(void)
{
    vector factor = operand;
    vector chains[CHAINS];
    for (int i = 0; i < CHAINS; i++) {
        chains[i] = operand;
    }

    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 24
        for (int i = 0; i < CHAINS; i++) {
            chains[i] = chains[i] * factor + factor;
        }
    }

    for (int i = 0; i < CHAINS; i++) {
        operand = chains[i];
    }
}

/* The best lap counts, since other work on the machine can only slow one down. */
int main(void)
{
    double peak = 0;
    for (int lap = 0; lap < LAPS; lap++) {
        double start = seconds();
        multiply_and_add();

        double rate = 2.0 * LANES * CHAINS * STEPS / (seconds() - start) * 1e-9;
        peak = rate > peak ? rate : peak;
    }

    printf("%.1f\n", peak);
    return 0;
}
