/* Finishes a product whose depth was cut into parts, so that a small result fills the device. */

KERNEL join_parts(PRODUCT_OPERANDS, problem job)
{
    const ocl_product product = job.product;
    const int count = product.matrices * product.rows * product.columns;
    int place = get_global_id(0);
    if (place >= count) {
        return;
    }

    float sum = 0.0f;
    for (int part = 0; part < product.parts; part++) {
        sum += partial[partial_at + part * count + place];
    }

    const int column = take(&place, product.columns);
    const int row = take(&place, product.rows);
    const destination target = {bias + bias_at, residual + residual_at, output + output_at};
    store_result(product.epilogue, target, find_result(&job, place, row, column), sum);
}
