/* The activations that products apply too. Unlike fmin and fmax, each of them passes NaN on. */

float clip(float x, float low, float high)
{
    const float raised = x < low ? low : x;
    return raised > high ? high : raised;
}

float sigmoid(float x)
{
    return 1.0f / (1.0f + exp(-x));
}

float hard_sigmoid(float x, float alpha, float beta)
{
    return clip(fma(x, alpha, beta), 0.0f, 1.0f);
}

float silu(float x, float alpha)
{
    return x / (1.0f + exp(-alpha * x));
}

/* These two avoid 1 + erf and 1 + tanh, which cancel for a negative x. */
float gelu_erf(float x)
{
    return x * (0.5f * erfc(-x * M_SQRT1_2_F));
}

float gelu_tanh(float x)
{
    const float cubic = 0.044715f;
    return x / (1.0f + exp(-M_2_SQRTPI_F * M_SQRT2_F * x * fma(cubic * x, x, 1.0f)));
}

float activate(float x, int kind, float alpha, float beta)
{
    switch (kind) {
    case OCL_RELU:
        return x < 0.0f ? 0.0f : x;
    case OCL_CLIP:
        return clip(x, alpha, beta);
    case OCL_LEAKY_RELU:
        return x < 0.0f ? alpha * x : x;
    case OCL_SIGMOID:
        return sigmoid(x);
    case OCL_TANH:
        return tanh(x);
    case OCL_HARD_SIGMOID:
        return hard_sigmoid(x, alpha, beta);
    case OCL_HARD_SWISH:
        return x * hard_sigmoid(x, alpha, beta);
    case OCL_SILU:
        return silu(x, alpha);
    case OCL_GELU_ERF:
        return gelu_erf(x);
    case OCL_GELU_TANH:
        return gelu_tanh(x);
    default:
        return x;
    }
}
