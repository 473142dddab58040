/* Ranks scores, and prints the best with their labels. */
#include "pipeline/answer/labels.h"

#include "cli/arguments/card_sections.h"
#include "cli/base/excerpt.h"
#include "cli/base/json.h"
#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "pipeline/base/element.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_TOP_K = 5,
    MAX_FILE_MIB = 16,
};

typedef struct {
    double score;
    size_t index;
} ranked_class;

static void find_named_span(label_set *labels)
{
    const text_lines *names = &labels->names;
    for (size_t i = 0; i < names->count; i++) {
        if (*names->items[i]) {
            labels->first_named = labels->named_end == 0 ? i : labels->first_named;
            labels->named_end = i + 1;
        }
    }
}

bool labels_open(const cli_arguments *arguments, const cJSON *section, label_set *labels)
{
    const char *path = json_string(section, "file");
    *labels = (label_set){
        .origin = *path ? path : "the card",
        .activation = json_string(section, "activation"),
        .top_k = arguments->top_k > 0 ? (size_t)arguments->top_k
                                      : (size_t)card_number(section, "top_k", DEFAULT_TOP_K),
    };

    text_lines *names = &labels->names;
    if (*path) {
        TRY(text_lines_read(path, MAX_FILE_MIB, names));
        find_named_span(labels);
        return labels->named_end > 0 || FAIL("%s holds no labels", path);
    }

    const cJSON *listed = json_member(section, "names");
    const cJSON *name = NULL;
    cJSON_ArrayForEach (name, listed) {
        names->items = grow_array(names->items, names->count, sizeof *names->items);
        names->items[names->count++] = name->valuestring;
    }
    labels->named_end = names->count;
    return true;
}

void labels_free(label_set *labels)
{
    text_lines_free(&labels->names);
}

/*
 * Empty lines at a file's ends are labels as far as the classes need them, those at its start
 * before the others. Gives the label of class 0, or NULL if there is not one for each class.
 */
static const char **labels_for(const label_set *labels, size_t classes)
{
    const text_lines *names = &labels->names;
    if (classes >= labels->named_end && classes <= names->count) {
        return names->items;
    }
    return classes == labels->named_end - labels->first_named ? names->items + labels->first_named
                                                              : NULL;
}

bool labels_count_classes(const label_set *labels, const rn_tensor *scores, size_t *classes)
{
    rn_dtype dtype = rn_tensor_dtype(scores);
    TRY(element_kind_of(dtype) != ELEMENT_UNKNOWN ||
        FAIL("labels need scores, not a %s", rn_dtype_name(dtype)));

    /* A single label says that a row has a single score. */
    size_t named = labels->named_end - labels->first_named;
    *classes = 1;
    for (int axis = rn_tensor_rank(scores) - 1; axis >= 0 && *classes == 1; axis--) {
        *classes = (size_t)rn_tensor_shape(scores)[axis];
        if (named == 1) {
            break;
        }
    }

    TRY(*classes > 0 || FAIL("it has no scores"));
    return named == 0 || labels_for(labels, *classes) ||
           FAIL("its shape %s has %zu classes, but %s has %zu labels%s", excerpt_shape(scores).text,
                *classes, labels->origin, labels->names.count,
                labels->names.text ? ", counting each line as one" : "");
}

/* NaN comes first, so that a broken model does not look like a working one. */
static int best_first(const void *left_class, const void *right_class)
{
    const ranked_class *left = left_class;
    const ranked_class *right = right_class;

    if (!isnan(left->score) != !isnan(right->score)) {
        return isnan(left->score) ? -1 : 1;
    }
    if (islessgreater(left->score, right->score)) {
        return left->score > right->score ? -1 : 1;
    }
    return left->index < right->index ? -1 : 1;
}

static void activate(const char *activation, ranked_class *sorted, size_t count)
{
    if (strcmp(activation, "sigmoid") == 0) {
        for (size_t i = 0; i < count; i++) {
            sorted[i].score = 1 / (1 + exp(-sorted[i].score));
        }
    } else if (strcmp(activation, "softmax") == 0) {
        double best = sorted[0].score;
        double total = 0;
        for (size_t i = 0; i < count; i++) {
            total += exp(sorted[i].score - best);
        }
        for (size_t i = 0; i < count; i++) {
            sorted[i].score = exp(sorted[i].score - best) / total;
        }
    }
}

void labels_print(const label_set *labels, const char *prefix, const rn_tensor *wide, size_t first,
                  size_t classes)
{
    ranked_class *ranking = allocate_array(classes, sizeof *ranking);
    for (size_t i = 0; i < classes; i++) {
        ranking[i] = (ranked_class){(double)element_at(wide, first + i), i};
    }
    qsort(ranking, classes, sizeof *ranking, best_first);
    activate(labels->activation, ranking, classes);

    const char **names = labels_for(labels, classes);
    status_make_way();
    for (size_t i = 0; i < classes && i < labels->top_k; i++) {
        printf("%s%.4f\t", prefix, ranking[i].score);
        if (names) {
            print_line(stdout, "%s", names[ranking[i].index]);
        } else {
            printf("%zu\n", ranking[i].index);
        }
    }
    free(ranking);
}
