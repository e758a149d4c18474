// The statements of a generated case. One side of a call runs them to write values, the other to check them.
// The compiler finds each field by its name, and refuses a value of another size or kind than the header's.
// The macros take their `Mode` from a variable called `step`, a name that no parameter has.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <type_traits>

enum class Mode { Write, Check };

inline const char *current_function = "";
inline int faults = 0;

inline void fault(const char *what) {
    fprintf(stderr, "%s: %s\n", current_function, what);
    faults++;
}

inline void exchange(Mode mode, const void *place, const void *value, size_t size, const char *name) {
    if (mode == Mode::Write) {
        memcpy(const_cast<void *>(place), value, size);
    } else if (memcmp(place, value, size) != 0) {
        fault(name);
    }
}

inline void exchange_bits(Mode mode, const void *place, uint64_t bits, size_t size, const char *name) {
    exchange(mode, place, &bits, size, name);
}

template <class T> constexpr bool is_UNSIGNED = std::is_unsigned_v<T> || std::is_enum_v<T>;
template <class T> constexpr bool is_SIGNED = std::is_signed_v<T> &&std::is_integral_v<T>;
template <class T> constexpr bool is_FLOAT = std::is_floating_point_v<T>;
template <class T> constexpr bool is_POINTER = std::is_pointer_v<T> || std::is_same_v<T, uint64_t>;

#define SCALAR(kind, place, size, bits)                                                                      \
    static_assert(sizeof(place) == size && is_##kind<std::remove_cvref_t<decltype(place)>>);                 \
    exchange_bits(step, &(place), bits, size, #place " differs")

#define BYTES(address, size, text) exchange(step, address, text, size, #address " differs")
