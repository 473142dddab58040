/* Reads Kaldi's matrices, its Nnet text that FunASR uses, and the JSON of WeNet and torchaudio. */
#include "loaders/card/features/statistics.h"

#include "loaders/base/try.h"
#include "loaders/base/whole_file.h"
#include "loaders/card/tree.h"
#include "runtime/os/numbers.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define MISTAKE(...) STATUS_FAIL(RN_INVALID_MODEL, __VA_ARGS__)

/* Kaldi's, for a bin that never varied. */
#define LEAST_VARIANCE 1e-20

enum {
    LIMIT_MIB = 4,

    /* "\0B", then "DM " or "FM ", then the rows and the columns, each as a 4 and an int32. */
    TYPE_AT = 2,
    ROWS_AT = 6,
    COLUMNS_AT = 11,
    HEADER_SIZE = 15,
};

static rn_status make_room(size_t count, bin_statistics *statistics)
{
    statistics->count = count;
    statistics->means = calloc(count + 1, sizeof(double));
    statistics->deviations = calloc(count + 1, sizeof(double));
    return statistics->means && statistics->deviations ? RN_OK : STATUS_FAIL_MEMORY();
}

/* The two lists hold the sums of so many frames, and of their squares. */
static rn_status settle_sums(bin_statistics *statistics, double frames)
{
    if (!(frames >= 1)) {
        return MISTAKE("it counts no frames");
    }

    for (size_t i = 0; i < statistics->count; i++) {
        double mean = statistics->means[i] / frames;
        double variance = statistics->deviations[i] / frames - mean * mean;
        statistics->means[i] = mean;
        statistics->deviations[i] = sqrt(variance < LEAST_VARIANCE ? LEAST_VARIANCE : variance);
    }
    return RN_OK;
}

/* A matrix has two rows and one more column, whose first entry is the number of frames. */
static rn_status settle_matrix(bin_statistics *statistics)
{
    if (statistics->count < 2) {
        return MISTAKE("it needs two rows: the sums with their count, and the sums of squares");
    }
    statistics->count--;
    return settle_sums(statistics, statistics->means[statistics->count]);
}

static void invert_deviations(bin_statistics *statistics)
{
    for (size_t i = 0; i < statistics->count; i++) {
        statistics->deviations[i] = 1 / statistics->deviations[i];
    }
}

static double element_at(const char *elements, size_t index, size_t size)
{
    double wide = 0;
    float narrow = 0;
    memcpy(size == sizeof wide ? (void *)&wide : &narrow, elements + index * size, size);
    return size == sizeof wide ? wide : (double)narrow;
}

static rn_status read_binary_matrix(const char *bytes, size_t size, bin_statistics *statistics)
{
    bool is_wide = size >= HEADER_SIZE && memcmp(bytes + TYPE_AT, "DM ", 3) == 0;
    if (!is_wide && (size < HEADER_SIZE || memcmp(bytes + TYPE_AT, "FM ", 3) != 0)) {
        return MISTAKE("it is not a plain matrix; Kaldi's copy-matrix makes it one");
    }

    uint32_t rows = 0;
    uint32_t columns = 0;
    memcpy(&rows, bytes + ROWS_AT, sizeof rows);
    memcpy(&columns, bytes + COLUMNS_AT, sizeof columns);
    size_t element_size = is_wide ? sizeof(double) : sizeof(float);
    if (rows != 2 || (uint64_t)rows * columns * element_size != size - HEADER_SIZE) {
        return MISTAKE("it is cut short, or holds other than one matrix of two rows");
    }

    STATUS_TRY(make_room(columns, statistics));
    for (size_t i = 0; i < columns; i++) {
        statistics->means[i] = element_at(bytes + HEADER_SIZE, i, element_size);
        statistics->deviations[i] = element_at(bytes + HEADER_SIZE, columns + i, element_size);
    }
    return settle_matrix(statistics);
}

/* Reads up to `most` numbers, or only counts them if `numbers` is NULL. Moves `text` past them. */
static size_t scan_numbers(const char **text, double *numbers, size_t most)
{
    size_t count = 0;
    for (char *end = NULL; count < most; *text = end, count++) {
        double number = rn_c_strtod(*text, &end);
        if (end == *text) {
            break;
        }
        if (numbers != NULL) {
            numbers[count] = number;
        }
    }
    return count;
}

/* Finds the numbers in the next brackets. `text` may be NULL. */
static rn_status find_list(const char *text, const char **first, size_t *count)
{
    const char *bracket = text != NULL ? strchr(text, '[') : NULL;
    if (bracket == NULL) {
        return MISTAKE("it is not a file of statistics that Runnel knows: one of Kaldi's matrices, "
                       "FunASR's am.mvn, or the JSON of WeNet or torchaudio");
    }

    const char *end = bracket + 1;
    *first = end;
    *count = scan_numbers(&end, NULL, SIZE_MAX);
    return end[strspn(end, SPACES)] == ']'
               ? RN_OK
               : MISTAKE("a list in brackets is cut short, or holds what is not a number");
}

