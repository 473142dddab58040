/* A picture model's `image`, `boxes` and `mask`, as its processor in transformers has them. */
#include "loaders/folder/parts.h"

#include "runtime/base/ascii.h"

#include <math.h>
#include <string.h>

#define PROCESSOR_CONFIG "preprocessor_config.json"
#define IMAGE "inputs/pixel_values/image/"
#define BOXES "outputs/pred_boxes/boxes/"
#define MASK "outputs/logits/mask/"

#define CONVNEXT_CROP_SHARE 0.875

enum {
    CONVNEXT_STRETCHES_FROM = 384,
    COLOURS = 3,
};

/* Pillow's numbers for its filters. */
enum {
    LANCZOS = 1,
    BILINEAR = 2,
    BICUBIC = 3,
};

typedef struct {
    double mean[COLOURS];
    double std[COLOURS];
} colour_statistics;

static const colour_statistics halves = {{0.5, 0.5, 0.5}, {0.5, 0.5, 0.5}};
static const colour_statistics imagenet = {{0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}};
static const colour_statistics clip = {{0.48145466, 0.4578275, 0.40821073},
                                       {0.26862954, 0.26130258, 0.27577711}};

/* What a size that is a bare number stands for. */
typedef enum {
    SQUARE,
    SHORTER_EDGE,
    CROP_OF_A_SHARE, /* the side of a crop, which takes `crop_pct` of the shorter edge */
} size_meaning;

/* A class of processors, and what it does where the file is silent. */
typedef struct {
    const char *name;
    size_meaning meaning;
    int size;
    int filter;
    const colour_statistics *statistics;
    int crop;
    int longer_edge;
    int edge_multiple;
    bool skips_normalizing;
    bool flips_channels;
    const char *box_activation; /* NULL unless it serves detectors */
    const char *most_boxes;
} processor_class;

#define DETR_SIZES SHORTER_EDGE, 800, BILINEAR, &imagenet, .longer_edge = 1333

static const processor_class classes[] = {
    {"Beit", SQUARE, 256, BICUBIC, &halves, .crop = 224},
    {"Bit", SHORTER_EDGE, 224, BICUBIC, &clip, .crop = 224},
    {"CLIP", SHORTER_EDGE, 224, BICUBIC, &clip, .crop = 224},
    {"ConditionalDetr", DETR_SIZES, .box_activation = "sigmoid", .most_boxes = "100"},
    {"ConvNext", CROP_OF_A_SHARE, 384, BILINEAR, .statistics = &halves},
    {"DeformableDetr", DETR_SIZES, .box_activation = "sigmoid", .most_boxes = "100"},
    {"DeiT", SQUARE, 256, BICUBIC, &halves, .crop = 224},
    {"Detr", DETR_SIZES, .box_activation = "softmax"},
    {"MobileNetV1", SHORTER_EDGE, 256, BILINEAR, &halves, .crop = 224},
    {"MobileNetV2", SHORTER_EDGE, 256, BILINEAR, &halves, .crop = 224},
    {"MobileViT", SHORTER_EDGE, 224, BILINEAR, NULL, .crop = 256, .flips_channels = true},
    {"RTDetr", SQUARE, 640, BILINEAR, &imagenet, .skips_normalizing = true,
     .box_activation = "sigmoid"},
    {"Segformer", SQUARE, 512, BILINEAR, .statistics = &imagenet},
    {"Siglip", SQUARE, 224, BICUBIC, .statistics = &halves},
    {"ViT", SQUARE, 224, BILINEAR, .statistics = &halves},
    {"Yolos", DETR_SIZES, .edge_multiple = 16, .box_activation = "softmax"},
};

/* A size of 0 is one that is not given. */
typedef struct {
    double width;
    double height;
    double shorter_edge;
    double longer_edge;
} picture_size;

static folder_setting find(folder_draft *draft, const char *key)
{
    return rn_draft_find(draft, PROCESSOR_CONFIG, key);
}

static void refuse(folder_draft *draft, const char *what)
{
    rn_draft_fail(draft, RN_UNSUPPORTED, find(draft, "").path,
                  "Runnel lacks %s; a card can say how to prepare the model's pictures", what);
}

static double find_number(folder_draft *draft, const char *key, double usual)
{
    folder_setting setting = find(draft, key);
    if (setting.value != NULL && !cJSON_IsNumber(setting.value)) {
        rn_draft_fail(draft, RN_INVALID_MODEL, setting.path, "\"%s\" must be a number", key);
    }
    return cJSON_IsNumber(setting.value) ? cJSON_GetNumberValue(setting.value) : usual;
}

static bool find_switch(folder_draft *draft, const char *key, bool usual)
{
    folder_setting setting = find(draft, key);
    if (setting.value != NULL && !cJSON_IsBool(setting.value)) {
        rn_draft_fail(draft, RN_INVALID_MODEL, setting.path, "\"%s\" must be true or false", key);
    }
    return setting.value != NULL ? cJSON_IsTrue(setting.value) : usual;
}

