// Checks one kernel's replies. Each is compared on arrival with the step that will receive it, and
// is then discarded, so any number of replies needs constant memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "host/scenario/run/checks.hpp"
#include "host/scenario/run/plan.hpp"
#include "host/scenario/run/scenario_workload.hpp"

namespace ring {

class ReplyChecker {
 public:
  ReplyChecker(const Plan& plan, std::size_t kernel, const ScenarioOptions& options,
               bool records_transcript);

  void on_reply(RequestId request, std::span<const std::byte> reply);

  std::uint64_t get_received_count() const { return received_count_; }
  /// Whether a reply of `step` has already failed its comparison.
  bool has_failed(std::size_t step) const { return failure_ && failed_step_ == step; }
  /// For a receive step whose replies have arrived, or never will.
  CheckResult check_step(std::size_t step) const;
  /// At the end, for a kernel that some step receives from.
  CheckResult check_unreceived_replies() const;

  void fill_summary(KernelSummary& summary);
  std::vector<Transcript::Reply> take_transcript() { return std::move(transcript_); }

 private:
  /// A reply that is stored for the report.
  struct Sample {
    std::size_t step;  // the step with `count: 0`
    RequestId request;
    Bytes bytes;
  };

  const Plan::Receive& get_receive_step(std::size_t step) const;
  void compare_reply(std::size_t step, std::uint64_t index, RequestId request,
                     std::span<const std::byte> reply);
  CheckResult make_surplus_failure(std::uint64_t count, const Sample& first) const;
  std::string format_origin(RequestId request) const;

  const Plan& plan_;
  std::size_t kernel_index_;
  const Plan::Kernel& kernel_;
  ScenarioOptions options_;
  bool records_transcript_;

  std::uint64_t received_count_ = 0;
  std::size_t cursor_ = 0;  // in kernel_.receives: the step that receives the next reply
  Bytes unordered_;         // that step's replies so far, if it is `unordered`
  std::optional<ExpectationFailure> failure_;
  std::size_t failed_step_ = 0;
  std::vector<Sample> replies_after_zero_count_;  // the reply that follows each `count: 0`
  std::uint64_t unexpected_count_ = 0;
  Sample first_unexpected_{};
  std::vector<std::string> shown_;
  std::vector<Transcript::Reply> transcript_;
};

}  // namespace ring
