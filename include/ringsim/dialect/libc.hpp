// The parts of the C and C++ libraries that a GPU implements itself.
//
// Each is declared here first, under the simulator's symbol. The standard headers then only repeat
// the declaration, so it does not matter whether or when a source includes them.
#pragma once

#pragma GCC visibility push(default)

extern "C" {
using clock_t = long;

int printf(const char* format, ...) __asm__("ringsim_printf");
void* malloc(unsigned long bytes) noexcept __asm__("ringsim_allocate");
void free(void* address) noexcept __asm__("ringsim_free");
clock_t clock() noexcept __asm__("ringsim_clock");
void __assert_fail(const char* expression, const char* file, unsigned line,
                   const char* function) noexcept __asm__("ringsim_assert_failed")
    __attribute__((noreturn));
}

#pragma GCC visibility pop

// These cannot just be renamed: g++ crashes when it pairs a `new` with a `delete` and cannot
// demangle their symbols.
#define RINGSIM_OPERATOR __attribute__((always_inline)) inline
RINGSIM_OPERATOR void* operator new(unsigned long bytes) { return malloc(bytes); }
RINGSIM_OPERATOR void* operator new[](unsigned long bytes) { return malloc(bytes); }
RINGSIM_OPERATOR void operator delete(void* address) noexcept { free(address); }
RINGSIM_OPERATOR void operator delete[](void* address) noexcept { free(address); }
RINGSIM_OPERATOR void operator delete(void* address, unsigned long) noexcept { free(address); }
RINGSIM_OPERATOR void operator delete[](void* address, unsigned long) noexcept { free(address); }
#undef RINGSIM_OPERATOR
