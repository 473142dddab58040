/* Results that come some rows at a time, gathered into one array. */
#ifndef CLI_SAVING_ROWS_H
#define CLI_SAVING_ROWS_H

#include "runnel/tensor.h"

#include <stdbool.h>

/*
 * Copies the first `count` rows of `part` to row `first` of `whole`. If that is NULL it is made,
 * with `total` rows, for the caller to free. It fails when the rows differ from the earlier ones in
 * shape.
 */
bool rows_store(const rn_tensor *part, size_t count, size_t first, size_t total, rn_tensor **whole);

#endif
