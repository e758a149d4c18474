// Calls that a driver refuses or ignores without reading their pointers. Each result is printed.
#include <dlfcn.h>
#include <random>
#include <sstream>

#include "numbered.hpp"

constexpr size_t PAGE = 4096;

// The end of `size` readable bytes, after which nothing is.
static char *fenced(size_t size) {
    auto start =
        static_cast<char *>(mmap(nullptr, size + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    CHECK(mprotect(start, size, PROT_READ | PROT_WRITE) == 0);
    return start + size;
}

// Calls each of FUNCTIONS with words that are wrong as handles, as counts and as pointers, or lead to such
// words.
SCENARIO(wild_arguments) {
    using Word = uintptr_t;
    constexpr size_t WORDS = PAGE / sizeof(Word);
    std::mt19937_64 random(setting("SEED"));
    Word *end = reinterpret_cast<Word *>(fenced(PAGE)), *maze = end - WORDS;
    char *text_end = fenced(PAGE);
    memset(text_end - PAGE, 'x', PAGE);
    Event stale = new_event();
    OK(zeEventDestroy(stale));
    const Word wild[] = {0,
                         0,
                         1,
                         2,
                         0x10,
                         0xffff,
                         UINT32_MAX,
                         UINT64_MAX,
                         UINT64_MAX - 7,
                         Word(1) << 47,
                         Word(end),
                         Word(text_end - 3),
                         Word(stale),
                         Word(context),
                         Word(devices[0])};
    auto pick = [&] {
        return random() % 3 ? wild[random() % std::size(wild)] : Word(maze + random() % WORDS);
    };
    setlinebuf(stdout);
    std::istringstream functions(getenv("FUNCTIONS"));
    for (std::string name; functions >> name;) {
        auto function = reinterpret_cast<uint32_t (*)(...)>(dlsym(RTLD_DEFAULT, name.c_str()));
        for (uint64_t round = 0; function && round < setting("ROUNDS"); round++) {
            for (Word *word = maze; word < end; word++)
                *word = random() % 4 ? pick() : random() % 64;
            Word w[16];
            for (Word &word : w)
                word = pick();
            uint32_t result = function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10],
                                       w[11], w[12], w[13], w[14], w[15]);
            printf("%s %x\n", name.c_str(), result);
        }
    }
}

SCENARIO(past_the_limits) {
    constexpr size_t BYTES = 2 << 20;
    Kernel kernel;
    ze_base_desc_t unknown = {ze_structure_type_t(0x7654321), &unknown};
    ze_kernel_desc_t desc = {ZE_STRUCTURE_TYPE_KERNEL_DESC, &unknown, 0, "cyclic"};
    printf("%x\n", zeKernelCreate(nullptr, &desc, &kernel));

    char *end = fenced(BYTES);
    memset(end - BYTES, 'x', BYTES);
    for (const char *name : {end - 3, end - BYTES}) {
        desc = {ZE_STRUCTURE_TYPE_KERNEL_DESC, reinterpret_cast<void *>(0x10), 0, name};
        printf("%x\n", zeKernelCreate(nullptr, &desc, &kernel));
    }
    memset(end - BYTES, 0, BYTES);
    printf("%x\n",
           zeCommandListAppendWaitOnEvents(nullptr, UINT32_MAX, reinterpret_cast<Event *>(end - BYTES)));
}

SCENARIO(loses_the_device) {
    List list = immediate();
    Kernel kernel = new_kernel("lost");
    Event event = new_event();
    launch(list, kernel, event, new_event());
    printf("%x\n", zeContextGetStatus(context));
    printf("%x\n", zeCommandListAppendLaunchKernel(list, kernel, &ONE_GROUP, nullptr, 0, nullptr));
    printf("%x\n", zeEventHostSynchronize(event, FOREVER));
    printf("%x\n", zeCommandListHostSynchronize(list, FOREVER));
}

SCENARIO(odd_names) {
    const std::string long_name(64 << 10, 'n');
    pthread_setname_np(pthread_self(), "\"\\\n\xff");
    List list = immediate();
    for (const char *name : {"a\\x22b", "a\\x5cb", "a\\x0ab", "a\\xffb", long_name.c_str()})
        launch(list, new_kernel(name));
    OK(zeCommandListHostSynchronize(list, FOREVER));
    call_as(0, 5000);
}
