/* Reads each format of a detector's output. */
#include "pipeline/vision/candidates.h"

#include "loaders/base/try.h"
#include "pipeline/base/shape_text.h"
#include "pipeline/result/labels.h"
#include "pipeline/vision/numbers.h"

#include <math.h>
#include <stdlib.h>

enum {
    COORDINATES = 4,
    ROW_FIELDS = 6,
    NUMBERED_ROW_FIELDS = 7,
    FIRST_CAPACITY = 64,
};

/* The fields of each box, along either axis of a matrix. */
typedef struct {
    const float *items;
    size_t boxes;
    size_t fields;
    bool is_transposed;
} box_table;

typedef struct {
    const rn_boxes_section *section;
    const rn_vision_output *output;
    box_table table;
    candidate_list *list;
} reading_job;

static box_table table_of(const output_numbers *numbers, bool is_transposed)
{
    return (box_table){numbers->items, numbers->sizes[is_transposed],
                       numbers->sizes[!is_transposed], is_transposed};
}

static float field_at(const box_table *table, size_t box, size_t field)
{
    return table
        ->items[table->is_transposed ? field * table->boxes + box : box * table->fields + field];
}

static size_t best_field(const box_table *table, size_t box, size_t first, size_t end)
{
    size_t best = first;
    for (size_t field = first + 1; field < end; field++) {
        best = field_at(table, box, field) > field_at(table, box, best) ? field : best;
    }
    return best;
}

static box_candidate coordinates_of(const reading_job *job, size_t box)
{
    const box_table *table = &job->table;
    bool has_corners = job->section->format == RN_BOXES_ROWS;
    size_t first = has_corners && table->fields == NUMBERED_ROW_FIELDS;

    double across = field_at(table, box, first);
    double down = field_at(table, box, first + 1);
    double third = field_at(table, box, first + 2);
    double fourth = field_at(table, box, first + 3);
    if (has_corners) {
        return (box_candidate){.left = across, .top = down, .right = third, .bottom = fourth};
    }
    return (box_candidate){.left = across - third / 2,
                           .top = down - fourth / 2,
                           .right = across + third / 2,
                           .bottom = down + fourth / 2};
}

static rn_status offer(const reading_job *job, size_t box, size_t index, double score)
{
    if (score <= job->section->threshold) {
        return RN_OK;
    }

    candidate_list *list = job->list;
    if (list->count == list->capacity) {
        size_t capacity = list->count > 0 ? 2 * list->count : FIRST_CAPACITY;
        box_candidate *items = reallocarray(list->items, capacity, sizeof *items);
        if (!items) {
            return STATUS_FAIL_MEMORY();
        }
        list->items = items;
        list->capacity = capacity;
    }

    box_candidate found = coordinates_of(job, box);
    if (!isfinite(found.left + found.top + found.right + found.bottom + score)) {
        return STATUS_REFUSE("box %zu holds infinity", box);
    }
    found.order = list->count;
    found.index = index;
    found.score = score;
    list->items[list->count++] = found;
    return RN_OK;
}

static rn_status refuse_shape(const reading_job *job, const char *needed)
{
    return STATUS_REFUSE("its shape %s does not suit its format, which needs %s",
                         rn_shape_as_text(job->output->values).text, needed);
}

/* Exporters differ in the order of the axes. Without labels to tell, boxes outnumber classes. */
static bool is_yolo_transposed(const reading_job *job, const size_t *sizes, size_t first_class)
{
    bool suits[2];
    for (int axis = 0; axis < 2; axis++) {
        suits[axis] = sizes[axis] > first_class &&
                      rn_labels_suit(job->output->labels, sizes[axis] - first_class);
    }

    if (suits[0] != suits[1]) {
        return suits[0];
    }
    return sizes[0] == sizes[1] ? job->section->format == RN_BOXES_YOLOV8 : sizes[0] < sizes[1];
}

