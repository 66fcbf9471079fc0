// Simpler versions of a sequence of messages, for reducing a failure to its smallest input.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "host/testing/sequence.hpp"

namespace ring::generate {

/// Yields sequences that stay within the ranges and are strictly simpler, the largest reduction
/// first: with messages removed, with runs of fields reset, and with values moved towards zero.
class ShrinkCandidates {
 public:
  /// `input_space` must outlive it.
  ShrinkCandidates(const InputSpace& input_space, Sequence sequence, std::size_t min_length = 0);

  std::optional<Sequence> next();

 private:
  /// A scalar that is not yet at its simplest.
  struct ScalarValue {
    std::size_t message;
    const Scalar* scalar;
    Number value;
  };
  struct Edit {
    std::vector<std::size_t> removed;  // messages, ascending
    std::vector<ScalarValue> written;
  };

  const MessageSpace& get_space(const ScalarValue& entry) const;
  const Domain& get_domain(const ScalarValue& entry) const;
  bool plan();
  void plan_removals();
  void plan_resets(std::size_t run);
  void plan_reduction(const ScalarValue& entry);
  void plan_merges();
  void plan_element_removals();
  Sequence apply(const Edit& edit) const;

  const InputSpace* input_space_;
  Sequence sequence_;
  std::size_t min_length_;
  std::vector<ScalarValue> entries_;
  std::deque<Edit> planned_;
  std::size_t next_run_ = 0;    // the length of the runs to reset next
  std::size_t next_entry_ = 0;  // the entry to reduce next
  bool merges_planned_ = false;
};

/// Shrinks while `fails` holds, until no candidate fails or `max_candidate_count` were tested.
Sequence shrink_sequence(const InputSpace& input_space, Sequence sequence,
                         const std::function<bool(const Sequence&)>& fails,
                         std::size_t max_candidate_count = 20'000);

}  // namespace ring::generate
