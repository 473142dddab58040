/* What every product does with a finished sum. */

typedef struct {
    global const float *bias;
    global const float *residual;
    global float *output;
} destination;

/* `places` has the element's in the output, and its channel. */
void store_result(ocl_epilogue epilogue, destination target, int2 places, float sum)
{
    const float residual = epilogue.has_residual ? target.residual[places.x] : 0.0f;

    float result = sum * epilogue.scale + (epilogue.has_bias ? target.bias[places.y] : 0.0f);
    result += epilogue.residual_last ? 0.0f : residual;
    result = activate(result, epilogue.activation, epilogue.alpha, epilogue.beta);
    target.output[places.x] = epilogue.residual_last ? result + residual : result;
}

/* All kernels of products take the same operands. */
#define PRODUCT_OPERANDS                                                                          \
    global const float *left, ulong left_at, global const float *right, ulong right_at,           \
        global const float *bias, ulong bias_at, global const float *residual, ulong residual_at, \
        global const int *table, ulong table_at, global float *partial, ulong partial_at,         \
        global float *output, ulong output_at
