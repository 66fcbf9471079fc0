#include "sim/state/residency.hpp"

#include <algorithm>
#include <format>

#include "sim/fiber/invariant.hpp"

namespace ring::sim {
namespace {

constexpr std::size_t kMaxStaticSharedBytes = std::size_t{48} << 10;
constexpr std::size_t kReservedSharedBytesPerBlock = 1024;

/// Successive blocks and runs reuse the thread records, which are costly to construct.
std::vector<std::unique_ptr<Block>> free_blocks;

void validate_shape(const Launch& launch, const KernelEntry& entry) {
  const auto format_extent = [](Extent e) { return std::format("{} x {} x {}", e.x, e.y, e.z); };
  const Extent grid = launch.shape.grid;
  const Extent block = launch.shape.block;
  if (std::min({grid.x, grid.y, grid.z, block.x, block.y, block.z}) == 0)
    throw_launch_error(
        launch,
        std::format("the grid is {} and the block is {}; every dimension must be at least 1",
                    format_extent(grid), format_extent(block)));
  if (block.x > 1024 || block.y > 1024 || block.z > 64 || block.volume() > 1024)
    throw_launch_error(
        launch,
        std::format("a block of {} threads is too large; the limits are 1024 in all, and 64 in z",
                    format_extent(block)));
  if (const auto bound = entry.max_threads_per_block; bound && block.volume() > *bound)
    throw_launch_error(launch, std::format("the block has {} threads, and __launch_bounds__ at {} "
                                           "allows at most {}",
                                           block.volume(), to_text(entry.where), *bound));
  if (grid.x >= 1U << 31 || grid.y > 65535 || grid.z > 65535)
    throw_launch_error(launch, std::format("a grid of {} blocks is too large; the limits are "
                                           "2147483647 in x, and 65535 in y and z",
                                           format_extent(grid)));
}

abi::Index delinearize_index(std::uint64_t linear, Extent extent) {
  return {static_cast<unsigned>(linear % extent.x),
          static_cast<unsigned>(linear / extent.x % extent.y),
          static_cast<unsigned>(linear / extent.x / extent.y)};
}

}  // namespace

void throw_launch_error(const Launch& launch, const std::string& reason) {
  throw Error(std::format("cannot launch {}: {}", launch.name, reason));
}

unsigned compute_occupancy(const DeviceLimits& limits, std::uint64_t thread_count,
                           std::size_t shared_bytes) {
  const std::uint64_t warp_count = (thread_count + kWarpSize - 1) / kWarpSize;
  return std::min<std::uint64_t>(
      {limits.blocks_per_multiprocessor,
       limits.threads_per_multiprocessor / (warp_count * kWarpSize),
       limits.shared_bytes_per_multiprocessor / (shared_bytes + kReservedSharedBytesPerBlock)});
}

void Block::reset_threads(unsigned thread_count) {
  warp_count = (thread_count + kWarpSize - 1) / kWarpSize;
  threads.resize(std::max<std::size_t>(threads.size(), thread_count));
  if (warp_records.size() < warp_count) warp_records.resize(warp_count);
  for (unsigned w = 0; w < warp_count; ++w) {
    Warp& warp = warp_records[w];
    RINGSIM_ASSERT(warp.live == 0 && warp.parked == 0 && warp.collective_count == 0);
    warp.existing = warp.live =
        ~0U >> (kWarpSize - std::min(kWarpSize, thread_count - w * kWarpSize));
    warp.started = 0;
  }
  live_count = thread_count;
  barrier = {.pending_count = thread_count};
  last_reads_from = {};
}

Residency::~Residency() {
  // The blocks of a failed run are still resident, and their state is arbitrary.
  for (auto& block : blocks_) {
    *block = {};
    free_blocks.push_back(std::move(block));
  }
}

std::uint64_t Residency::compute_capacity(const Launch& launch,
                                          std::size_t static_shared_bytes) const {
  const std::size_t max_shared_bytes =
      limits_.shared_bytes_per_multiprocessor - kReservedSharedBytesPerBlock;
  if (static_shared_bytes > kMaxStaticSharedBytes)
    throw_launch_error(
        launch, std::format("it declares {} bytes of __shared__ variables, and the limit is {}",
                            static_shared_bytes, kMaxStaticSharedBytes));
  const std::size_t shared_bytes = static_shared_bytes + launch.shape.shared_bytes;
  if (launch.shape.shared_bytes > max_shared_bytes || shared_bytes > max_shared_bytes)
    throw_launch_error(launch,
                       std::format("it needs {} bytes of shared memory, and a block may have {}",
                                   shared_bytes, max_shared_bytes));

  std::uint64_t capacity = std::uint64_t{limits_.multiprocessors} *
                           compute_occupancy(limits_, launch.shape.block.volume(), shared_bytes);
  if (limits_.resident_blocks != 0)
    capacity = std::min<std::uint64_t>(capacity, limits_.resident_blocks);
  if (capacity == 0)
    throw_launch_error(
        launch,
        std::format("a block of {} threads does not fit on a device with {} multiprocessors "
                    "of {} threads and {} blocks each",
                    launch.shape.block.volume(), limits_.multiprocessors,
                    limits_.threads_per_multiprocessor, limits_.blocks_per_multiprocessor));
  return capacity;
}

Grid Residency::make_grid(const Launch& launch, LoadedModule& module) const {
  if (module.module) validate_shape(launch, module.module->get_entry(launch.kernel));
  const LoadedModule::Kernel& kernel = module.get_kernel(launch.kernel);
  Grid grid{.launch = launch, .module = &module, .entry = kernel.entry, .kernel_code = kernel.code};
  grid.block_count = launch.shape.grid.volume();
  grid.capacity = compute_capacity(launch, kernel.static_shared_bytes);
  const std::uint64_t available = (kFullOccupancy - occupancy_) / get_block_occupancy(grid);
  if ((launch.resident || launch.shape.cooperative) && grid.block_count > available)
    throw_launch_error(
        launch,
        std::format("all its {} blocks must be resident at once, and the device has room for {}",
                    grid.block_count, available));

  const Extent extent = launch.shape.block;
  grid.thread_indices.reserve(extent.volume());
  for (unsigned z = 0; z < extent.z; ++z)
    for (unsigned y = 0; y < extent.y; ++y)
      for (unsigned x = 0; x < extent.x; ++x)
        grid.thread_indices.push_back({x, y, z, (z * extent.y + y) * extent.x});
  return grid;
}

Grid& Residency::add_grid(Grid grid) {
  Grid& added = grids_.emplace_back(std::move(grid));
  for (auto& argument : added.launch.arguments) added.arguments.push_back(argument.data());
  pending_grids_.push_back(&added);
  return added;
}

Block& Residency::add_block(Grid& grid, std::uint64_t block_index) {
  RINGSIM_ASSERT(has_capacity_for(grid) && grid.started_count < grid.block_count);
  if (grid.free_shared_memory.empty() && grid.module->thread_local_bytes != 0)
    grid.free_shared_memory.push_back(
        std::make_unique<SharedMemory>(*grid.module, grid.launch.shape.shared_bytes));
  if (free_blocks.empty()) free_blocks.push_back(std::make_unique<Block>());
  Block& block = *blocks_.emplace_back(std::move(free_blocks.back()));
  free_blocks.pop_back();
  if (!grid.free_shared_memory.empty()) {
    block.shared = std::move(grid.free_shared_memory.back());
    grid.free_shared_memory.pop_back();
  }

  block.reset_threads(grid.thread_indices.size());
  block.grid = &grid;
  block.thread_indices = grid.thread_indices.data();
  block.index = delinearize_index(block_index, grid.launch.shape.grid);
  block.resident_index = blocks_.size() - 1;
  occupancy_ += get_block_occupancy(grid);
  thread_count_ += grid.thread_indices.size();
  peak_thread_count_ = std::max(peak_thread_count_, thread_count_);
  if (++grid.started_count == grid.block_count) std::erase(pending_grids_, &grid);
  return block;
}

void Residency::remove_block(Block& block) {
  RINGSIM_ASSERT(block.live_count == 0 && blocks_[block.resident_index].get() == &block);
  Grid& grid = *block.grid;
  block.log.clear();
  block.ptx.reset();
  if (block.shared) {
    block.shared->invalidate_shadows();
    grid.free_shared_memory.push_back(std::move(block.shared));
  }
  occupancy_ -= get_block_occupancy(grid);
  thread_count_ -= block.clocks.size;
  ++grid.ended_count;

  blocks_.back()->resident_index = block.resident_index;
  std::swap(blocks_[block.resident_index], blocks_.back());
  free_blocks.push_back(std::move(blocks_.back()));
  blocks_.pop_back();
}

std::vector<Block*> Residency::get_blocks_by_id() const {
  std::vector<Block*> blocks;
  blocks.reserve(blocks_.size());
  for (const auto& block : blocks_) blocks.push_back(block.get());
  std::ranges::sort(blocks, {}, &Block::first);
  return blocks;
}

std::size_t Residency::get_launch_index(ThreadId thread) const {
  return std::ranges::upper_bound(grids_, thread, {},
                                  [](const Grid& grid) { return grid.clocks->end; }) -
         grids_.begin();
}

}  // namespace ring::sim
