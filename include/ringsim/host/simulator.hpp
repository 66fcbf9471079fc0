// Options of a simulated device.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

namespace ring {

class FindingAnnotator;

namespace sim {
class Scheduler;
class Observer;
}  // namespace sim

/// The order in which a grid's blocks start. GPUs use `index`, but CUDA guarantees only `any`.
enum class BlockOrder { index, any };

/// Occupancy limits. The defaults are those of an H100.
struct DeviceLimits {
  unsigned multiprocessors = 132;
  unsigned blocks_per_multiprocessor = 32;
  unsigned threads_per_multiprocessor = 2048;
  std::size_t shared_bytes_per_multiprocessor = std::size_t{228} << 10;
  unsigned resident_blocks = 0;  // for the whole device; 0 applies only the limits above
  std::size_t stack_bytes = std::size_t{256} << 10;  // for each thread
  BlockOrder block_order = BlockOrder::index;
};

struct SimulatorOptions {
  std::uint64_t seed = 0;
  bool checks = true;
  /// A step is a barrier, a warp operation, a fence, a sleep, a strong access or a thread's end.
  std::uint64_t max_steps = 0;  // 0: no limit while the run makes progress
  /// Continues after a race or an uninitialized read, to collect further findings.
  bool keep_going = false;
  /// Uses different undefined values, to detect whether the result depends on them.
  bool vary_undefined_values = false;
  /// Raises SIGTRAP in the offending thread at the first finding, for a debugger.
  bool trap_on_finding = false;
  /// When the flag becomes true, the run ends as inconclusive.
  const std::atomic<bool>* stop = nullptr;
  DeviceLimits limits = {};
  std::shared_ptr<sim::Scheduler> scheduler = {};  // by default, derived from the seed
  std::shared_ptr<sim::Observer> observer = {};
  /// Reports `warp-misuse` if an undefined shuffle affects a result. The test forks the process.
  bool detect_undefined_values = true;
  /// Called for each undefined value. Returning true has the effect of `vary_undefined_values`.
  std::function<bool()> on_undefined_value = {};
  std::shared_ptr<const FindingAnnotator> annotator = {};  // by default, that of ring kernels
  /// If set, uninitialized memory holds this byte and uninitialized locals hold zeros, to detect
  /// whether they are used.
  std::optional<std::uint8_t> uninitialized_byte = {};
};

}  // namespace ring
