/* A model loaded as the command line asks, with a session and the tensors bound to it. */
#ifndef CLI_RUNNING_RUNNER_H
#define CLI_RUNNING_RUNNER_H

#include "cli/base/lists.h"
#include "cli/inputs/source.h"
#include "codegen/codegen.h"
#include "runnel/session.h"

#define EVERY_OUTPUT SIZE_MAX

/* How to load and run a model. The lists and the card are borrowed. */
typedef struct {
    const char *path;
    source_settings sources; /* for pins and inputs; it holds the card */
    setting_list dims;
    word_list pins;
    gradient_list gradients;

    const char *device;        /* its name, or NULL for the card's or the CPU */
    const rn_codegen *codegen; /* if the model is loaded to be compiled */
    rn_isa isa;
    rn_gemm_choice gemm;
    bool optimizes;
    bool maps_files;
    bool has_half_caches;
    const char *cache_folder; /* or NULL */
    int threads;              /* this and the limits are 0 for the library's defaults */
    size_t memory_limit;
    double load_time_limit;
    double time_limit;

    bool is_streamed;
    bool has_seed;
    uint64_t seed;
} model_settings;

/* The picture behind an input's value. */
typedef struct {
    picture_file *file; /* or NULL */
    rn_placement placement;
    bool fills_mask; /* whether it gave the card's mask_input its value */
} bound_picture;

typedef struct {
    model_settings settings;
    rn_model *model;
    rn_session *session;     /* NULL when the model is streamed */
    rn_tensor **inputs;      /* one for each input that can be fed, NULL until it is bound */
    sound_file **sounds;     /* in their place, for sound that is read while it streams */
    bound_picture *pictures; /* one for each too */
    bool takes_video;        /* whether the command goes on to a picture's further frames */
    bool has_whole_signal;   /* whether a stream will get these inputs once, and no more */

    /* Test data numbers inputs as the file does, where pinned ones still have their places. */
    size_t *file_positions;
    size_t file_input_count;

    double load_seconds;
} cli_runner;

/* The settings but for pins and sizes. The caller frees the options, even when this fails. */
bool runner_make_options(const model_settings *settings, rn_options **options);

/* Close the runner whether or not this succeeds. One that is all zeros may be closed too. */
bool runner_open(const model_settings *settings, cli_runner *runner);
void runner_close(cli_runner *runner);

/* Binds an input. The runner owns `tensor` from here on, even when this fails. */
bool runner_bind(cli_runner *runner, size_t index, rn_tensor *tensor);

/* Lets an input be given again, which it must be before the next run unless it has a default. */
void runner_unbind(cli_runner *runner, size_t index);

/* The output that `only` names, or EVERY_OUTPUT if that is NULL. */
bool runner_find_chosen(const cli_runner *runner, const char *only, size_t *output);

bool runner_run(cli_runner *runner);

/* Seconds on a clock that never goes back. */
double clock_seconds(void);

#endif
