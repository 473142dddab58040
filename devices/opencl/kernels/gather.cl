/* Gather and GatherElements. The host defines ELEMENT and INDEX, and reports a fault afterwards. */

KERNEL gather(global const ELEMENT *data, ulong data_at, global const INDEX *indices,
              ulong indices_at, global const int *table, ulong table_at, global ocl_fault *fault,
              ulong fault_at, global ELEMENT *output, ulong output_at, ocl_gather job)
{
    if (get_global_id(0) >= job.walk.count) {
        return;
    }

    const int2 places = locate(table + table_at, job.walk.rank, get_global_id(0));
    const long index = indices[indices_at + places.y];
    ELEMENT element = 0;

    if (index >= -job.axis_size && index < job.axis_size) {
        const int along = index < 0 ? index + job.axis_size : index;
        element = data[data_at + (places.x + along * job.axis_stride)];
    } else if (atomic_cmpxchg(&fault->check, 0, job.check) == 0) {
        fault->low_bits = as_int((uint)index);
        fault->high_bits = index >> 32;
    }
    output[output_at + get_global_id(0)] = element;
}
