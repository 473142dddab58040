/*
 * Feeding the bodies of a search. All beams of an entry begin alike, so the first step has one row
 * for each entry. Caches follow their beams by being copied, so no decoder needs indirection.
 */
#include "ops/search/decoder.h"

#include "ops/control/body.h"
#include "ops/control/carry.h"
#include "ops/search/ports.h"

#include <string.h>

/* An encoder that also decodes the prompt gives these, then the caches, then the cross caches. */
enum {
    ENCODER_LOGITS,
    ENCODER_STATES,
    ENCODER_CACHES,
};

typedef struct {
    int body;
    rn_signature signature;
    rn_carried *feeds;
    const rn_tensor **inputs;
    size_t *rooms;
} body_call;

struct rn_decoder {
    const rn_search *search;
    body_call decoder;
    body_call opener;

    /* Outputs of bodies. The caches are NULL before the first step. */
    const rn_tensor *const *caches;
    const rn_tensor *const *cross_caches;
    const rn_tensor *encoded;

    size_t rows;        /* of the step that is under way */
    size_t cached_rows; /* of the one before, or 0 */
    size_t seen;        /* the tokens in the caches */
};

static rn_status open_call(const rn_search *search, int body, body_call *call)
{
    call->body = body;
    RN_TRY(
        rn_read_signature(search->ctx->node, body, search->ctx->services->work, &call->signature));

    size_t count = (size_t)call->signature.count;
    call->feeds = RN_SEARCH_NEW(search, rn_carried, count);
    call->inputs = RN_SEARCH_NEW(search, const rn_tensor *, count);
    call->rooms = RN_SEARCH_NEW(search, size_t, count);
    return call->feeds != NULL && call->inputs != NULL && call->rooms != NULL ? RN_OK
                                                                              : RN_FAIL_MEMORY();
}

rn_status rn_decoder_open(const rn_search *search, rn_decoder **decoder)
{
    *decoder = RN_SEARCH_NEW(search, rn_decoder, 1);
    if (*decoder == NULL) {
        return RN_FAIL_MEMORY();
    }

    (*decoder)->search = search;
    RN_TRY(open_call(search, RN_DECODER_BODY, &(*decoder)->decoder));
    return search->ctx->node->body_count > RN_OPENER_BODY
               ? open_call(search, RN_OPENER_BODY, &(*decoder)->opener)
               : RN_OK;
}

/* Gives a feed this shape, in memory that none of the last step's outputs lies in. */
static rn_status renew(const rn_decoder *decoder, rn_carried *feed, rn_tensor form)
{
    RN_TRY(rn_tensor_describe(&feed->tensor, form.dtype, form.shape, form.rank));
    size_t size = rn_tensor_bytes(&feed->tensor);
    RN_TRY(rn_run_grow(decoder->search->ctx, &feed->spare, 0, RN_MAX(size, 1)));

    rn_buffer target = feed->spare;
    feed->spare = feed->home;
    feed->home = target;
    feed->tensor.data = target.data;
    return RN_OK;
}

static size_t entry_of(const rn_decoder *decoder, size_t row)
{
    return row / (decoder->rows / decoder->search->batch);
}

static void fill_tokens(const rn_decoder *decoder, size_t row, int32_t *tokens, size_t count)
{
    const rn_search *search = decoder->search;
    const int32_t *sequence = rn_search_sequence(search, row * (search->rows / decoder->rows));
    memcpy(tokens, sequence + search->length - count, count * sizeof *tokens);
}

/* Padding in a prompt has position 0, and does not count. */
static void fill_positions(const rn_decoder *decoder, size_t row, int32_t *positions, size_t count)
{
    const rn_search *search = decoder->search;
    const int32_t *prompt = rn_search_sequence(search, entry_of(decoder, row) * search->beams);
    size_t first = search->length - count;

    int32_t next = 0;
    for (size_t i = 0; i < search->length; i++) {
        bool counts = i >= search->prompt_length || prompt[i] != search->params->pad_token_id;
        if (i >= first) {
            positions[i - first] = counts ? next : 0;
        }
        next += counts;
    }
}

/* Unless a mask is given, it hides a decoder's padding anywhere, and an encoder's on the left. */
static void fill_mask(const rn_decoder *decoder, size_t row, int32_t *mask, size_t count)
{
    const rn_search *search = decoder->search;
    const rn_tensor *prompt = search->inputs[RN_SEARCH_PROMPT];
    const rn_tensor *given = search->inputs[RN_SEARCH_ATTENTION_MASK];
    size_t length = (size_t)prompt->shape[1];
    size_t start = entry_of(decoder, row) * length;

    bool hides_padding = true;
    for (size_t i = 0; i < count; i++) {
        if (i >= length || given != NULL) {
            mask[i] = i < length ? ((const int32_t *)given->data)[start + i] : 1;
        } else {
            int32_t token = ((const int32_t *)prompt->data)[start + i];
            mask[i] = !hides_padding || token != search->params->pad_token_id;
            hides_padding &= search->params->encoder == NULL || !mask[i];
        }
    }
}

