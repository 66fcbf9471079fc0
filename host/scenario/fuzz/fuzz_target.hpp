// A scenario's kernels, states and buffers, with generated messages instead of its steps.
#pragma once

#include <cstddef>
#include <vector>

#include "host/scenario/run/plan.hpp"
#include "host/testing/sequence.hpp"

namespace ring {

class FuzzTarget {
 public:
  /// Throws Error if there is no ring kernel, or if a message type cannot be generated.
  explicit FuzzTarget(const Plan& plan);

  const generate::InputSpace& get_input_space() const { return input_space_; }
  /// The receiver of `message`. A kernel that receives from other kernels may assume valid input,
  /// so it is a receiver only if the scenario sends to it or gives it ranges.
  std::size_t get_kernel_index(const generate::Message& message) const {
    return kernel_indices_[message.space];
  }

  /// Its only steps are the launches before the first send, which may initialize the buffers.
  const Plan& get_base_plan() const { return base_plan_; }
  /// `plan` is a copy of the base plan. The message is added to `plan.steps`, not to its scenario.
  void append_send(Plan& plan, const generate::Message& message) const;

 private:
  Plan base_plan_;
  std::vector<std::size_t> kernel_indices_;
  generate::InputSpace input_space_;
};

/// Appends a step that has no line in the scenario.
void append_step(Plan& plan, Plan::Step step);

/// The base plan with `count` generated messages, which are the same on every machine.
Plan make_random_plan(const Plan& plan, std::uint64_t count, std::uint64_t seed);

}  // namespace ring
