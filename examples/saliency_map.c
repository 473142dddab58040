/*
 * Shows which pixels a classifier looks at: the size of the gradient of one class's score.
 *
 * The classifier here is built in C, and tells flat lines from upright ones. For one from a file,
 * give the same options to rn_model_load.
 */
#include <runnel/runnel.h>

#include <stdio.h>

enum {
    HEIGHT = 9,
    WIDTH = 24,
    CLASSES = 2,
};

static const char *const class_names[CLASSES] = {"flat", "upright"};

/* clang-format off */
static const char *const drawing[HEIGHT] = {
    "                        ",
    "                        ",
    "                  #     ",
    "                  #     ",
    "  ##########      #     ",
    "                  #     ",
    "                  #     ",
    "                        ",
    "                        ",
};
/* clang-format on */

/* A filter for each class finds its lines, and a score is the sum of what it finds. */
static rn_status build_classifier(rn_scope *s, const rn_options *options, rn_model **model)
{
    static const float filters[CLASSES][3][3] = {
        {{-1, -1, -1}, {2, 2, 2}, {-1, -1, -1}},
        {{-1, 2, -1}, {-1, 2, -1}, {-1, 2, -1}},
    };
    const rn_tensor *taps = rn_borrow(s, RN_F32, RN_INTS(CLASSES, 1, 3, 3), filters);
    const rn_tensor *bias = rn_full(s, RN_F32, RN_INTS(CLASSES), -1.5);

    rn_builder *b = NULL;
    if (rn_scope_check(s, rn_builder_create(options, &b))) {
        const rn_wire *x = rn_builder_input(b, "image", RN_F32, "[1, 1, height, width]");
        x = rn_builder_apply(
            b, "", "Conv",
            RN_WIRES(x, rn_builder_constant(b, NULL, taps), rn_builder_constant(b, NULL, bias)),
            RN_NO_ATTRIBUTES);
        x = rn_builder_apply(b, "", "Relu", RN_WIRES(x), RN_NO_ATTRIBUTES);
        x = rn_builder_apply(b, "", "ReduceSum", RN_WIRES(x, rn_builder_ints(b, RN_INTS(0, 2, 3))),
                             RN_ATTRIBUTES(rn_int_attribute("keepdims", 0)));

        rn_builder_output(b, "scores", x);
        rn_scope_check(s, rn_builder_finish(b, model));
    }

    rn_builder_free(b);
    return rn_scope_status(s);
}

static rn_tensor *draw(rn_scope *s)
{
    rn_tensor *image = rn_zeros(s, RN_F32, RN_INTS(1, 1, HEIGHT, WIDTH));
    for (int row = 0; row < HEIGHT; row++) {
        for (int column = 0; column < WIDTH; column++) {
            rn_set(s, image, RN_INTS(0, 0, row, column), drawing[row][column] == '#');
        }
    }
    return image;
}

/* Prints the drawing, and beside it each pixel's saliency from 0 to 9. */
static void print_map(rn_scope *s, const rn_tensor *gradient)
{
    static const char shades[] = ".123456789";

    /* For a colour picture, this takes the channel that matters most. */
    rn_tensor *map = rn_max(s, rn_abs(s, gradient), RN_INTS(0, 1), false);
    rn_tensor *peak = rn_maximum(s, rn_max(s, map, RN_ALL_AXES, false), rn_number(s, 1e-30));
    map = rn_cast(s, rn_div(s, rn_mul(s, map, rn_number(s, 9)), peak), RN_I64);

    for (int row = 0; row < HEIGHT; row++) {
        printf("|%s|  ", drawing[row]);
        for (int column = 0; column < WIDTH; column++) {
            putchar(shades[rn_get_integer(s, map, RN_INTS(row, column))]);
        }
        putchar('\n');
    }
}

static rn_status explain(rn_scope *s, rn_session *session)
{
    const rn_tensor *image = draw(s);

    for (int i = 0; i < CLASSES; i++) {
        /* The seed weights the scores, so a single 1 picks a class. */
        rn_tensor *pick = rn_zeros(s, RN_F32, RN_INTS(CLASSES));
        rn_set(s, pick, RN_INTS(i), 1);

        if (rn_scope_status(s) == RN_OK &&
            rn_scope_check(s, rn_session_bind_tensor(session, 0, image)) &&
            rn_scope_check(s, rn_session_bind_tensor(session, 1, pick)) &&
            rn_scope_check(s, rn_session_run(session))) {
            double score = rn_get(s, rn_session_output(session, "scores"), RN_INTS(i));
            printf("%s scores %g\n", class_names[i], score);
            print_map(s, rn_session_output(session, "saliency"));
        }
    }
    return rn_scope_status(s);
}

int main(void)
{
    rn_scope *s = NULL;
    rn_options *options = NULL;
    rn_model *model = NULL;
    rn_session *session = NULL;

    /* The model gets a second input, "pick", and a second output, "saliency". */
    bool ok = rn_scope_create(NULL, &s) == RN_OK && rn_options_create(&options) == RN_OK &&
              rn_options_add_gradient(options, "saliency", "scores", "image", "pick") == RN_OK &&
              build_classifier(s, options, &model) == RN_OK &&
              rn_session_create(model, &session) == RN_OK && explain(s, session) == RN_OK;
    if (!ok) {
        fprintf(stderr, "%s\n", rn_last_error());
    }

    rn_session_free(session);
    rn_model_free(model);
    rn_options_free(options);
    rn_scope_free(s);
    return ok ? 0 : 1;
}
