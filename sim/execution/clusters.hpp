// Thread block clusters: their barrier, and each other's shared memory.
#pragma once

#include "sim/execution/engine.hpp"

namespace ring::sim {

/// Makes all blocks of the running thread's cluster resident. Throws Error if a GPU would refuse
/// the launch.
void enter_cluster(Engine& engine, abi::Index size);
/// For a thread that is about to exit.
void leave_cluster(Engine& engine);
/// Null if the launch has no cluster dimensions.
inline Cluster* find_cluster(const Block& block) {
  return block.ptx ? block.ptx->cluster.get() : nullptr;
}

void arrive_at_cluster_barrier(Engine& engine, Order order, CodeSite site);
void wait_at_cluster_barrier(Engine& engine, CodeSite site);

/// The rank of the block whose shared memory contains `address`, or abi::kNoRank.
unsigned find_shared_rank(const Block& block, const void* address);
std::byte* map_shared_address(Engine& engine, const std::byte* address, unsigned rank,
                              CodeSite site);

}  // namespace ring::sim
