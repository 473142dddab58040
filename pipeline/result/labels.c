/* Ranks scores, and gives the best their labels. */
#include "pipeline/result/labels.h"

#include "loaders/base/try.h"
#include "pipeline/base/element.h"
#include "pipeline/base/shape_text.h"
#include "pipeline/result/class_names.h"
#include "pipeline/result/result.h"

#include <math.h>
#include <stdlib.h>

enum {
    DEFAULT_TOP_K = 5
};

struct rn_labels {
    class_names names;
    rn_score_activation activation;
    size_t top_k;
};

typedef struct {
    double score;
    size_t index;
} ranked_class;

rn_status rn_labels_create(const rn_labels_section *section, rn_labels **labels)
{
    *labels = NULL;
    if ((unsigned)section->activation > RN_SCORES_SIGMOID) {
        return STATUS_REFUSE("%d is not an activation", (int)section->activation);
    }

    rn_labels *made = calloc(1, sizeof *made);
    if (!made) {
        return STATUS_FAIL_MEMORY();
    }
    made->activation = section->activation;
    made->top_k = section->top_k > 0 ? section->top_k : DEFAULT_TOP_K;

    rn_status status = rn_class_names_read(section, &made->names);
    if (status != RN_OK) {
        rn_labels_free(made);
        return status;
    }
    *labels = made;
    return RN_OK;
}

void rn_labels_free(rn_labels *labels)
{
    if (labels) {
        rn_class_names_release(&labels->names);
        free(labels);
    }
}

bool rn_labels_suit(const rn_labels *labels, size_t classes)
{
    return labels && labels->names.count > 0 && rn_class_names_for(&labels->names, classes);
}

rn_status rn_labels_check_classes(const rn_labels *labels, const rn_tensor *scores, size_t classes)
{
    if (!labels || labels->names.count == 0 || rn_labels_suit(labels, classes)) {
        return RN_OK;
    }

    const class_names *names = &labels->names;
    return STATUS_REFUSE("its shape %s has %zu classes, but %s has %zu labels%s",
                         rn_shape_as_text(scores).text, classes,
                         names->path ? names->path : "the card", names->count,
                         names->path ? ", counting each line as one" : "");
}

rn_status rn_labels_name(const rn_labels *labels, size_t classes, size_t index, const char **name)
{
    *name = NULL;
    if (!labels || labels->names.count == 0) {
        return RN_OK;
    }

    classes = classes > 0 ? classes : labels->names.named_end;
    if (index >= classes) {
        return STATUS_REFUSE("it holds class %zu, but there are only %zu labels", index, classes);
    }
    *name = rn_class_names_for(&labels->names, classes)[index];
    return RN_OK;
}

rn_status rn_labels_count_classes(const rn_labels *labels, const rn_tensor *scores, size_t *classes)
{
    rn_dtype dtype = rn_tensor_dtype(scores);
    if (rn_element_kind_of(dtype) == ELEMENT_UNKNOWN) {
        return STATUS_REFUSE("labels need scores, not a %s", rn_dtype_name(dtype));
    }

    /* A single label says that a row has a single score. */
    const class_names *names = &labels->names;
    size_t named = names->named_end - names->first_named;
    *classes = 1;
    for (int axis = rn_tensor_rank(scores) - 1; axis >= 0 && *classes == 1; axis--) {
        *classes = (size_t)rn_tensor_shape(scores)[axis];
        if (named == 1) {
            break;
        }
    }

    if (*classes == 0) {
        return STATUS_REFUSE("it has no scores");
    }
    return rn_labels_check_classes(labels, scores, *classes);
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

static void activate(rn_score_activation activation, ranked_class *sorted, size_t count)
{
    if (activation == RN_SCORES_SIGMOID) {
        for (size_t i = 0; i < count; i++) {
            sorted[i].score = 1 / (1 + exp(-sorted[i].score));
        }
    } else if (activation == RN_SCORES_SOFTMAX) {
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

typedef struct {
    const rn_labels *labels;
    size_t classes;
    size_t top_k;
    rn_tensor *wide;       /* the scores */
    ranked_class *ranking; /* room for one row */
} ranking_job;

static rn_status rank_row(const ranking_job *job, rn_scored_label label, rn_result *result)
{
    size_t classes = job->classes;
    for (size_t i = 0; i < classes; i++) {
        job->ranking[i] =
            (ranked_class){(double)rn_element_at(job->wide, label.row * classes + i), i};
    }
    qsort(job->ranking, classes, sizeof *job->ranking, best_first);
    activate(job->labels->activation, job->ranking, classes);

    const char **names = rn_class_names_for(&job->labels->names, classes);
    for (size_t i = 0; i < classes && i < job->top_k; i++) {
        label.index = job->ranking[i].index;
        label.name = names ? names[label.index] : NULL;
        label.score = job->ranking[i].score;
        STATUS_TRY(rn_result_add_label(result, label));
    }
    return RN_OK;
}

rn_status rn_labels_rank_into(const rn_labels *labels, const rn_tensor *scores, size_t top_k,
                              rn_scored_label origin, rn_result *result)
{
    ranking_job job = {.labels = labels, .top_k = top_k > 0 ? top_k : labels->top_k};
    STATUS_TRY(rn_labels_count_classes(labels, scores, &job.classes));

    job.ranking = calloc(job.classes, sizeof *job.ranking);
    rn_status status = job.ranking ? rn_elements_widen(scores, &job.wide) : STATUS_FAIL_MEMORY();

    size_t rows = rn_tensor_count(scores) / job.classes;
    for (origin.row = 0; status == RN_OK && origin.row < rows; origin.row++) {
        status = rank_row(&job, origin, result);
    }

    rn_tensor_free(job.wide);
    free(job.ranking);
    return status;
}

rn_status rn_labels_rank(const rn_labels *labels, const rn_tensor *scores, size_t top_k,
                         rn_result **result)
{
    STATUS_TRY(rn_result_create(result));

    rn_scored_label origin = {.seconds = NAN};
    return rn_result_finish(rn_labels_rank_into(labels, scores, top_k, origin, *result), result);
}