static rn_status read_text_matrix(const char *text, bin_statistics *statistics)
{
    size_t count = 0;
    STATUS_TRY(find_list(text, &text, &count));
    STATUS_TRY(make_room(count % 2 == 0 ? count / 2 : 0, statistics));

    scan_numbers(&text, statistics->means, statistics->count);
    scan_numbers(&text, statistics->deviations, statistics->count);
    if (strchr(text, '[') != NULL) {
        return MISTAKE("it holds several matrices, as for several speakers, but needs just one");
    }
    return settle_matrix(statistics);
}

static rn_status read_layers(const char *text, bin_statistics *statistics)
{
    const char *shifts = NULL;
    const char *scales = NULL;
    size_t shift_count = 0;
    size_t scale_count = 0;
    STATUS_TRY(find_list(strstr(text, "<AddShift>"), &shifts, &shift_count));
    STATUS_TRY(find_list(strstr(text, "<Rescale>"), &scales, &scale_count));
    if (shift_count != scale_count) {
        return MISTAKE("it has %zu shifts, but %zu scales", shift_count, scale_count);
    }

    STATUS_TRY(make_room(shift_count, statistics));
    scan_numbers(&shifts, statistics->means, shift_count);
    scan_numbers(&scales, statistics->deviations, scale_count);
    for (size_t i = 0; i < shift_count; i++) {
        statistics->means[i] = -statistics->means[i];
    }
    invert_deviations(statistics);
    return RN_OK;
}

/* What is not a number becomes NaN, which is refused later. */
static double number_of(const card_node *node)
{
    if (node == NULL || node->kind != NODE_TEXT) {
        return NAN;
    }

    char *end = NULL;
    double number = rn_c_strtod(node->text, &end);
    return end != node->text && *end == '\0' ? number : NAN;
}

static bool is_list(const card_node *node)
{
    return node != NULL && node->kind == NODE_LIST;
}

static void copy_numbers(const card_node *list, double *numbers)
{
    CARD_EACH (item, list) {
        *numbers++ = number_of(item);
    }
}

static rn_status read_members(const card_node *tree, bin_statistics *statistics)
{
    bool has_sums = rn_card_member(tree, "mean_stat") != NULL;
    const card_node *first = rn_card_member(tree, has_sums ? "mean_stat" : "mean");
    const card_node *second = rn_card_member(tree, has_sums ? "var_stat" : "invstddev");
    if (!is_list(first) || !is_list(second) || first->count != second->count) {
        return MISTAKE("it needs two lists of one length: \"mean_stat\" and \"var_stat\", or "
                       "\"mean\" and \"invstddev\"");
    }

    STATUS_TRY(make_room(first->count, statistics));
    copy_numbers(first, statistics->means);
    copy_numbers(second, statistics->deviations);
    if (has_sums) {
        return settle_sums(statistics, number_of(rn_card_member(tree, "frame_num")));
    }
    invert_deviations(statistics);
    return RN_OK;
}

/* Such JSON is YAML too. */
static rn_status read_json(const char *path, bin_statistics *statistics)
{
    card_node tree = {0};
    rn_status status = rn_card_tree_read(path, &tree);
    status = status == RN_OK ? read_members(&tree, statistics) : status;
    rn_card_tree_release(&tree);
    return status;
}

static rn_status read_any_form(const char *path, byte_buffer file, bin_statistics *statistics)
{
    /* In an archive, a key stands before the matrix. */
    const char *text = file.data;
    size_t length = strlen(text);
    if (length < file.size && text[length + 1] == 'B') {
        return read_binary_matrix(text + length, file.size - length, statistics);
    }
    if (length < file.size) {
        return MISTAKE("it is neither a binary matrix of Kaldi's, nor text in UTF-8");
    }

    text += strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    if (text[strspn(text, SPACES)] == '{') {
        return read_json(path, statistics);
    }
    return strstr(text, "<AddShift>") != NULL ? read_layers(text, statistics)
                                              : read_text_matrix(text, statistics);
}

static rn_status check_values(const bin_statistics *statistics)
{
    for (size_t i = 0; i < statistics->count; i++) {
        double deviation = statistics->deviations[i];
        if (!(fabs(statistics->means[i]) <= FLT_MAX && deviation >= FLT_MIN &&
              deviation <= FLT_MAX)) {
            return MISTAKE("bin %zu has no finite mean, or no positive and finite deviation", i);
        }
    }
    return RN_OK;
}

rn_status rn_statistics_read(const char *path, bin_statistics *statistics)
{
    *statistics = (bin_statistics){0};

    byte_buffer file = {0};
    STATUS_TRY(rn_read_whole_file(path, LIMIT_MIB, &file));
    rn_status status = read_any_form(path, file, statistics);
    free(file.data);

    status = status == RN_OK ? check_values(statistics) : status;
    return status == RN_OK ? RN_OK : STATUS_FAIL(status, "%s: %s", path, rn_last_error());
}

void rn_statistics_release(bin_statistics *statistics)
{
    free(statistics->means);
    free(statistics->deviations);
}
