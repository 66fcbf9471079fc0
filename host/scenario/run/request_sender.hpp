// Sends one kernel's messages. Those that do not fit in the ring of an inactive kernel stay
// pending, as an offset into their step, so a send of any length needs constant memory.
#pragma once

#include <cstdint>
#include <vector>

#include "host/scenario/run/plan.hpp"

namespace ring {

class RequestSender {
 public:
  /// `step` must outlive this object.
  void send(const AnyKernel& kernel, const Plan::Send& step);

  bool has_pending() const { return !pending_.empty(); }
  /// `kernel` must be active again.
  void send_pending(const AnyKernel& kernel);

 private:
  struct PendingSend {
    const Plan::Send* step;
    std::uint64_t sent_count = 0;  // messages, over all repeats
  };

  /// Returns false if messages remain, which happens only if `kernel` is inactive.
  static bool send_remaining(const AnyKernel& kernel, PendingSend& pending);

  std::vector<PendingSend> pending_;
};

}  // namespace ring
