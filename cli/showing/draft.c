/* Drafts a card from a model's shapes and the command line. */
#include "cli/showing/draft.h"

#include "cli/base/json.h"
#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "cli/binding/seeded.h"
#include "cli/inputs/roles.h"
#include "cli/inputs/source.h"
#include "cli/running/stream_setup.h"
#include "cli/showing/stream_view.h"
#include "loaders/base/json_text.h"
#include "loaders/data/json_array.h"
#include "loaders/os/files.h"
#include "pipeline/base/element.h"
#include "pipeline/base/shape_text.h"
#include "runnel/picture.h"
#include "runtime/os/path.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./"

/* Any other text goes in quotes, in which YAML reads JSON's escapes. */
static void print_text(const char *before, const char *text, const char *after)
{
    char *quoted = json_quote(text);
    bool is_plain = *text && !text[strspn(text, PLAIN_CHARACTERS)];

    char *escaped = text_escape(is_plain ? text : quoted);
    printf("%s%s%s", before, escaped, after);
    free(escaped);
    free(quoted);
}

static void print_port(const rn_port *port)
{
    print_text("  ", rn_port_name(port), ": ");
    print_line(stdout, "# %s %s", rn_port_type_text(port), rn_port_shape_text(port));
}

/* Nothing tells where the card will be saved, so a path with a folder is made absolute. */
static void print_head(const char *model_path)
{
    char absolute[RN_PATH_CAPACITY];
    bool is_resolved =
        rn_path_last_part(model_path) != model_path && rn_path_resolve(model_path, absolute);

    puts(
        "# A draft. A model does not record what is marked \"guess\": check it against the way that"
        "\n# the model was trained. Paths are relative to this file.\nversion: 1");
    print_text("model: ", is_resolved ? absolute : model_path, "\n");
}

static void print_pins(const model_settings *settings)
{
    fputs(settings->dims.count > 0 ? "\ndims:\n" : "", stdout);
    for (size_t i = 0; i < settings->dims.count; i++) {
        print_text("  ", settings->dims.items[i].name, ": ");
        printf("%" PRId64 "\n", settings->dims.items[i].size);
    }

    fputs(settings->pins.count > 0 ? "\npins:\n" : "", stdout);
    for (size_t i = 0; i < settings->pins.count; i++) {
        const char *word = settings->pins.items[i];
        const char *value = strrchr(word, '=') + 1;
        if (!json_array_is_inline(value)) {
            print_line(stdout, "  # A card cannot pin a file: give --pin %s", word);
            continue;
        }

        char *name = must_exist(strndup(word, (size_t)(value - 1 - word)));
        print_text("  ", name, ": ");
        print_line(stdout, "%s", value);
        free(name);
    }
}

static bool is_picture(const rn_port *port, rn_picture_shape *shape)
{
    return rn_port_rank(port) == 4 && rn_picture_shape_of(port, RN_LAYOUT_BY_SHAPE, shape) &&
           shape->channels > 0 && shape->height != 1 && shape->width != 1;
}

/* The axis of an input's samples, or -1 if it does not look like sound. */
static int sound_axis(const stream_settings *streaming, const rn_model *model, const rn_port *input)
{
    int axis = rn_port_rank(input) - 1;
    bool is_sound = axis >= 0 && rn_port_size(input, axis) < 0 &&
                    !role_is_state(streaming, input) && seeded_is_waveform(model, input, axis);
    return is_sound ? axis : -1;
}

static void print_side(const char *key, int64_t size)
{
    if (size < 0) {
        printf("      # %s: 224 # without it, each picture keeps its own\n", key);
    } else {
        printf("      %s: %" PRId64 "\n", key, size);
    }
}

