// CUDA's device language, as nvcc provides it with no #include, implemented for g++ and clang++.
//
// A host program may include this to read a handler's header for its types. The C library then
// stays the host's own, and device functions compile but must not be called.
#pragma once

#define RINGSIM_SIMULATED 1

// NOLINTBEGIN(modernize-deprecated-headers): nvcc puts these names in the global namespace.
#include <assert.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <new>
#include <utility>

#ifdef RINGSIM_DEVICE_CODE
#include <ringsim/dialect/libm.hpp>
#else
#include <math.h>
#include <stdio.h>
#include <time.h>
#endif
// NOLINTEND(modernize-deprecated-headers)

#include <ringsim/dialect/atomic_functions.hpp>
#include <ringsim/dialect/atomic_intrinsics.hpp>
#include <ringsim/dialect/barriers.hpp>
#include <ringsim/dialect/builtins.hpp>
#include <ringsim/dialect/conversions.hpp>
#include <ringsim/dialect/integers.hpp>
#include <ringsim/dialect/math_functions.hpp>
#include <ringsim/dialect/qualifiers.hpp>
#include <ringsim/dialect/refused.hpp>
#include <ringsim/dialect/simd.hpp>
#include <ringsim/dialect/vectors.hpp>
#include <ringsim/dialect/warp.hpp>
