// Quiescence detection and shutdown of a device's ring kernels, for the host API and for shipped
// programs. `endpoints` is a container of pointers to HostEndpoint.
#pragma once

#include <algorithm>
#include <optional>

#include <ringsim/ring/host_endpoint.hpp>

namespace ring {

/// Determines that no kernel has work, without stopping any.
///
/// A kernel without an inbox is idle once it has completed all of the host's requests. With
/// inboxes, a message may pass from a kernel that has not been probed to one that has. So the host
/// counts the processed messages, probes every kernel for idleness, and counts again. If the counts
/// are equal, no handler ran in between, so no message is in flight (Mattern, "Algorithms for
/// distributed termination detection", 1987).
class QuiescenceDetector {
 public:
  /// Remains true until invalidate().
  bool is_quiescent() const { return is_quiescent_; }

  /// Call it after sending a request or changing a lifecycle state.
  void invalidate() {
    is_quiescent_ = false;
    processed_count_at_probe_.reset();
  }

  /// Call it after each round of collection. It may probe the kernels, and never blocks.
  template <class Endpoints>
  void advance(const Endpoints& endpoints) {
    if (is_quiescent_) return;
    // The counters of these kernels are insufficient to show that they are idle.
    const auto needs_probe = [](const auto* endpoint) {
      return !endpoint->is_terminating() && (endpoint->is_paused() || endpoint->has_inbox());
    };
    std::uint64_t processed_count = 0;
    bool any_needs_probe = false;
    for (const auto* endpoint : endpoints) {
      if (endpoint->get_state() == KernelState::Terminating) return;
      if (endpoint->get_state() == KernelState::Active && !endpoint->is_drained()) return;
      if (needs_probe(endpoint)) {
        if (processed_count_at_probe_ && !endpoint->is_doorbell_acknowledged()) return;
        any_needs_probe = true;
      }
      processed_count += endpoint->get_processed_count();
    }
    is_quiescent_ = !any_needs_probe || processed_count_at_probe_ == processed_count;
    if (is_quiescent_) return;
    processed_count_at_probe_ = processed_count;
    for (auto* endpoint : endpoints) {
      if (needs_probe(endpoint)) endpoint->ring_doorbell();
    }
  }

 private:
  bool is_quiescent_ = false;
  std::optional<std::uint64_t> processed_count_at_probe_;
};

/// Does not wait, so a later kernel-to-kernel message may get Status::TargetTerminated.
template <class Endpoints>
void request_termination(const Endpoints& endpoints, QuiescenceDetector& detector) {
  for (auto* endpoint : endpoints) {
    if (endpoint->is_terminating()) continue;
    endpoint->set_state(KernelState::Terminating);
    detector.invalidate();
  }
}

/// Drains all kernels together, and then terminates them.
///
/// `wait_until(condition, description, index)` collects from every endpoint and advances `detector`
/// until `condition()` is true. `index` is the endpoint that `description` refers to, if any.
template <class Endpoints, class Wait>
void shut_down(const Endpoints& endpoints, QuiescenceDetector& detector, const Wait& wait_until) {
  const auto acquire_replies = [&] {
    const auto is_synchronized = [](const auto* endpoint) { return endpoint->is_synchronized(); };
    wait_until([&] { return std::all_of(endpoints.begin(), endpoints.end(), is_synchronized); },
               "a reply to be published", std::nullopt);
  };
  const auto has_inbox = [](const auto* endpoint) { return endpoint->has_inbox(); };
  if (std::any_of(endpoints.begin(), endpoints.end(), has_inbox)) {
    // A request in a paused kernel may cause a send to another, which must still be running.
    for (auto* endpoint : endpoints) {
      if (!endpoint->is_paused()) continue;
      acquire_replies();
      endpoint->set_state(KernelState::Active);
      detector.invalidate();
    }
    wait_until([&] { return detector.is_quiescent(); }, "all kernels to become idle", std::nullopt);
  }
  acquire_replies();
  request_termination(endpoints, detector);
  for (std::size_t index = 0; index < endpoints.size(); ++index) {
    wait_until([&] { return endpoints[index]->get_state() == KernelState::Terminated; },
               "the end of", index);
  }
}

}  // namespace ring
