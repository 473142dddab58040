/* The console. Its settings outlive the process, so they are put back. */
#include "cli/os/terminal.h"

#include "runtime/os/windows/system.h"

#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* The console gives a line whole if it is given room, and lets no longer one be typed. */
    TYPED_CAPACITY = 1 << 13,
    CONTROL_Z = 0x1A,
};

const char terminal_end_key[] = "Ctrl-Z and Enter";

static struct {
    HANDLE screen;
    DWORD mode;
    UINT code_page;
} before;

static HANDLE handle_of(FILE *stream)
{
    return rn_windows_handle(_get_osfhandle(_fileno(stream)));
}

/* _isatty is true of every device, and so of NUL. */
bool terminal_is(FILE *stream)
{
    DWORD mode = 0;
    return GetConsoleMode(handle_of(stream), &mode);
}

static void restore_console(void)
{
    SetConsoleMode(before.screen, before.mode);
    SetConsoleOutputCP(before.code_page);
}

static void restore_at_exit(void)
{
    fflush(stdout);
    restore_console();
}

/* Later handlers are asked first, so this one is reached only if the process is to end. */
static BOOL WINAPI restore_at_stop(DWORD event)
{
    (void)event;
    restore_console();
    return FALSE;
}

void terminal_prepare(void)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);

    /* The runtime would buffer messages that go to a pipe, and progress would come late. */
    setvbuf(stderr, NULL, _IONBF, 0);

    before.screen = handle_of(terminal_is(stdout) ? stdout : stderr);
    if (GetConsoleMode(before.screen, &before.mode)) {
        before.code_page = GetConsoleOutputCP();
        atexit(restore_at_exit);
        SetConsoleCtrlHandler(restore_at_stop, TRUE);

        SetConsoleMode(before.screen, before.mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        SetConsoleOutputCP(CP_UTF8);
    }
}

/* As bytes, the console would give only the characters of its code page. */
static char *read_typed_line(void)
{
    static wchar_t typed[TYPED_CAPACITY];
    DWORD length = 0;
    if (!ReadConsoleW(handle_of(stdin), typed, TYPED_CAPACITY - 1, &length, NULL) || length == 0 ||
        typed[0] == CONTROL_Z) {
        return NULL;
    }
    typed[length] = L'\0';

    static char line[3 * TYPED_CAPACITY];
    WideCharToMultiByte(CP_UTF8, 0, typed, -1, line, sizeof line, NULL, NULL);
    return strdup(line);
}

static char *read_piped_line(void)
{
    char *line = NULL;
    size_t length = 0;
    size_t capacity = 0;

    for (int byte = 0; byte != '\n' && (byte = getchar()) != EOF;) {
        if (length + 1 >= capacity) {
            capacity = 2 * capacity + BUFSIZ;
            char *grown = realloc(line, capacity);
            if (!grown) {
                free(line);
                return NULL;
            }
            line = grown;
        }
        line[length++] = (char)byte;
        line[length] = '\0';
    }
    return line;
}

char *terminal_read_line(void)
{
    return terminal_is(stdin) ? read_typed_line() : read_piped_line();
}
