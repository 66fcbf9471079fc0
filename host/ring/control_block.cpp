#include <format>

#include <ringsim/ring/control_block.hpp>

#include <ringsim/host/finding.hpp>

namespace ring {

ControlBlock ControlBlock::with_capacities(std::uint32_t input, std::uint32_t output) {
  for (const std::uint32_t capacity : {input, output}) {
    if (!is_power_of_two(capacity)) {
      throw Error(
          std::format("with_capacities: capacity is {}, and must be a power of two", capacity));
    }
  }
  return {.input_capacity = input,
          .output_capacity = output,
          .input_mask = input - 1,
          .output_mask = output - 1};
}

}  // namespace ring
