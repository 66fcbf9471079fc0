#include "host/scenario/run/checks.hpp"

#include <algorithm>
#include <cstring>
#include <format>

#include "host/ring/ring_types.hpp"
#include "host/scenario/run/match.hpp"
#include "host/system/text.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

constexpr std::byte kUninitializedByte{0xcd};  // as the simulator fills new memory
using Lines = std::vector<std::string>;

constexpr std::size_t kMaxShownElementCount = 5;

Lines format_bound_differences(const Pattern& pattern, std::span<const AnyBuffer> buffers,
                               const std::byte* value, double tolerance, std::string_view name) {
  if (pattern.bindings.empty()) return format_differences(pattern, value, tolerance, name);
  return format_differences({{bind_buffers(pattern, buffers)}, pattern.given}, value, tolerance,
                            name);
}

Lines format_metric_differences(const Plan::KernelCheck& check, const Metrics& metrics) {
  Lines lines;
  for (const auto& [name, expected] : check.metrics) {
    const auto found = metrics.by_name.find(name);
    const bool recorded = found != metrics.by_name.end();
    if (expected == (recorded ? found->second.value() : 0)) continue;
    Lines names;
    for (const auto& metric : metrics.by_name) names.push_back(metric.first);
    lines.push_back(
        format_difference("metrics." + name, std::to_string(expected),
                          recorded ? std::to_string(found->second.value())
                                   : "no metric of that name" + format_suggestion(name, names)));
  }
  if (!lines.empty() && metrics.dropped > 0) {
    lines.push_back(std::format("The metrics buffer was full, and dropped {}.",
                                format_count(metrics.dropped, "entry", "entries")));
  }
  return lines;
}

Lines format_alert_differences(const std::vector<Pattern>& expected,
                               const std::vector<KernelAlert>& alerts) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(alerts));
  Lines lines = format_unmatched(match_unordered(expected, bytes, sizeof(KernelAlert), 0), expected,
                                 bytes, get_alert_type());
  for (std::string& line : lines) line.insert(0, "alert ");
  return lines;
}

}  // namespace

Bytes bind_buffers(const Encoded& value, std::span<const AnyBuffer> buffers) {
  Bytes bytes = value.bytes;
  for (const Binding& binding : value.bindings) {
    const std::uint64_t address = buffers[binding.buffer].address();
    std::memcpy(&bytes[binding.offset], &address, sizeof address);
  }
  return bytes;
}

CheckResult check_buffer(const Plan& plan, const Plan::BufferCheck& check,
                         std::span<const AnyBuffer> buffers) {
  const BufferOptions& buffer = plan.buffers[check.buffer].options;
  const Type& element = *buffer.element;
  Bytes actual(check.count * element.size);
  buffers[check.buffer].read_bytes(actual, check.first * element.size);
  if (actual == check.expected_bytes) return {};

  ExpectationFailure failure;
  std::size_t mismatch_count = 0;
  for (std::size_t i = 0; i < check.count; ++i) {
    const std::byte* value = &actual[i * element.size];
    const auto name = [&] { return std::format("{}[{}]", buffer.name, check.first + i); };
    Lines lines;
    if (!check.patterns.empty()) {
      lines = format_bound_differences(check.patterns[i], buffers, value, check.tolerance, name());
    } else if (const std::optional<Difference> found = find_first_difference(
                   element, &check.expected_bytes[i * element.size], value, {check.tolerance})) {
      lines = {format_difference(name() + found->path, found->left, found->right, check.tolerance)};
    }
    if (lines.empty()) continue;
    if (mismatch_count == 0) {
      failure.subject = "on " + name();
      const auto is_uninitialized = [](std::byte byte) { return byte == kUninitializedByte; };
      if (!buffer.zeroed && std::all_of(value, value + element.size, is_uninitialized))
        lines.emplace_back("Its bytes are all 0xcd, as they are in memory that nothing wrote.");
    }
    if (++mismatch_count <= kMaxShownElementCount) failure.notes.append_range(lines);
  }
  if (mismatch_count > 1)
    failure.notes.push_back(std::format("{} of {} elements differ.", mismatch_count, check.count));
  if (mismatch_count == 0) return {};
  return std::unexpected(std::move(failure));
}

CheckResult check_kernel(const Plan::KernelCheck& check, const AnyKernel& kernel,
                         std::span<const AnyBuffer> buffers) {
  Lines lines;
  if (check.state) {
    Bytes state(check.state->bytes.size());
    kernel.read_state(state);
    lines = format_bound_differences(*check.state, buffers, state.data(), check.tolerance, "state");
  }
  if (check.control) {
    const ControlBlock control = kernel.control_block();
    lines.append_range(format_differences(
        *check.control, reinterpret_cast<const std::byte*>(&control), 0, "control"));
  }
  if (!check.metrics.empty())
    lines.append_range(format_metric_differences(check, kernel.metrics()));
  if (check.alerts) lines.append_range(format_alert_differences(*check.alerts, kernel.alerts()));
  if (lines.empty()) return {};
  return std::unexpected(ExpectationFailure{"on " + kernel.id(), std::move(lines)});
}

}  // namespace ring
