/*
 * An LV2 plugin that runs a model on one channel, with a knob.
 *
 * It loads model.yaml from its bundle. That card says how to stream the model and gives its sample
 * rate. The knob is the first input that the card does not call sound, if the model has one.
 */
#include <runnel/card.h>
#include <runnel/processor.h>

#include <lv2/core/lv2.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* As effect.ttl numbers them. */
enum {
    PORT_INPUT,
    PORT_OUTPUT,
    PORT_KNOB,
    PORT_LATENCY,
    PORT_COUNT,
};

enum {
    LONGEST_PATH = 4096
};

typedef struct {
    float *ports[PORT_COUNT];
    rn_model *model;
    rn_processor *processor;

    const char *knob_name; /* NULL without a knob */
    rn_tensor *knob;       /* wraps `knob_value` */
    float knob_value;
} effect;

static rn_status find_knob(effect *self, const rn_card *card, rn_stream_options *options)
{
    const rn_port *input = NULL;
    for (size_t i = 0; (input = rn_model_input(self->model, i)); i++) {
        if (!rn_card_input(card, rn_port_name(input))->audio) {
            break;
        }
    }
    if (!input) {
        return RN_OK;
    }

    static const int64_t ones[] = {1, 1, 1, 1};
    int rank = rn_port_rank(input) >= 0 && rn_port_rank(input) <= 4 ? rn_port_rank(input) : 0;
    self->knob_name = rn_port_name(input);

    rn_status status = rn_tensor_wrap(RN_F32, ones, rank, &self->knob_value, &self->knob);
    return status ? status : rn_stream_options_set_input(options, self->knob_name, self->knob);
}

static rn_status open_processor(effect *self, const char *card_path, int host_rate)
{
    rn_card *card = NULL;
    rn_stream_options *options = NULL;

    rn_status status = rn_card_load(card_path, &card);
    status = status ? status : rn_card_load_model(card, NULL, &self->model);
    status = status ? status : rn_stream_options_create(&options);
    status = status ? status : rn_card_apply_stream(card, options);
    status = status ? status : find_knob(self, card, options);

    if (status == RN_OK) {
        /* This costs nothing in a model without a hop. */
        rn_stream_options_set_spread(options, true);
        status = rn_processor_open(self->model, options, rn_card_sample_rate(card), host_rate,
                                   &self->processor);
    }
    rn_stream_options_free(options);
    rn_card_free(card);

    if (status == RN_OK && (rn_processor_input_channels(self->processor) != 1 ||
                            rn_processor_output_channels(self->processor) != 1)) {
        return rn_fail(RN_UNSUPPORTED, "the model must take one channel and give one");
    }
    return status;
}

static void cleanup(LV2_Handle handle)
{
    effect *self = handle;
    rn_processor_close(self->processor);
    rn_tensor_free(self->knob);
    rn_model_free(self->model);
    free(self);
}

static LV2_Handle instantiate(const LV2_Descriptor *descriptor, double rate, const char *bundle,
                              const LV2_Feature *const *features)
{
    (void)descriptor;
    (void)features;

    effect *self = calloc(1, sizeof *self);
    if (!self) {
        return NULL;
    }

    char card_path[LONGEST_PATH];
    snprintf(card_path, sizeof card_path, "%s/model.yaml", bundle);
    if (open_processor(self, card_path, (int)lround(rate)) != RN_OK) {
        fprintf(stderr, "runnel effect: %s\n", rn_last_error());
        cleanup(self);
        return NULL;
    }
    return self;
}

static void connect_port(LV2_Handle handle, uint32_t port, void *data)
{
    if (port < PORT_COUNT) {
        ((effect *)handle)->ports[port] = data;
    }
}

static void activate(LV2_Handle handle)
{
    rn_processor_reset(((effect *)handle)->processor);
}

/* Nothing here allocates, locks or makes a system call. */
static void run(LV2_Handle handle, uint32_t frames)
{
    effect *self = handle;
    rn_status status = RN_OK;

    if (self->knob && *self->ports[PORT_KNOB] != self->knob_value) {
        self->knob_value = *self->ports[PORT_KNOB];
        status =
            rn_stream_set_input(rn_processor_stream(self->processor), self->knob_name, self->knob);
    }
    if (self->ports[PORT_LATENCY]) {
        *self->ports[PORT_LATENCY] = (float)rn_processor_latency(self->processor);
    }

    /* A block that fails is silent, and the next starts a new signal. */
    const float *input = self->ports[PORT_INPUT];
    if (rn_processor_run(self->processor, &input, &self->ports[PORT_OUTPUT], frames) != RN_OK ||
        status != RN_OK) {
        rn_processor_reset(self->processor);
    }
}

LV2_SYMBOL_EXPORT const LV2_Descriptor *lv2_descriptor(uint32_t index)
{
    static const LV2_Descriptor descriptor = {
        .URI = "urn:runnel:effect",
        .instantiate = instantiate,
        .connect_port = connect_port,
        .activate = activate,
        .run = run,
        .cleanup = cleanup,
    };
    return index == 0 ? &descriptor : NULL;
}
