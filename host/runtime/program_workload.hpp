// A whole CUDA program as a Workload. Each schedule is a new process, with the same arguments,
// environment and standard input.
#pragma once

#include <functional>
#include <memory>

#include "host/explore/workload.hpp"
#include "host/runtime/fork_server.hpp"
#include "host/runtime/inspection.hpp"

namespace ring {

struct ProgramOptions {
  std::string name;  // in reports
  ProgramInvocation invocation;
  /// Lets a program with uninstrumented host code allocate memory that the host can access.
  bool allows_unchecked_code = false;
  /// Removes the suppressed findings, and returns the suppressions that it used.
  std::function<SuppressionSet(std::vector<Finding>&)> remove_suppressed;
};

class ProgramWorkload final : public Workload {
 public:
  ProgramWorkload(ProgramOptions options, const ProgramInspection& inspection);

  std::string get_name() const override { return options_.name; }
  RunOutcome run(const RunOptions& options) const override;

  /// Runs the `debugger` command on the program, which traps at the first finding of the seed.
  void debug_seed(const SimulatorOptions& options, std::vector<std::string> debugger) const;

 private:
  ScheduleRequest make_request(const SimulatorOptions& options) const;
  RunOutcome make_outcome(ProcessResult process, const RunOptions& options) const;

  ProgramOptions options_;
  ScheduleRequest base_request_;
  mutable HostSymbolizer symbolizer_;
  mutable std::unique_ptr<ForkServer> server_;
  mutable std::vector<KernelGroupKey> compiled_groups_;  // that the server has not loaded yet
};

}  // namespace ring
