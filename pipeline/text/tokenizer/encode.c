/* Runs the encoder on each text, cuts the tokens to length, and lays them out as the template says.
 */
#include "pipeline/text/tokenizer/tokenizer.h"

#include "loaders/base/try.h"
#include "loaders/base/whole_file.h"

#include <stdlib.h>

enum {
    MAX_TEXT_MIB = 64 /* with MAX_GROWTH, positions fit in 32 bits */
};

/* The tokens of one text, as a range of the chain's. */
typedef struct {
    rn_string text;
    size_t first;
    size_t count;
} encoded_text;

typedef struct {
    const token_framing *framing;
    const rn_encode_request *request;
    const token_template *template;
    step_chain chain;
    encoded_text texts[MAX_TEXTS];
} encoding_job;

/* An encoding that is being filled. */
typedef struct {
    int64_t *ids;
    int64_t *types;
    rn_token_span *offsets;
    int8_t *texts;
    size_t count;
} token_columns;

static rn_status check_text(rn_string text, const char *name)
{
    if (!text.bytes && text.length > 0) {
        return STATUS_REFUSE("the %s has a length, but its bytes are NULL", name);
    }
    if (text.length > (size_t)MAX_TEXT_MIB << MIB_BITS) {
        return STATUS_FAIL(RN_LIMIT, "the %s is past the limit of %d MiB; encode it in parts", name,
                           MAX_TEXT_MIB);
    }

    size_t valid = rn_valid_length(text);
    return valid == text.length ? RN_OK
                                : STATUS_REFUSE("the %s is not UTF-8, at byte %zu", name, valid);
}

static rn_status check_request(const rn_encode_request *request)
{
    for (size_t i = 0; i < sizeof request->reserved / sizeof *request->reserved; i++) {
        if (request->reserved[i] != 0) {
            return STATUS_REFUSE("the reserved fields of a request must be zero");
        }
    }
    STATUS_TRY(check_text(request->text, "text"));
    return check_text(request->pair, "second text");
}

/* Each byte of the caller's text stands for the character that it is in. */
static byte_range *trace_characters(rn_string text)
{
    byte_range *origins = malloc(text.length * sizeof *origins);
    for (size_t start = 0; origins && start < text.length;) {
        byte_range character = {(uint32_t)start,
                                (uint32_t)(start + character_size(text.bytes[start]))};
        while (start < character.end) {
            origins[start++] = character;
        }
    }
    return origins;
}

static rn_status encode_text(step_chain *chain, bool is_traced, encoded_text *encoded)
{
    rn_string text = encoded->text;
    if (text.length == 0) {
        return RN_OK;
    }

    byte_range *origins = is_traced ? trace_characters(text) : NULL;
    if (is_traced && !origins) {
        return STATUS_FAIL_MEMORY();
    }

    encoded->first = chain->token_count;
    rn_chain_reset(chain);
    rn_status status = rn_chain_feed(chain, (text_view){text.bytes, text.length, origins});
    encoded->count = chain->token_count - encoded->first;
    free(origins);
    return status;
}

static size_t count_special(const encoding_job *job)
{
    size_t count = 0;
    for (size_t i = 0; i < job->template->count && !job->request->omits_special; i++) {
        count += job->template->items[i].text == NO_TEXT;
    }
    return count;
}

/* The shorter text keeps up to half of the room, and the longer one gets the rest. */
static void share_room(size_t counts[MAX_TEXTS], size_t room)
{
    size_t shorter = counts[0] > counts[1] ? 1 : 0;
    counts[shorter] = counts[shorter] < room / 2 ? counts[shorter] : room / 2;
    counts[1 - shorter] = room - counts[shorter];
}

static rn_status cut_texts(encoding_job *job)
{
    const token_framing *framing = job->framing;
    size_t max_length = job->request->max_length ? job->request->max_length : framing->max_length;
    size_t special_count = count_special(job);
    if (max_length < special_count) {
        return STATUS_REFUSE("a length of %zu has no room for the %zu special tokens", max_length,
                             special_count);
    }

    size_t room = max_length - special_count;
    size_t counts[MAX_TEXTS] = {job->texts[0].count, job->texts[1].count};
    if (counts[0] + counts[1] <= room) {
        return RN_OK;
    }

    size_t excess = counts[0] + counts[1] - room;
    size_t chosen = framing->strategy == CUT_ONLY_SECOND ? 1 : 0;
    if (framing->strategy == CUT_LONGEST_FIRST || room == 0) {
        share_room(counts, room);
    } else if (counts[chosen] > excess) {
        counts[chosen] -= excess;
    } else {
        return STATUS_REFUSE(
            "the tokenizer cuts only the %s text, which is too short to lose %zu tokens",
            chosen == 0 ? "first" : "second", excess);
    }

    for (size_t i = 0; i < MAX_TEXTS; i++) {
        job->texts[i].first += framing->cuts_start ? job->texts[i].count - counts[i] : 0;
        job->texts[i].count = counts[i];
    }
    return RN_OK;
}

