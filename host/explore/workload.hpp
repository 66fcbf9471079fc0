// What the explorer runs: a scenario, a C++ test, or any other code that can be run once with given
// options.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <ringsim/host/finding.hpp>
#include <ringsim/host/simulator.hpp>
#include <ringsim/host/type.hpp>

#include "host/report/report.hpp"

namespace ring {

/// Everything that the host observed in one run, for comparison with another run.
struct Transcript {
  struct Reply {
    /// The index of the host's message that it answers; empty for another kernel's message.
    std::optional<std::uint64_t> request;
    std::vector<std::byte> bytes;
    bool operator==(const Reply&) const = default;
  };
  struct Kernel {
    std::string id;
    TypeRef reply_type;          // null if the handler never replies
    std::vector<Reply> replies;  // in the order in which the host receives them
    TypeRef state_type;          // null if the handler has no state
    std::vector<std::byte> state;
    bool operator==(const Kernel&) const = default;
  };
  struct Buffer {
    std::string name;
    TypeRef element;
    std::vector<std::byte> bytes;
    bool operator==(const Buffer&) const = default;
  };

  bool operator==(const Transcript&) const = default;

  // The states and `buffers` are empty if the run did not complete.
  std::vector<Kernel> kernels;
  std::vector<Buffer> buffers;
};

/// Bit i represents the workload's suppression i.
using SuppressionSet = std::bitset<256>;

/// Trivially copyable, so that a worker process can store it in shared memory.
struct RunStatistics {
  std::uint64_t step_count = 0;
  std::uint64_t work = 0;
  std::uint64_t message_count = 0;  // sent by the host
  SuppressionSet used_suppressions;
  bool is_schedule_independent = false;  // every schedule gives this outcome
};

struct RunOutcome {
  Verdict verdict = Verdict::pass;
  std::vector<Finding> findings;
  std::vector<KernelSummary> kernels;
  Transcript transcript;
  std::string output;  // printed by device code
  /// Where undefined values arose. If not empty, the explorer tests whether they affect the result.
  std::vector<Site> undefined_shuffles;
  std::vector<Site> uninitialized_sources;
  RunStatistics statistics;
  double gpu_seconds = 0;  // of a run on the GPU, without compilation
};

struct RunOptions {
  SimulatorOptions simulator;
  bool uses_gpu = false;            // `simulator` is then ignored
  bool records_transcript = false;  // fills in RunOutcome::transcript
  bool summarizes_kernels = false;  // fills in RunOutcome::kernels even if the run passes
};

/// How many schedules a workload gets if the user gives no number.
struct ScheduleBudget {
  static constexpr std::uint64_t kMinScheduleCount = 20;

  std::optional<std::uint64_t> schedule_count;  // if set, exactly this many
  std::uint64_t max_schedule_count = 200;
  std::uint64_t max_work = 50'000'000;  // applies after kMinScheduleCount schedules
};

class Workload {
 public:
  virtual ~Workload() = default;

  virtual std::string get_name() const = 0;
  virtual ScheduleBudget get_budget() const { return {}; }

  /// Runs once on a new device. The outcome must depend only on `options`, because the explorer
  /// repeats runs, also in forked processes. Findings are returned; invalid input throws Error.
  ///
  /// An implementation may run in a child process: RunOutcome is serializable. The scheduler and
  /// the observer in `options.simulator` are null for a plain seed. If set, they must receive their
  /// calls in the calling process.
  virtual RunOutcome run(const RunOptions& options) const = 0;
};

}  // namespace ring
