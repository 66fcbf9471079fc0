// Runs the kernels of a source on the simulator through the PTX front end.
#pragma once

#include <gmock/gmock.h>

#include <ringsim/host.hpp>

#include "tests/support/support.hpp"

namespace ring::test {

inline const std::filesystem::path kPtxKernelDirectory = "tests/host/frontend/ptx/kernels";
inline constexpr std::string_view kPtxHeader = ".version 8.0\n.target sm_90\n.address_size 64\n";

inline bool has_nvcc() { return find_program("nvcc").has_value(); }

inline Source compile_kernels(const std::filesystem::path& file,
                              const std::vector<std::string>& names,
                              Frontend frontend = Frontend::automatic) {
  SourceSpec spec{.file = file, .options = {.frontend = frontend}};
  for (const std::string& name : names) spec.kernels.push_back({name});
  return Source(spec);
}

/// Launches `kernel(unsigned* out, unsigned variant)` with `out` zeroed, and returns `out`.
inline std::vector<unsigned> run_variant(const GlobalFunction& kernel, const LaunchShape& shape,
                                         unsigned variant, std::uint64_t seed) {
  Device device = simulator(seed);
  const Buffer<unsigned> out = device.allocate<unsigned>(256, {.name = "out", .zeroed = true});
  device.launch(kernel, shape, out, variant);
  std::vector<unsigned> values = out.read();
  device.finish();
  return values;
}

}  // namespace ring::test
