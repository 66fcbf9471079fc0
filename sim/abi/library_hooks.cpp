// The C library routines that access memory. Modules are linked with --wrap for each of them.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "sim/abi/plain_access.hpp"

namespace ring::sim {
namespace {

[[gnu::always_inline]] inline void check_library_access(const void* address, std::size_t bytes,
                                                        PlainAccess kind) {
  check_any_access(*Engine::active, address, bytes, kind);
}

[[gnu::always_inline]] inline void check_library_read(const void* address, std::size_t bytes) {
  check_library_access(address, bytes, PlainAccess::copy_read);
}

template <class T>
[[gnu::always_inline]] inline T* check_result(T* address) {
  check_library_access(address, sizeof(T), PlainAccess::write);
  return address;
}

/// The bytes of `text` that a routine reads if it stops at the terminator or after `max_bytes`.
std::size_t count_string_bytes(const char* text, std::size_t max_bytes) {
  return std::min(strnlen(text, max_bytes) + 1, max_bytes);
}

}  // namespace

extern "C" {

void* __wrap_memmove(void* destination, const void* source, std::size_t bytes) {
  check_library_read(source, bytes);
  check_library_access(destination, bytes, PlainAccess::write);
  return std::memmove(destination, source, bytes);
}

void* __wrap_memset(void* destination, int value, std::size_t bytes) {
  check_library_access(destination, bytes, PlainAccess::write);
  return std::memset(destination, value, bytes);
}

int __wrap_memcmp(const void* left, const void* right, std::size_t bytes) {
  check_library_read(left, bytes);
  check_library_read(right, bytes);
  return std::memcmp(left, right, bytes);
}

const void* __wrap_memchr(const char* begin, int value, std::size_t bytes) {
  const auto* match = static_cast<const char*>(std::memchr(begin, value, bytes));
  check_library_read(begin, match ? match - begin + 1 : bytes);
  return match;
}

std::size_t __wrap_strlen(const char* text) {
  const std::size_t length = std::strlen(text);
  check_library_read(text, length + 1);
  return length;
}

std::size_t __wrap_strnlen(const char* text, std::size_t max_bytes) {
  check_library_read(text, count_string_bytes(text, max_bytes));
  return strnlen(text, max_bytes);
}

const char* __wrap_strchr(const char* text, int value) {
  check_library_read(text, strchrnul(text, value) - text + 1);
  return std::strchr(text, value);
}

// A call of another hook would hide the caller's return address, so pairs share a macro.
#define RINGSIM_STRING_HOOKS(compare, copy, max_bytes, copied_bytes, ...)                   \
  int __wrap_##compare(const char* left, const char* right __VA_OPT__(, ) __VA_ARGS__) {    \
    std::size_t bytes = 0;                                                                  \
    while (bytes < (max_bytes) && left[bytes] == right[bytes] && left[bytes] != 0) ++bytes; \
    bytes = std::min<std::size_t>(bytes + 1, max_bytes);                                    \
    check_library_read(left, bytes);                                                        \
    check_library_read(right, bytes);                                                       \
    return std::strncmp(left, right, bytes);                                                \
  }                                                                                         \
  char* __wrap_##copy(char* destination, const char* source __VA_OPT__(, ) __VA_ARGS__) {   \
    const std::size_t bytes = count_string_bytes(source, max_bytes);                        \
    check_library_read(source, bytes);                                                      \
    check_library_access(destination, copied_bytes, PlainAccess::write);                    \
    std::memset(destination + bytes, 0, (copied_bytes) - bytes);                            \
    return static_cast<char*>(std::memmove(destination, source, bytes));                    \
  }
RINGSIM_STRING_HOOKS(strcmp, strcpy, std::size_t{1} << 40, bytes)
RINGSIM_STRING_HOOKS(strncmp, strncpy, limit, limit, std::size_t limit)

// NOLINTBEGIN(bugprone-macro-parentheses): Real is a type.
#define RINGSIM_MATH_HOOKS(Real, suffix)                                                          \
  void __wrap_sincos##suffix(Real x, Real* sine, Real* cosine) {                                  \
    sincos##suffix(x, check_result(sine), check_result(cosine));                                  \
  }                                                                                               \
  Real __wrap_frexp##suffix(Real x, int* exponent) {                                              \
    return std::frexp(x, check_result(exponent));                                                 \
  }                                                                                               \
  Real __wrap_modf##suffix(Real x, Real* integer) { return std::modf(x, check_result(integer)); } \
  Real __wrap_remquo##suffix(Real x, Real y, int* quotient) {                                     \
    return std::remquo(x, y, check_result(quotient));                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)
RINGSIM_MATH_HOOKS(float, f)
RINGSIM_MATH_HOOKS(double, )

[[gnu::alias("__wrap_memmove")]] void* __wrap_memcpy(void*, const void*, std::size_t);
[[gnu::alias("__wrap_memmove")]] void* __tsan_memcpy(void*, const void*, std::size_t);
[[gnu::alias("__wrap_memmove")]] void* __tsan_memmove(void*, const void*, std::size_t);
[[gnu::alias("__wrap_memset")]] void* __tsan_memset(void*, int, std::size_t);
[[gnu::alias("__wrap_memcmp")]] int __wrap_bcmp(const void*, const void*, std::size_t);
}

}  // namespace ring::sim
