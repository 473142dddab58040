/*
 * One reading or rendering of a template: its memory, its limits and its failure.
 *
 * A template is a stranger's program, in which any operation can fail. So, as in Lua, a failure
 * jumps back to rn_jinja_attempt, and the functions of this folder return only on success. Nothing
 * leaks, because the job owns all that they allocate.
 */
#ifndef RN_TEMPLATE_JOB_H
#define RN_TEMPLATE_JOB_H

#include "runnel/status.h"

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

enum {
    JINJA_MAX_SOURCE_MIB = 1,
    JINJA_MAX_TEXT_MIB = 32,
    JINJA_MAX_MEMORY_MIB = 256,
    JINJA_MAX_STEPS = 1 << 26,
    JINJA_MAX_DEPTH = 200,
    JINJA_BYTES_IN_A_STEP = 32,
};

/* Set the two limits, and zero the rest. */
typedef struct {
    size_t max_steps;
    size_t max_memory_mib;

    size_t steps;
    size_t memory;
    int depth;
    int line; /* of the template, for messages; 0 outside it */

    struct jinja_block *blocks;
    rn_status status;
    jmp_buf escape;
} jinja_job;

/* Calls `work`, and then frees all that it allocated. */
rn_status rn_jinja_attempt(jinja_job *job, void (*work)(jinja_job *, void *), void *context);

_Noreturn void rn_jinja_fail(jinja_job *job, rn_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* For what Python would raise too, and for what it could do but Runnel cannot. */
#define JINJA_REFUSE(job, ...) rn_jinja_fail(job, RN_BAD_INPUT, __VA_ARGS__)
#define JINJA_LACK(job, ...) rn_jinja_fail(job, RN_UNSUPPORTED, "Runnel's Jinja lacks " __VA_ARGS__)

/* All work is paid for in steps, so that their limit bounds the time. */
void rn_jinja_spend(jinja_job *job, size_t steps);

/* Pays for copying, comparing or searching so many bytes. */
static inline void rn_jinja_spend_on_bytes(jinja_job *job, size_t size)
{
    rn_jinja_spend(job, 1 + size / JINJA_BYTES_IN_A_STEP);
}

/* Each recursion is bracketed by these. Entering also costs a step. */
void rn_jinja_enter(jinja_job *job);

static inline void rn_jinja_leave(jinja_job *job)
{
    job->depth--;
}

/* Zeros. */
void *rn_jinja_allocate(jinja_job *job, size_t count, size_t size);

#define JINJA_NEW(job, type) ((type *)rn_jinja_allocate(job, 1, sizeof(type)))

/* The unused end of an allocation. */
typedef struct {
    char *start;
    size_t size;
} jinja_room;

/*
 * Returns `size` bytes of `data` with `more` after them. If `*room` begins where the data ends,
 * only `more` is copied, which changes no value that exists. So a template that keeps adding to a
 * string or a list takes linear time and memory. `*room` may be NULL, and may be replaced.
 */
const void *rn_jinja_extend(jinja_job *job, jinja_room **room, const void *data, size_t size,
                            const void *more, size_t more_size);

#endif
