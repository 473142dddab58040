/* The `run` and `run_group` of RNN, GRU and LSTM. */
#ifndef RN_RNN_LAYER_RUN_H
#define RN_RNN_LAYER_RUN_H

#include "runtime/graph/op.h"

RN_MUST_CHECK rn_status rn_recurrent_run(const rn_run *ctx);

RN_MUST_CHECK rn_status rn_recurrent_run_group(const rn_run *const *calls, size_t count);

#endif
