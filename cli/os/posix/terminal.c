/* POSIX terminals. */
#include "cli/os/terminal.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

const char terminal_end_key[] = "Ctrl-D";

void terminal_prepare(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool terminal_is(FILE *stream)
{
    return isatty(fileno(stream));
}

char *terminal_read_line(void)
{
    char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, stdin) < 0) {
        free(line);
        return NULL;
    }
    return line;
}
