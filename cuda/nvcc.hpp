// Builds a program for a GPU with nvcc, through the compile cache.
#pragma once

#include <string>
#include <vector>

#include "host/frontend/nvcc.hpp"

namespace ring {
class Program;
struct BuildOptions;
}  // namespace ring

namespace ring::hardware {

// Kernels that every image has. Each takes a pointer to a 64-bit word.

/// Stores the GPU's clock. It also refers to printf and malloc: the driver initializes those at
/// their first launch, and waits for all running kernels to do so.
inline constexpr const char* kWarmUpKernel = "ringsim_warm_up";
/// Traps, which aborts every kernel of the context. The only alternative is to exit the process.
inline constexpr const char* kTrapKernel = "ringsim_abort_all";

struct Image {
  std::string cubin;
  std::vector<std::string> kernels;  // the symbol of each kernel in the program's list
  bool has_unbounded_stack = false;
};

/// `architecture` is such as "sm_90". If nvcc rejects the source, throws Error with its
/// diagnostics.
Image build_image(const Program& program, const std::string& architecture);

}  // namespace ring::hardware
