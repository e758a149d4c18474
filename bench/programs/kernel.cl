kernel void scale(global float *out, global const float *in, float factor, uint count) {
    size_t index = get_global_id(0);
    if (index < count)
        out[index] = in[index] * factor;
}
