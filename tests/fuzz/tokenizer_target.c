/* Fuzzes tokenizers. An input is a tokenizer.json, and perhaps a NUL and a text for it. */
#include "pipeline/text/tokenizer/characters.h"
#include "runnel/tokenizer.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>

#define SAMPLE_TEXT                     \
    "<s> It's  12\xc2\xbd Stra\xc3\x9f" \
    "e\xcc\x81,\x01\r\n\xe6\x97\xa5\xe2\x96\x81\xf0\x9f\x91\x8d aaab "

enum {
    MAX_IDS = 256,
    MAX_LENGTH = 24,
};

/* Text from malloc. */
typedef struct {
    char *bytes;
    size_t length;
} decoded_text;

static bool is_character_boundary(rn_string text, size_t position)
{
    return position == text.length ||
           (position < text.length && !is_continuation(text.bytes[position]));
}

static void check_offsets(const rn_encode_request *request, const rn_encoding *encoding)
{
    for (size_t i = 0; i < encoding->count; i++) {
        rn_token_span span = encoding->offsets[i];
        rn_string text = encoding->texts[i] == 1 ? request->pair : request->text;
        FUZZ_CHECK(span.start <= span.end);
        FUZZ_CHECK(is_character_boundary(text, span.start) &&
                   is_character_boundary(text, span.end));
    }
}

static bool append_piece(rn_status status, const rn_string *piece, decoded_text *text)
{
    if (!fuzz_succeeded(status)) {
        return false;
    }
    FUZZ_CHECK(rn_valid_length(*piece) == piece->length && piece->bytes[piece->length] == '\0');

    char *bytes = realloc(text->bytes, text->length + piece->length + 1);
    FUZZ_CHECK(bytes != NULL);
    memcpy(bytes + text->length, piece->bytes, piece->length);
    *text = (decoded_text){bytes, text->length + piece->length};
    return true;
}

static bool decode(rn_detokenizer *detokenizer, const int64_t *ids, size_t count, size_t stride,
                   decoded_text *text)
{
    rn_string piece;
    for (size_t i = 0; i < count; i += stride) {
        if (!append_piece(rn_detokenizer_push(detokenizer, ids + i, stride, &piece), &piece,
                          text)) {
            return false;
        }
    }
    return append_piece(rn_detokenizer_flush(detokenizer, &piece), &piece, text);
}

static void check_decoding(const rn_tokenizer *tokenizer, const int64_t *ids, size_t count,
                           bool keeps_special)
{
    rn_detokenizer *detokenizer = NULL;
    FUZZ_CHECK(rn_detokenizer_create(tokenizer, keeps_special, &detokenizer) == RN_OK);

    decoded_text whole = {0};
    decoded_text joined = {0};
    bool is_decoded = decode(detokenizer, ids, count, count, &whole);
    FUZZ_CHECK(decode(detokenizer, ids, count, 1, &joined) == is_decoded);
    FUZZ_CHECK(!is_decoded || is_same_string((rn_string){whole.bytes, whole.length},
                                             (rn_string){joined.bytes, joined.length}));

    free(whole.bytes);
    free(joined.bytes);
    rn_detokenizer_free(detokenizer);
}

static void check_encoding(const rn_tokenizer *tokenizer, rn_encode_request request)
{
    rn_encoding *plain = NULL;
    rn_encoding *traced = NULL;
    rn_status status = rn_tokenizer_encode(tokenizer, &request, &plain);
    request.wants_offsets = true;
    FUZZ_CHECK(rn_tokenizer_encode(tokenizer, &request, &traced) == status);

    if (fuzz_succeeded(status)) {
        FUZZ_CHECK(plain->count == traced->count);
        FUZZ_CHECK(memcmp(plain->ids, traced->ids, plain->count * sizeof *plain->ids) == 0);
        check_offsets(&request, traced);
        check_decoding(tokenizer, plain->ids, plain->count, request.omits_special);
    }
    rn_encoding_free(plain);
    rn_encoding_free(traced);
}

static void use_tokenizer(const rn_tokenizer *tokenizer, rn_string text, fuzz_choices *choices)
{
    check_encoding(tokenizer, (rn_encode_request){.text = text});

    rn_encode_request pair = {.text = LITERAL(SAMPLE_TEXT), .pair = text};
    pair.omits_special = fuzz_choose(choices, 2);
    pair.max_length = fuzz_choose(choices, MAX_LENGTH);
    check_encoding(tokenizer, pair);

    int64_t ids[MAX_IDS];
    for (size_t i = 0; i < MAX_IDS; i++) {
        ids[i] = (int64_t)fuzz_choose(choices, rn_tokenizer_size(tokenizer) + 2) - 1;
    }
    check_decoding(tokenizer, ids, MAX_IDS, true);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_choices choices = fuzz_choices_for(bytes, size);
    const char *input = (const char *)bytes;
    size_t file_size = strnlen(input, size);
    rn_string text = file_size < size ? (rn_string){input + file_size + 1, size - file_size - 1}
                                      : LITERAL(SAMPLE_TEXT);

    rn_tokenizer *tokenizer = NULL;
    const char *path = fuzz_write_file("tokenizer.json", bytes, file_size);
    if (fuzz_succeeded(rn_tokenizer_load(path, &tokenizer))) {
        use_tokenizer(tokenizer, text, &choices);
    }
    rn_tokenizer_free(tokenizer);
    return 0;
}
