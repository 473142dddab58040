/*
 * Changing a static input in mid-stream.
 *
 * A new value passes through a *mailbox* of three slots, so that neither thread waits for the
 * other. A writer fills the back slot and swaps it with the middle one. The stream swaps the middle
 * slot with the front one, and copies that into its state. One atomic word says which slot is
 * which.
 */
#include "runtime/stream/cut/front.h"

#include <string.h>

enum {
    SLOT_COUNT = 3,
    SLOT_SUM = 0 + 1 + 2,

    /* The word holds the back slot, then the middle one, and then two flags. */
    SLOT_BITS = 2,
    SLOT_MASK = (1 << SLOT_BITS) - 1,
    HAS_NEWS = 1 << 2 * SLOT_BITS,
    HAS_WRITER = HAS_NEWS << 1,
};

struct rn_mailbox {
    atomic_uint word;
    char *slots; /* NULL for an input that cannot change */
    size_t size; /* of each */
};

static unsigned back_of(unsigned word)
{
    return word & SLOT_MASK;
}

static unsigned middle_of(unsigned word)
{
    return word >> SLOT_BITS & SLOT_MASK;
}

static unsigned front_of(unsigned word)
{
    return SLOT_SUM - back_of(word) - middle_of(word);
}

static unsigned word_of(unsigned back, unsigned middle)
{
    return back | middle << SLOT_BITS;
}

/*
 * A writer that meets another gives way. That is as if it had written first, since the other has
 * yet to deliver.
 */
static void post(rn_mailbox *mailbox, const void *value)
{
    unsigned word = atomic_fetch_or(&mailbox->word, HAS_WRITER);
    if ((word & HAS_WRITER) != 0) {
        return;
    }

    memcpy(mailbox->slots + back_of(word) * mailbox->size, value, mailbox->size);
    while (!atomic_compare_exchange_weak(&mailbox->word, &word,
                                         word_of(middle_of(word), back_of(word)) | HAS_NEWS)) {
    }
}

/* The newest value, which stays until the next call, or NULL if none has come since the last. */
static const char *collect(rn_mailbox *mailbox)
{
    unsigned word = atomic_load(&mailbox->word);
    if ((word & HAS_NEWS) == 0) {
        return NULL;
    }

    while (!atomic_compare_exchange_weak(
        &mailbox->word, &word, word_of(back_of(word), front_of(word)) | (word & HAS_WRITER))) {
    }
    return mailbox->slots + middle_of(word) * mailbox->size;
}

rn_status rn_static_inputs_open(rn_stream *stream)
{
    const rn_setup *setup = stream->plan->setup;
    stream->mailboxes = RN_ARENA_NEW(&stream->arena, rn_mailbox, setup->input_count);
    if (stream->mailboxes == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < setup->input_count; i++) {
        rn_mailbox *mailbox = &stream->mailboxes[i];
        atomic_init(&mailbox->word, word_of(0, 1));
        if (!rn_input_may_be_set(&setup->inputs[i]) || setup->is_behind_cut) {
            continue;
        }

        mailbox->size = rn_tensor_bytes(&setup->inputs[i].shape);
        mailbox->slots = rn_arena_allocate(&stream->arena, SLOT_COUNT, mailbox->size);
        if (mailbox->slots == NULL) {
            return RN_FAIL_MEMORY();
        }
    }
    return RN_OK;
}

void rn_static_input_post(rn_stream *stream, size_t input, const void *value)
{
    if (stream->mailboxes[input].size > 0) {
        post(&stream->mailboxes[input], value);
    }
}

static rn_status find_changeable(const rn_stream_plan *plan, const char *name, size_t *index)
{
    size_t port = 0;
    RN_TRY(rn_model_find_feedable(plan->model, name, &port));

    *index = 0;
    while (*index < plan->setup->input_count && plan->setup->inputs[*index].port != port) {
        ++*index;
    }
    if (*index == plan->setup->input_count) {
        return RN_FAIL(RN_BAD_INPUT,
                       "input \"%s\" was left at its default, which is a constant of this stream: "
                       "give it a value when the stream is opened",
                       name);
    }

    const rn_input_setup *input = &plan->setup->inputs[*index];
    if (input->holds_length) {
        return RN_FAIL(RN_BAD_INPUT,
                       "input \"%s\" holds the signal's length, which the stream sets", name);
    }
    if (input->is_pinned) {
        return RN_FAIL(RN_BAD_INPUT,
                       "input \"%s\" may settle shapes or branches, so it is a constant of this "
                       "stream: open another stream for another value",
                       name);
    }
    if (input->role != RN_ROLE_STATIC) {
        return RN_FAIL(RN_BAD_INPUT, "input \"%s\" is %s, and only a static input can be set", name,
                       input->role == RN_ROLE_STATE ? "bound as state" : "streamed");
    }
    return RN_OK;
}

