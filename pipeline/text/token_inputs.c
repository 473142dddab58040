/* Tokenizes texts, and lays them out as a model's inputs. */
#include "pipeline/text/token_inputs.h"

#include "loaders/base/try.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum {
    MAX_RANK = 3,
    MAX_REPEATS = 16,
};

token_input_kind rn_token_input_kind(const rn_text_section *section, const rn_port *input)
{
    const char *const names[] = {
        [TOKEN_INPUT_IDS] = section ? section->ids_input : "input_ids",
        [TOKEN_INPUT_MASK] = section ? section->mask_input : "attention_mask",
        [TOKEN_INPUT_TYPES] = section ? section->types_input : "token_type_ids",
        [TOKEN_INPUT_POSITIONS] = section ? section->positions_input : "position_ids",
    };

    for (token_input_kind kind = TOKEN_INPUT_IDS; kind <= TOKEN_INPUT_POSITIONS; kind++) {
        if (strcmp(rn_port_name(input), names[kind]) == 0) {
            return kind;
        }
    }
    return TOKEN_INPUT_NONE;
}

rn_status rn_token_input_make(const rn_port *input, const int64_t *values, size_t rows,
                              size_t length, rn_tensor **tensor)
{
    int rank = rn_port_rank(input) >= 0 ? rn_port_rank(input) : 2;
    int64_t repeats = rank == MAX_RANK ? rn_port_size(input, 0) : 1;
    if (rank > MAX_RANK || repeats < 1 || repeats > MAX_REPEATS || (rank < 2 && rows > 1) ||
        (rank == 0 && length != 1)) {
        return STATUS_FAIL(RN_UNSUPPORTED, "input \"%s\" of shape %s cannot take rows of tokens",
                           rn_port_name(input), rn_port_shape_text(input));
    }

    const int64_t shape[MAX_RANK] = {repeats, (int64_t)rows, (int64_t)length};
    rn_tensor *wide = NULL;
    STATUS_TRY(rn_tensor_create(RN_I64, shape + MAX_RANK - rank, rank, &wide));

    int64_t *elements = rn_tensor_mutable_data(wide);
    for (size_t i = 0; i < rn_tensor_count(wide); i++) {
        elements[i] = values[i % (rows * length)];
    }

    rn_status status = rn_tensor_convert(wide, rn_port_dtype(input), tensor);
    rn_tensor_free(wide);
    return rn_concerning("input", rn_port_name(input), status);
}

static size_t fixed_size(const rn_port *port, int axis)
{
    int64_t size = axis >= 0 ? rn_port_size(port, axis) : -1;
    return size > 0 ? (size_t)size : 0;
}

rn_status rn_text_front_open(const rn_card *card, const rn_model *model, text_front *front)
{
    *front = (text_front){.section = rn_card_text(card), .model = model};
    if (!front->section) {
        return STATUS_REFUSE("there is no tokenizer: a folder needs a tokenizer.json, and a card "
                             "needs \"text\"");
    }

    size_t index = 0;
    STATUS_TRY(rn_model_find_input(model, front->section->ids_input, &index));
    const rn_port *ids = rn_model_input(model, index);
    front->fixed_rows = rn_port_rank(ids) == 1 ? 1 : fixed_size(ids, rn_port_rank(ids) - 2);
    front->fixed_length = fixed_size(ids, rn_port_rank(ids) - 1);

    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        front->has_mask |=
            rn_token_input_kind(front->section, rn_model_input(model, i)) == TOKEN_INPUT_MASK;
    }
    return rn_tokenizer_load(front->section->tokenizer, &front->tokenizer);
}

void rn_text_front_close(text_front *front)
{
    rn_tokenizer_free(front->tokenizer);
}

static utf8proc_int32_t lower_character(utf8proc_int32_t character, void *context)
{
    (void)context;
    return utf8proc_tolower(character);
}

