// Makes copies visible to the checkers.
//
// g++ expands its built-in copies after it has added the checkers' hooks, so they would be
// unchecked. The standard library's algorithms use them. Here they become calls, which the
// simulator wraps.
#pragma once

#if defined(RINGSIM_INSTRUMENTED) && !defined(__clang__)

namespace ring::dialect {

void* call_memmove(void* destination, const void* source, unsigned long bytes) noexcept
    __asm__("memmove");
void* call_memset(void* destination, int value, unsigned long bytes) noexcept __asm__("memset");

int call_memcmp(const void* left, const void* right, unsigned long bytes) noexcept
    __asm__("memcmp");

/// A copy of one word becomes a load and a store early enough, and most of them stay in registers.
__attribute__((always_inline)) inline void* copy_bytes(void* destination, const void* source,
                                                       unsigned long bytes) {
#ifdef __OPTIMIZE__
  if (__builtin_constant_p(bytes) && (bytes == 4 || bytes == 8))
    return __builtin_memcpy(destination, source, bytes);
#endif
  return call_memmove(destination, source, bytes);
}

}  // namespace ring::dialect

#define __builtin_memcpy(...) ::ring::dialect::copy_bytes(__VA_ARGS__)
#define __builtin_memmove(...) ::ring::dialect::call_memmove(__VA_ARGS__)
#define __builtin_memcmp(...)                                        \
  (__builtin_is_constant_evaluated() ? __builtin_memcmp(__VA_ARGS__) \
                                     : ::ring::dialect::call_memcmp(__VA_ARGS__))
#define __builtin_memset(...) ::ring::dialect::call_memset(__VA_ARGS__)

#endif