/* 0 sets nothing. */
static void set_number(folder_draft *draft, const char *key, double number)
{
    const cJSON value = {.type = cJSON_Number, .valuedouble = number};
    rn_draft_copy(draft, key, (folder_setting){number != 0 ? &value : NULL, find(draft, "").path});
}

static picture_size find_size(folder_draft *draft, const char *key, size_meaning meaning, int usual)
{
    const cJSON *value = find(draft, key).value;
    if (cJSON_IsArray(value) && cJSON_GetArraySize(value) == 2 && cJSON_IsNumber(value->child) &&
        cJSON_IsNumber(value->child->next)) {
        return (picture_size){.height = value->child->valuedouble,
                              .width = value->child->next->valuedouble};
    }
    if (!cJSON_IsObject(value)) {
        double side = find_number(draft, key, usual);
        return meaning == SQUARE ? (picture_size){.width = side, .height = side}
                                 : (picture_size){.shorter_edge = side};
    }

    picture_size size = {
        .width = find_number(draft, rn_draft_format(draft, "%s/width", key), 0),
        .height = find_number(draft, rn_draft_format(draft, "%s/height", key), 0),
        .shorter_edge = find_number(draft, rn_draft_format(draft, "%s/shortest_edge", key), 0),
        .longer_edge = find_number(draft, rn_draft_format(draft, "%s/longest_edge", key), 0),
    };
    if (size.shorter_edge == 0 && (size.width == 0 || size.height == 0)) {
        refuse(draft, "sizes that give neither a shortest edge nor a height and a width");
    }
    return size;
}

/* Finds what a picture is resized to, and the crop that is then taken. */
static void find_sizes(folder_draft *draft, const processor_class *processor, picture_size *resized,
                       picture_size *crop)
{
    if (find_switch(draft, "do_center_crop", processor->crop > 0) && processor->crop > 0) {
        *crop = find_size(draft, "crop_size", SQUARE, processor->crop);
    }
    if (!find_switch(draft, "do_resize", true)) {
        return;
    }

    *resized = find_size(draft, "size", processor->meaning, processor->size);
    double edge = resized->shorter_edge;
    if (edge > 0 && processor->longer_edge > 0 && !cJSON_IsObject(find(draft, "size").value)) {
        resized->longer_edge = find_number(draft, "max_size", processor->longer_edge);
    }

    if (processor->meaning == CROP_OF_A_SHARE && edge >= CONVNEXT_STRETCHES_FROM) {
        *resized = (picture_size){.width = edge, .height = edge};
    } else if (processor->meaning == CROP_OF_A_SHARE && edge > 0) {
        *crop = (picture_size){.width = edge, .height = edge};
        resized->shorter_edge = trunc(edge / find_number(draft, "crop_pct", CONVNEXT_CROP_SHARE));
    }
}

static void describe_sizes(folder_draft *draft, const processor_class *processor)
{
    picture_size resized = {0};
    picture_size crop = {0};
    find_sizes(draft, processor, &resized, &crop);

    bool is_cropped =
        crop.width > 0 && (crop.width != resized.width || crop.height != resized.height);
    set_number(draft, IMAGE "width", is_cropped ? crop.width : resized.width);
    set_number(draft, IMAGE "height", is_cropped ? crop.height : resized.height);
    if (!is_cropped && resized.shorter_edge == 0) {
        return;
    }

    rn_draft_set(draft, IMAGE "fit", "crop");
    if (is_cropped) {
        rn_draft_set(draft, IMAGE "crop_rounding", "down");
    }

    if (resized.shorter_edge != 0) {
        set_number(draft, IMAGE "shorter_edge", resized.shorter_edge);
        set_number(draft, IMAGE "longer_edge", resized.longer_edge);
        set_number(draft, IMAGE "edge_multiple", processor->edge_multiple);
    } else if (resized.width > 0 && resized.width == resized.height) {
        set_number(draft, IMAGE "both_edges", resized.width);
    } else {
        refuse(draft, "a crop of a picture that is not resized to a square or by its shorter edge");
    }
}

static void describe_filter(folder_draft *draft, const processor_class *processor)
{
    rn_draft_set(draft, IMAGE "first_axis", "cheaper");

    double filter = find_number(draft, "resample", processor->filter);
    if (filter == BILINEAR || filter == BICUBIC) {
        rn_draft_set(draft, IMAGE "filter", filter == BILINEAR ? "bilinear" : "bicubic");
    } else if (filter == LANCZOS) {
        rn_draft_set(draft, IMAGE "filter", "lanczos");
    } else {
        refuse(draft, rn_draft_format(draft, "the filter that \"resample\": %g names", filter));
    }
}

static void describe_statistic(folder_draft *draft, const char *key, const char *setting,
                               const double usual[COLOURS])
{
    rn_draft_copy(draft, key, find(draft, setting));
    if (!rn_draft_has(draft, key)) {
        for (int i = 0; i < COLOURS; i++) {
            rn_draft_append(draft, key, rn_draft_format(draft, "%.15g", usual[i]));
        }
    }
}