/* Moves the ends of a token inwards, by a character for each space that it is spelled with. */
static rn_token_span trim(const encoding_job *job, rn_string text, found_token token, bool is_first)
{
    rn_token_span span = {token.origin.start, token.origin.end};
    bool has_added_space = job->framing->has_prefix_space && token.leading_spaces == 1 &&
                           (is_first || span.start == 0);
    for (size_t i = 0; i < token.leading_spaces && !has_added_space && span.start < span.end; i++) {
        span.start += character_size(text.bytes[span.start]);
    }

    size_t end = span.end;
    size_t trimmed = 0;
    for (; trimmed < token.trailing_spaces && end > 0; trimmed++) {
        previous_character(text.bytes, &end);
    }
    if (trimmed == token.trailing_spaces) {
        span.end = end > span.start ? end : span.start;
    }
    return span;
}

static void add_row(token_columns *columns, template_item item, rn_token_span span)
{
    columns->ids[columns->count] = item.id;
    columns->types[columns->count] = item.type;
    if (columns->offsets) {
        columns->offsets[columns->count] = span;
        columns->texts[columns->count] = (int8_t)item.text;
    }
    columns->count++;
}

static void add_item(const encoding_job *job, template_item item, token_columns *columns)
{
    if (item.text == NO_TEXT) {
        if (!job->request->omits_special) {
            add_row(columns, item, (rn_token_span){0});
        }
        return;
    }

    const encoded_text *encoded = &job->texts[item.text];
    const found_token *tokens = job->chain.tokens.data;
    for (size_t i = 0; i < encoded->count; i++) {
        found_token token = tokens[encoded->first + i];
        item.id = token.id;
        add_row(columns, item, trim(job, encoded->text, token, i == 0));
    }
}

/* The encoding and its columns are one block. */
static rn_status lay_out(const encoding_job *job, rn_encoding **encoding)
{
    const token_template *template = job->template;
    uint64_t count = count_special(job);
    for (size_t i = 0; i < template->count; i++) {
        count += template->items[i].text == NO_TEXT ? 0 : job->texts[template->items[i].text].count;
    }

    bool has_offsets = job->request->wants_offsets;
    size_t header = (sizeof **encoding + sizeof(int64_t) - 1) / sizeof(int64_t);
    size_t row_size = 2 * sizeof(int64_t) + (has_offsets ? sizeof(rn_token_span) + 1 : 0);
    uint64_t size = header * sizeof(int64_t) + count * row_size;
    int64_t *block = size <= PTRDIFF_MAX ? malloc((size_t)size) : NULL;
    if (!block) {
        return STATUS_FAIL_MEMORY();
    }

    token_columns columns = {.ids = block + header, .types = block + header + count};
    if (has_offsets) {
        columns.offsets = (rn_token_span *)(columns.types + count);
        columns.texts = (int8_t *)(columns.offsets + count);
    }
    for (size_t i = 0; i < template->count; i++) {
        add_item(job, template->items[i], &columns);
    }

    size_t cut_count = job->chain.token_count - job->texts[0].count - job->texts[1].count;
    *encoding = (rn_encoding *)block;
    **encoding = (rn_encoding){columns.count,   columns.ids, columns.types,
                               columns.offsets, cut_count,   columns.texts};
    return RN_OK;
}

static rn_status run_job(encoding_job *job, const step_list *encoder, rn_encoding **encoding)
{
    bool is_traced = job->request->wants_offsets || encoder->needs_origins;
    STATUS_TRY(rn_chain_open(&job->chain, encoder, is_traced));
    job->chain.counts_spaces = job->request->wants_offsets && job->framing->trims_offsets;

    for (size_t i = 0; i < MAX_TEXTS; i++) {
        STATUS_TRY(encode_text(&job->chain, is_traced, &job->texts[i]));
    }
    STATUS_TRY(cut_texts(job));
    return lay_out(job, encoding);
}

rn_status rn_tokenizer_encode(const rn_tokenizer *tokenizer, const rn_encode_request *request,
                              rn_encoding **encoding)
{
    *encoding = NULL;
    STATUS_TRY(check_request(request));

    const token_framing *framing = &tokenizer->framing;
    encoding_job job = {
        .framing = framing,
        .request = request,
        .template = request->pair.bytes ? &framing->pair : &framing->single,
        .texts = {{.text = request->text}, {.text = request->pair}},
    };
    rn_status status = run_job(&job, &tokenizer->encoder, encoding);
    rn_chain_free(&job.chain);
    return status;
}

void rn_encoding_free(rn_encoding *encoding)
{
    free(encoding);
}
