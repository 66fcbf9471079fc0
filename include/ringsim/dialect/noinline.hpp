// CUDA's __noinline__, whose name libstdc++ also uses inside attributes.
#pragma once
#pragma GCC system_header

// In `[[__gnu__::__noinline__]]` and `__attribute__((__noinline__))`, the macro expands to an
// unknown attribute, which the compiler ignores. Its argument is this enumerator.
enum { __noinline__ };
#define __noinline__ __attribute__((__noinline__))
