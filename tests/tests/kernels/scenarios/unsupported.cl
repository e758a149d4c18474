// A kernel that compiles to SPIR-V, and that an Arc B580 cannot run.

__attribute__((intel_reqd_sub_group_size(8))) kernel void narrow(global int *out) {
    *out = 1;
}
