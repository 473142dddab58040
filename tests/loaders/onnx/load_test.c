/* Loading from memory: whole, cut short, damaged, and short of memory. */
#include "runnel/runnel.h"
#include "tests/support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* clang-format off */
#define IR_VERSION_8 "\x08\x08"
#define OPSET_13 "\x42\x02\x10\x0d"
#define OUTPUT_Y "\x62\x03" "\x0a\x01y"
#define Y_IS_TRANSPOSED_W \
    "\x0a\x20" "\x0a\x01w" "\x12\x01y" "\x22\x09Transpose" \
    "\x2a\x0d" "\x0a\x04perm" "\x40\x01\x40\x00" "\xa0\x01\x07"
#define W_IS_2_BY_2_BYTES "\x08\x02\x08\x02" "\x10\x02" "\x42\x01w"

static const char plain_model[] =
    IR_VERSION_8 "\x3a\x38" Y_IS_TRANSPOSED_W OUTPUT_Y
    "\x2a\x0f" W_IS_2_BY_2_BYTES "\x4a\x04" "\x01\x02\x03\x04"
    OPSET_13;

static const char external_model[] =
    IR_VERSION_8 "\x3a\x46" Y_IS_TRANSPOSED_W OUTPUT_Y
    "\x2a\x1d" W_IS_2_BY_2_BYTES "\x70\x01" "\x6a\x10" "\x0a\x08location" "\x12\x04part"
    OPSET_13;
/* clang-format on */

enum {
    PLAIN_SIZE = sizeof plain_model - 1,
    EXTERNAL_SIZE = sizeof external_model - 1,
};

/* Frees the model too. */
static void check_transposed_weight(rn_model *model)
{
    rn_session *session = NULL;
    REQUIRE_OK(rn_session_create(model, &session));
    REQUIRE_OK(rn_session_run(session));
    CU_ASSERT(memcmp(rn_tensor_data(rn_session_output(session, "y")), "\1\3\2\4", 4) == 0);

    rn_session_free(session);
    rn_model_free(model);
}

/* A block of the exact size, so that AddressSanitizer sees a read past the end. */
static char *copy_of_model(size_t size)
{
    char *bytes = malloc(size);
    REQUIRE(bytes != NULL);
    return memcpy(bytes, plain_model, size);
}

static void a_model_in_memory_runs(void)
{
    rn_model *model = NULL;
    REQUIRE_OK(rn_model_load_memory(plain_model, PLAIN_SIZE, NULL, &model));
    check_transposed_weight(model);
}

static void a_copied_model_outlives_the_callers_bytes(void)
{
    rn_model *model = NULL;
    char *bytes = copy_of_model(PLAIN_SIZE);
    rn_status status = rn_model_load_copy(bytes, PLAIN_SIZE, NULL, &model);
    memset(bytes, 0, PLAIN_SIZE);
    free(bytes);

    REQUIRE_OK(status);
    CU_ASSERT(rn_model_file_count(model) == 0);
    CU_ASSERT_STRING_EQUAL(rn_model_graph_doc(model), "");
    check_transposed_weight(model);
    CHECK_FAILS(rn_model_load_copy(NULL, 0, NULL, &model), RN_INVALID_MODEL, "empty");
}

static void every_truncation_is_called_one(void)
{
    rn_model *model = NULL;
    CHECK_FAILS(rn_model_load_memory(NULL, 0, NULL, &model), RN_INVALID_MODEL, "empty");

    for (size_t size = 1; size < PLAIN_SIZE; size++) {
        char *bytes = copy_of_model(size);
        CHECK_FAILS(rn_model_load_memory(bytes, size, NULL, &model), RN_INVALID_MODEL, "truncated");
        CU_ASSERT_PTR_NULL(model);
        free(bytes);
    }
}

static void any_damaged_byte_gives_a_model_or_a_failure(void)
{
    for (size_t place = 0; place < PLAIN_SIZE; place++) {
        char *bytes = copy_of_model(PLAIN_SIZE);

        for (int value = 0; value <= UINT8_MAX; value++) {
            bytes[place] = (char)value;

            rn_model *model = NULL;
            rn_status status = rn_model_load_memory(bytes, PLAIN_SIZE, NULL, &model);
            CU_ASSERT((status == RN_OK) == (model != NULL));
            rn_model_free(model);
        }
        free(bytes);
    }
}

typedef struct {
    int allowed;
    int live;
} ration;

static void *allocate_rationed(void *user, size_t size, size_t alignment)
{
    ration *blocks = user;
    void *memory = NULL;
    if (blocks->allowed-- <= 0 || posix_memalign(&memory, alignment, size) != 0) {
        return NULL;
    }

    blocks->live++;
    return memory;
}

