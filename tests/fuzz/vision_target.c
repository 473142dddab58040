/* Fuzzes finding boxes and masks in any numbers, and drawing them with any labels. */
#include "runnel/vision.h"
#include "tests/fuzz/target.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_AXIS = 9,
    LONGEST_SIDE = 60,
    LONGEST_NAME = 40,
};

static int64_t choose_size(fuzz_choices *choices, size_t most)
{
    return 1 + (int64_t)fuzz_choose(choices, most);
}

/* Most bytes are small numbers, as classes and scores are. */
static rn_tensor *make_tensor(const uint8_t *bytes, size_t size, const int64_t *shape,
                              rn_dtype dtype)
{
    static const float extremes[] = {INFINITY, -INFINITY, 3e38F, -3e38F, 1e-40F};

    rn_tensor *tensor = NULL;
    FUZZ_CHECK(rn_tensor_create(dtype, shape, 3, &tensor) == RN_OK);

    void *data = rn_tensor_mutable_data(tensor);
    for (size_t i = 0; i < rn_tensor_count(tensor); i++) {
        uint8_t byte = bytes[i % size];
        if (dtype == RN_U8) {
            ((uint8_t *)data)[i] = byte;
        } else {
            bool is_extreme = byte < sizeof extremes / sizeof *extremes;
            ((float *)data)[i] = is_extreme ? extremes[byte] : (float)(int8_t)byte / 4;
        }
    }
    return tensor;
}

static rn_status find(fuzz_choices *choices, const rn_vision_output *output, rn_result **result)
{
    rn_score_activation activation =
        (rn_score_activation)fuzz_choose(choices, RN_SCORES_SIGMOID + 1);
    if (rn_tensor_shape(output->values)[0] > 1 || fuzz_choose(choices, 2)) {
        rn_mask_section mask = {.labels.activation = activation,
                                .layout =
                                    (rn_image_layout)fuzz_choose(choices, RN_LAYOUT_NHWC + 1)};
        return rn_mask_find(&mask, output, result);
    }

    rn_boxes_section boxes = {.labels.activation = activation,
                              .format = (rn_box_format)fuzz_choose(choices, RN_BOXES_DETR + 1),
                              .units = (rn_box_units)fuzz_choose(choices, RN_UNITS_FRACTIONS + 1)};
    return rn_boxes_find(&boxes, output, result);
}

static void find_and_draw(fuzz_choices *choices, rn_vision_output output)
{
    static const uint8_t black[LONGEST_SIDE * LONGEST_SIDE];

    int64_t sizes[6];
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        sizes[i] = choose_size(choices, LONGEST_SIDE);
    }
    rn_placement place = {sizes[0],
                          sizes[1],
                          sizes[2],
                          sizes[3],
                          sizes[4],
                          sizes[5],
                          (sizes[2] - sizes[4]) / 2,
                          (sizes[3] - sizes[5]) / 2};
    output.placement = &place;

    rn_result *result = NULL;
    if (fuzz_succeeded(find(choices, &output, &result))) {
        rn_picture picture = {black, place.picture_width, place.picture_height, RN_PIXELS_GRAY, 0};
        rn_tensor *drawn = NULL;
        FUZZ_CHECK(rn_result_draw(result, &picture, &drawn) == RN_OK);
        rn_tensor_free(drawn);
    }
    rn_result_free(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size == 0) {
        return 0;
    }

    fuzz_choices choices = fuzz_choices_for(bytes, size);
    char name[LONGEST_NAME + 1] = "";
    memcpy(name, bytes, size < LONGEST_NAME ? size : LONGEST_NAME);
    const char *names[] = {name, name, name};
    rn_labels_section section = {.names = names, .name_count = fuzz_choose(&choices, 4)};

    rn_labels *labels = NULL;
    FUZZ_CHECK(rn_labels_create(&section, &labels) == RN_OK);

    int64_t shape[] = {choose_size(&choices, 3), 0, 0};
    shape[1] = (int64_t)fuzz_choose(&choices, LONGEST_AXIS);
    shape[2] = (int64_t)fuzz_choose(&choices, LONGEST_AXIS);
    rn_tensor *values = make_tensor(bytes, size, shape, fuzz_choose(&choices, 2) ? RN_F32 : RN_U8);
    find_and_draw(&choices,
                  (rn_vision_output){.values = values, .scores = values, .labels = labels});

    rn_tensor_free(values);
    rn_labels_free(labels);
    return 0;
}
