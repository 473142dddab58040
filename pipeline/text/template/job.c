/* Counts a job's steps, depth and memory, and unwinds it when it fails. */
#include "pipeline/text/template/job.h"

#include "loaders/base/whole_file.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MESSAGE_SIZE = 2048,
    LEAST_ROOM = 64,
};

struct jinja_block {
    struct jinja_block *earlier;
    max_align_t contents[];
};

rn_status rn_jinja_attempt(jinja_job *job, void (*work)(jinja_job *, void *), void *context)
{
    if (setjmp(job->escape) == 0) {
        work(job, context);
    }

    while (job->blocks != NULL) {
        struct jinja_block *block = job->blocks;
        job->blocks = block->earlier;
        free(block);
    }
    return job->status;
}

void rn_jinja_fail(jinja_job *job, rn_status status, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    job->status = job->line > 0 ? rn_fail(status, "chat template, line %d: %s", job->line, message)
                                : rn_fail(status, "%s", message);
    longjmp(job->escape, 1);
}

void rn_jinja_spend(jinja_job *job, size_t steps)
{
    if (steps > job->max_steps - job->steps) {
        rn_jinja_fail(job, RN_LIMIT, "rendering is past the limit of %zu steps", job->max_steps);
    }
    job->steps += steps;
}

void rn_jinja_enter(jinja_job *job)
{
    if (++job->depth > JINJA_MAX_DEPTH) {
        rn_jinja_fail(job, RN_LIMIT, "nesting is past the limit of %d levels", JINJA_MAX_DEPTH);
    }
    rn_jinja_spend(job, 1);
}

void *rn_jinja_allocate(jinja_job *job, size_t count, size_t size)
{
    size_t left = (job->max_memory_mib << MIB_BITS) - job->memory;
    if (left < sizeof(struct jinja_block) || count > (left - sizeof(struct jinja_block)) / size) {
        rn_jinja_fail(job, RN_LIMIT, "rendering is past the limit of %zu MiB of memory",
                      job->max_memory_mib);
    }

    size_t total = sizeof(struct jinja_block) + count * size;
    struct jinja_block *block = calloc(1, total);
    if (block == NULL) {
        rn_jinja_fail(job, RN_OUT_OF_MEMORY, "out of memory");
    }

    block->earlier = job->blocks;
    job->blocks = block;
    job->memory += total;
    return block->contents;
}

static void fill(jinja_job *job, jinja_room *room, const void *data, size_t size)
{
    rn_jinja_spend_on_bytes(job, size);
    if (size > 0) {
        room->start = mempcpy(room->start, data, size);
        room->size -= size;
    }
}

const void *rn_jinja_extend(jinja_job *job, jinja_room **room, const void *data, size_t size,
                            const void *more, size_t more_size)
{
    if (*room == NULL || (*room)->start != (const char *)data + size || (*room)->size < more_size) {
        size_t capacity = 2 * size + more_size + LEAST_ROOM;
        *room = rn_jinja_allocate(job, sizeof **room + capacity, 1);
        **room = (jinja_room){(char *)(*room + 1), capacity};

        fill(job, *room, data, size);
        data = *room + 1;
    }

    fill(job, *room, more, more_size);
    return data;
}
