/* What only C can ask of a tokenizer: offsets in bytes, bad requests, and memory that runs out. */
#include "runnel/tokenizer.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"

#include <string.h>

#define FOLDER "models/tokenizer"
#define TEXT(literal) ((rn_string){literal, sizeof(literal) - 1})

static size_t allocations_left;

static void offsets_count_bytes_of_the_callers_text(void)
{
    static const char *const tokens[] = {"[CLS]", "cafe", "##s", "run", "[SEP]"};
    static const rn_token_span offsets[] = {{0, 0}, {0, 5}, {5, 6}, {8, 11}, {0, 0}};

    rn_tokenizer *tokenizer = NULL;
    REQUIRE_OK(rn_tokenizer_load(FOLDER, &tokenizer));

    rn_encoding *encoding = NULL;
    rn_encode_request request = {.text = TEXT("Caf\xc3\xa9s\0 RUN"), .wants_offsets = true};
    REQUIRE_OK(rn_tokenizer_encode(tokenizer, &request, &encoding));
    REQUIRE(encoding->count == sizeof tokens / sizeof *tokens);

    for (size_t i = 0; i < encoding->count; i++) {
        CU_ASSERT_STRING_EQUAL(rn_tokenizer_token(tokenizer, encoding->ids[i]).bytes, tokens[i]);
    }
    CU_ASSERT(memcmp(encoding->offsets, offsets, sizeof offsets) == 0);

    rn_encoding_free(encoding);
    rn_tokenizer_free(tokenizer);
}

static void a_request_of_zeros_is_an_empty_text_and_bad_ones_are_refused(void)
{
    rn_tokenizer *tokenizer = NULL;
    REQUIRE_OK(rn_tokenizer_load(FOLDER, &tokenizer));

    rn_encoding *encoding = NULL;
    REQUIRE_OK(rn_tokenizer_encode(tokenizer, &(rn_encode_request){0}, &encoding));
    CU_ASSERT(encoding->count == 2 && encoding->offsets == NULL);
    rn_encoding_free(encoding);

    rn_encode_request request = {.text = TEXT("run \xc3")};
    CHECK_FAILS(rn_tokenizer_encode(tokenizer, &request, &encoding), RN_BAD_INPUT, "at byte 4");
    CU_ASSERT_PTR_NULL(encoding);

    request = (rn_encode_request){.pair.length = 1};
    CHECK_FAILS(rn_tokenizer_encode(tokenizer, &request, &encoding), RN_BAD_INPUT, "are NULL");
    request = (rn_encode_request){.reserved = {[3] = 1}};
    CHECK_FAILS(rn_tokenizer_encode(tokenizer, &request, &encoding), RN_BAD_INPUT, "reserved");
    rn_tokenizer_free(tokenizer);
}

static bool refuses_one(void)
{
    return allocations_left-- == 0;
}

/* Whether the text came back. */
static bool round_trip(void)
{
    rn_tokenizer *tokenizer = NULL;
    rn_encoding *encoding = NULL;
    rn_detokenizer *detokenizer = NULL;
    rn_encode_request request = {.text = TEXT("Caf\xc3\xa9s RUN."), .wants_offsets = true};
    rn_string piece = {0};

    bool has_text =
        rn_tokenizer_load(FOLDER, &tokenizer) == RN_OK &&
        rn_tokenizer_encode(tokenizer, &request, &encoding) == RN_OK &&
        rn_detokenizer_create(tokenizer, false, &detokenizer) == RN_OK &&
        rn_detokenizer_push(detokenizer, encoding->ids, encoding->count, &piece) == RN_OK;
    test_heap_refuses = NULL;
    CU_ASSERT(!has_text || strcmp(piece.bytes, "cafes run.") == 0);

    rn_detokenizer_free(detokenizer);
    rn_encoding_free(encoding);
    rn_tokenizer_free(tokenizer);
    return has_text;
}

static void a_refused_allocation_fails_the_call_or_changes_nothing(void)
{
    size_t before = test_heap_allocations();
    REQUIRE(round_trip());
    size_t count = test_heap_allocations() - before;

    size_t failures = 0;
    for (size_t i = 0; i < count; i++) {
        allocations_left = i;
        test_heap_refuses = refuses_one;
        failures += !round_trip();
    }
    CU_ASSERT(failures > count / 2);
}

const test_case test_cases[] = {
    TEST(offsets_count_bytes_of_the_callers_text),
    TEST(a_request_of_zeros_is_an_empty_text_and_bad_ones_are_refused),
    TEST(a_refused_allocation_fails_the_call_or_changes_nothing),
    {0},
};
