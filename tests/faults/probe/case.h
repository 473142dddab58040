/* A case in ONNX's test layout, read into memory before any fault is made. */
#ifndef TESTS_FAULTS_CASE_H
#define TESTS_FAULTS_CASE_H

#include "runnel/runnel.h"

#include <limits.h>

enum {
    CASE_MOST_SETS = 4,
    CASE_MOST_INPUTS = 32,
};

typedef struct {
    const char *folder;
    char model_path[PATH_MAX];
    bool has_card;
    size_t set_count;
    rn_tensor *inputs[CASE_MOST_SETS][CASE_MOST_INPUTS];
} fault_case;

/* `folder` is borrowed. */
void case_read(const char *folder, fault_case *subject);
void case_release(fault_case *subject);

/* Prints a line, and ends the process with a failure. */
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