static void print_image(const rn_port *input, const rn_picture_shape *shape)
{
    puts("    image:");
    print_side("width", shape->width);
    print_side("height", shape->height);
    printf("      layout: %s\n", shape->layout == RN_LAYOUT_NCHW ? "nchw" : "nhwc");
    puts(shape->channels == 1 ? "      channels: gray" : "      channels: rgb # guess; or bgr");
    puts("      fit: crop # guess; or stretch, letterbox\n"
         "      filter: bilinear # guess; or bicubic");

    if (shape->channels > 1 && rn_element_kind_of(rn_port_dtype(input)) == ELEMENT_FLOAT) {
        puts("      mean: [0.485, 0.456, 0.406] # guess: ImageNet's, for levels from 0 to 1\n"
             "      std: [0.229, 0.224, 0.225] # guess");
    }
}

static void print_inputs(const stream_settings *streaming, const cli_runner *runner)
{
    const rn_model *model = runner->model;
    int sample_rate = runner->settings.sources.sample_rate;

    puts("\ninputs:");
    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        const rn_port *input = rn_model_input(model, i);
        print_port(input);

        rn_picture_shape shape;
        if (!role_is_state(streaming, input) && is_picture(input, &shape)) {
            print_image(input, &shape);
        } else if (sound_axis(streaming, model, input) >= 0) {
            bool is_given = sample_rate > 0;
            printf("    audio:\n      sample_rate: %d%s\n",
                   is_given ? sample_rate : USUAL_SAMPLE_RATE, is_given ? "" : " # guess");
        }
    }
}

/* Only a matrix needs its columns named. */
static void print_table(const rn_model *model)
{
    const rn_port *input = rn_model_input(model, 0);
    if (rn_model_input_count(model) == 1 && rn_port_rank(input) == 2 &&
        rn_port_size(input, 1) > 1) {
        printf("\n# table: {columns: [...]} # for CSV: the names of its %" PRId64 ", in order\n",
               rn_port_size(input, 1));
    }
}

static void print_outputs(const rn_model *model)
{
    rn_picture_shape shape;
    bool takes_picture =
        rn_model_input_count(model) > 0 && is_picture(rn_model_input(model, 0), &shape);

    puts("\noutputs:");
    for (size_t i = 0; i < rn_model_output_count(model); i++) {
        const rn_port *output = rn_model_output(model, i);
        print_port(output);

        bool is_float = rn_element_kind_of(rn_port_dtype(output)) == ELEMENT_FLOAT;
        if (is_picture(output, &shape)) {
            puts("    image: # guess; -o FILE.png saves it");
        } else if (is_float && rn_port_rank(output) == 2 && rn_port_size(output, 1) > 1) {
            puts("    labels: # guess\n"
                 "      # file: labels.txt # one label a line; without it, classes are numbers\n"
                 "      activation: softmax # guess; or sigmoid, none\n"
                 "      top_k: 5");
        } else if (takes_picture) {
            puts("    # boxes: {format: yolov8, file: labels.txt} # or yolov5, rows, detr\n"
                 "    # mask: {file: labels.txt} # for a class at each pixel");
        } else if (is_float) {
            puts("    # segments: {threshold: 0.5} # for a probability at each moment\n"
                 "    # audio: {sample_rate: 16000} # for sound");
        }
    }
}

static void print_steps(const stream_settings *streaming, const rn_model *model)
{
    const char *heading = "  inputs:\n";

    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        const rn_port *input = rn_model_input(model, i);
        input_step step = stream_input_step(streaming, input);
        if (step.hop == 0 && step.rate == 0) {
            continue;
        }

        fputs(heading, stdout);
        heading = "";
        print_text("    ", rn_port_name(input), ":\n");
        if (step.hop > 0) {
            char *window = format_string("%" PRId64, step.window);
            printf("      window: %s\n      hop: %" PRId64 "\n",
                   step.window == WINDOW_ALL ? "all" : window, step.hop);
            free(window);
        }
        if (step.rate > 0) {
            printf("      rate: %" PRId64 "\n", step.rate);
        }
    }
}

