// mbarrier objects, with their phases and transaction counts.
#pragma once

#include "sim/execution/engine.hpp"
#include "sim/memory_model/mbarrier_word.hpp"

namespace ring::sim {

void initialize_mbarrier(Engine& engine, std::byte* address, unsigned count, CodeSite site);
void invalidate_mbarrier(Engine& engine, std::byte* address, CodeSite site);

/// Returns the word before the operation. A wait that observes the end of the phase in which the
/// operation takes effect also observes the completion of `copies`.
Word update_mbarrier(Engine& engine, std::byte* address, MbarrierOperation operation, Order order,
                     CodeSite site, std::span<const std::shared_ptr<CopyRange>> copies = {});
/// Whether the latest phase with `parity` is complete.
bool test_mbarrier(Engine& engine, std::byte* address, unsigned parity, Order order, CodeSite site);

}  // namespace ring::sim
