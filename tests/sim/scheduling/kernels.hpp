// Runs the kernels of kernels.cu.
#pragma once

#include <string>
#include <vector>

#include <ringsim/host.hpp>
#include <ringsim/host/search.hpp>

namespace ring::test {

using Words = std::vector<unsigned>;

/// Returns the final contents of the kernel's buffer, which starts as `words` padded with zeros.
inline Words run_kernel(const std::string& kernel, LaunchShape shape,
                        const SimulatorOptions& options, Words words = {}) {
  static const Source source(SourceSpec{.file = "tests/sim/scheduling/kernels.cu",
                                        .kernels = {{"interpret"},
                                                    {"queue_for_a_lock"},
                                                    {"active_lanes"},
                                                    {"take_a_ticket"},
                                                    {"spin_and_write"},
                                                    {"spin_and_count"},
                                                    {"mix_atomics"},
                                                    {"race_behind_fences"}}});
  words.resize(20);
  Device device = simulator(options);
  const auto out = device.upload(words, {.name = "out"});
  device.launch(source.kernel(kernel), shape, out);
  return out.read();
}

}  // namespace ring::test
