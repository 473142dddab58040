/*
 * Looking inside models and runs, for tools. Reports are JSON, written as snprintf would: they
 * return the whole length, so a call with a capacity of 0 measures. Later releases may add keys.
 * Any thread may ask for a report on the operators or a model; the rest is for the thread that is
 * using the session.
 */
#ifndef RUNNEL_INSPECT_H
#define RUNNEL_INSPECT_H

#include "runnel/session.h"

#include <stdbool.h>

/*
 * The operators that models may use, in no set order. The default domain is "".
 *
 *     {"operators": [{"domain", "name", "opsets": [first, last], "inputs": [[dtype]]}]}
 */
RN_API size_t rn_operators_report(char *buffer, size_t capacity);

/*
 * The operators that a build must hold to load this model with the same options, and to open the
 * streams that have been opened on it. Those are the file's own, and any that the optimizer made:
 *
 *     {"needed": [a name as the CMake option RUNNEL_OPERATORS takes it]}
 */
RN_API size_t rn_model_operators_report(const rn_model *model, char *buffer, size_t capacity);

/*
 * The graph that the model runs:
 *
 *     report: {"nodes": count in the file, "opsets": {domain or "ai.onnx": version},
 *              "isa": name, "rules": {rewrite rule: times it fired}, "graph": graph,
 *              "device": {"name", "description"}}
 *     graph:  {"inputs": [value], "outputs": [value], "nodes": [node]}
 *     node:   {"name", "op", "view": whether it does no work, "inputs": [value or null],
 *              "outputs": [value or null], "bodies": [graph]}
 *     value:  {"id": unique in its graph, "name", "dtype", "constant": bool,
 *              "shape": [integer or formula] or null}
 *
 * What a device runs is the body of a node that has "region": true. Other nodes of such a model
 * say why they stay on the CPU, in "cpu_reason".
 */
RN_API size_t rn_model_report(const rn_model *model, char *buffer, size_t capacity);

/* Whether runs time each of their nodes. Off by default. */
RN_API void rn_session_set_profiling(rn_session *session, bool profiling);

/*
 * The nodes that the last run executed, in order, if it was profiled. A subgraph's time counts
 * towards the node that holds it, and "flops" is 0 where it is not known. A device's nodes are
 * listed with its copies, "CopyToDevice" and "CopyToHost", and timed by the device:
 *
 *     {"nodes": [{"name", "op", "start_ns", "duration_ns", "flops"}]}
 */
RN_API size_t rn_session_report(const rn_session *session, char *buffer, size_t capacity);

/* Sees a value of the main graph as the file names it and lays it out, valid during the call. */
typedef void rn_observer_fn(void *user, const char *name, const rn_tensor *value);

/*
 * Calls `observer`, on the thread that runs, as a run computes each value that the file names. It
 * must not use the session. NULL stops it, and `user` is borrowed until then.
 */
RN_API void rn_session_set_observer(rn_session *session, rn_observer_fn *observer, void *user);

#endif
