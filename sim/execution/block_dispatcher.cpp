#include "sim/execution/block_dispatcher.hpp"

#include <algorithm>

#include "sim/execution/engine.hpp"

namespace ring::sim {

BlockDispatcher::BlockDispatcher(Engine& engine)
    : engine_(engine),
      target_runnable_thread_count_(engine.scheduler->get_target_runnable_thread_count()) {}

void BlockDispatcher::launch_grid(const Launch& launch, LoadedModule& module) {
  Residency& residency = engine_.device.residency;
  engine_.race_checker.flush(engine_.device.host.log);
  if (!engine_.model.causality.is_device_idle()) engine_.device.depends_on_schedule = true;
  Grid candidate = residency.make_grid(launch, module);
  candidate.clocks =
      engine_.model.causality.begin_grid(candidate.block_count, launch.shape.block.volume());
  start_grid(std::move(candidate));
}

Grid& BlockDispatcher::start_grid(Grid candidate) {
  candidate.launch_time = engine_.model.causality.get_time();
  if (!candidate.clocks)
    throw_launch_error(
        candidate.launch,
        "one schedule can run at most 2^32 threads, counting each block as a power of two");
  Grid& grid = engine_.device.residency.add_grid(std::move(candidate));
  if (grid.launch.resident || grid.launch.shape.cooperative)
    while (grid.started_count < grid.block_count) start_block(grid);
  start_blocks();
  return grid;
}

void BlockDispatcher::join_grid(Grid& grid) {
  if (!grid.has_ended()) {
    if (engine_.device.is_observed()) emit_event(engine_, {Event::Kind::join});
    joined_grid_ = &grid;
    engine_.dispatcher.block_host("the end of " + grid.launch.name);
    joined_grid_ = nullptr;
  }
  if (std::exchange(grid.is_joined, true)) return;
  engine_.model.causality.join_grid(*grid.clocks);
  release_grid_storage(grid);
}

void BlockDispatcher::release_grid_storage(Grid& grid) {
  grid.free_shared_memory.clear();
  grid.thread_indices = {};
  grid.start_order = {};
}

bool BlockDispatcher::poll_grid(const Grid& grid) {
  engine_.device.depends_on_schedule = true;
  if (!grid.has_ended()) engine_.dispatcher.yield();
  std::erase(polled_grids_, &grid);
  if (!grid.has_ended()) polled_grids_.push_back(&grid);
  return !grid.has_ended();
}

bool BlockDispatcher::has_polled_grid_ended() const {
  return std::ranges::any_of(polled_grids_, &Grid::has_ended);
}

/// One step of a Fisher-Yates shuffle.
std::uint64_t BlockDispatcher::choose_block_index(Grid& grid) {
  const bool starts_at_once =
      grid.launch.resident || grid.launch.shape.cooperative ||
      (grid.block_count <= grid.capacity &&
       engine_.device.residency.get_blocks().size() == grid.started_count &&
       grid.block_count * grid.thread_indices.size() <= target_runnable_thread_count_);
  if (engine_.device.options.limits.block_order == BlockOrder::index ||
      (starts_at_once && grid.start_order.empty()))
    return grid.started_count;
  const auto get_entry = [&](std::uint64_t position) -> std::uint64_t& {
    return grid.start_order.try_emplace(position, position).first->second;
  };
  const unsigned option = engine_.dispatcher.choose_option(
      ChoicePoint::Kind::block_order, static_cast<unsigned>(grid.block_count - grid.started_count));
  return std::exchange(get_entry(grid.started_count + option), get_entry(grid.started_count));
}

void BlockDispatcher::start_block(Grid& grid) {
  const std::uint64_t block_index = choose_block_index(grid);
  Block& block = engine_.device.residency.add_block(grid, block_index);
  Causality::begin_block(block.clocks, *grid.clocks, block_index, block.live_count);
  block.first = block.clocks.first;
  for (unsigned warp = 0; warp < block.warp_count; ++warp)
    engine_.dispatcher.wake_lanes(block, warp, block.warp_records[warp].live);
}

void BlockDispatcher::end_block(Block& block) {
  Grid& grid = *block.grid;
  Causality::end_block(block.clocks);
  engine_.device.residency.remove_block(block);
  if (!grid.has_ended()) return;
  if (engine_.program) engine_.program->on_grid_end(grid);
  if (&grid == joined_grid_) engine_.dispatcher.wake_thread(engine_.device.host, 0);
  if (std::ranges::contains(polled_grids_, &grid)) engine_.parking_lot.wake_host();
}

Grid* BlockDispatcher::find_startable_grid(bool requires_no_resident_block) const {
  const Residency& residency = engine_.device.residency;
  for (Grid* grid : residency.get_pending_grids())
    if (residency.has_capacity_for(*grid) &&
        (!requires_no_resident_block || grid->started_count == grid->ended_count))
      return grid;
  return nullptr;
}

bool BlockDispatcher::needs_more_blocks() const {
  const Grid* grid = find_startable_grid();
  if (!grid) return false;
  // At least two blocks of any size run concurrently, and at least one of every grid.
  const auto target =
      std::max<std::uint64_t>(target_runnable_thread_count_, 2 * grid->thread_indices.size());
  return engine_.dispatcher.get_runnable_thread_count() < target || find_startable_grid(true);
}

bool BlockDispatcher::is_polling_for_pending_blocks() const {
  constexpr std::uint64_t kMaxFailedPollsPerThread = 64;
  return engine_.device.counters.failed_poll_count - failed_poll_count_at_start_ >
             kMaxFailedPollsPerThread * engine_.dispatcher.get_runnable_thread_count() &&
         can_start_block();
}

void BlockDispatcher::start_blocks() {
  while (needs_more_blocks()) {
    Grid* grid = find_startable_grid(true);
    start_block(grid ? *grid : *find_startable_grid());
    failed_poll_count_at_start_ = engine_.device.counters.failed_poll_count;
  }
}

void BlockDispatcher::double_resident_blocks() {
  for (std::size_t count = engine_.device.residency.get_blocks().size(); count > 0; --count)
    if (Grid* grid = find_startable_grid()) start_block(*grid);
  failed_poll_count_at_start_ = engine_.device.counters.failed_poll_count;
}

}  // namespace ring::sim