static void fill_own_beam(const rn_decoder *decoder, size_t row, int32_t *beams, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        beams[i] = (int32_t)(row % (decoder->rows / decoder->search->batch));
    }
}

typedef void row_filler(const rn_decoder *decoder, size_t row, int32_t *integers, size_t count);

static rn_status feed_rows(const rn_decoder *decoder, rn_carried *feed, size_t columns,
                           row_filler *fill)
{
    rn_tensor form = {RN_I32, 2, .shape = {(int64_t)decoder->rows, (int64_t)columns}};
    RN_TRY(renew(decoder, feed, form));
    for (size_t row = 0; row < decoder->rows; row++) {
        fill(decoder, row, (int32_t *)feed->tensor.data + row * columns, columns);
    }
    return RN_OK;
}

static rn_status feed_number(const rn_decoder *decoder, rn_carried *feed, size_t number)
{
    RN_TRY(renew(decoder, feed, (rn_tensor){RN_I32, 1, .shape = {1}}));
    *(int32_t *)feed->tensor.data = (int32_t)number;
    return RN_OK;
}

static rn_status feed_indirection(const rn_decoder *decoder, rn_carried *feed)
{
    const rn_search *search = decoder->search;
    RN_TRY(feed_rows(decoder, feed, search->max_length, fill_own_beam));

    int64_t batch = (int64_t)search->batch;
    feed->tensor =
        (rn_tensor){RN_I32,
                    3,
                    feed->tensor.data,
                    {batch, (int64_t)decoder->rows / batch, (int64_t)search->max_length}};
    return RN_OK;
}

static rn_status check_rows(const rn_decoder_port *port, const rn_tensor *source, int axis,
                            size_t rows)
{
    if (source == NULL || source->dtype != port->form.dtype || source->rank != port->form.rank ||
        (size_t)source->shape[axis] != rows) {
        return RN_FAIL(RN_BAD_INPUT, "a body does not give what the decoder takes, with a row for "
                                     "each sequence");
    }
    return RN_OK;
}

/* What has a row for each entry gets one for each beam, once. */
static rn_status feed_constant(const rn_decoder *decoder, const rn_decoder_port *port,
                               rn_carried *feed, const rn_tensor *source)
{
    RN_TRY(check_rows(port, source, 0, decoder->search->batch));
    if (decoder->rows == decoder->search->batch) {
        feed->tensor = *source;
        return RN_OK;
    }
    if (feed->home.data != NULL) {
        return RN_OK;
    }

    rn_tensor form = *source;
    form.shape[0] = (int64_t)decoder->rows;
    RN_TRY(renew(decoder, feed, form));

    size_t size = rn_tensor_bytes(source) / decoder->search->batch;
    for (size_t row = 0; row < decoder->rows; row++) {
        memcpy((char *)feed->tensor.data + row * size,
               (const char *)source->data + entry_of(decoder, row) * size, size);
    }
    return RN_OK;
}

/* Copies each head of each row's parent. The two may have room for different numbers of tokens. */
static void follow_parents(const rn_decoder *decoder, const rn_tensor *source,
                           const rn_tensor *target)
{
    const rn_search *search = decoder->search;
    int rank = source->rank;
    size_t heads = (size_t)source->shape[rank - 3];
    size_t element = rn_dtype_size(source->dtype);
    size_t source_size = rn_tensor_extent(source, rank - 2, rank) * element;
    size_t target_size = rn_tensor_extent(target, rank - 2, rank) * element;
    size_t size = RN_MIN(source_size, target_size);

    char *head = target->data;
    for (size_t half = 0; half < rn_tensor_extent(source, 0, rank - 4); half++) {
        for (size_t row = 0; row < decoder->rows; row++) {
            size_t parent = search->parents[row] / (search->rows / decoder->cached_rows);
            size_t first = (half * decoder->cached_rows + parent) * heads;

            for (size_t i = 0; i < heads; i++, head += target_size) {
                memcpy(head, (const char *)source->data + (first + i) * source_size, size);
                memset(head + size, 0, target_size - size);
            }
        }
    }
}

static rn_status feed_cache(const rn_decoder *decoder, const body_call *call, int index)
{
    const rn_search *search = decoder->search;
    const rn_decoder_port *port = &call->signature.ports[index];
    rn_carried *feed = &call->feeds[index];
    bool has_room = rn_find_port(&call->signature, RN_PORT_PAST_LENGTH) != NULL;
    int rank = port->form.rank;

    const rn_tensor *source = decoder->caches != NULL ? decoder->caches[port->number] : NULL;
    if (source != NULL) {
        RN_TRY(check_rows(port, source, rank - 4, decoder->cached_rows));
    }

    rn_tensor form = source != NULL ? *source : port->form;
    form.shape[rank - 4] = (int64_t)decoder->rows;
    if (has_room || source == NULL) {
        form.shape[rank - 2] = has_room ? (int64_t)search->max_length : 0;
    }
    if (source != NULL && search->beams == 1 && rn_tensor_same_shape(source, &form)) {
        return rn_carried_update(search->ctx, feed, source);
    }

    RN_TRY(renew(decoder, feed, form));
    if (source != NULL) {
        follow_parents(decoder, source, &feed->tensor);
    } else {
        memset(feed->tensor.data, 0, rn_tensor_bytes(&feed->tensor));
    }
    return RN_OK;
}

