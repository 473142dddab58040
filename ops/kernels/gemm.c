/* Cuts a product into blocks of rows and columns, and shares them among threads. */
#include "ops/kernels/gemm.h"

#include "ops/kernels/summation.h"
#include "runtime/base/part.h"

enum {
    /* A block's outputs stay in the L2 cache until its last pass over them. */
    BLOCK_COLUMNS = 512,

    /* And so do its inputs of one pass, beside the weights that flow through. */
    BLOCK_INPUT_BYTES = 144 * 1024,

    /* Multiply-adds that are worth waking a thread for: about two microseconds. */
    WORK_PER_TASK = 1 << 16,

    /* Several each, so that a thread that is held up delays the rest but little. */
    TASKS_PER_THREAD = 4,

    /* With fewer rows a product is bound by reading the weights, and its tiles span panels. */
    FEW_ROWS = 4,
    PANELS_FOR_FEW_ROWS = 4,

    /*
     * Threads that keep to their rows from one product to the next find their inputs in their own
     * caches, but each reads all the weights. A float from another core's cache costs so many
     * weights.
     */
    CROSSING_COST = 2,

    /* What a depthwise multiply-add costs in dense ones, since it shares no loads. */
    DEPTHWISE_COST = 4,

    /* A small product's weights, and the inputs and outputs of a block, share the nearest cache. */
    SMALL_WEIGHTS = 2 * 1024,
    SMALL_BLOCK_FLOATS = 4 * 1024,
    SMALL_BLOCK_UNIT = 24,
};

/* `size` things from `first` on, cut into `pieces` of nearly equal length, on multiples of `unit`.
 */
typedef struct {
    size_t first;
    size_t size;
    size_t unit;
    size_t units;
    size_t pieces;
} division;

static division divide(rn_part_bounds range, size_t unit, size_t longest)
{
    size_t size = range.end - range.begin;
    size_t units = rn_size_pieces(size, unit);
    return (division){range.begin, size, unit, units, rn_size_pieces(units, longest / unit)};
}

static size_t piece_start(const division *of, size_t piece)
{
    return of->first + RN_MIN(of->units * piece / of->pieces * of->unit, of->size);
}

typedef struct {
    const rn_gemm *gemm;
    const rn_gemm_source *source;
    size_t group_panels;
    division rows;
    division panels;
    bool shares_rows; /* a thread keeps to some rows, and not to some columns */
} product;

static void run_block(const product *job, size_t first_row, size_t end_row, size_t panel,
                      size_t end_panel, int thread)
{
    const rn_gemm *gemm = job->gemm;
    const rn_gemm_source *source = job->source;
    size_t width = gemm->kernels->pack->panel_width;

    const float *inputs[RN_GEMM_BLOCK_ROWS];
    rn_gemm_rows rows;
    rows.first = first_row;
    rows.count = end_row - first_row;
    rows.inputs = inputs;
    rows.padding = NULL;
    if (source->locate != NULL) {
        source->locate(source->context, &rows, thread);
    }

    while (panel < end_panel) {
        size_t group = panel / job->group_panels;
        size_t first = panel % job->group_panels;
        size_t count = RN_MIN(end_panel - panel, job->group_panels - first);
        size_t end_column = RN_MIN((first + count) * width, gemm->weights.n);

        if (source->method != NULL) {
            source->method->multiply(source->method->operands, &rows, group, first * width,
                                     end_column);
        } else {
            gemm->kernels->gemm->multiply(gemm, &rows, group, first * width, end_column);
        }
        if (source->deliver != NULL) {
            size_t offset = group * gemm->weights.n;
            source->deliver(source->context, offset + first * width, offset + end_column, thread);
        }
        panel += count;
    }
}

static void run_task(void *context, size_t task, int thread)
{
    const product *job = context;

    /* A thread takes neighbouring tasks. */
    size_t row_piece = task / job->panels.pieces;
    size_t panel_piece = task % job->panels.pieces;
    if (!job->shares_rows) {
        row_piece = task % job->rows.pieces;
        panel_piece = task / job->rows.pieces;
    }

    run_block(job, piece_start(&job->rows, row_piece), piece_start(&job->rows, row_piece + 1),
              piece_start(&job->panels, panel_piece), piece_start(&job->panels, panel_piece + 1),
              thread);
}

