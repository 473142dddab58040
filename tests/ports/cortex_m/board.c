/* Opens those files through semihosting, and reports at the end how deep the stack has been. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAINT = 0xA5,
    SPARED_BYTES = 256, /* below the frame that paints */
};

FILE *board_input;
FILE *board_output;

/* From the C library's linker script. The heap ends where the stack may reach. */
extern unsigned char stack_bottom[] __asm__("__heap_end");
extern unsigned char stack_top[] __asm__("__stack");

static void report_stack(void)
{
    const unsigned char *deepest = stack_bottom;
    while (*deepest == PAINT) {
        deepest++;
    }
    fprintf(stderr, "stack: %d\n", (int)(stack_top - deepest));
}

__attribute__((constructor)) static void start_board(void)
{
    unsigned char *frame = __builtin_frame_address(0);
    memset(stack_bottom, PAINT, (size_t)(frame - SPARED_BYTES - stack_bottom));

    board_input = fopen("input.raw", "rb");
    board_output = fopen("output.raw", "wb");
    if (board_input == NULL || board_output == NULL || atexit(report_stack) != 0) {
        abort();
    }
}
