/* The strided copy. The host defines ELEMENT, an unsigned integer of the elements' size. */

KERNEL copy(global const ELEMENT *input, ulong input_at, global const int *table, ulong table_at,
            global ELEMENT *output, ulong output_at, ocl_copy job)
{
    if (get_global_id(0) < job.walk.count) {
        const int2 places = locate(table + table_at, job.walk.rank, get_global_id(0));
        output[output_at + (job.output_start + places.y)] =
            input[input_at + (job.input_start + places.x)];
    }
}