static void release_rationed(void *user, void *memory)
{
    ((ration *)user)->live--;
    free(memory);
}

static void running_out_of_memory_at_any_point_leaks_nothing(void)
{
    ration blocks = {0};
    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_options_set_threads(options, 1));
    rn_options_set_allocator(options, allocate_rationed, release_rationed, &blocks);

    rn_status status = RN_OUT_OF_MEMORY;
    for (int allowed = 0; status == RN_OUT_OF_MEMORY; allowed++) {
        blocks.allowed = allowed;

        rn_model *model = NULL;
        status = rn_model_load_memory(plain_model, PLAIN_SIZE, options, &model);
        CU_ASSERT(allowed > 0 || status == RN_OUT_OF_MEMORY);
        rn_model_free(model);
        CU_ASSERT_EQUAL(blocks.live, 0);
    }

    CU_ASSERT_EQUAL(status, RN_OK);
    rn_options_free(options);
}

static void external_data_needs_a_data_folder(void)
{
    rn_model *model = NULL;
    CHECK_FAILS(rn_model_load_memory(external_model, EXTERNAL_SIZE, NULL, &model), RN_BAD_INPUT,
                "rn_options_set_data_folder");

    char folder[] = P_tmpdir "/runnel-XXXXXX";
    REQUIRE(mkdtemp(folder) != NULL);
    char path[sizeof folder + sizeof "/part"];
    snprintf(path, sizeof path, "%s/part", folder);

    FILE *file = fopen(path, "wb");
    REQUIRE(file != NULL);
    fputs("\1\2\3\4", file);
    fclose(file);

    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_options_set_data_folder(options, folder));
    rn_status status = rn_model_load_memory(external_model, EXTERNAL_SIZE, options, &model);
    rn_options_free(options);
    unlink(path);
    rmdir(folder);

    REQUIRE_OK(status);
    REQUIRE(rn_model_file_count(model) == 1);
    CU_ASSERT_STRING_EQUAL(strrchr(rn_model_file(model, 0), '/'), "/part");
    check_transposed_weight(model);
}

/* The load takes a clone of the options, and both are freed before the model runs. */
static void check_load_with_clone(rn_options *options)
{
    rn_options *clone = NULL;
    REQUIRE_OK(rn_options_clone(options, &clone));
    rn_options_free(options);

    rn_model *model = NULL;
    REQUIRE_OK(rn_model_load_memory(external_model, EXTERNAL_SIZE, clone, &model));
    rn_options_free(clone);
    check_transposed_weight(model);
}

static void the_options_may_supply_a_data_file(void)
{
    rn_options *options = NULL;
    rn_model *model = NULL;
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_options_supply_data_file(options, "part", "\1\2\3", 3));
    CHECK_FAILS(rn_model_load_memory(external_model, EXTERNAL_SIZE, options, &model),
                RN_INVALID_MODEL, "it has 3 bytes");

    REQUIRE_OK(rn_options_supply_data_file(options, "part", "\1\2\3\4", 4));
    REQUIRE_OK(rn_options_supply_data_file(options, "unused", NULL, 0));
    REQUIRE_OK(rn_options_supply_dim(options, "unused", 1));
    check_load_with_clone(options);
}

static void supply_weight(rn_options *options, const char *name, const int64_t *shape, int rank)
{
    rn_tensor *value = NULL;
    REQUIRE_OK(rn_tensor_wrap(RN_U8, shape, rank, (uint8_t[]){1, 2, 3, 4}, &value));
    REQUIRE_OK(rn_options_supply_weight(options, name, value));
    rn_tensor_free(value);
}

static void the_options_may_supply_a_weight_of_the_same_form(void)
{
    rn_options *options = NULL;
    rn_model *model = NULL;
    REQUIRE_OK(rn_options_create(&options));
    supply_weight(options, "w", (int64_t[]){4, 1}, 2);
    CHECK_FAILS(rn_model_load_memory(external_model, EXTERNAL_SIZE, options, &model), RN_BAD_INPUT,
                "same dtype and shape");

    supply_weight(options, "w", (int64_t[]){2, 2}, 2);
    supply_weight(options, "unused", NULL, 0);
    check_load_with_clone(options);
}

const test_case test_cases[] = {
    TEST(a_model_in_memory_runs),
    TEST(a_copied_model_outlives_the_callers_bytes),
    TEST(every_truncation_is_called_one),
    TEST(any_damaged_byte_gives_a_model_or_a_failure),
    TEST(running_out_of_memory_at_any_point_leaks_nothing),
    TEST(external_data_needs_a_data_folder),
    TEST(the_options_may_supply_a_data_file),
    TEST(the_options_may_supply_a_weight_of_the_same_form),
    {0},
};
