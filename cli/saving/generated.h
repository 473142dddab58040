/* Saving the files of a compiled model. */
#ifndef CLI_SAVING_GENERATED_H
#define CLI_SAVING_GENERATED_H

#include "codegen/codegen.h"

/*
 * Makes the folder and its parents if need be. It replaces only files that were generated, and
 * checks that for all before it writes any.
 */
bool generated_save(const rn_codegen_result *generated, const char *folder);

#endif
