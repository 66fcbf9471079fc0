// Adds what only a whole program has to its findings: host threads, operations that have not
// started, and the calls that allocated memory.
#pragma once

#include "sim/program/operation_queue.hpp"

namespace ring::sim {

class ProgramAnnotator final : public FindingAnnotator {
 public:
  /// The arguments may still be under construction.
  ProgramAnnotator(const Engine* engine, const HostThreads* threads, const OperationQueue* queue)
      : engine_(engine), threads_(threads), queue_(queue) {}

  bool is_runtime_file(std::string_view /*file*/) const override { return false; }
  void annotate(Finding& finding) const override;

 private:
  SourceLine get_line(CodeSite site) const;
  void describe_host_threads(Finding& finding) const;
  std::string explain_poll(const HostThread& thread, Site& site) const;
  void describe_pending_operations(Finding& finding) const;
  void explain_race(Finding& finding) const;
  void describe_allocation(Finding& finding) const;

  const Engine* engine_;
  const HostThreads* threads_;
  const OperationQueue* queue_;
};

/// The pointer that the call at `where` assigns to, such as "queue" for `cudaMalloc(&queue, n)`.
/// Empty if the line does not have that form.
std::string find_allocated_pointer_name(const SourceLine& where);

}  // namespace ring::sim
