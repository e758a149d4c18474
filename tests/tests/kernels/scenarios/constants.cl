// A kernel with two specialisation constants.

int __attribute__((overloadable)) __spirv_SpecConstant(int id, int value);
float __attribute__((overloadable)) __spirv_SpecConstant(int id, float value);

kernel void specialised(global float *out) {
    *out = __spirv_SpecConstant(7, 1) * __spirv_SpecConstant(9, 1.0f);
}
