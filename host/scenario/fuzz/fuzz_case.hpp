// One input of the fuzzer: messages, queue capacities and send timing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "host/scenario/fuzz/fuzz_target.hpp"

namespace ring {

enum class SendPattern {
  stream,    // as fast as the rings accept them
  lockstep,  // the kernels become idle after each message
  burst,     // the rings of inactive kernels are filled, and then the kernels are activated
};

struct FuzzCase {
  generate::Sequence messages;
  std::vector<unsigned> capacities;  // one for each kernel
  SendPattern send_pattern = SendPattern::stream;
};

/// Case `index` of the series `seed`. Cases with a low index are short.
FuzzCase generate_case(const FuzzTarget& target, std::uint64_t seed, std::uint64_t index,
                       std::size_t max_messages);

/// Fast, but the scenario in the result cannot be saved.
Plan make_case_plan(const FuzzTarget& target, const FuzzCase& fuzz_case);
/// Behaves as make_case_plan() on every schedule, and can be saved.
Scenario make_case_scenario(const FuzzTarget& target, const FuzzCase& fuzz_case);

}  // namespace ring
