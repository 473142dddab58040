/* The main function of a test program that has none of its own. */
#include "tests/support/harness.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    const test_suite suite = {argv[0], test_cases};
    return test_run(&suite, 1, argc > 1 ? argv[1] : "") ? EXIT_SUCCESS : EXIT_FAILURE;
}
