/* Reads numbers and other values from the words of a command line. */
#include "cli/arguments/values.h"

#include "cli/base/memory.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const pcm_names[] = {
    [PCM_U8] = "u8", [PCM_S16] = "s16", [PCM_S24] = "s24", [PCM_S32] = "s32", [PCM_F32] = "f32",
};

bool parse_integer(const char *word, int64_t low, int64_t high, int64_t *number)
{
    char *end = NULL;
    *number = strtoll(word, &end, 10);
    return (end != word && !*end && *number >= low && *number <= high) ||
           FAIL("\"%s\" is not a whole number from %" PRId64 " to %" PRId64, word, low, high);
}

bool parse_real(const char *word, double *number)
{
    char *end = NULL;
    *number = strtod(word, &end);
    return (end != word && !*end && isfinite(*number)) || FAIL("\"%s\" is not a number", word);
}

bool parse_seconds(const char *word, double *seconds)
{
    return (parse_real(word, seconds) && *seconds > 0) ||
           FAIL("\"%s\" is not a positive number", word);
}

/* 0 for what is not a unit. */
static double bytes_in(const char *unit)
{
    static const char prefixes[] = "KMGT";

    if (!*unit || strcasecmp(unit, "B") == 0) {
        return 1;
    }

    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));
    bool is_decimal = strcasecmp(unit + 1, "B") == 0;
    bool is_binary = !unit[1] || strcasecmp(unit + 1, "i") == 0 || strcasecmp(unit + 1, "iB") == 0;
    if (!prefix || (!is_decimal && !is_binary)) {
        return 0;
    }
    return pow(is_decimal ? 1000 : 1024, (double)(prefix - prefixes + 1));
}

bool parse_bytes(const char *word, size_t *bytes)
{
    char *unit = NULL;
    double size = strtod(word, &unit);
    size *= bytes_in(unit + strspn(unit, " "));
    TRY((size >= 1 && size < (double)SIZE_MAX) ||
        FAIL("\"%s\" is not a size above 0, such as 512M, 2G or 1.5GiB", word));

    *bytes = (size_t)size;
    return true;
}

bool parse_chunk(const char *word, int64_t *chunk)
{
    *chunk = CHUNK_RANDOM;
    return strcmp(word, "random") == 0 || parse_integer(word, 1, MAX_CHUNK, chunk) ||
           FAIL("%s, nor \"random\"", failure_message());
}

bool parse_remainder(const char *word, int64_t *remainder, int64_t *modulus)
{
    const char *slash = strchr(word, '/');
    TRY(slash || FAIL("\"%s\" is not of the form R/M", word));

    char *first = must_exist(strndup(word, (size_t)(slash - word)));
    bool ok = parse_integer(slash + 1, 1, MAX_SIZE, modulus) &&
              parse_integer(first, 0, *modulus - 1, remainder);
    free(first);
    return ok;
}

static bool parse_encoding(const char *word, pcm_encoding *encoding)
{
    for (*encoding = PCM_U8; *encoding <= PCM_F32; ++*encoding) {
        if (strcmp(word, pcm_names[*encoding]) == 0) {
            return true;
        }
    }
    return FAIL("\"%s\" is not one of: u8, s16, s24, s32 or f32", word);
}

bool parse_pcm(const char *word, pcm_format *pcm)
{
    char *copy = must_exist(strdup(word));
    char *rest = copy;
    int64_t rate = 0;
    int64_t channels = 1;

    bool ok = parse_encoding(strsep(&rest, ":"), &pcm->encoding) &&
              (!rest || parse_integer(strsep(&rest, ":"), 1, RN_MAX_SAMPLE_RATE, &rate)) &&
              (!rest || parse_integer(rest, 1, RN_MAX_AUDIO_CHANNELS, &channels));
    pcm->rate = (int)rate;
    pcm->channels = (int)channels;

    free(copy);
    return ok;
}

/* Moves `word` on to the number. A name may hold an equals sign, and a number cannot. */
static size_setting *add_setting(const char **word, setting_list *settings)
{
    settings_add(settings, NULL, 0);
    size_setting *setting = &settings->items[settings->count - 1];

    const char *equals = strrchr(*word, '=');
    if (equals && equals != *word) {
        setting->name = must_exist(strndup(*word, (size_t)(equals - *word)));
        *word = equals + 1;
    }
    return setting;
}

bool parse_dim(const char *word, setting_list *dims)
{
    size_setting *dim = add_setting(&word, dims);
    TRY(dim->name || FAIL("\"%s\" is not of the form SYMBOL=N", word));
    return parse_integer(word, 0, MAX_SIZE, &dim->size);
}

bool parse_window(const char *word, setting_list *windows)
{
    size_setting *window = add_setting(&word, windows);
    window->size = WINDOW_ALL;
    return strcmp(word, "all") == 0 || parse_integer(word, 1, MAX_SIZE, &window->size) ||
           FAIL("%s, nor \"all\"", failure_message());
}

bool parse_hop(const char *word, setting_list *hops)
{
    size_setting *hop = add_setting(&word, hops);
    return parse_integer(word, 1, MAX_SIZE, &hop->size);
}

bool parse_rate(const char *word, setting_list *rates)
{
    TRY(parse_hop(word, rates));
    return rates->items[rates->count - 1].name || FAIL("\"%s\" is not of the form INPUT=N", word);
}

static bool is_absent_or_named(const char *name)
{
    return !name || name[0] != '\0';
}

bool parse_gradient(const char *word, gradient_list *gradients)
{
    gradients->items = grow_array(gradients->items, gradients->count, sizeof *gradients->items);
    gradient_setting *gradient = &gradients->items[gradients->count++];

    char *rest = format_string("%s", word);
    gradient->text = rest;
    gradient->name = strchr(rest, '=') ? strsep(&rest, "=") : NULL;
    gradient->y = strsep(&rest, ",");
    gradient->x = strsep(&rest, ",");
    gradient->seed = strsep(&rest, ",");

    bool is_whole = gradient->x && !rest && is_absent_or_named(gradient->name) &&
                    is_absent_or_named(gradient->y) && is_absent_or_named(gradient->x) &&
                    is_absent_or_named(gradient->seed);
    return is_whole || FAIL("\"%s\" is not of the form [NAME=]Y,X[,SEED]", word);
}
