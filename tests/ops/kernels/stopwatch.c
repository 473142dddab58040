/* Keeps the best of several laps, since other work on the machine can only slow one down. */
#include "tests/ops/kernels/stopwatch.h"

#include "runtime/base/integer.h"
#include "runtime/os/clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ROWS = 256,
    STATEMENT_NS = 30000000,

    /* Long enough that reading the clock does not show. */
    LAP_NS = 200000,
};

typedef struct {
    const char *name;
    size_t work;
    double best[TEST_MAX_TABLES];
} timing;

static timing rows[MAX_ROWS];
static size_t row_count;
static const char *wanted;

void stopwatch_measure(const char *filter)
{
    wanted = filter;
}

static timing *row_named(const char *name)
{
    size_t row = 0;
    while (row < row_count && strcmp(rows[row].name, name) != 0) {
        row++;
    }
    if (row == MAX_ROWS) {
        abort();
    }

    row_count = RN_MAX(row_count, row + 1);
    rows[row].name = name;
    return &rows[row];
}

stopwatch stopwatch_start(const rn_kernels *kernels, const char *name, size_t work)
{
    if (wanted == NULL || strstr(name, wanted) == NULL) {
        return (stopwatch){.repetitions_left = wanted == NULL};
    }

    size_t column = 0;
    while (test_table(column) != kernels) {
        column++;
    }

    timing *row = row_named(name);
    row->work = work;
    row->best[column] = INFINITY;

    int64_t now = rn_clock_ns();
    return (stopwatch){&row->best[column], now + STATEMENT_NS, now, 1, 1};
}

bool stopwatch_goes_on(stopwatch *watch)
{
    if (watch->repetitions_left > 0) {
        watch->repetitions_left--;
        return true;
    }
    if (watch->best == NULL) {
        return false;
    }

    int64_t now = rn_clock_ns();
    int64_t lap = now - watch->lap_start;
    *watch->best = fmin(*watch->best, (double)lap / (double)watch->lap_length);

    watch->lap_length *= lap < LAP_NS ? 2 : 1;
    watch->repetitions_left = watch->lap_length - 1;
    watch->lap_start = now;
    return now < watch->end;
}

void stopwatch_print(void)
{
    printf("%-40s", "");
    for (size_t column = 0; test_table(column) != NULL; column++) {
        printf(" %28s", test_table(column)->name);
    }

    for (const timing *row = rows; row < rows + row_count; row++) {
        printf("\n%-40s", row->name);
        for (size_t column = 0; test_table(column) != NULL; column++) {
            double best = row->best[column];
            printf(" %11.2f %8.2f %6.1fx", best / 1000, (double)row->work / best,
                   row->best[0] / best);
        }
    }

    printf("\n\nFor each table: microseconds, billions of operations a second, and the gain over "
           "the first.\nA product's multiply-add is two operations, and elsewhere an element is "
           "one.\n");
}
