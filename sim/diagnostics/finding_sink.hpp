// Collects the findings and the output of a run. Equal findings are counted, not repeated.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <ringsim/host/record.hpp>

#include "sim/checkers/race_checker.hpp"
#include "sim/diagnostics/reordered_writes.hpp"
#include "sim/diagnostics/stale_reads.hpp"

namespace ring::sim {

struct DiagnosticContext;

class FindingSink final : public RaceChecker::Listener {
 public:
  explicit FindingSink(const DiagnosticContext& context) : context_(context) {}

  /// Adds a finding without ending the run. `describe` runs on the host's stack.
  void report(const std::function<Finding()>& describe);
  bool has_findings() const { return !findings_.empty(); }
  /// After this, the sink accepts only the race of a write with an earlier read by a thread that
  /// failed or read uninitialized memory. Returns false, with no effect, if there is no such
  /// thread.
  bool begin_root_cause_search();
  bool is_searching_root_cause() const { return !failed_threads_.empty(); }
  /// A Failure, or an Inconclusive with the last finding, which must give the threads' locations.
  std::exception_ptr make_run_error(bool is_inconclusive);

  void on_race(const Race& race) override;
  void on_uninitialized_read(const Region& region, std::size_t offset, std::size_t bytes,
                             Access read) override;
  void on_uninitialized_copy(const Region& region, std::size_t offset, std::size_t bytes,
                             Access read) override;

  void record_undefined_shuffle(ThreadId thread, CodeSite site);
  StaleReadLog& get_stale_reads() { return stale_reads_; }
  ReorderedWriteLog& get_reordered_writes() { return reordered_writes_; }
  void add_stale_read_notes(Finding& finding) const;
  void append_output(std::string_view text);
  std::string take_output() { return std::exchange(output_, {}); }

  RunRecord make_record() const;

 private:
  /// An instruction: the module that it is in, and its site.
  using Instruction = std::pair<const void*, CodeSite>;
  /// The two accesses of a race, or {this, 0} and an uninitialized read.
  using InstructionPair = std::pair<Instruction, Instruction>;
  struct LastOccurrence {
    std::size_t finding_index;
    ThreadId thread;
    std::uint64_t work;
  };

  /// Returns false if it only counted a known finding.
  bool add_finding(Finding finding);
  Instruction get_instruction(const Access& access) const;
  void count_or_report(const InstructionPair& key, ThreadId thread,
                       const std::function<Finding()>& describe);
  std::vector<Finding> get_reported_findings() const;

  const DiagnosticContext& context_;
  std::vector<Finding> findings_;
  std::size_t last_index_ = 0;  // of the finding that was last added or counted
  std::map<InstructionPair, LastOccurrence> occurrences_;
  std::map<Instruction, bool> is_bit_field_load_;
  std::vector<std::pair<ThreadId, CodeSite>> undefined_shuffles_;
  std::set<Instruction> uninitialized_copy_instructions_;
  std::vector<Site> uninitialized_copies_;
  StaleReadLog stale_reads_;
  ReorderedWriteLog reordered_writes_;
  std::vector<ThreadId> failed_threads_;
  std::string output_;
};

}  // namespace ring::sim