/* Points `string` at the text, or at a copy in lower case, which the caller frees as `copy`. */
static rn_status take_text(const text_front *front, const char *text, rn_string *string,
                           utf8proc_uint8_t **copy)
{
    *string = (rn_string){text, text ? strlen(text) : 0};
    if (!text || !front->section->lowercases) {
        return RN_OK;
    }

    utf8proc_ssize_t length = utf8proc_map_custom((const utf8proc_uint8_t *)text, 0, copy,
                                                  UTF8PROC_NULLTERM, lower_character, NULL);
    if (length < 0) {
        return length == UTF8PROC_ERROR_NOMEM ? STATUS_FAIL_MEMORY()
                                              : STATUS_REFUSE("the text is not UTF-8");
    }
    *string = (rn_string){(const char *)*copy, (size_t)length};
    return RN_OK;
}

rn_status rn_text_front_encode(const text_front *front, const char *text, const char *pair,
                               rn_encoding **encoding)
{
    *encoding = NULL;

    rn_encode_request request = {.max_length = front->section->max_length};
    if (front->fixed_length > 0 &&
        (request.max_length == 0 || request.max_length > front->fixed_length)) {
        request.max_length = front->fixed_length;
    }

    utf8proc_uint8_t *copies[2] = {NULL, NULL};
    rn_status status = take_text(front, text, &request.text, &copies[0]);
    if (status == RN_OK) {
        status = take_text(front, pair, &request.pair, &copies[1]);
    }
    if (status == RN_OK) {
        status = rn_tokenizer_encode(front->tokenizer, &request, encoding);
    }

    free(copies[0]);
    free(copies[1]);
    return status;
}

size_t rn_text_front_length(const text_front *front, const rn_encoding *const *texts, size_t count)
{
    /* A text without tokens is one token of padding, since models fail on none. */
    size_t length = front->fixed_length > 0 ? front->fixed_length : 1;
    for (size_t i = 0; i < count; i++) {
        length = texts[i]->count > length ? texts[i]->count : length;
    }
    return length;
}

static int64_t value_at(const text_front *front, token_input_kind kind, const rn_encoding *text,
                        size_t position)
{
    bool is_token = position < text->count;

    switch (kind) {
    case TOKEN_INPUT_IDS:
        return is_token ? text->ids[position] : front->section->pad_token;
    case TOKEN_INPUT_MASK:
        return is_token;
    case TOKEN_INPUT_TYPES:
        return is_token ? text->types[position] : 0;
    default:
        return (int64_t)position;
    }
}

rn_status rn_text_front_make(const text_front *front, const rn_encoding *const *texts, size_t count,
                             const rn_port *input, rn_tensor **tensor)
{
    *tensor = NULL;
    token_input_kind kind = rn_token_input_kind(front->section, input);
    if (kind == TOKEN_INPUT_NONE) {
        return RN_OK;
    }

    size_t rows = front->fixed_rows > count ? front->fixed_rows : count;
    size_t length = rn_text_front_length(front, texts, count);
    int64_t *values = reallocarray(NULL, rows, length * sizeof *values);
    if (!values) {
        return STATUS_FAIL_MEMORY();
    }

    for (size_t row = 0; row < rows; row++) {
        const rn_encoding *text = texts[row < count ? row : count - 1];
        for (size_t i = 0; i < length; i++) {
            values[row * length + i] = value_at(front, kind, text, i);
        }
    }

    rn_status status = rn_token_input_make(input, values, rows, length, tensor);
    free(values);
    return status;
}

rn_status rn_text_front_bind(const text_front *front, const rn_encoding *const *texts, size_t count,
                             rn_session *session, rn_tensor **held)
{
    for (size_t i = 0; i < rn_model_input_count(front->model); i++) {
        rn_tensor_free(held[i]);
        STATUS_TRY(
            rn_text_front_make(front, texts, count, rn_model_input(front->model, i), &held[i]));
        STATUS_TRY(held[i] ? rn_session_bind_tensor(session, i, held[i]) : RN_OK);
    }
    return RN_OK;
}
