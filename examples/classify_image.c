/*
 * Names what a picture shows, with an ImageNet classifier such as ResNet:
 *
 *     classify_image MODEL.onnx PICTURE.ppm [LABELS.txt]
 *
 * The model takes [batch, 3, side, side] and gives a score for each class. The picture is a binary
 * PPM of 8-bit colours, and the labels are one to a line.
 */
#include <runnel/runnel.h>

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    USUAL_SIDE = 224,
    MOST_SHOWN = 5,
    LARGEST_SIDE = 1 << 20,
};

/* The next number of a PPM's header, with the space after it; 0 if there is none. */
static int64_t read_header_number(FILE *file)
{
    int letter = fgetc(file);
    for (bool in_comment = false; letter != EOF; letter = fgetc(file)) {
        in_comment = letter == '#' || (in_comment && letter != '\n');
        if (!in_comment && !isspace(letter)) {
            break;
        }
    }

    int64_t number = 0;
    for (; isdigit(letter) && number < LARGEST_SIDE; letter = fgetc(file)) {
        number = 10 * number + (letter - '0');
    }
    return isspace(letter) ? number : 0;
}

/* Returns [height, width, 3] bytes, or NULL for what is not such a picture. */
static rn_tensor *read_pixels(rn_scope *s, FILE *file)
{
    char magic[3] = "";
    bool is_ppm = fgets(magic, sizeof magic, file) != NULL && strcmp(magic, "P6") == 0;
    int64_t width = read_header_number(file);
    int64_t height = read_header_number(file);
    if (!is_ppm || width == 0 || height == 0 || read_header_number(file) != UINT8_MAX) {
        return NULL;
    }

    rn_tensor *pixels = rn_empty(s, RN_U8, RN_INTS(height, width, 3));
    size_t size = (size_t)(height * width * 3);
    bool is_read = pixels != NULL && fread(rn_tensor_mutable_data(pixels), 1, size, file) == size;
    return is_read ? pixels : NULL;
}

static rn_tensor *read_picture(rn_scope *s, const char *path)
{
    FILE *file = fopen(path, "rb");
    rn_tensor *pixels = NULL;
    if (file != NULL) {
        pixels = read_pixels(s, file);
        fclose(file);
    }

    if (pixels == NULL) {
        rn_scope_check(s, rn_fail(RN_IO_ERROR, "cannot read %s as an 8-bit binary PPM", path));
    }
    return pixels;
}

/* Scales the picture, cuts a square from its middle, and standardizes the colours. */
static rn_tensor *prepare(rn_scope *s, const rn_tensor *pixels, int64_t side)
{
    static const float mean[] = {0.485f, 0.456f, 0.406f};
    static const float deviation[] = {0.229f, 0.224f, 0.225f};

    rn_tensor *x = rn_div(s, rn_cast(s, pixels, RN_F32), rn_number(s, UINT8_MAX));

    int64_t shorter_side = side * 256 / USUAL_SIDE;
    rn_tensor *sizes = rn_full(s, RN_I64, RN_INTS(2), (double)shorter_side);
    x = rn_apply(s, "", "Resize", RN_TENSORS(x, NULL, NULL, sizes),
                 RN_ATTRIBUTES(rn_ints_attribute("axes", RN_INTS(0, 1)),
                               rn_string_attribute("keep_aspect_ratio_policy", "not_smaller"),
                               rn_string_attribute("mode", "linear"),
                               rn_int_attribute("antialias", 1)));

    for (int axis = 0; axis < 2; axis++) {
        x = rn_narrow(s, x, axis, (rn_size(s, x, axis) - side) / 2, side);
    }

    x = rn_sub(s, x, rn_borrow(s, RN_F32, RN_INTS(3), mean));
    x = rn_div(s, x, rn_borrow(s, RN_F32, RN_INTS(3), deviation));
    return rn_unsqueeze(s, rn_permute(s, x, RN_INTS(2, 0, 1)), RN_INTS(0));
}

/* Prints line `index` of `labels`, if that file is open and has it. */
static void print_label(FILE *labels, int64_t index)
{
    if (labels == NULL || fseek(labels, 0, SEEK_SET) != 0) {
        return;
    }

    for (int letter = fgetc(labels); letter != EOF && index >= 0; letter = fgetc(labels)) {
        if (index == 0 && !iscntrl(letter)) {
            putchar(letter);
        }
        index -= letter == '\n';
    }
}

static void print_best(rn_scope *s, const rn_tensor *scores, FILE *labels)
{
    rn_tensor *probabilities = rn_softmax(s, rn_reshape(s, scores, RN_INTS(-1)), 0);
    int64_t count = rn_size(s, probabilities, 0);

    rn_tensor *classes = NULL;
    rn_tensor *best =
        rn_top_k(s, probabilities, count < MOST_SHOWN ? count : MOST_SHOWN, 0, true, &classes);

    for (int64_t i = 0; i < rn_size(s, best, 0); i++) {
        int64_t index = rn_get_integer(s, classes, RN_INTS(i));
        printf("%.6f  %4d  ", rn_get(s, best, RN_INTS(i)), (int)index);
        print_label(labels, index);
        putchar('\n');
    }
}

static rn_status classify(rn_scope *s, const rn_model *model, const char *path, FILE *labels)
{
    const rn_port *port = rn_model_input(model, 0);
    int64_t side = port != NULL && rn_port_rank(port) == 4 ? rn_port_size(port, 3) : -1;
    rn_tensor *input = prepare(s, read_picture(s, path), side > 0 ? side : USUAL_SIDE);

    rn_session *session = NULL;
    if (rn_scope_check(s, rn_session_create(model, &session)) &&
        rn_scope_check(s, rn_session_bind_tensor(session, 0, input)) &&
        rn_scope_check(s, rn_session_run(session))) {
        print_best(s, rn_session_output_at(session, 0), labels);
    }

    rn_session_free(session);
    return rn_scope_status(s);
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc > 4) {
        fprintf(stderr, "usage: classify_image MODEL.onnx PICTURE.ppm [LABELS.txt]\n");
        return 2;
    }

    FILE *labels = argc > 3 ? fopen(argv[3], "r") : NULL;
    if (argc > 3 && labels == NULL) {
        perror(argv[3]);
        return 1;
    }

    rn_model *model = NULL;
    rn_scope *s = NULL;
    bool ok = rn_model_load(argv[1], NULL, &model) == RN_OK && rn_scope_create(NULL, &s) == RN_OK &&
              classify(s, model, argv[2], labels) == RN_OK;
    if (!ok) {
        fprintf(stderr, "%s\n", rn_last_error());
    }

    rn_scope_free(s);
    rn_model_free(model);
    if (labels != NULL) {
        fclose(labels);
    }
    return ok ? 0 : 1;
}
