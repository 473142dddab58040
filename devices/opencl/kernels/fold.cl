/*
 * Reductions, ArgMin, ArgMax and global pools. A long sequence takes two launches: the first leaves
 * a state for each of its parts, and the second joins those.
 */

state join(ocl_fold job, state left, state right)
{
    if (job.kind != OCL_FOLD_MIN && job.kind != OCL_FOLD_MAX) {
        return combine(job, left, right);
    }

    const bool is_tie =
        !is_beyond(job, left.value, right.value) && !is_beyond(job, right.value, left.value);
    if (left.place == OCL_OUTSIDE || right.place == OCL_OUTSIDE) {
        return left.place == OCL_OUTSIDE ? right : left;
    }
    if (is_tie) {
        return (right.place > left.place) == (job.wants_last != 0) ? right : left;
    }
    return is_beyond(job, right.value, left.value) ? right : left;
}

KERNEL fold(global const element *input, ulong input_at, global const long *earlier,
            ulong earlier_at, global element *output, ulong output_at, global long *wide_output,
            ulong wide_output_at, ocl_fold job)
{
    local state states[GROUP];
    const int item = get_local_id(0);
    const team own = join_team(job.sequences);

    state folded = fold_nothing(job);
    for (int i = own.first; i < own.end; i += job.sequences.team_size) {
        const int place = own.start + i * job.sequences.inner;
        if (job.joins_parts) {
            folded = join(job, folded, ((global const state *)(earlier + earlier_at))[place]);
        } else {
            folded = join(job, folded, fold_one(job, input[input_at + place], i));
        }
    }

    states[item] = folded;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int distance = job.sequences.team_size / 2; distance > 0; distance /= 2) {
        if (own.member < distance) {
            states[item] = join(job, states[item], states[item + distance * own.spacing]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (own.exists && own.member == 0) {
        if (job.sequences.parts > 1) {
            global state *parts = (global state *)(wide_output + wide_output_at);
            parts[own.sequence * job.sequences.parts + own.part] = states[item];
        } else if (job.finish == OCL_FINISH_PLACE) {
            wide_output[wide_output_at + own.sequence] = states[item].place;
        } else {
            output[output_at + own.sequence] = result_of(job, states[item]);
        }
    }
}
