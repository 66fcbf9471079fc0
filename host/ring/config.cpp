#include <ringsim/host/config.hpp>

#include <cctype>
#include <format>
#include <ranges>

#include <ringsim/host/finding.hpp>

#include "host/ring/limits.hpp"

namespace ring {
namespace {

/// Validates `value` against a default config, so that builders can be called in any order.
template <class Field, class Value>
RingKernelConfig with_field(RingKernelConfig config, Field RingKernelConfig::* field, Value value) {
  RingKernelConfig defaults;
  defaults.*field = config.*field = value;
  defaults.validate();
  return config;
}

void require_in_range(std::string_view field, std::size_t value, std::size_t min, std::size_t max) {
  if (value >= min && value <= max) return;
  throw Error(std::format("{} is {}, and must be from {} to {}", field, value, min, max));
}

std::string indent_lines(const Indent& indent, std::string_view lines) {
  std::string text;
  if (lines.ends_with('\n')) lines.remove_suffix(1);
  for (const auto line : std::views::split(lines, '\n')) {
    text += std::format("{}{}\n", indent.text, std::string_view(line));
  }
  return text;
}

}  // namespace

using Config = RingKernelConfig;

Config Config::with_block_size(unsigned threads) const {
  return with_field(*this, &Config::block_size, threads);
}
Config Config::with_queue_capacity(unsigned messages) const {
  return with_field(*this, &Config::queue_capacity, messages);
}
Config Config::with_k2k(bool enable) const {
  return with_field(*this, &Config::enable_k2k, enable);
}
Config Config::with_hlc(bool enable) const {
  return with_field(*this, &Config::enable_hlc, enable);
}
Config Config::with_message_sizes(std::size_t message, std::size_t response) const {
  return with_field(with_field(*this, &Config::message_size, message), &Config::response_size,
                    response);
}
Config Config::with_idle_sleep(unsigned nanoseconds) const {
  return with_field(*this, &Config::idle_sleep_ns, nanoseconds);
}
Config Config::with_cooperative_groups(bool enable) const {
  return with_field(*this, &Config::cooperative_groups, enable);
}
Config Config::with_grid_size(unsigned blocks) const {
  return with_field(*this, &Config::grid_size, blocks);
}
Config Config::with_dispatch(Dispatch dispatch_mode) const {
  return with_field(*this, &Config::dispatch, dispatch_mode);
}
Config Config::with_shared_bytes(std::size_t bytes) const {
  return with_field(*this, &Config::shared_bytes, bytes);
}
Config Config::with_domain(Domain initial) const {
  return with_field(*this, &Config::domain, initial);
}
Config Config::with_metrics_capacity(unsigned entries) const {
  return with_field(*this, &Config::metrics_capacity, entries);
}

void Config::validate() const {
  if (id.empty() || id.find('\0') != id.npos)
    throw Error("id must be a non-empty string without NUL characters");
  require_in_range("block_size", block_size, 1, kMaxBlockSize);
  require_in_range("grid_size", grid_size, 1, kMaxGridSize);
  if (!is_power_of_two(queue_capacity)) {
    throw Error(std::format("queue_capacity is {}, and must be a power of two", queue_capacity));
  }
  require_in_range("queue_capacity", queue_capacity, 1, kMaxQueueCapacity);
  require_in_range("message_size", message_size.value_or(1), 1, kMaxMessageBytes);
  require_in_range("response_size", response_size.value_or(0), 0, kMaxMessageBytes);
  require_in_range("idle_sleep_ns", idle_sleep_ns, 0, kMaxIdleSleepNs);
  if (cooperative_groups && dispatch == Dispatch::thread) {
    throw Error(
        "cooperative_groups assigns each message to the whole grid, so it conflicts with dispatch: "
        "thread");
  }
}

std::string Config::kernel_name() const {
  std::string name = "ring_kernel_";
  for (const unsigned char c : id) {
    const bool is_valid = c < 0x80 && (std::isalnum(c) != 0 || c == '_');
    name += is_valid ? std::string(1, static_cast<char>(c)) : std::format("_x{:02x}", c);
  }
  return name;
}

std::string Config::generate_signature() const {
  return std::format(
      "extern \"C\" __global__ void __launch_bounds__({})\n"
      "{}(const __grid_constant__ ring::RingArguments arguments)",
      block_size, kernel_name());
}

std::string Config::generate_preamble(const Indent& indent, std::string_view request_type) const {
  const std::string raw =
      std::format("ring::RawMessage<{}>", message_size.value_or(kDefaultSlotBytes));
  return indent_lines(
      indent,
      std::format(
          "// Launch it with {} block(s) of {} threads{}.\n"
          "using Shape = ring::LoopShape</*block_size=*/{}, /*grid_size=*/{}, /*cooperative=*/{},\n"
          "                              /*per_thread=*/{}, /*k2k=*/{}, /*hlc=*/{},\n"
          "                              /*idle_sleep_ns=*/{}>;\n"
          "ring::RingLoop<Shape, {}> loop(arguments);\n"
          "ring::RingContext ctx = loop.context();\n",
          grid_size, block_size, cooperative_groups ? ", cooperatively" : "", block_size, grid_size,
          cooperative_groups, dispatch == Dispatch::thread, enable_k2k, enable_hlc, idle_sleep_ns,
          request_type.empty() ? raw : request_type));
}

std::string Config::generate_loop_header(const Indent& indent) const {
  return indent_lines(
      indent,
      "// next() waits while the kernel is inactive or idle, and drains before it ends.\n"
      "while (loop.next()) {\n"
      "  if (loop.has_request()) {\n"
      "    [[maybe_unused]] const auto& request = loop.request();\n");
}

std::string Config::generate_message_complete(const Indent& indent) const {
  return indent_lines(indent, "  }\n  loop.complete(ctx);\n");
}

std::string Config::generate_loop_footer(const Indent& indent) const {
  return indent_lines(indent, "}");
}

std::string Config::generate_epilogue(const Indent& indent) const {
  return indent_lines(indent, "loop.finish();  // the last block to end sets has_terminated");
}

std::string Config::generate_kernel_wrapper(std::string_view handler_placeholder,
                                            std::string_view request_type) const {
  validate();
  const Indent indent = 2;
  return std::format("{} {{\n{}{}      {}\n{}{}{}}}\n", generate_signature(),
                     generate_preamble(indent, request_type), generate_loop_header(indent),
                     handler_placeholder, generate_message_complete(indent),
                     generate_loop_footer(indent), generate_epilogue(indent));
}

}  // namespace ring