/* Halves the blocks' longer side until there are enough: square blocks read the least memory. */
static void cut_for_threads(product *job, size_t tasks, size_t threads)
{
    division *rows = &job->rows;
    division *panels = &job->panels;
    size_t columns = panels->size * job->gemm->kernels->pack->panel_width;

    if (job->shares_rows) {
        rows->pieces = RN_MIN(rn_size_round_up(rows->pieces, threads), rows->units);
    }

    while (rows->pieces * panels->pieces < tasks) {
        bool can_cut_rows = rows->pieces < rows->units;
        bool can_cut_panels = panels->pieces < panels->units;
        bool is_tall = rows->size * panels->pieces >= columns * rows->pieces;

        if (can_cut_rows && (is_tall || !can_cut_panels)) {
            rows->pieces = RN_MIN(2 * rows->pieces, rows->units);
        } else if (can_cut_panels) {
            panels->pieces = RN_MIN(2 * panels->pieces, panels->units);
        } else {
            break;
        }
    }

    /* An odd block at the end would leave the other threads idle. */
    division *finer = rows->pieces >= panels->pieces ? rows : panels;
    while (rows->pieces * panels->pieces % threads != 0 && finer->pieces < finer->units) {
        finer->pieces++;
    }
}

static size_t block_rows(const rn_gemm *gemm)
{
    size_t depth = RN_MAX(RN_MIN(gemm->weights.k, RN_SUM_BLOCK), 1);
    return RN_MIN(BLOCK_INPUT_BYTES / sizeof(float) / depth, RN_GEMM_BLOCK_ROWS);
}

/* Narrows the side that can be cut more finely to the workers' part. False if nothing is left. */
static bool take_part(const rn_gemm *gemm, rn_part_bounds *rows, rn_part_bounds *panels)
{
    rn_part part = rn_workers_part(gemm->workers);
    if (part.end - part.begin == RN_ALL_PARTS) {
        return true;
    }

    size_t tile_rows = gemm->kernels->gemm->tile_rows;
    if (rn_size_pieces(rows->end, tile_rows) >= panels->end) {
        *rows = rn_part_of(part, rows->end, tile_rows);
    } else {
        *panels = rn_part_of(part, panels->end, 1);
    }
    return rows->begin < rows->end && panels->begin < panels->end;
}

void rn_gemm_run_source(const rn_gemm *gemm, const rn_gemm_source *source)
{
    const rn_weights *weights = &gemm->weights;
    if (source->rows == 0 || weights->n == 0) {
        return;
    }

    size_t width = gemm->kernels->pack->panel_width;
    product job = {gemm, source, .group_panels = rn_size_pieces(weights->n, width)};
    size_t panels = weights->groups * job.group_panels;

    rn_part_bounds own_rows = {0, source->rows};
    rn_part_bounds own_panels = {0, panels};
    if (!take_part(gemm, &own_rows, &own_panels)) {
        return;
    }

    size_t row_work = panels * width * weights->k * (weights->depthwise ? DEPTHWISE_COST : 1);
    size_t tasks = rn_size_mul(row_work, RN_MAX(source->rows, FEW_ROWS)) / WORK_PER_TASK;
    rn_workers *workers = tasks > 1 ? gemm->workers : NULL;
    size_t threads = (size_t)rn_workers_count(workers);

    if (threads == 1 && source->rows <= FEW_ROWS) {
        run_block(&job, own_rows.begin, own_rows.end, own_panels.begin, own_panels.end, 0);
        return;
    }

    size_t row_length = weights->groups * (weights->k + weights->n);
    job.shares_rows =
        weights->depthwise || row_work <= rn_size_mul(source->rows, row_length * CROSSING_COST);

    size_t panel_unit = source->rows < FEW_ROWS ? PANELS_FOR_FEW_ROWS : 1;
    job.rows = divide(own_rows, gemm->kernels->gemm->tile_rows, block_rows(gemm));
    job.panels = divide(own_panels, panel_unit, BLOCK_COLUMNS / width);
    if (threads > 1) {
        cut_for_threads(&job, RN_MIN(tasks, threads * TASKS_PER_THREAD), RN_MIN(tasks, threads));
    }
    rn_workers_run(workers, job.rows.pieces * job.panels.pieces, run_task, &job);
}

