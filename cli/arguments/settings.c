/* Hands each part of the command its share of the arguments. */
#include "cli/arguments/settings.h"

static source_settings settings_for_sources(const cli_arguments *arguments)
{
    bool has_limit = arguments_have(arguments, FLAG_MEMORY_LIMIT);

    return (source_settings){
        .card = arguments->card,
        .sample_rate = (int)arguments->sample_rate,
        .pcm = arguments->pcm,
        .memory_limit = has_limit ? arguments->memory_limit : rn_options_memory_limit(NULL),
    };
}

model_settings settings_for_model(const cli_arguments *arguments)
{
    return (model_settings){
        .path = arguments->model_path,
        .sources = settings_for_sources(arguments),
        .dims = arguments->dims,
        .pins = arguments->pins,
        .gradients = arguments->gradients,

        .device = arguments->device,
        .isa = arguments->isa,
        .gemm = arguments->gemm,
        .optimizes = !arguments_have(arguments, FLAG_NO_OPTIMIZE),
        .has_half_caches = arguments_have(arguments, FLAG_HALF_CACHES),
        .maps_files = arguments_have(arguments, FLAG_MAP_FILES),
        .cache_folder = arguments->cache_folder,
        .threads = (int)arguments->threads,
        .memory_limit = arguments->memory_limit,
        .load_time_limit = arguments->load_time_limit,
        .time_limit = arguments->time_limit,

        .is_streamed = arguments_have(arguments, FLAG_AXIS),

        /* The two sessions that --verify compares must draw the same numbers. */
        .has_seed = arguments_have(arguments, FLAG_SEED) || arguments_have(arguments, FLAG_VERIFY),
        .seed = (uint64_t)arguments->seed,
    };
}

input_settings settings_for_inputs(const cli_arguments *arguments)
{
    return (input_settings){.words = arguments->inputs, .streaming = &arguments->stream};
}

turn_settings settings_for_turns(const cli_arguments *arguments)
{
    return (turn_settings){
        .inputs = settings_for_inputs(arguments),
        .output_pattern = arguments->output_path,
        .originals = settings_for_originals(arguments),
    };
}

view_settings settings_for_views(const cli_arguments *arguments)
{
    flag_list ways_to_numbers = FLAG_LIST(FLAG_OUTPUT, FLAG_RAW, FLAG_JSON);

    return (view_settings){
        .card = arguments->card,
        .only = arguments->only,
        .wants_numbers = arguments_have_any(arguments, ways_to_numbers),
        .wants_segments = arguments_have(arguments, FLAG_SEGMENTS),
        .top_k = (size_t)arguments->top_k,
        .has_threshold = arguments_have(arguments, FLAG_THRESHOLD),
        .threshold = arguments->threshold,
    };
}

save_settings settings_for_saving(const cli_arguments *arguments)
{
    return (save_settings){.card = arguments->card, .sample_rate = (int)arguments->sample_rate};
}

named_files settings_for_originals(const cli_arguments *arguments)
{
    return (named_files){
        .card_path = arguments->operands.items[0],
        .card = arguments->card,
        .pins = arguments->pins,
        .inputs = arguments->inputs,
    };
}
