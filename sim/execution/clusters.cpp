#include "sim/execution/clusters.hpp"

#include <format>

#include "sim/diagnostics/ptx_findings.hpp"
#include "sim/execution/named_barriers.hpp"
#include "sim/execution/termination.hpp"
#include "sim/execution/warps.hpp"

namespace ring::sim {
namespace {

constexpr std::uint64_t kMaxClusterBlocks = 16;

void check_cluster_size(const Grid& grid, abi::Index size) {
  const Extent extent = grid.launch.shape.grid;
  const std::uint64_t block_count = std::uint64_t{size.x} * size.y * size.z;
  const std::uint64_t limit = std::min(kMaxClusterBlocks, grid.capacity);
  if (block_count == 0 || block_count > limit)
    throw_launch_error(grid.launch, std::format("its cluster has {} blocks, and the limit is {}",
                                                block_count, limit));
  if (extent.x % size.x != 0 || extent.y % size.y != 0 || extent.z % size.z != 0) {
    throw_launch_error(
        grid.launch,
        std::format(
            "its grid of {} x {} x {} blocks is not a multiple of its cluster of {} x {} x {}",
            extent.x, extent.y, extent.z, size.x, size.y, size.z));
  }
}

/// The resident blocks of the cluster of `member`, by rank, with null for the others.
std::vector<Block*> find_members(const Residency& residency, const Block& member, abi::Index size) {
  std::vector<Block*> members(std::size_t{size.x} * size.y * size.z);
  for (const auto& block : residency.get_blocks()) {
    const abi::Index a = block->index, b = member.index;
    if (block->grid == member.grid && a.x / size.x == b.x / size.x &&
        a.y / size.y == b.y / size.y && a.z / size.z == b.z / size.z)
      members[a.x % size.x + size.x * (a.y % size.y + size.y * (a.z % size.z))] = block.get();
  }
  return members;
}

/// Other blocks can reach the memory, so the checkers must not assume that only its own block does.
void distribute_shared_memory(Engine& engine, SharedMemory& shared) {
  for (Region& region : shared.variables) {
    if (region.kind != Region::Kind::shared) continue;
    if (engine.device.options.checks) engine.race_checker.clear(region);
    region.kind = Region::Kind::distributed_shared;
    region.shadowed_byte_count = region.bytes;
    region.allocation_time = engine.model.causality.get_time();
    shared.shadowed_regions.push_back(&region);
  }
}

/// Starts the missing blocks, and does nothing more if the device has no room for them yet.
void try_create_cluster(Engine& engine, Block& block, abi::Index size) {
  Grid& grid = *block.grid;
  check_cluster_size(grid, size);
  std::vector<Block*> members;
  while (std::ranges::contains(members = find_members(engine.device.residency, block, size),
                               nullptr)) {
    if (!engine.device.residency.has_capacity_for(grid)) return;
    engine.block_dispatcher.start_block(grid);
  }
  const auto cluster = std::make_shared<Cluster>(size, members);
  for (Block* member : members) {
    get_ptx_state(*member).cluster = cluster;
    cluster->live_count += member->live_count;
    cluster->shared.push_back(member->shared.get());
    if (member->shared) distribute_shared_memory(engine, *member->shared);
  }
}

/// A launch without cluster dimensions has clusters of one block, whose memory stays its own.
Cluster& get_cluster(Block& block) {
  PtxBlockState& state = get_ptx_state(block);
  if (!state.cluster) {
    state.cluster = std::make_shared<Cluster>(abi::Index{1, 1, 1}, std::vector{&block},
                                              std::vector{block.shared.get()});
    state.cluster->live_count = block.live_count;
    state.cluster->clock = state.exit_clock;
  }
  return *state.cluster;
}

void advance_cluster_barrier(Engine& engine, Cluster& cluster) {
  if (cluster.arrived_count == 0 || cluster.arrived_count < cluster.live_count) return;
  cluster.arrived_count = 0;
  ++cluster.phase;
  cluster.completed_clock = std::exchange(cluster.clock, {});
  for (Block* block : cluster.blocks) {
    for (unsigned index = 0; block && index < block->clocks.size; ++index) {
      std::uint8_t& barrier = block->ptx->threads[index].barrier;
      if (barrier != PtxThreadState::kClusterBarrier) continue;
      barrier = PtxThreadState::kNotWaiting;
      engine.dispatcher.wake_thread(*block, index);
    }
  }
}

/// From now on, an access to the block's shared memory is out of bounds.
void release_shared_memory(Engine& engine, Block& block, Cluster& cluster) {
  *std::ranges::find(cluster.blocks, &block) = nullptr;
  if (!block.shared) return;
  for (Region* region : block.shared->shadowed_regions) region->kind = Region::Kind::shared;
  block.shared->invalidate_shadows();
  cluster.released_shared.push_back(std::move(block.shared));
  if (cluster.live_count != 0) return;
  for (auto& shared : cluster.released_shared)
    engine.device.get_block().grid->free_shared_memory.push_back(std::move(shared));
}

}  // namespace

void enter_cluster(Engine& engine, abi::Index size) {
  Block& block = engine.device.get_block();
  while (!find_cluster(block)) {
    run_on_host_stack([&] { try_create_cluster(engine, block, size); });
    if (!find_cluster(block)) engine.dispatcher.yield();
  }
}

void leave_cluster(Engine& engine) {
  Block& block = engine.device.get_block();
  Cluster* cluster = find_cluster(block);
  if (!cluster) return;
  const PtxThreadState& thread = get_ptx_thread_state(engine);
  if (thread.has_arrived_at_cluster && thread.cluster_phase == cluster->phase)
    --cluster->arrived_count;
  --cluster->live_count;
  cluster->clock.join(block.ptx->exit_clock);
  advance_cluster_barrier(engine, *cluster);
  if (block.live_count == 1) release_shared_memory(engine, block, *cluster);
}

void arrive_at_cluster_barrier(Engine& engine, Order order, CodeSite site) {
  begin_barrier_arrival(engine, site);
  engine.dispatcher.take_step();
  Cluster& cluster = get_cluster(engine.device.get_block());
  PtxThreadState& thread = get_ptx_thread_state(engine);
  if (std::exchange(thread.has_arrived_at_cluster, true))
    fail_run(engine, [&] { return describe_unpaired_cluster_barrier(engine.context, true, site); });
  thread.cluster_phase = cluster.phase;
  cluster.clock.join(is_release(order) ? release_thread_clock(engine)
                                       : engine.device.get_thread().clocks.fenced[Scope::block]);
  ++cluster.arrived_count;
  advance_cluster_barrier(engine, cluster);
}

void wait_at_cluster_barrier(Engine& engine, CodeSite site) {
  begin_barrier_arrival(engine, site);
  const Cluster& cluster = get_cluster(engine.device.get_block());
  PtxThreadState& thread = get_ptx_thread_state(engine);
  if (!thread.has_arrived_at_cluster)
    fail_run(engine,
             [&] { return describe_unpaired_cluster_barrier(engine.context, false, site); });
  if (thread.cluster_phase == cluster.phase) {
    thread.barrier = PtxThreadState::kClusterBarrier;
    suspend_lane(engine);
  }
  engine.dispatcher.switch_to(engine.dispatcher.select_next_fiber());
  thread.has_arrived_at_cluster = false;
  Causality::acquire_clock(engine.device.get_actor(), cluster.completed_clock);
}

unsigned find_shared_rank(const Block& block, const void* address) {
  const Cluster* cluster = find_cluster(block);
  if (!cluster) return block.shared && block.shared->contains(address) ? 0 : abi::kNoRank;
  const auto found = std::ranges::find_if(cluster->shared, [&](const SharedMemory* shared) {
    return shared && shared->contains(address);
  });
  return found == cluster->shared.end() ? abi::kNoRank : found - cluster->shared.begin();
}

std::byte* map_shared_address(Engine& engine, const std::byte* address, unsigned rank,
                              CodeSite site) {
  const Cluster& cluster = get_cluster(engine.device.get_block());
  const unsigned owner = find_shared_rank(engine.device.get_block(), address);
  if (owner == abi::kNoRank || rank >= cluster.blocks.size()) {
    fail_run(engine, [&] {
      return describe_invalid_mapping(engine.context, address, rank, cluster.blocks.size(), site);
    });
  }
  return cluster.shared[rank]->range.begin() + (address - cluster.shared[owner]->range.begin());
}

}  // namespace ring::sim
