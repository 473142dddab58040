/* How fold.cl folds integers, which wrap. The host defines ELEMENT, LOWEST and HIGHEST. */

typedef ELEMENT element;

typedef struct {
    long value;
    int place; /* of an extreme, or OCL_OUTSIDE before there is one */
    int unused;
} state;

state fold_nothing(ocl_fold job)
{
    state none = {job.kind == OCL_FOLD_PRODUCT, OCL_OUTSIDE, 0};
    if (job.kind == OCL_FOLD_MIN || job.kind == OCL_FOLD_MAX) {
        none.value = job.kind == OCL_FOLD_MIN ? HIGHEST : LOWEST;
    }
    return none;
}

state fold_one(ocl_fold job, long x, int place)
{
    state one = {x, place, 0};
    if (job.kind == OCL_FOLD_SUM_ABS) {
        one.value = as_long(x < 0 ? 0 - as_ulong(x) : as_ulong(x));
    } else if (job.kind == OCL_FOLD_SUM_SQUARES) {
        one.value = as_long(as_ulong(x) * as_ulong(x));
    }
    return one;
}

bool is_beyond(ocl_fold job, long x, long y)
{
    return job.kind == OCL_FOLD_MAX ? x > y : x < y;
}

state combine(ocl_fold job, state left, state right)
{
    const ulong x = as_ulong(left.value);
    const ulong y = as_ulong(right.value);
    left.value = as_long(job.kind == OCL_FOLD_PRODUCT ? x * y : x + y);
    return left;
}

element result_of(ocl_fold job, state folded)
{
    return (element)(folded.value / (job.finish == OCL_FINISH_MEAN ? max(job.whole_length, 1) : 1));
}
