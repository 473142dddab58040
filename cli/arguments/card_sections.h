/* What a model card says of each input and output. */
#ifndef CLI_ARGUMENTS_CARD_SECTIONS_H
#define CLI_ARGUMENTS_CARD_SECTIONS_H

#include "cli/arguments/arguments.h"
#include "pipeline/image/pixels.h"

/* A section of the card, such as "image"; NULL when there is none, or no card. */
const cJSON *card_input(const cli_arguments *arguments, const char *name, const char *section);
const cJSON *card_output(const cli_arguments *arguments, const char *name, const char *section);

/* The size that the card implies for an axis that varies, in one run on `input`; or 0. */
int64_t card_input_size(const cli_arguments *arguments, const rn_port *input, int axis);

/* These read a section, which may be NULL, and give defaults for what it lacks. */
double card_number(const cJSON *section, const char *key, double otherwise);
picture_frame card_picture_frame(const cJSON *image);
pixel_form card_pixel_form(const cJSON *image);

/* --sample-rate comes before the card's rate. The rate is 0 when neither gives one. */
sound_form card_input_sound(const cli_arguments *arguments, const char *name);

#endif
