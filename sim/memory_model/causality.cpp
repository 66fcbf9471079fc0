#include "sim/memory_model/causality.hpp"

#include <bit>
#include <limits>

namespace ring::sim {
namespace {

enum class Group { thread, warp, block, grid };

constexpr VectorClock::Key make_key(Group group, ThreadId first) {
  return VectorClock::Key{first} << 2 | static_cast<unsigned>(group);
}

constexpr ThreadId get_warp_id(ThreadId thread) { return thread & ~(kWarpSize - 1); }
constexpr std::array kScopes{Scope::block, Scope::device, Scope::system};

void assign_up_to(Scope widest, ScopedClocks& clocks, const VectorClock& clock) {
  for (const Scope scope : kScopes)
    if (scope <= widest) clocks[scope] = clock;
}

void add_to_release(const Actor& actor, const ScopedClocks& clocks, Release& release) {
  if (!is_host_thread(actor.id) && !clocks[Scope::block].empty()) {
    release.by_block.join({actor.block->first, clocks[Scope::block]});
    release.device.join(clocks[Scope::device]);
  }
  release.system.join(clocks[Scope::system]);
}

ScopedClocks& get_observed_clocks(ThreadClocks& thread, const void* address) {
  constexpr std::size_t kMaxAddresses = 32;
  auto& entries = thread.observed_by_address;
  const auto entry = std::ranges::find(entries, address, &ThreadClocks::ObservedRelease::address);
  if (entry != entries.end()) return entry->clocks;
  if (entries.size() == kMaxAddresses) entries.erase(entries.begin());
  return entries.emplace_back(address).clocks;
}

}  // namespace

Causality::Causality() {
  GridClocks& grid = grids_.emplace_back();
  grid.end = kWarpSize;
  grid.block_shift = std::countr_zero(kWarpSize);
}

bool Causality::happens_before(Epoch earlier, const Actor& actor) const {
  if (earlier.time < global_watermark_ || earlier.thread == actor.id) return true;
  const BlockClocks& block = *actor.block;
  if (block.contains(earlier.thread)) {
    if (earlier.time < block.barrier) return true;
    if (get_warp_id(earlier.thread) == get_warp_id(actor.id) &&
        earlier.time < block.warp_barriers[(actor.id - block.first) / kWarpSize])
      return true;
  }
  if (earlier.time < block.grid->barrier && block.grid->contains(earlier.thread)) return true;
  return covers(actor.thread->clock, earlier) || covers(block.clock, earlier);
}

bool Causality::covers(const VectorClock& clock, Epoch epoch) const {
  if (clock.empty()) return false;
  const auto covers_group = [&](Group group, ThreadId first) {
    return epoch.time < clock.at(make_key(group, first));
  };
  if (covers_group(Group::thread, epoch.thread)) return true;
  const GridClocks& grid = get_grid(epoch.thread);
  return covers_group(Group::block, grid.get_first_thread(grid.get_block_index(epoch.thread))) ||
         covers_group(Group::warp, get_warp_id(epoch.thread)) ||
         covers_group(Group::grid, grid.first);
}

Scope Causality::get_common_scope(const Actor& actor, ThreadId other) {
  if (actor.id == other) return Scope::thread;
  if (actor.block->contains(other)) return Scope::block;
  return is_host_thread(std::min(actor.id, other)) ? Scope::system : Scope::device;
}

const GridClocks& Causality::get_grid(ThreadId thread) const {
  if (grids_.back().contains(thread)) return grids_.back();
  return *std::ranges::upper_bound(grids_, thread, {}, &GridClocks::end);
}

GridClocks* Causality::add_grid(std::uint64_t block_count, unsigned block_size) {
  const unsigned shift = std::bit_width(std::max(block_size, kWarpSize) - 1);
  const ThreadId first = grids_.back().end;
  if (block_count > (std::numeric_limits<ThreadId>::max() - first) >> shift) return nullptr;

  GridClocks& grid = grids_.emplace_back();
  grid.first = first;
  grid.block_shift = shift;
  grid.end = grid.get_first_thread(block_count);
  return &grid;
}

GridClocks* Causality::begin_grid(std::uint64_t block_count, unsigned block_size) {
  GridClocks* grid = add_grid(block_count, block_size);
  if (!grid) return nullptr;
  if (running_grid_count_++ == 0) {
    global_watermark_ = ++now_;
  } else {
    grid->clock = take_snapshot(host_);
  }
  return grid;
}

VectorClock Causality::end_grid(GridClocks& grid) {
  VectorClock clock = std::exchange(grid.pending_clock, {});
  clock.join({make_key(Group::grid, grid.first), ++now_});
  grid.clock = {};
  grid.last_release_times = {};
  return clock;
}

void Causality::join_grid(GridClocks& grid) {
  acquire_clock(host_, end_grid(grid));
  if (--running_grid_count_ > 0) return;
  global_watermark_ = now_;
  host_.thread->clock = device_fence_clock_ = system_fence_clock_ = {};
}

void Causality::begin_block(BlockClocks& block, GridClocks& grid, std::size_t block_index,
                            unsigned size) {
  block.first = grid.get_first_thread(block_index);
  block.size = size;
  block.grid = &grid;
  block.barrier = block.last_release = 0;
  block.clock = grid.clock;
  block.warp_barriers = {};
  block.dependencies = {};
  block.incomplete_writes.clear();
  if (block_index >= grid.last_release_times.size())
    grid.last_release_times.resize(block_index + 1, std::numeric_limits<LogicalTime>::max());
}

void Causality::end_block(BlockClocks& block) {
  merge_thread_clocks(block);
  arrive_at_grid_barrier(block);
  block.clock = block.fence_clock = block.strong_clock = {};
  GridClocks& grid = *block.grid;
  grid.last_release_times[grid.get_block_index(block.first)] =
      std::max(block.last_release, grid.barrier);
}

void Causality::end_thread(BlockClocks& block, ThreadClocks& thread) {
  if (!std::exchange(thread.has_clock_state, false)) return;
  block.pending_clock.join(std::exchange(thread.clock, {}));
  for (const VectorClock& clock : thread.observed.clocks) block.pending_strong_clock.join(clock);
  thread.fenced = thread.observed = {};
  thread.observed_by_address.clear();
  thread.released.reset();
}

void Causality::merge_thread_clocks(BlockClocks& block) {
  for (ThreadClocks* thread : block.threads_with_clocks) {
    block.clock.join(std::exchange(thread->clock, {}));
    for (const VectorClock& clock : thread->observed.clocks) block.strong_clock.join(clock);
    thread->is_listed = false;
  }
  block.threads_with_clocks.clear();
  if (!block.pending_strong_clock.empty())
    block.strong_clock.join(std::exchange(block.pending_strong_clock, {}));
  if (!block.pending_clock.empty()) block.clock.join(std::exchange(block.pending_clock, {}));
}

void Causality::complete_block_barrier(BlockClocks& block) {
  merge_thread_clocks(block);
  block.barrier = ++now_;
}

void Causality::complete_warp_barrier(std::span<const Actor> lanes, bool is_whole_warp) {
  BlockClocks& block = *lanes.front().block;
  block.last_release = ++now_;
  VectorClock clock;
  for (const Actor& lane : lanes) {
    clock.join(lane.thread->clock);
    if (!is_whole_warp) clock.join({make_key(Group::thread, lane.id), now_});
  }
  if (is_whole_warp) block.warp_barriers[(lanes.front().id - block.first) / kWarpSize] = now_;
  for (const Actor& lane : lanes) acquire_clock(lane, clock);
}

void Causality::complete_grid_barrier(GridClocks& grid) {
  grid.barrier = ++now_;
  grid.clock.join(grid.pending_clock);
  grid.clock.join({make_key(Group::grid, grid.first), now_});
}

void Causality::add_clock_state(const Actor& actor) {
  ThreadClocks& thread = *actor.thread;
  thread.has_clock_state = true;
  if (!std::exchange(thread.is_listed, true)) actor.block->threads_with_clocks.push_back(&thread);
}

void Causality::acquire_clock(const Actor& actor, const VectorClock& clock) {
  if (clock.empty()) return;
  actor.thread->clock.join(clock);
  add_clock_state(actor);
}

VectorClock Causality::take_snapshot(const Actor& actor) {
  BlockClocks& block = *actor.block;
  block.last_release = ++now_;
  VectorClock clock{make_key(Group::thread, actor.id), now_};
  if (block.barrier) clock.join({make_key(Group::block, block.first), block.barrier});
  const LogicalTime warp_barrier = block.warp_barriers[(actor.id - block.first) / kWarpSize];
  if (warp_barrier > block.barrier)
    clock.join({make_key(Group::warp, get_warp_id(actor.id)), warp_barrier});
  clock.join(block.clock);
  clock.join(actor.thread->clock);
  return clock;
}

void Causality::apply_fence(const Actor& actor, Order order, Scope scope) {
  if (scope == Scope::thread) return;
  ThreadClocks& thread = *actor.thread;
  if (is_acquire(order))
    for (const Scope inner : kScopes)
      if (inner <= scope) acquire_clock(actor, std::exchange(thread.observed[inner], {}));
  if (!is_release(order)) return;

  // The device's fences at device and system scope all synchronize. The host is only in the latter.
  const bool has_device_scope = scope > Scope::block && !is_host_thread(actor.id);
  const bool is_seq_cst = order == Order::seq_cst;
  if (is_seq_cst) {
    acquire_clock(actor, actor.block->fence_clock);
    if (has_device_scope) acquire_clock(actor, device_fence_clock_);
    if (scope == Scope::system) acquire_clock(actor, system_fence_clock_);
  }
  const VectorClock clock = take_snapshot(actor);
  assign_up_to(scope, thread.fenced, clock);
  thread.has_clock_state = true;
  if (is_seq_cst) {
    actor.block->fence_clock = clock;
    if (has_device_scope) device_fence_clock_ = clock;
    if (scope == Scope::system) system_fence_clock_ = clock;
  }
}

void Causality::observe_release(const Actor& actor, const void* address, abi::Mode mode,
                                const Release& release) {
  const auto observe_clock = [&](Scope required_scope, const VectorClock& clock) {
    if (is_acquire(mode.order) && mode.scope >= required_scope) return acquire_clock(actor, clock);
    actor.thread->observed[required_scope].join(clock);
    get_observed_clocks(*actor.thread, address)[required_scope].join(clock);
    add_clock_state(actor);
  };
  observe_clock(Scope::system, release.system);
  if (is_host_thread(actor.id)) return;
  observe_clock(Scope::device, release.device);
  observe_clock(Scope::block, release.by_block.at(actor.block->first));
}

void Causality::acquire_earlier_reads(const Actor& actor, const void* address, Scope scope) {
  auto& entries = actor.thread->observed_by_address;
  const auto entry = std::ranges::find(entries, address, &ThreadClocks::ObservedRelease::address);
  if (entry == entries.end()) return;
  for (const Scope inner : kScopes)
    if (inner <= scope) acquire_clock(actor, std::exchange(entry->clocks[inner], {}));
}

void Causality::publish_clocks(const Actor& actor, const void* address, Order order, Scope scope,
                               Release& release) {
  ThreadClocks& thread = *actor.thread;
  if (is_release(order) && scope > Scope::thread) {
    if (!thread.released)
      thread.released = std::make_unique<decltype(thread.released)::element_type>();
    thread.has_clock_state = true;
    ScopedClocks& clocks = (*thread.released)[address];
    assign_up_to(scope, clocks, take_snapshot(actor));
    add_to_release(actor, clocks, release);
    if (scope == Scope::system) return;
  } else if (thread.released) {
    const auto earlier = thread.released->find(address);
    if (earlier != thread.released->end()) add_to_release(actor, earlier->second, release);
  }
  add_to_release(actor, thread.fenced, release);
}

}  // namespace ring::sim
