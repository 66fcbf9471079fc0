// The kernels that are timed, with their sizes and serial reference implementations.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <ringsim/host/launch.hpp>

namespace ring::bench {

using Words = std::vector<unsigned>;

/// Every kernel takes (in, out, n). `in` counts up from 0, and `out` starts as zeros.
struct Workload {
  std::string name;
  LaunchShape shape;
  unsigned n = 0;
  std::size_t inputs = 0, outputs = 0;
  /// The expected prefix of `out`. The rest is the kernel's scratch space.
  Words (*reference)(const Workload&) = nullptr;

  Words input() const;
  /// Throws Error unless `out` matches the reference.
  void verify(const Words& out) const;
};

/// Those of workloads/kernels.cu, with their blocks and data multiplied by `size`.
std::vector<Workload> get_workloads(double size = 1);
Workload get_workload(const std::string& name, double size = 1);

// References that several kernels share.
Words sum_input(const Workload& work);
Words sort_by_block(const Workload& work);

/// The hash by which kernels convert their input to keys.
constexpr unsigned scatter(unsigned value) { return value * 2654435761U; }

}  // namespace ring::bench