typedef struct {
    const rn_gemm_problem *problems;
    size_t k;
} problem_list;

static void locate_in_problems(const void *context, rn_gemm_rows *rows, int thread)
{
    (void)thread;
    const problem_list *list = context;
    const rn_gemm_problem *problem = list->problems;
    rows->segment_length = list->k;

    size_t row = rows->first;
    for (size_t i = 0; i < rows->count; problem++, row = 0) {
        while (row >= problem->rows) {
            row -= problem->rows;
            problem++;
        }

        /* A copy, which no store can change. */
        const rn_gemm_problem own = *problem;
        for (; row < own.rows && i < rows->count; i++, row++) {
            rows->inputs[i] = own.input + row * own.input_stride;
            rows->outputs[i] = own.output + row * own.output_stride;
            rows->residuals[i] =
                own.residual != NULL ? own.residual + row * own.residual_stride : NULL;
        }
    }
}

static void run_small_block(const rn_gemm *gemm, rn_gemm_windows *block)
{
    const rn_epilogue *epilogue = &gemm->epilogue;
    rn_gemm_problem *rows = &block->rows;
    bool activates = epilogue->activation.kind != RN_ACTIVATION_NONE;

    const float *last_addend = activates && epilogue->residual_last ? rows->residual : NULL;
    rows->residual = last_addend == NULL ? rows->residual : NULL;
    gemm->kernels->small_gemm->multiply(gemm, block);

    size_t count = rows->rows * gemm->weights.n;
    if (activates) {
        gemm->kernels->activation->apply(&epilogue->activation, rows->output, rows->output, count);
    }
    if (last_addend != NULL) {
        gemm->kernels->epilogue->apply(&(rn_epilogue){0}, rows->output, last_addend, rows->output,
                                       count);
    }
}

bool rn_gemm_run_small(const rn_gemm *gemm, const rn_gemm_windows *windows)
{
    const rn_weights *weights = &gemm->weights;
    const rn_gemm_problem *all = &windows->rows;
    size_t work = weights->k * weights->n;

    bool is_dense = all->output_stride == weights->n &&
                    (all->residual == NULL || all->residual_stride == weights->n);
    bool takes_threads =
        rn_workers_count(gemm->workers) > 1 && rn_size_mul(work, all->rows) >= 2 * WORK_PER_TASK;
    if (work == 0 || work > SMALL_WEIGHTS || weights->k > RN_SUM_BLOCK || weights->groups != 1 ||
        all->rows < FEW_ROWS || !is_dense || takes_threads) {
        return false;
    }

    size_t most = rn_size_round_up(SMALL_BLOCK_FLOATS / (windows->tap_length + weights->n) + 1,
                                   SMALL_BLOCK_UNIT);
    rn_gemm_windows block = *windows;
    for (size_t row = 0; row < all->rows; row += most) {
        block.rows.rows = RN_MIN(all->rows - row, most);
        block.rows.input = all->input + row * all->input_stride;
        block.rows.output = all->output + row * weights->n;
        block.rows.residual = all->residual != NULL ? all->residual + row * weights->n : NULL;
        run_small_block(gemm, &block);
    }
    return true;
}

void rn_gemm_run(const rn_gemm *gemm, const rn_gemm_problem *problems, size_t count)
{
    if (count == 1 &&
        rn_gemm_run_small(gemm, &(rn_gemm_windows){*problems, 1, .tap_length = gemm->weights.k})) {
        return;
    }

    problem_list list = {problems, gemm->weights.k};
    rn_gemm_source source = {.context = &list, .locate = locate_in_problems};
    for (size_t i = 0; i < count; i++) {
        source.rows += problems[i].rows;
    }
    rn_gemm_run_source(gemm, &source);
}

void rn_epilogue_apply(const rn_kernels *kernels, const rn_epilogue *epilogue, float *output,
                       const float *residual, size_t rows, size_t columns)
{
    for (size_t row = 0; row < rows; row++, output += columns) {
        const float *addend = residual != NULL ? residual + row * columns : NULL;
        kernels->epilogue->apply(epilogue, output, addend, output, columns);
    }
}
