/* Turns a command's outcome into an exit status. */
#include "cli/commands/command.h"

#include "cli/base/text.h"

#include <stdlib.h>

int command_finish(bool ok)
{
    if (!ok) {
        PRINT_FAILURE();
    }
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
