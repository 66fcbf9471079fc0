// The configuration of a ring kernel, and the generator of its CUDA text.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <ringsim/ring/telemetry.hpp>

namespace ring {

enum class Dispatch {
  block,   // all threads of one block handle a message together
  thread,  // one thread handles each message
};

/// The prefix of each generated line: a string, or a number of spaces.
struct Indent {
  Indent(const std::convertible_to<std::string_view> auto& prefix) : text(prefix) {}
  Indent(std::size_t spaces) : text(spaces, ' ') {}

  std::string text;
};

struct RingKernelConfig {
  RingKernelConfig() = default;
  explicit RingKernelConfig(std::string_view name) : id(name) {}

  std::string id = "ring_kernel";
  unsigned block_size = 128;
  unsigned queue_capacity = 1024;  // of each ring and of the inbox; a power of two
  bool enable_k2k = false;
  bool enable_hlc = true;
  std::optional<std::size_t> message_size;  // slot sizes; default: the handler's types
  std::optional<std::size_t> response_size;
  bool cooperative_groups = false;  // the whole grid handles each message
  unsigned idle_sleep_ns = 1000;    // 0 spins
  unsigned grid_size = 1;
  Dispatch dispatch = Dispatch::block;
  std::size_t shared_bytes = 0;  // of dynamic shared memory
  OptionalDomain domain;
  unsigned metrics_capacity = kDefaultMetricsCapacity;

  bool operator==(const RingKernelConfig&) const = default;

  // Each returns a modified copy, or throws Error if the value is out of range.
  [[nodiscard]] RingKernelConfig with_block_size(unsigned threads) const;
  [[nodiscard]] RingKernelConfig with_queue_capacity(unsigned messages) const;
  [[nodiscard]] RingKernelConfig with_k2k(bool enable = true) const;
  [[nodiscard]] RingKernelConfig with_hlc(bool enable = true) const;
  [[nodiscard]] RingKernelConfig with_message_sizes(std::size_t message,
                                                    std::size_t response) const;
  [[nodiscard]] RingKernelConfig with_idle_sleep(unsigned nanoseconds) const;
  [[nodiscard]] RingKernelConfig with_cooperative_groups(bool enable = true) const;
  [[nodiscard]] RingKernelConfig with_grid_size(unsigned blocks) const;
  [[nodiscard]] RingKernelConfig with_dispatch(Dispatch dispatch_mode) const;
  [[nodiscard]] RingKernelConfig with_shared_bytes(std::size_t bytes) const;
  [[nodiscard]] RingKernelConfig with_domain(Domain initial) const;
  [[nodiscard]] RingKernelConfig with_metrics_capacity(unsigned entries) const;

  /// Throws an Error that names the invalid field.
  void validate() const;

  /// ring_kernel_<id>, with characters that are invalid in an identifier escaped in hexadecimal.
  std::string kernel_name() const;

  // The parts of the kernel, in order. `request_type` is a C++ type, by default message_size raw
  // bytes. The handler goes after the loop header, where `ctx`, `request` and `arguments.state` are
  // in scope.
  std::string generate_signature() const;
  std::string generate_preamble(const Indent& indent, std::string_view request_type = {}) const;
  std::string generate_loop_header(const Indent& indent) const;
  std::string generate_message_complete(const Indent& indent) const;
  std::string generate_loop_footer(const Indent& indent) const;
  std::string generate_epilogue(const Indent& indent) const;
  /// The whole kernel. It needs #include <ringsim/ring/loop.hpp>.
  std::string generate_kernel_wrapper(std::string_view handler_placeholder,
                                      std::string_view request_type = {}) const;
};

}  // namespace ring