static rn_status read_yolo(reading_job *job, const output_numbers *values)
{
    bool has_objectness = job->section->format == RN_BOXES_YOLOV5;
    size_t first_class = COORDINATES + (size_t)has_objectness;
    job->table = table_of(values, is_yolo_transposed(job, values->sizes, first_class));

    const box_table *table = &job->table;
    if (table->fields <= first_class) {
        return refuse_shape(job,
                            has_objectness ? "[1, boxes, 5 + classes]" : "[1, 4 + classes, boxes]");
    }
    job->list->classes = table->fields - first_class;
    STATUS_TRY(
        rn_labels_check_classes(job->output->labels, job->output->values, job->list->classes));

    for (size_t box = 0; box < table->boxes; box++) {
        size_t best = best_field(table, box, first_class, table->fields);
        double objectness = has_objectness ? (double)field_at(table, box, COORDINATES) : 1;
        STATUS_TRY(
            offer(job, box, best - first_class, objectness * (double)field_at(table, box, best)));
    }
    return RN_OK;
}

static rn_status read_rows(const reading_job *job)
{
    const box_table *table = &job->table;
    if (table->fields != ROW_FIELDS && table->fields != NUMBERED_ROW_FIELDS) {
        return refuse_shape(job, "[1, boxes, 6] or [boxes, 7]");
    }

    size_t class_field = ROW_FIELDS - 1;
    size_t score_field = table->fields == ROW_FIELDS ? class_field - 1 : class_field + 1;
    for (size_t box = 0; box < table->boxes; box++) {
        double score = field_at(table, box, score_field);

        /* Rows that only pad the output may hold any class. */
        if (score > job->section->threshold) {
            size_t index = 0;
            STATUS_TRY(rn_output_class(field_at(table, box, class_field), &index));
            STATUS_TRY(offer(job, box, index, score));
        }
    }
    return RN_OK;
}

static rn_status offer_best_class(const reading_job *job, const box_table *scores, size_t box)
{
    size_t best = best_field(scores, box, 0, job->list->classes);
    double highest = fmaxf(field_at(scores, box, best), field_at(scores, box, scores->fields - 1));

    double total = 0;
    for (size_t i = 0; i < scores->fields; i++) {
        total += exp((double)field_at(scores, box, i) - highest);
    }
    return offer(job, box, best, exp((double)field_at(scores, box, best) - highest) / total);
}

static rn_status offer_every_class(const reading_job *job, const box_table *scores, size_t box)
{
    bool has_sigmoid = job->section->labels.activation == RN_SCORES_SIGMOID;
    for (size_t i = 0; i < scores->fields; i++) {
        double score = field_at(scores, box, i);
        STATUS_TRY(offer(job, box, i, has_sigmoid ? 1 / (1 + exp(-score)) : score));
    }
    return RN_OK;
}

static rn_status read_detr(const reading_job *job, output_numbers *numbers)
{
    const rn_vision_output *output = job->output;
    const char *name = job->section->scores ? job->section->scores : "";
    STATUS_TRY(
        rn_concerning("the scores", name, rn_output_numbers_read(output->scores, 2, numbers)));

    box_table scores = table_of(numbers, false);
    bool has_softmax = job->section->labels.activation == RN_SCORES_SOFTMAX;
    if (job->table.fields != COORDINATES || scores.boxes != job->table.boxes ||
        scores.fields <= (size_t)has_softmax) {
        return refuse_shape(job, "[1, boxes, 4], and scores of [1, boxes, classes]");
    }

    job->list->classes = scores.fields - has_softmax;
    STATUS_TRY(
        rn_concerning("the scores", name,
                      rn_labels_check_classes(output->labels, output->scores, job->list->classes)));

    for (size_t box = 0; box < scores.boxes; box++) {
        STATUS_TRY(has_softmax ? offer_best_class(job, &scores, box)
                               : offer_every_class(job, &scores, box));
    }
    return RN_OK;
}

rn_status rn_candidates_read(const rn_boxes_section *section, const rn_vision_output *output,
                             candidate_list *list)
{
    output_numbers values = {0};
    output_numbers scores = {0};
    rn_status status = rn_output_numbers_read(output->values, 2, &values);

    reading_job job = {section, output, table_of(&values, false), list};
    if (status == RN_OK && section->format == RN_BOXES_DETR) {
        status = read_detr(&job, &scores);
    } else if (status == RN_OK) {
        status = section->format == RN_BOXES_ROWS ? read_rows(&job) : read_yolo(&job, &values);
    }

    rn_tensor_free(values.copy);
    rn_tensor_free(scores.copy);
    return status;
}
