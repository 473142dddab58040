/*
 * SentencePiece's precompiled normalizer. Its bytes are the size of a trie, that trie as a double
 * array of 32-bit units, and the replacements, each of which ends with a NUL.
 */
#include "pipeline/text/tokenizer/steps/steps.h"
#include "pipeline/text/tokenizer/unicode_versions.h"

enum {
    COMBINING_GRAVE = 0x300,
    UNIT_BYTES = 4,
    MAX_CLUSTER_BYTES = 5, /* a longer one is looked up a character at a time */

    LABEL_BITS = 0xff,
    HAS_VALUE_BIT = 1 << 8,
    FAR_OFFSET_BIT = 1 << 9,
    OFFSET_SHIFT = 10,
    FAR_OFFSET_SHIFT = 8,
};

#define IS_VALUE_BIT (UINT32_C(1) << 31)

typedef struct {
    const unsigned char *units;
    size_t unit_count;
    rn_string replacements;
} precompiled_map;

/* A text that is being mapped. `traced` is the place of the next origin to hand out. */
typedef struct {
    const precompiled_map *map;
    text_view source;
    traced_text *target;
    size_t traced;
    size_t inserted_size; /* of the latest character, if it took no origin of its own */
} map_run;

static uint32_t read_little_endian(const unsigned char *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Past the end is a unit that no label matches, and whose value is past the replacements. */
static uint32_t unit_at(const precompiled_map *map, size_t index)
{
    return index < map->unit_count ? read_little_endian(map->units + index * UNIT_BYTES)
                                   : UINT32_MAX;
}

static size_t offset_of(uint32_t unit)
{
    return (size_t)(unit >> OFFSET_SHIFT) << (unit & FAR_OFFSET_BIT ? FAR_OFFSET_SHIFT : 0);
}

/* The replacement for the shortest start of `key` that has one, or NULL. */
static const char *look_up(const precompiled_map *map, text_view key)
{
    size_t node = offset_of(unit_at(map, 0));
    for (size_t i = 0; i < key.length && key.bytes[i] != '\0'; i++) {
        unsigned char label = (unsigned char)key.bytes[i];
        uint32_t unit = unit_at(map, node ^ label);
        if ((unit & (IS_VALUE_BIT | LABEL_BITS)) != label) {
            return NULL;
        }

        node ^= label ^ offset_of(unit);
        if (unit & HAS_VALUE_BIT) {
            size_t place = unit_at(map, node) & ~IS_VALUE_BIT;
            bool is_valid = place < map->replacements.length &&
                            !is_continuation(map->replacements.bytes[place]);
            return is_valid ? map->replacements.bytes + place : NULL;
        }
    }
    return NULL;
}

static byte_range take_origin(map_run *run)
{
    byte_range origin = origin_at(run->source, run->traced);
    run->traced += character_size(run->source.bytes[run->traced]);
    run->inserted_size = 0;
    return origin;
}

/*
 * Offsets equal those of Hugging Face's tokenizers. They overlook what is removed from the very
 * start, and let an inserted character stand for a removed one that follows it.
 */
static void remove_character(map_run *run)
{
    traced_text *target = run->target;
    if (target->length == 0 || !target->is_traced || target->status != RN_OK) {
        return;
    }

    size_t size = run->inserted_size;
    byte_range origin = take_origin(run);
    for (size_t i = target->length - size; i < target->length; i++) {
        ((byte_range *)target->origins.data)[i] = origin;
    }
}

/* The characters of `mapped` take the origins of those of `old` in turn. */
static void write_mapped(map_run *run, text_view old, rn_string mapped)
{
    size_t old_count = rn_count_characters(string_of_view(old));
    size_t count = 0;
    for (size_t start = 0; start < mapped.length; count++) {
        rn_string character = {mapped.bytes + start, character_size(mapped.bytes[start])};
        if (count < old_count) {
            rn_traced_write(run->target, character, take_origin(run));
        } else {
            rn_traced_write(run->target, character, origin_before(run->source, run->traced));
            run->inserted_size = character.length;
        }
        start += character.length;
    }

    for (; count < old_count; count++) {
        remove_character(run);
    }
}

static void map_cluster(map_run *run, text_view cluster)
{
    bool is_looked_up =
        cluster.length <= MAX_CLUSTER_BYTES && cluster.length > character_size(*cluster.bytes);
    const char *mapped = is_looked_up ? look_up(run->map, cluster) : NULL;
    if (mapped) {
        write_mapped(run, cluster, (rn_string){mapped, strlen(mapped)});
        return;
    }

    for (size_t start = 0; start < cluster.length;) {
        text_view character =
            slice_of(cluster, start, start + character_size(cluster.bytes[start]));
        mapped = look_up(run->map, character);
        if (mapped) {
            write_mapped(run, character, (rn_string){mapped, strlen(mapped)});
        } else {
            rn_traced_write(run->target, string_of_view(character), take_origin(run));
        }
        start += character.length;
    }
}

/* An old mark stands in for one that the system may not know. */
static int32_t read_known_character(text_view text, size_t *position)
{
    int32_t character = next_character(text.bytes, position);
    bool is_new_mark = rn_is_newer_than(UNICODE_OF_SYSTEM, character) &&
                       *rn_category_in(UNICODE_FOR_THE_REST, character) == 'M';
    return is_new_mark ? COMBINING_GRAVE : character;
}

/* The end of the grapheme cluster that starts at `start`. */
static size_t end_of_cluster(text_view text, size_t start)
{
    int32_t state = 0;
    size_t end = start;
    int32_t last = read_known_character(text, &end);

    for (size_t ahead = end; ahead < text.length; end = ahead) {
        int32_t next = read_known_character(text, &ahead);
        bool is_plain = last < ASCII_END && next < ASCII_END && last != '\r';
        if (is_plain || utf8proc_grapheme_break_stateful(last, next, &state)) {
            break;
        }
        last = next;
    }
    return end;
}

static rn_status map_text(step_state *state, text_view text)
{
    map_run run = {.map = state->step.settings, .source = text, .target = &state->text};
    for (size_t start = 0; start < text.length && state->text.status == RN_OK;) {
        size_t end = end_of_cluster(text, start);
        map_cluster(&run, slice_of(text, start, end));
        start = end;
    }
    return rn_pass_written(state);
}

/* Returns the number of bytes, or 0 for what is not Base64. */
static size_t decode_base64(const char *text, unsigned char *bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    enum {
        DIGIT_BITS = 6,
        BYTE_BITS = 8
    };

    size_t count = 0;
    uint32_t bits = 0;
    int bit_count = 0;
    for (; *text != '\0' && *text != '='; text++) {
        const char *digit = strchr(digits, *text);
        if (!digit) {
            return 0;
        }

        bits = bits << DIGIT_BITS | (uint32_t)(digit - digits);
        bit_count += DIGIT_BITS;
        if (bit_count >= BYTE_BITS) {
            bit_count -= BYTE_BITS;
            bytes[count++] = (unsigned char)(bits >> bit_count);
        }
    }
    return text[strspn(text, "=")] == '\0' ? count : 0;
}

static bool parse_map(const unsigned char *bytes, size_t size, precompiled_map *map)
{
    if (size < UNIT_BYTES || read_little_endian(bytes) > size - UNIT_BYTES) {
        return false;
    }

    map->units = bytes + UNIT_BYTES;
    map->unit_count = read_little_endian(bytes) / UNIT_BYTES;

    size_t start = (map->unit_count + 1) * UNIT_BYTES;
    map->replacements = (rn_string){(const char *)bytes + start, size - start};
    return map->unit_count > 0 && rn_valid_length(map->replacements) == map->replacements.length;
}

void rn_add_precompiled_map(file_reader *reader, step_list *list, const char *encoded)
{
    /* The zeros that are left over end the last replacement. */
    unsigned char *bytes = rn_reader_allocate(reader, strlen(encoded) + 1, 1);

    precompiled_map map = {0};
    if (bytes && !parse_map(bytes, decode_base64(encoded, bytes), &map)) {
        rn_reader_fail(reader, RN_INVALID_MODEL, "\"precompiled_charsmap\" is damaged");
    }
    ADD_STEP(reader, list, map_text, map);
}
