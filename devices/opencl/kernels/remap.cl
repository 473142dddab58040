/*
 * A copy in which each axis has a list of where its elements come from: Pad, and Resize to the
 * nearest. From the last axis on, the table has its size and then, for each of its elements, an
 * offset into the input or OCL_OUTSIDE. The host defines ELEMENT.
 */

KERNEL remap(global const ELEMENT *input, ulong input_at, global const int *table, ulong table_at,
             global const ELEMENT *filler, ulong filler_at, global ELEMENT *output, ulong output_at,
             ocl_walk walk)
{
    int place = get_global_id(0);
    if (place >= walk.count) {
        return;
    }

    int source = 0;
    bool is_inside = true;
    table += table_at;
    for (int axis = 0; axis < walk.rank; axis++) {
        const int offset = table[1 + take(&place, table[0])];
        is_inside = is_inside && offset != OCL_OUTSIDE;
        source += offset;
        table += 1 + table[0];
    }
    output[output_at + get_global_id(0)] = is_inside ? input[input_at + source] : filler[filler_at];
}
