// Forked processes that run schedules ahead of the parent, which collects the results in order.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "host/explore/workload.hpp"

namespace ring {

/// The parent repeats a schedule that did not pass, so findings never cross a process boundary.
struct WorkerResult {
  bool has_passed = false;
  RunStatistics statistics;
};

class WorkerPool {
 public:
  using Job = std::function<WorkerResult(std::uint64_t index)>;

  /// For the indices in [begin_index, end_index). A job that throws has not passed.
  WorkerPool(Job job, std::uint64_t begin_index, std::uint64_t end_index);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  /// Kills the workers. They are also killed when the parent dies.
  ~WorkerPool();

  void start_worker();
  /// Call with ascending indices. If `index` is not complete, sleeps for one polling interval and
  /// returns nothing. Throws Error if a worker has died.
  std::optional<WorkerResult> poll_result(std::uint64_t index);

 private:
  struct SharedResultTable;

  void run_jobs() const;
  void reap_workers();

  Job job_;
  std::uint64_t end_index_;
  SharedResultTable* table_;
  std::vector<pid_t> workers_;
};

}  // namespace ring