static rn_status feed_port(const rn_decoder *decoder, const body_call *call, int index)
{
    const rn_search *search = decoder->search;
    const rn_tensor *prompt = search->inputs[RN_SEARCH_PROMPT];
    const rn_decoder_port *port = &call->signature.ports[index];
    rn_carried *feed = &call->feeds[index];

    bool takes_all = search->params->encoder != NULL && port->form.shape[1] != 1;
    size_t tokens = search->length - (takes_all ? 0 : decoder->seen);

    switch (port->role) {
    case RN_PORT_TOKENS:
        return feed_rows(decoder, feed, tokens, fill_tokens);
    case RN_PORT_POSITIONS:
        return feed_rows(decoder, feed, tokens, fill_positions);
    case RN_PORT_MASK:
    case RN_PORT_SOURCE_MASK:
        if (prompt->dtype != RN_I32) {
            return RN_FAIL(RN_BAD_INPUT, "the decoder takes a mask, but the input is not tokens");
        }
        return feed_rows(decoder, feed,
                         port->role == RN_PORT_MASK ? search->length : (size_t)prompt->shape[1],
                         fill_mask);
    case RN_PORT_SOURCE:
        return feed_constant(decoder, port, feed, prompt);
    case RN_PORT_ENCODED:
        return feed_constant(decoder, port, feed, decoder->encoded);
    case RN_PORT_PAST_LENGTH:
        return feed_number(decoder, feed, decoder->seen);
    case RN_PORT_BEAM_WIDTH:
        return feed_number(decoder, feed, decoder->rows / search->batch);
    case RN_PORT_INDIRECTION:
        return feed_indirection(decoder, feed);
    case RN_PORT_CACHE:
        return feed_cache(decoder, call, index);
    default:
        return feed_constant(decoder, port, feed, decoder->cross_caches[port->number]);
    }
}

static rn_status call_body(const rn_decoder *decoder, const body_call *call,
                           const rn_tensor *const **outputs)
{
    for (int i = 0; i < call->signature.count; i++) {
        RN_TRY(feed_port(decoder, call, i));
        call->inputs[i] = &call->feeds[i].tensor;
        if (call->signature.ports[i].role == RN_PORT_CACHE) {
            call->rooms[i] = rn_carried_room(&call->feeds[i]);
        }
    }

    RN_TRY(rn_check_feeds(&call->signature, call->inputs));
    return rn_run_body_lending(decoder->search->ctx, call->body, call->inputs,
                               (rn_loans){.rooms = call->rooms}, outputs);
}

/* Leaves `logits` alone if the encoder gives only the cross caches. */
static rn_status encode(rn_decoder *decoder, const rn_tensor **logits)
{
    const rn_signature *wanted = &decoder->decoder.signature;
    int count = decoder->search->ctx->node->bodies[RN_OPENER_BODY]->sink->input_count;
    bool also_decodes = count == ENCODER_CACHES + wanted->caches + wanted->cross_caches;
    if (!also_decodes && count != wanted->cross_caches) {
        return RN_FAIL(RN_BAD_INPUT, "the encoder's %d outputs do not match the decoder's caches",
                       count);
    }

    const rn_tensor *const *outputs = NULL;
    RN_TRY(call_body(decoder, &decoder->opener, &outputs));
    decoder->cross_caches = outputs + count - wanted->cross_caches;
    if (also_decodes) {
        *logits = outputs[ENCODER_LOGITS];
        decoder->encoded = outputs[ENCODER_STATES];
        decoder->caches = outputs + ENCODER_CACHES;
    }
    return RN_OK;
}

rn_status rn_decoder_step(rn_decoder *decoder, const rn_tensor **logits)
{
    const rn_search *search = decoder->search;
    bool is_first = decoder->cached_rows == 0;
    decoder->rows = is_first ? search->batch : search->rows;

    *logits = NULL;
    if (is_first && search->params->encoder != NULL) {
        RN_TRY(encode(decoder, logits));
    }
    if (*logits == NULL) {
        bool opens = is_first && search->params->init_decoder != NULL;
        const body_call *call = opens ? &decoder->opener : &decoder->decoder;
        if (call->signature.caches != decoder->decoder.signature.caches) {
            return RN_FAIL(RN_BAD_INPUT, "init_decoder and decoder must have the same caches");
        }

        const rn_tensor *const *outputs = NULL;
        RN_TRY(call_body(decoder, call, &outputs));
        *logits = outputs[RN_DECODER_LOGITS];
        decoder->caches = outputs + RN_DECODER_CACHES;
    }

    decoder->cached_rows = decoder->rows;
    decoder->seen = search->length;
    return RN_OK;
}