static void describe_levels(folder_draft *draft, const processor_class *processor)
{
    double factor = find_number(draft, "rescale_factor", 1.0 / UINT8_MAX);
    set_number(draft, IMAGE "full_scale",
               UINT8_MAX * (find_switch(draft, "do_rescale", true) ? factor : 1));

    if (processor->flips_channels && find_switch(draft, "do_flip_channel_order", true)) {
        rn_draft_set(draft, IMAGE "channels", "bgr");
    }
    if (processor->statistics != NULL &&
        find_switch(draft, "do_normalize", !processor->skips_normalizing)) {
        describe_statistic(draft, IMAGE "mean", "image_mean", processor->statistics->mean);
        describe_statistic(draft, IMAGE "std", "image_std", processor->statistics->std);
    }
}

static void describe_boxes(folder_draft *draft, const processor_class *processor)
{
    if (processor->box_activation == NULL) {
        refuse(draft, rn_draft_format(draft, "the boxes of %s's processor", processor->name));
        return;
    }
    if (find(draft, "pad_size").value != NULL && find_switch(draft, "do_pad", true)) {
        refuse(draft, "padding to \"pad_size\"");
    }

    rn_draft_set(draft, IMAGE "mask_input", "pixel_mask");
    rn_draft_set(draft, BOXES "format", "detr");
    rn_draft_set(draft, BOXES "scores", "logits");
    rn_draft_set(draft, BOXES "activation", processor->box_activation);
    if (processor->most_boxes != NULL) {
        rn_draft_set(draft, BOXES "top_k", processor->most_boxes);
    }
    rn_draft_copy(draft, BOXES "top_k", rn_draft_find(draft, CONFIG, "num_queries"));
    rn_folder_copy_class_names(draft, BOXES "names");
}

static void describe_mask(folder_draft *draft)
{
    const char *first = rn_draft_find_text(draft, CONFIG, "id2label/0");
    if (first != NULL && rn_ascii_equal_in_any_case(first, "background")) {
        rn_draft_set(draft, MASK "background", "0");
    }

    rn_draft_set(draft, MASK "layout", "nchw");
    if (cJSON_GetArraySize(rn_draft_find(draft, CONFIG, "id2label").value) == 1) {
        rn_draft_set(draft, MASK "activation", "sigmoid");
    }
    rn_folder_copy_class_names(draft, MASK "names");
}

/* A class's name goes on with "ImageProcessor", or in older files with "FeatureExtractor". */
static const processor_class *find_class(const char *name)
{
    for (size_t i = 0; name != NULL && i < sizeof classes / sizeof *classes; i++) {
        size_t length = strlen(classes[i].name);
        if (strncmp(name, classes[i].name, length) == 0 &&
            (strcmp(name + length, "ImageProcessor") == 0 ||
             strcmp(name + length, "ImageProcessorFast") == 0 ||
             strcmp(name + length, "FeatureExtractor") == 0)) {
            return &classes[i];
        }
    }
    return NULL;
}

/* The oldest files name no class, and then the model's type does. */
static const processor_class *choose_class(folder_draft *draft, const char **name)
{
    *name = cJSON_GetStringValue(find(draft, "image_processor_type").value);
    if (*name == NULL) {
        *name = cJSON_GetStringValue(find(draft, "feature_extractor_type").value);
    }
    if (*name != NULL) {
        return find_class(*name);
    }

    *name = rn_draft_find_text(draft, CONFIG, "model_type");
    for (size_t i = 0; *name != NULL && i < sizeof classes / sizeof *classes; i++) {
        if (rn_ascii_equal_in_any_case(*name, classes[i].name)) {
            return &classes[i];
        }
    }
    return NULL;
}

void rn_folder_describe_pictures(folder_draft *draft)
{
    bool detects = rn_draft_has_architecture(draft, "ForObjectDetection");
    bool segments = rn_draft_has_architecture(draft, "ForSemanticSegmentation");
    bool has_task = detects || segments ||
                    rn_draft_has_architecture(draft, "ForImageClassification") ||
                    rn_draft_has_architecture(draft, "ForImageClassificationWithTeacher");
    bool is_backbone = rn_draft_has_architecture(draft, "Model") && !rn_draft_has(draft, "text") &&
                       !rn_draft_has(draft, "generate");
    if ((!has_task && !is_backbone) || !rn_draft_has_file(draft, PROCESSOR_CONFIG)) {
        return;
    }

    const char *name = NULL;
    const processor_class *processor = choose_class(draft, &name);
    if (processor == NULL) {
        if (has_task) {
            refuse(draft, rn_draft_format(draft, "the processor \"%s\"", name != NULL ? name : ""));
        }
        return;
    }

    describe_sizes(draft, processor);
    describe_filter(draft, processor);
    describe_levels(draft, processor);
    if (detects) {
        describe_boxes(draft, processor);
    } else if (segments) {
        describe_mask(draft);
    }
}
