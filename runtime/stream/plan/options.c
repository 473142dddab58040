/* Choices for opening a stream. */
#include "runtime/stream/plan/options.h"

#include "runtime/tensor/cache.h"

#include "runtime/base/workers.h"

#include <stdlib.h>
#include <string.h>

rn_status rn_stream_options_create(rn_stream_options **options)
{
    *options = malloc(sizeof **options);
    if (*options == NULL) {
        return RN_FAIL_MEMORY();
    }

    **options = (rn_stream_options){.sizes.modulus = 1, .threads = 1};
    return RN_OK;
}

void rn_stream_options_free(rn_stream_options *options)
{
    if (options != NULL) {
        rn_arena_release(&options->arena);
        free(options);
    }
}

static rn_status add_choice(rn_stream_options *options, rn_choice choice)
{
    rn_arena *arena = &options->arena;

    choice.name = rn_arena_copy_string(arena, choice.name);
    choice.output = rn_arena_copy_string(arena, choice.output != NULL ? choice.output : "");
    choice.tensor.data =
        rn_arena_copy(arena, choice.tensor.data, rn_tensor_bytes(&choice.tensor), 1);
    choice.next = options->choices;

    rn_choice *added = rn_arena_copy(arena, &choice, 1, sizeof choice);
    if (added == NULL || choice.name == NULL || choice.output == NULL ||
        choice.tensor.data == NULL) {
        return RN_FAIL_MEMORY();
    }
    options->choices = added;
    return RN_OK;
}

static rn_status check_range(const char *what, int64_t value, int64_t lowest, int64_t highest)
{
    if (value < lowest || value > highest) {
        return RN_FAIL(RN_BAD_INPUT,
                       "the %s is %" PRId64 ", but must be from %" PRId64 " to %" PRId64, what,
                       value, lowest, highest);
    }
    return RN_OK;
}

rn_status rn_stream_options_add_axis(rn_stream_options *options, const char *axis)
{
    return add_choice(options, (rn_choice){.kind = RN_CHOICE_AXIS, .name = axis});
}

rn_status rn_stream_options_set_input(rn_stream_options *options, const char *name,
                                      const rn_tensor *value)
{
    RN_TRY(rn_tensor_gather(value));
    return add_choice(options,
                      (rn_choice){.kind = RN_CHOICE_INPUT, .name = name, .tensor = *value});
}

rn_status rn_stream_options_set_length_input(rn_stream_options *options, const char *input)
{
    return add_choice(options, (rn_choice){.kind = RN_CHOICE_LENGTH, .name = input});
}

rn_status rn_stream_options_pin_dim(rn_stream_options *options, const char *symbol, int64_t size)
{
    RN_TRY(check_range("size", size, 0, INT32_MAX));
    return add_choice(options, (rn_choice){.kind = RN_CHOICE_DIM, .name = symbol, .size = size});
}

rn_status rn_stream_options_set_rate(rn_stream_options *options, const char *input, int64_t frames)
{
    RN_TRY(check_range("rate", frames, 1, RN_LARGEST_RATIO));
    return add_choice(options, (rn_choice){.kind = RN_CHOICE_RATE, .name = input, .hop = frames});
}

rn_status rn_stream_options_bind_state(rn_stream_options *options, const char *output,
                                       const char *input)
{
    return add_choice(options,
                      (rn_choice){.kind = RN_CHOICE_STATE, .name = input, .output = output});
}

rn_status rn_stream_options_set_window(rn_stream_options *options, const char *input,
                                       int64_t window, int64_t hop)
{
    RN_TRY(check_range("window", window, 0, INT32_MAX));
    RN_TRY(check_range("hop", hop, 1, window > 0 ? window : INT32_MAX));

    rn_choice choice = {.kind = RN_CHOICE_WINDOW, .name = input, .size = window, .hop = hop};
    return add_choice(options, choice);
}

rn_status rn_stream_options_set_remainder(rn_stream_options *options, int64_t modulus,
                                          int64_t remainder)
{
    RN_TRY(check_range("modulus", modulus, 1, RN_LARGEST_RATIO));
    RN_TRY(check_range("remainder", remainder, 0, modulus - 1));
    options->sizes.modulus = modulus;
    options->sizes.remainder = remainder;
    return RN_OK;
}

rn_status rn_stream_options_set_capacity(rn_stream_options *options, int64_t frames)
{
    RN_TRY(check_range("capacity", frames, 1, INT32_MAX));
    options->sizes.capacity = frames;
    return RN_OK;
}

rn_status rn_stream_options_set_quantum(rn_stream_options *options, int64_t frames)
{
    RN_TRY(check_range("quantum", frames, 0, INT32_MAX));
    options->sizes.quantum = frames;
    return RN_OK;
}

rn_status rn_stream_options_set_threads(rn_stream_options *options, int threads)
{
    RN_TRY(rn_check_thread_count(threads));
    options->threads = threads;
    return RN_OK;
}

void rn_stream_options_set_spread(rn_stream_options *options, bool spreads)
{
    options->wants_spread = spreads;
}

const rn_choice *rn_choice_find(const rn_stream_options *options, rn_choice_kind kind,
                                const char *name)
{
    const rn_choice *choice = options->choices;
    while (choice != NULL && (choice->kind != kind || strcmp(choice->name, name) != 0)) {
        choice = choice->next;
    }
    return choice;
}
