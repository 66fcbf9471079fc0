#include "host/scenario/run/request_sender.hpp"

#include <algorithm>
#include <span>

namespace ring {
namespace {

/// The approximate number of repeated messages in one call.
constexpr std::uint64_t kSendBatchSize = 1024;

}  // namespace

void RequestSender::send(const AnyKernel& kernel, const Plan::Send& step) {
  PendingSend pending{&step};
  if (has_pending() || !send_remaining(kernel, pending)) pending_.push_back(pending);
}

void RequestSender::send_pending(const AnyKernel& kernel) {
  for (PendingSend& pending : pending_) send_remaining(kernel, pending);
  pending_.clear();
}

bool RequestSender::send_remaining(const AnyKernel& kernel, PendingSend& pending) {
  const Plan::Send& step = *pending.step;
  const std::size_t size = kernel.handler().request->size;
  const std::uint64_t count = step.messages.size() / size;
  if (count == 0) return true;

  const std::uint64_t copies = std::min(step.repeat, kSendBatchSize / count + 1);
  Bytes repeated;
  for (std::uint64_t i = 0; copies > 1 && i < copies; ++i) {
    repeated.insert(repeated.end(), step.messages.begin(), step.messages.end());
  }
  const std::span<const std::byte> batch = copies > 1 ? repeated : step.messages;
  const bool is_blocking = kernel.lifecycle() != KernelState::Deactivated;
  while (pending.sent_count / count < step.repeat) {
    const std::uint64_t copy_count = std::min(copies, step.repeat - pending.sent_count / count);
    const auto part =
        batch.first(copy_count * count * size).subspan(pending.sent_count % count * size);
    if (is_blocking) kernel.send_bytes(part);
    const std::size_t accepted_count =
        is_blocking ? part.size() / size : kernel.try_send_bytes(part);
    pending.sent_count += accepted_count;
    if (accepted_count < part.size() / size) return false;
  }
  return true;
}

}  // namespace ring
