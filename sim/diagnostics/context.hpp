// The read-only view of a run from which findings are described.
#pragma once

#include "sim/diagnostics/symbolizer.hpp"
#include "sim/memory_model/memory_model.hpp"
#include "sim/state/device_state.hpp"

namespace ring::sim {

struct DiagnosticContext {
  Epoch get_epoch(ThreadId thread) const { return {thread, model.causality.get_time()}; }
  /// Of thread `index`, whose arrival at the barrier at `location` took the slow path.
  Site make_barrier_site(const Block& block, unsigned index, abi::BarrierLocation location) const {
    return symbolizer.make_site(Site::Operation::wait, get_epoch(block.first + index),
                                block.get_collective_site(index), location);
  }

  const DeviceState& device;
  const MemoryModel& model;
  DeviceSymbolizer symbolizer{device};
};

}  // namespace ring::sim