static void print_stream(const stream_settings *streaming, const rn_model *model)
{
    fputs("\nstream:\n  axis: [", stdout);
    for (size_t i = 0; i < streaming->axes.count; i++) {
        print_text(i > 0 ? ", " : "", streaming->axes.items[i], "");
    }
    puts(streaming->states.count > 0 ? "]\n  state:" : "]");

    for (size_t i = 0; i < streaming->states.count; i++) {
        const char *input = NULL;
        char *output = role_split_state(model, streaming->states.items[i], &input);
        print_text("    ", output, ": ");
        print_text("", input, "\n");
        free(output);
    }
    print_steps(streaming, model);

    for (size_t i = 0; i < streaming->lengths.count; i++) {
        print_text(i > 0 ? ", " : "  length_input: [", streaming->lengths.items[i],
                   i + 1 < streaming->lengths.count ? "" : "]\n");
    }
    if (streaming->capacity > 0) {
        printf("  capacity: %" PRId64 "\n", streaming->capacity);
    }
    if (streaming->quantum > 0) {
        printf("  quantum: %" PRId64 "\n", streaming->quantum);
    }
    if (streaming->modulus > 0) {
        printf("  length: {modulus: %" PRId64 ", remainder: %" PRId64 "}\n", streaming->modulus,
               streaming->remainder);
    }
}

/* Without --axis, the card streams a model of sound if that turns out to work. */
static void try_stream(const stream_settings *streaming, const cli_runner *runner)
{
    const rn_port *input = rn_model_input(runner->model, 0);
    int axis = input ? sound_axis(streaming, runner->model, input) : -1;
    if (axis < 0) {
        return;
    }

    short_text symbol;
    rn_dim_print(rn_port_dim(input, axis), symbol.text, sizeof symbol.text);
    stream_settings trial = *streaming;
    trial.axes = (word_list){&(const char *){symbol.text}, 1};

    cJSON *description = NULL;
    if (stream_describe(&trial, runner, &description) &&
        cJSON_IsTrue(json_member(description, "streamable"))) {
        print_stream(&trial, runner->model);
    }
    cJSON_Delete(description);
}

void draft_print(const stream_settings *streaming, const cli_runner *runner)
{
    print_head(runner->settings.path);
    print_pins(&runner->settings);
    print_inputs(streaming, runner);
    print_outputs(runner->model);
    print_table(runner->model);

    if (streaming->axes.count > 0) {
        print_stream(streaming, runner->model);
    } else {
        try_stream(streaming, runner);
    }
}

static void print_scalar(const char *before, const cJSON *value)
{
    if (cJSON_IsString(value)) {
        print_text(before, value->valuestring, "");
    } else {
        printf("%s%.15g", before, value->valuedouble);
    }
}

static void print_mapping(const cJSON *mapping, int indent)
{
    const cJSON *member = NULL;
    cJSON_ArrayForEach (member, mapping) {
        printf("%*s", indent, "");
        print_text("", member->string, ":");

        if (cJSON_IsObject(member)) {
            putchar('\n');
            print_mapping(member, indent + 2);
        } else if (cJSON_IsArray(member)) {
            for (const cJSON *item = member->child; item; item = item->next) {
                print_scalar(item == member->child ? " [" : ", ", item);
            }
            puts("]");
        } else {
            print_scalar(" ", member);
            putchar('\n');
        }
    }
}

bool draft_print_folder(const char *path, const char *variant)
{
    char absolute[RN_PATH_CAPACITY];
    const char *folder = rn_path_resolve(path, absolute) ? absolute : path;

    rn_card *card = NULL;
    cJSON *document = NULL;
    bool ok = succeeded(rn_card_load_folder(folder, variant, &card)) &&
              succeeded(rn_json_parse(rn_card_json(card), &document));
    print_mapping(document, 0);

    cJSON_Delete(document);
    rn_card_free(card);
    return ok;
}
