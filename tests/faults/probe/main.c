/* fault_probe FAULT CASE ...: puts cases through a fault, and prints how often it was made. */
#include "tests/faults/probe/faults.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    fault_fn *make;
} faults[] = {
    {"each-allocation", refuse_each_allocation},
    {"new-allocations", refuse_new_allocations},
    {"threads", refuse_threads},
    {"stack", use_a_small_stack},
    {"sharing", share_among_threads},
    {"pool-sharing", share_a_pool},
    {"fork", fork_at_rest},
    {"pool-fork", fork_with_a_pool},
    {"busy-fork", fork_while_busy},
};

static fault_fn *find_fault(const char *name)
{
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++) {
        if (strcmp(faults[i].name, name) == 0) {
            return faults[i].make;
        }
    }
    give_up("usage: fault_probe FAULT CASE ...");
}

int main(int argc, char **argv)
{
    fault_fn *make = find_fault(argc > 2 ? argv[1] : "");
    if (getenv("PROBE_BLAS_WORKERS") == NULL) {
        rn_blas_use_one_thread();
    }

    size_t count = 0;
    for (int i = 2; i < argc; i++) {
        /* After a crash, the last of these lines names the case. */
        fprintf(stderr, "%s\n", argv[i]);

        fault_case subject;
        case_read(argv[i], &subject);
        count += make(&subject);
        case_release(&subject);
    }

    printf("%zu\n", count);
    return EXIT_SUCCESS;
}
