/* Fuzzes the readers of .onnx and .pb files with changed bytes. */
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <string.h>

static void read_model(const rn_model *model)
{
    size_t length = rn_model_report(model, NULL, 0);
    char *report = malloc(length + 1);
    FUZZ_CHECK(report != NULL && rn_model_report(model, report, length + 1) == length);
    FUZZ_CHECK(strlen(report) == length);
    free(report);

    for (size_t i = 0; i < rn_model_metadata_count(model); i++) {
        FUZZ_CHECK(rn_model_metadata(model, rn_model_metadata_key(model, i)) != NULL);
    }
}

/* A port only tells the reader what kind of value to expect, so any model's will do. */
static const rn_port *port_of_some_kind(fuzz_choices *choices)
{
    static const rn_dtype kinds[] = {RN_F32, RN_DTYPE_SEQUENCE, RN_DTYPE_OPTIONAL, RN_DTYPE_MAP};
    static const char *const names[] = {"tensor", "sequence", "optional", "map"};
    static rn_model *model;

    if (model == NULL) {
        rn_builder *builder = NULL;
        FUZZ_CHECK(rn_builder_create(NULL, &builder) == RN_OK);
        for (size_t i = 0; i < 4; i++) {
            rn_builder_input(builder, names[i], kinds[i], NULL);
        }
        rn_builder_output(builder, "zero", rn_builder_scalar(builder, RN_F32, 0));
        FUZZ_CHECK(rn_builder_finish(builder, &model) == RN_OK);
        rn_builder_free(builder);
    }
    return rn_model_input(model, fuzz_choose(choices, 4));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_choices choices = fuzz_choices_for(bytes, size);
    rn_options *options = fuzz_options(&choices);

    /* The file can serve as its own external data. */
    const char *path = fuzz_write_file("data", bytes, size);
    FUZZ_CHECK(rn_options_set_data_folder(options, fuzz_folder()) == RN_OK);

    rn_model *model = NULL;
    if (fuzz_succeeded(rn_model_load_memory(bytes, size, options, &model))) {
        read_model(model);
    }
    rn_model_free(model);
    rn_options_free(options);

    rn_tensor *tensor = NULL;
    if (fuzz_succeeded(rn_tensor_load_pb(path, port_of_some_kind(&choices), &tensor))) {
        fuzz_read_tensor(tensor);
    }
    rn_tensor_free(tensor);
    return 0;
}
