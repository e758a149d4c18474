// Kernels whose descriptions the tests know. The tests name line numbers of this file.

typedef struct {
    int count;
    float scale;
    long unused;
} settings_t;

kernel void saxpy(float a, global const float *x, global float *y) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}

kernel void scalars(global double *out, char c, ushort h, int i, uint u, long l, double d, float4 v,
                    settings_t settings, int unused) {
    *out = c + h + i + u + l + d + v.x + v.w + settings.count * settings.scale;
}

__attribute__((reqd_work_group_size(8, 4, 2))) __attribute__((intel_reqd_sub_group_size(16))) kernel void
tiled(global int *out, local int *scratch, constant int *table) {
    local int tile[64];
    size_t item = get_local_linear_id();
    tile[item] = scratch[item] = table[item];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_linear_id()] = tile[63 - item] + scratch[item ^ 1];
}

kernel void sample(read_only image2d_t picture, sampler_t sampler, global float4 *out) {
    *out = read_imagef(picture, sampler, (float2)(0.5f, 0.5f));
}

__attribute__((intel_reqd_sub_group_size(32))) kernel void spills(global float16 *data, int rounds) {
    float16 held[10];
#pragma unroll
    for (int i = 0; i < 10; i++)
        held[i] = data[get_global_id(0) * 10 + i];
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < 10; i++)
            held[i] = held[i] * held[(i + 1) % 10] + held[(i + 3) % 10];
#pragma unroll
    for (int i = 0; i < 10; i++)
        data[get_global_id(0) * 10 + i] = held[i];
}

kernel void indexes(global int *data) {
    volatile int table[1024];
    table[data[0]] = data[1];
    data[2] = table[data[3]];
}

kernel void greets(int number) {
    printf("hello %d\n", number);
}
