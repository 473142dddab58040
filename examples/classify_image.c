/*
 * Names what a picture shows, with any classifier that has a card:
 *
 *     classify_image models/cards/resnet18.yaml PICTURE.ppm
 *
 * The card says how to prepare the pixels, and where the labels are. Decoding is the program's own
 * job, and this one reads binary PPM files of 8-bit colours.
 */
#include <runnel/pipeline.h>

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_SIDE = 1 << 20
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

/* The caller frees the pixels, whether or not this succeeds. */
static bool read_ppm(FILE *file, rn_picture *picture)
{
    char magic[3] = "";
    bool is_ppm = fgets(magic, sizeof magic, file) != NULL && strcmp(magic, "P6") == 0;
    picture->width = read_header_number(file);
    picture->height = read_header_number(file);

    size_t size = (size_t)(picture->width * picture->height * 3);
    if (!is_ppm || size == 0 || read_header_number(file) != UINT8_MAX) {
        return false;
    }

    uint8_t *pixels = malloc(size);
    picture->pixels = pixels;
    return pixels != NULL && fread(pixels, 1, size, file) == size;
}

static bool classify(const char *card_path, const rn_picture *picture)
{
    rn_pipeline *pipeline = NULL;
    rn_result *result = NULL;
    bool ok = rn_pipeline_load(card_path, NULL, &pipeline) == RN_OK &&
              rn_pipeline_set_picture(pipeline, NULL, picture) == RN_OK &&
              rn_pipeline_run(pipeline, &result) == RN_OK;
    if (!ok) {
        fprintf(stderr, "%s\n", rn_last_error());
    }

    const rn_scored_label *label = NULL;
    for (size_t i = 0; ok && (label = rn_result_label(result, i)) != NULL; i++) {
        printf("%.6f  %4zu  %s\n", label->score, label->index, label->name ? label->name : "");
    }

    rn_result_free(result);
    rn_pipeline_free(pipeline);
    return ok;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: classify_image CARD.yaml PICTURE.ppm\n");
        return 2;
    }

    FILE *file = fopen(argv[2], "rb");
    if (file == NULL) {
        perror(argv[2]);
        return 1;
    }

    rn_picture picture = {.format = RN_PIXELS_RGB};
    bool is_read = read_ppm(file, &picture);
    fclose(file);
    if (!is_read) {
        fprintf(stderr, "cannot read %s as an 8-bit binary PPM\n", argv[2]);
    }

    bool ok = is_read && classify(argv[1], &picture);
    free((void *)picture.pixels);
    return ok ? 0 : 1;
}
