// Calls every function through a real loader to the echo driver, with every argument, array and `pNext`
// filled in. Each function's figure is that of its fastest batch.

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <limits>

// The test's program starts `call_all`, which here first checks and then times.
#define call_all check_all
#include "echo.cpp"
#undef call_all

constexpr int BATCHES = 5;
// The calls of `start_loader`, and those that `check_all` makes of each function.
constexpr long STARTING_CALLS = 5, PASSES = 2;

static double batch_ns(const Function &function, int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; i++)
        function.call(function.entry, Pass::Succeeding);
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / calls;
}

extern "C" int call_all(void *loader) {
    const char *size = getenv("CALLS_OF_EACH_FUNCTION");
    const int batch = size ? atoi(size) / BATCHES : 0;
    if (batch <= 0) {
        fprintf(stderr, "CALLS_OF_EACH_FUNCTION must be at least %d\n", BATCHES);
        return EXIT_FAILURE;
    }
    if (check_all(loader))
        return EXIT_FAILURE;

    long calls = STARTING_CALLS;
    printf("{");
    for (const Function &function : functions()) {
        double fastest = std::numeric_limits<double>::infinity();
        for (int i = 0; i < BATCHES; i++)
            fastest = std::min(fastest, batch_ns(function, batch));
        printf("\"%s\": %f, ", function.name, fastest);
        calls += !function.in_table + PASSES + BATCHES * batch;
    }
    printf("\"calls\": %ld}\n", calls);
    return faults != 0;
}
