// Makes the host compiler a CUDA device compiler. It is force-included first in every unit that is
// built for the simulator, and in nothing else: programs that run on the host include device.hpp.
#pragma once

#define RINGSIM_DEVICE_CODE 1

// Conditional compilation selects the code for the default device, an H100.
#define __CUDACC__ 1
#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ 900
#endif
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0

// The C library must not see its own declarations before these.
#include <ringsim/dialect/copies.hpp>
#include <ringsim/dialect/libc.hpp>

#include <ringsim/dialect/device.hpp>
#include <ringsim/dialect/runtime.hpp>
