// The state of the PTX memory model for one device.
#pragma once

#include "sim/memory_model/causality.hpp"
#include "sim/memory_model/history.hpp"
#include "sim/memory_model/write_reordering.hpp"

namespace ring::sim {

struct MemoryModel {
  explicit MemoryModel(bool reorders_writes) : reordering(causality, history, reorders_writes) {}

  Causality causality;
  StoreHistory history{causality};
  WriteReordering reordering;
};

}  // namespace ring::sim