rn_status rn_stream_set_input(rn_stream *stream, const char *name, const rn_tensor *value)
{
    RN_TRY(rn_tensor_gather(value));
    if (stream->front != NULL) {
        return rn_front_set_input(stream, name, value);
    }

    size_t index = 0;
    RN_TRY(find_changeable(stream->plan, name, &index));

    rn_tensor fitted = *value;
    RN_TRY(rn_port_fit(rn_stream_plan_port(stream->plan, index), &fitted));

    const rn_tensor *first = &stream->plan->setup->inputs[index].shape;
    if (fitted.dtype != first->dtype || fitted.rank != first->rank ||
        memcmp(fitted.shape, first->shape, (size_t)first->rank * sizeof *first->shape) != 0) {
        return RN_FAIL(RN_BAD_INPUT,
                       "input \"%s\" must keep the dtype and shape that it had when the stream "
                       "was opened",
                       name);
    }

    rn_static_input_post(stream, index, value->data);
    return RN_OK;
}

static bool reads_what_is_missing(rn_position *position, const rn_stage *stage)
{
    for (int i = 0; i < stage->operand_count; i++) {
        const rn_frame_buffer *buffer = stage->operands[i].view.buffer;
        if (buffer != NULL && buffer->is_whole &&
            rn_frame_buffer_counter(position, buffer)->count == 0) {
            return true;
        }
    }
    return false;
}

/*
 * With the input counted as missing for a moment, one pass finds all that follows from it. Returns
 * whether frames have been made from any of that.
 */
static bool forget_results(rn_stream *stream, const rn_frame_buffer *input)
{
    const rn_stream_plan *plan = stream->plan;
    rn_counter *counter = rn_frame_buffer_counter(stream->position, input);
    bool is_used = false;

    counter->count = 0;
    for (int i = 0; i < plan->stage_count; i++) {
        const rn_stage *stage = &plan->stages[i];
        if (!reads_what_is_missing(stream->position, stage)) {
            continue;
        }

        if (rn_stage_is_static(stage)) {
            rn_stage_set_count(plan, stream->position, stage, 0);
        } else {
            is_used |= rn_stage_counter(plan, stream->position, stage)->count > 0;
        }
    }
    counter->count = 1;
    return is_used;
}

bool rn_static_inputs_take_up(rn_stream *stream)
{
    const rn_stream_plan *plan = stream->plan;
    bool is_used = false;

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        rn_mailbox *mailbox = &stream->mailboxes[i];
        const char *value = collect(mailbox);
        if (value != NULL) {
            const rn_frame_buffer *buffer = plan->inputs[i].view.buffer;
            memcpy(rn_frame_at(stream, buffer, 0), value, mailbox->size);
            is_used |= forget_results(stream, buffer);
        }
    }
    return is_used;
}

/* Random draws are made again for each signal, and so are a front's results. */
void rn_static_inputs_restart(rn_stream *stream)
{
    const rn_stream_plan *plan = stream->plan;
    int count = stream->calls != NULL && stream->front == NULL ? plan->stage_count : 0;

    for (int i = 0; i < count; i++) {
        const rn_stage *stage = &plan->stages[i];
        stream->calls[i].outlasts_reset =
            rn_stage_is_static(stage) && (stage->node->op->flags & RN_OP_PURE) != 0 &&
            rn_stage_counter(plan, stream->position, stage)->count > 0;
    }

    rn_position_start(plan, stream->position);
    for (int i = 0; i < count; i++) {
        const rn_stage *stage = &plan->stages[i];
        if (stream->calls[i].outlasts_reset && !reads_what_is_missing(stream->position, stage)) {
            rn_stage_set_count(plan, stream->position, stage, 1);
        }
    }
    rn_static_inputs_take_up(stream);
}
