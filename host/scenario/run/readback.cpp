#include "host/scenario/run/readback.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <tuple>

#include "host/system/text.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

constexpr std::size_t kMaxAlertLineCount = 50;

void summarize_alerts(const std::vector<KernelAlert>& alerts, KernelSummary& summary) {
  std::map<std::tuple<AlertSeverity, AlertType, std::string_view>, std::size_t> line_indices;
  std::uint64_t unlisted_count = 0;
  for (const KernelAlert& alert : alerts) {
    const std::size_t line =
        line_indices
            .try_emplace({alert.severity, alert.type, alert.message.c_str()}, line_indices.size())
            .first->second;
    if (line >= kMaxAlertLineCount) {
      ++unlisted_count;
      continue;
    }
    if (line == summary.alerts.size()) {
      summary.alerts.push_back({std::string(name_of(alert.severity)),
                                std::string(name_of(alert.type)), alert.message.c_str()});
    }
    ++summary.alerts[line].count;
  }
  if (unlisted_count > 0)
    summary.warnings.push_back(format_count(unlisted_count, "more alert") + " not listed");
}

bool contains_pointer(const Type& type) {
  if (type.kind == Type::Kind::array) return contains_pointer(*type.element);
  return type.kind == Type::Kind::pointer ||
         std::any_of(type.fields.begin(), type.fields.end(),
                     [](const Field& field) { return contains_pointer(*field.type); });
}

/// A pointer into no buffer becomes all one bits, unless it is null.
void normalize_pointers(const Type& element, Bytes& bytes, std::span<const AnyBuffer> buffers) {
  if (!contains_pointer(element)) return;
  for (const Leaf& leaf : get_leaves(element)) {
    if (leaf.type->kind != Type::Kind::pointer) continue;
    for (std::size_t at = leaf.offset; at < bytes.size(); at += element.size) {
      const std::uint64_t address = load_integer(*leaf.type, &bytes[at]);
      std::uint64_t number = address == 0 ? 0 : ~std::uint64_t{0};
      for (std::uint64_t i = 0; i < buffers.size(); ++i) {
        const std::uint64_t offset = address - buffers[i].address();
        if (offset <= buffers[i].bytes()) number = ((i + 1) << 48) + offset;
        if (offset < buffers[i].bytes()) break;
      }
      store_integer(*leaf.type, &bytes[at], number);
    }
  }
}

}  // namespace

KernelSummary summarize_kernel(const AnyKernel& kernel) {
  KernelSummary summary{
      .id = kernel.id(), .config = kernel.handler().config, .sent = kernel.get_sent_count()};
  try {
    const Metrics& metrics = kernel.metrics();
    for (const auto& [name, metric] : metrics.by_name) {
      summary.metrics.push_back(
          {name, std::string(name_of(metric.kind)), metric.value(), metric.entries});
    }
    if (metrics.dropped > 0) {
      summary.warnings.push_back(std::format("{} dropped because the metrics buffer was full",
                                             format_count(metrics.dropped, "entry", "entries")));
    }
    summarize_alerts(kernel.alerts(), summary);
    const ControlBlock control = kernel.control_block();
    summary.handled = control.messages_processed;
    if (control.error_count > 0) {
      summary.warnings.push_back(std::format("the control block counts {}, the last being {}",
                                             format_count(control.error_count, "error"),
                                             name_of(static_cast<ErrorCode>(control.last_error))));
    }
  } catch (const Failure&) {
    return summary;
  }
  return summary;
}

void read_final_memory(const Plan& plan, std::span<const AnyKernel> kernels,
                       std::span<const AnyBuffer> buffers, Transcript& transcript) {
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    Transcript::Kernel& kernel = transcript.kernels[i];
    if (!kernel.state_type) continue;
    kernel.state.resize(kernel.state_type->size);
    kernels[i].read_state(kernel.state);
    plan.kernels[i].state_lengths.zero_unused_elements(kernel.state.data());
    normalize_pointers(*kernel.state_type, kernel.state, buffers);
  }
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const BufferOptions& options = plan.buffers[i].options;
    Bytes bytes(buffers[i].bytes());
    buffers[i].read_bytes(bytes);
    normalize_pointers(*options.element, bytes, buffers);
    transcript.buffers.push_back({options.name, options.element, std::move(bytes)});
  }
}

}  // namespace ring
