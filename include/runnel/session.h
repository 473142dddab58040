/*
 * Running a model on whole tensors. A session holds one caller's buffers, and borrows workers from
 * the model's thread pool. One thread uses it at a time, so each thread that runs a shared model
 * has its own. After any failure a session can be used again.
 */
#ifndef RUNNEL_SESSION_H
#define RUNNEL_SESSION_H

#include "runnel/generator.h"
#include "runnel/model.h"

typedef struct rn_session rn_session;

/* Any thread may make sessions on a shared model, which must outlive them. */
RN_API RN_MUST_CHECK rn_status rn_session_create(const rn_model *model, rn_session **session);

/* NULL is allowed. */
RN_API void rn_session_free(rn_session *session);

/* Overrides the model's rn_options_set_threads for this session. */
RN_API RN_MUST_CHECK rn_status rn_session_set_threads(rn_session *session, int threads);

/*
 * Random operators give new numbers in every run. This starts their sequence again, and the same
 * seed gives the same sequence on any number of threads. Without it, no two sessions have the same
 * numbers. A node with a `seed` attribute uses that instead, and also starts again.
 */
RN_API void rn_session_set_seed(rn_session *session, uint64_t seed);

/*
 * Has random operators draw from `generator`, which is borrowed until another is set. NULL goes
 * back to the session's own sequence, as rn_session_set_seed also does.
 */
RN_API void rn_session_set_generator(rn_session *session, rn_generator *generator);

/*
 * Binds an input, by name or by index, for every run until it is bound again. The shape is copied.
 * The data is borrowed and never written: it must be aligned for its dtype and stay valid during
 * runs, and may change between them. One element of any rank serves for a scalar. An input that
 * is declared as one and has no default takes other shapes too, if its nodes do.
 *
 * An input that has a default may be bound too. Its index is rn_model_input_count plus its index
 * among those. The first run with each set of such inputs builds another graph for the model.
 */
RN_API RN_MUST_CHECK rn_status rn_session_bind(rn_session *session, const char *name,
                                               rn_dtype dtype, const int64_t *shape, int rank,
                                               const void *data);
RN_API RN_MUST_CHECK rn_status rn_session_bind_at(rn_session *session, size_t index, rn_dtype dtype,
                                                  const int64_t *shape, int rank, const void *data);

/* The same by index, borrowing a tensor's data. NULL, as a failed scope gives, is a failed bind. */
RN_API RN_MUST_CHECK rn_status rn_session_bind_tensor(rn_session *session, size_t index,
                                                      const rn_tensor *tensor);

/* Ends a binding, also as state. An input that has a default goes back to it, also after a bind
 * that failed. */
RN_API RN_MUST_CHECK rn_status rn_session_unbind(rn_session *session, const char *name);

/*
 * Makes an input *state*: each run that succeeds binds `output` to it. Unless it is bound, it
 * starts as zeros. An axis that the model leaves open then has the size that another input gives
 * its name, or else is empty.
 */
RN_API RN_MUST_CHECK rn_status rn_session_bind_state(rn_session *session, const char *output,
                                                     const char *input);

/* The same for all of a decoder's caches, as rn_model_find_cache gives them. It must have some. */
RN_API RN_MUST_CHECK rn_status rn_session_keep_caches(rn_session *session);

/* All state starts as zeros again. */
RN_API void rn_session_reset_state(rn_session *session);

/*
 * Keeps only the first `length` tokens of the caches that are bound. It fails, and changes nothing,
 * if they have fewer, or if the session has a sliding cache or other state, which cannot be taken
 * back.
 */
RN_API RN_MUST_CHECK rn_status rn_session_cut_caches(rn_session *session, int64_t length);

/*
 * Has runs leave an output in a buffer that is borrowed until another is bound. It must be aligned
 * for the output's dtype. A run fails when the output needs more than `capacity` bytes. NULL undoes
 * it. A cache of a fixed size whose input has the same buffer is extended there, as the run goes.
 */
RN_API RN_MUST_CHECK rn_status rn_session_bind_output(rn_session *session, size_t index,
                                                      void *buffer, size_t capacity);

/*
 * Gets the memory for the bound shapes now, without running; inputs may be bound to NULL data for
 * this. Runs at these and smaller shapes then allocate nothing, unless an operator's output size
 * depends on data or it goes through OpenBLAS.
 */
RN_API RN_MUST_CHECK rn_status rn_session_reserve(rn_session *session);

/* Computes the outputs from the bound inputs, on the calling thread and the session's workers. */
RN_API RN_MUST_CHECK rn_status rn_session_run(rn_session *session);

/*
 * These two stop a run, which then fails with RN_CANCELLED. It stops between nodes, between the
 * turns of a Loop or Scan, and within any node that computes for far longer than it reads.
 */

/*
 * While this is set, the current run and all later ones stop. It is the one call that any thread,
 * or a signal handler, may make while another thread uses the session.
 */
RN_API void rn_session_set_cancelled(rn_session *session, bool cancelled);

/* How long each run may take. The default, 0, is no limit. */
RN_API RN_MUST_CHECK rn_status rn_session_set_time_limit(rn_session *session, double seconds);

/*
 * An output of the last run, by name or by index; NULL when there is no such output or the run
 * failed. The session owns it. It is valid until the next run or reserve, and may be bound as an
 * input of that run. A decoder's cache that is bound with rn_session_bind_tensor is then extended
 * in place, and anything else is copied.
 */
RN_API const rn_tensor *rn_session_output(const rn_session *session, const char *name);
RN_API const rn_tensor *rn_session_output_at(const rn_session *session, size_t index);

/*
 * Makes a tensor of an output, which is the caller's to free and which no run changes. It may
 * outlive the model, but not the model's allocator. A decoder's cache is shared rather than copied,
 * and any session may extend it. Only a run that would change a kept tensor works on a copy.
 */
RN_API RN_MUST_CHECK rn_status rn_session_keep_output(const rn_session *session, size_t index,
                                                      rn_tensor **kept);

/*
 * Has later runs compute each output of numbers in memory of its own, which rn_session_keep_output
 * then shares rather than copies, unless the output fills under a quarter of it. Call this before
 * rn_session_reserve. The session uses that memory again once the kept tensor is freed, and has two
 * such blocks for each output. So a run may allocate if a kept tensor holds the last run's output.
 */
RN_API RN_MUST_CHECK rn_status rn_session_share_outputs(rn_session *session);

#endif
