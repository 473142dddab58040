/*
 * A copy that turns a tile in local memory, so that both its reads and its writes are of
 * neighbouring elements. The host defines ELEMENT.
 */
#define TILE (OCL_TRANSPOSED_SIDES * SIDE)

KERNEL transpose(global const ELEMENT *input, ulong input_at, global const int *table,
                 ulong table_at, global ELEMENT *output, ulong output_at, ocl_transpose job)
{
    local ELEMENT tile[TILE][TILE + 1];

    int place = get_group_id(0);
    const int first_column = take(&place, pieces(job.columns, TILE)) * TILE;
    const int first_row = take(&place, pieces(job.rows, TILE)) * TILE;
    const int2 starts = locate(table + table_at, job.outer.walk.rank, place);
    input += input_at + (job.outer.input_start + starts.x);
    output += output_at + (job.outer.output_start + starts.y);

    const int fast = get_local_id(0) % TILE;
    for (int slow = get_local_id(0) / TILE; slow < TILE; slow += GROUP / TILE) {
        if (first_row + fast < job.rows && first_column + slow < job.columns) {
            tile[slow][fast] =
                input[(first_column + slow) * job.input_column_stride + first_row + fast];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int slow = get_local_id(0) / TILE; slow < TILE; slow += GROUP / TILE) {
        if (first_row + slow < job.rows && first_column + fast < job.columns) {
            output[(first_row + slow) * job.output_row_stride + first_column + fast] =
                tile[fast][slow];
        }
    }
}
