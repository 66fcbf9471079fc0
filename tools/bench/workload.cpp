#include "tools/bench/workload.hpp"

#include <algorithm>
#include <numeric>

#include <ringsim/host/finding.hpp>

namespace ring::bench {
namespace {

Words scale(const Workload& work) {
  Words out(work.n);
  for (unsigned i = 0; i < work.n; ++i) out[i] = 3 * i + 1;
  return out;
}

Words tree_reduce(const Workload& work) {
  Words out(work.outputs);
  for (unsigned i = 0; i < work.n; ++i) out[i / 256] += i;
  return out;
}

Words warp_scan(const Workload& work) {
  Words out(work.n);
  for (unsigned i = 0; i < work.n; ++i) out[i] = i % 32 == 0 ? i : out[i - 1] + i;
  return out;
}

Words histogram(const Workload& work) {
  Words out(256);
  for (unsigned i = 0; i < work.n; ++i) ++out[scatter(i) >> 24];
  return out;
}

Words tiled_matmul(const Workload& work) {
  const unsigned n = work.n;
  Words out(work.outputs);
  for (unsigned at = 0; at < out.size(); ++at) {
    for (unsigned k = 0; k < n; ++k) out[at] += (at / n * n + k) * (k * n + at % n);
  }
  return out;
}

}  // namespace

Words sum_input(const Workload& work) {
  const Words in = work.input();
  return {std::accumulate(in.begin(), in.end(), 0U)};
}

Words sort_by_block(const Workload& work) {
  Words out = work.input();
  std::transform(out.begin(), out.end(), out.begin(), scatter);
  const unsigned length = work.shape.block.x;
  for (auto run = out.begin(); run != out.end(); run += length) std::sort(run, run + length);
  return out;
}

Words Workload::input() const {
  Words words(inputs);
  std::iota(words.begin(), words.end(), 0);
  return words;
}

void Workload::verify(const Words& out) const {
  const Words expected = reference(*this);
  const auto mismatch = std::mismatch(expected.begin(), expected.end(), out.begin()).first;
  if (mismatch != expected.end()) {
    throw Error(name + " computed a wrong out[" + std::to_string(mismatch - expected.begin()) +
                "]");
  }
}

std::vector<Workload> get_workloads(double size) {
  const auto sized = [size](unsigned count) { return static_cast<unsigned>(count * size); };
  const unsigned n = sized(4096) * 256, keys = sized(256) * 1024;
  const unsigned tile_rows = std::min(sized(16), 16U);
  return {
      {"scale", {n / 256, 256}, n, n, n, scale},
      {"tree_reduce", {n / 256, 256}, n, n, n / 256, tree_reduce},
      {"warp_scan", {n / 256, 256}, n, n, n, warp_scan},
      {"histogram", {sized(256), 256}, n, n, 256, histogram},
      {"tiled_matmul", {{16, tile_rows}, {16, 16}}, 256, 65536, tile_rows * 4096, tiled_matmul},
      {"bitonic_sort", {keys / 1024, 1024}, keys, keys, keys, sort_by_block},
  };
}

Workload get_workload(const std::string& name, double size) {
  for (const Workload& each : get_workloads(size)) {
    if (each.name == name) return each;
  }
  throw Error("unknown workload " + name);
}

}  // namespace ring::bench
