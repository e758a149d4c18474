// What work.hpp describes to the software driver, for Intel's.
#define COUNTING(name)                                                                                       \
    kernel void name(global uint *values) {                                                                  \
        values[get_global_id(0) + get_global_id(1) + get_global_id(2)] += 1;                                 \
    }

COUNTING(alpha)
COUNTING(beta)
COUNTING(gamma)
COUNTING(delta)
COUNTING(epsilon)
