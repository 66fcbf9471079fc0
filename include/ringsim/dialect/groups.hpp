// Cooperative groups: the grid, the block, tiles of up to a warp, and coalesced groups.
#pragma once

#include <ringsim/dialect/device.hpp>

namespace ring::dialect {

/// The lowest `count` lanes of a warp.
RINGSIM_INLINE constexpr unsigned make_low_mask(unsigned count) {
  return count >= 32 ? ~0U : (1U << count) - 1;
}

/// Shuffles a trivially copyable value, 8 bytes at a time.
template <class T>
RINGSIM_INLINE T shuffle_object(abi::WarpOp op, unsigned mask, T value, int argument, int width) {
  static_assert(sizeof(T) <= 32, "a collective of cooperative groups takes at most 32 bytes");
  if constexpr (sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8) {
    return shuffle(op, mask, value, argument, width);
  } else {
    abi::Word words[(sizeof(T) + 7) / 8] = {};
    __builtin_memcpy(words, &value, sizeof(T));
    for (abi::Word& word : words)
      word = ring::dialect::run_warp_operation(op, mask, word, argument, width);
    __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
    return value;
  }
}

/// A subset of the lanes of the caller's warp, ranked in lane order.
class LaneGroup {
 public:
  RINGSIM_INLINE LaneGroup(unsigned mask, unsigned group_rank, unsigned group_count)
      : mask_(mask), group_rank_(group_rank), group_count_(group_count) {}

  friend RINGSIM_INLINE unsigned get_lane_mask(const LaneGroup& group) { return group.mask_; }
  RINGSIM_INLINE unsigned num_threads() const { return __popc(mask_); }
  RINGSIM_INLINE unsigned size() const { return num_threads(); }
  RINGSIM_INLINE unsigned thread_rank() const {
    return __popc(mask_ & make_low_mask(get_lane_index()));
  }
  RINGSIM_INLINE unsigned meta_group_rank() const { return group_rank_; }
  RINGSIM_INLINE unsigned meta_group_size() const { return group_count_; }

  RINGSIM_INLINE void sync(abi::BarrierLocation = {}) const { __syncwarp(mask_); }

  RINGSIM_INLINE int any(int predicate) const { return __any_sync(mask_, predicate); }
  RINGSIM_INLINE int all(int predicate) const { return __all_sync(mask_, predicate); }
  RINGSIM_INLINE unsigned ballot(int predicate) const {
    return to_rank_mask(__ballot_sync(mask_, predicate));
  }
  template <class T>
  RINGSIM_INLINE unsigned match_any(T value) const {
    return to_rank_mask(__match_any_sync(mask_, value));
  }
  template <class T>
  RINGSIM_INLINE unsigned match_all(T value, int& predicate) const {
    return to_rank_mask(__match_all_sync(mask_, value, &predicate));
  }

  template <class T>
  RINGSIM_INLINE T shfl(T value, unsigned rank) const {
    return shuffle_object(abi::WarpOp::shuffle, mask_, value, get_lane_of_rank(rank % size()), 32);
  }
  template <class T>
  RINGSIM_INLINE T shfl_up(T value, unsigned delta) const {
    return shfl(value, delta <= thread_rank() ? thread_rank() - delta : thread_rank());
  }
  template <class T>
  RINGSIM_INLINE T shfl_down(T value, unsigned delta) const {
    return shfl(value, delta < size() - thread_rank() ? thread_rank() + delta : thread_rank());
  }

  /// The caller's tile, when the group is partitioned into tiles of `count` consecutive ranks.
  RINGSIM_INLINE LaneGroup get_tile(unsigned count) const {
    if (size() <= count) return *this;
    const unsigned index = thread_rank() / count;
    const unsigned lower_lanes = make_low_mask(get_lane_of_rank(index * count));
    const unsigned inclusive_lanes = make_low_mask(get_lane_of_rank((index + 1) * count));
    return {mask_ & inclusive_lanes & ~lower_lanes, index, (size() + count - 1) / count};
  }

 private:
  /// Returns 32 if `rank` is not less than size().
  RINGSIM_INLINE unsigned get_lane_of_rank(unsigned rank) const {
    return rank < size() ? __fns(mask_, 0, static_cast<int>(rank) + 1) : 32;
  }

  /// Converts a mask of lanes to a mask of ranks.
  RINGSIM_INLINE unsigned to_rank_mask(unsigned lanes) const {
    if (mask_ == ~0U) return lanes;
    unsigned ranks = 0;
    for (lanes &= mask_; lanes != 0; lanes &= lanes - 1) {
      ranks |= 1U << __popc(mask_ & make_low_mask(__ffs(static_cast<int>(lanes)) - 1));
    }
    return ranks;
  }

  unsigned mask_, group_rank_, group_count_;
};

/// The aligned range of `count` lanes that contains the caller. `count` is a power of two.
RINGSIM_INLINE unsigned get_aligned_lane_mask(unsigned count) {
  return make_low_mask(count) << (get_lane_index() & ~(count - 1));
}

/// Constructs the block or grid of the caller. As in CUDA, they have no default constructor.
struct CurrentGroup {};

}  // namespace ring::dialect

namespace cooperative_groups {

class thread_block {
 public:
  RINGSIM_INLINE explicit thread_block(ring::dialect::CurrentGroup) {}

  RINGSIM_INLINE static void sync(
      ring::abi::BarrierLocation location = ring::dialect::get_call_location()) {
    ring::dialect::sync_block(location);
  }
  RINGSIM_INLINE static unsigned thread_rank() { return ring::dialect::get_thread_rank(); }
  RINGSIM_INLINE static unsigned num_threads() { return ring::dialect::get_block_thread_count(); }
  RINGSIM_INLINE static unsigned size() { return num_threads(); }
  RINGSIM_INLINE static dim3 group_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
  RINGSIM_INLINE static dim3 thread_index() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
  RINGSIM_INLINE static dim3 dim_threads() { return {blockDim.x, blockDim.y, blockDim.z}; }
  RINGSIM_INLINE static dim3 group_dim() { return dim_threads(); }

  RINGSIM_REFUSED("split barriers") static void barrier_arrive();
};

class grid_group {
 public:
  RINGSIM_INLINE explicit grid_group(ring::dialect::CurrentGroup) {}

  RINGSIM_INLINE static bool is_valid() { return ringsim_is_cooperative(); }
  RINGSIM_INLINE static void sync(
      ring::abi::BarrierLocation location = ring::dialect::get_call_location()) {
    ringsim_grid_barrier(location);
  }
  RINGSIM_INLINE static unsigned long long block_rank() {
    return blockIdx.x + gridDim.x * (blockIdx.y + 1ULL * gridDim.y * blockIdx.z);
  }
  RINGSIM_INLINE static unsigned long long num_blocks() {
    return 1ULL * gridDim.x * gridDim.y * gridDim.z;
  }
  RINGSIM_INLINE static unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  RINGSIM_INLINE static unsigned long long num_threads() {
    return num_blocks() * thread_block::size();
  }
  RINGSIM_INLINE static unsigned long long size() { return num_threads(); }
  RINGSIM_INLINE static dim3 block_index() { return thread_block::group_index(); }
  RINGSIM_INLINE static dim3 dim_blocks() { return {gridDim.x, gridDim.y, gridDim.z}; }
  RINGSIM_INLINE static dim3 group_dim() { return dim_blocks(); }
  RINGSIM_INLINE static dim3 dim_threads() {
    return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
  }
  RINGSIM_INLINE static dim3 thread_index() {
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
            blockIdx.z * blockDim.z + threadIdx.z};
  }
  // Each block is a cluster of its own.
  RINGSIM_INLINE static unsigned long long cluster_rank() { return block_rank(); }
  RINGSIM_INLINE static unsigned long long num_clusters() { return num_blocks(); }
  RINGSIM_INLINE static dim3 cluster_index() { return block_index(); }
  RINGSIM_INLINE static dim3 dim_clusters() { return dim_blocks(); }

  RINGSIM_REFUSED("split barriers") static void barrier_arrive();
};

class coalesced_group : public ring::dialect::LaneGroup {
 public:
  RINGSIM_INLINE explicit coalesced_group(LaneGroup lanes) : LaneGroup(lanes) {}
};

template <unsigned kSize, class Parent = void>
class thread_block_tile;

/// Its shuffles are the warp functions with a width, and treat absent lanes in the same way.
template <unsigned kSize>
class thread_block_tile<kSize, void> : public ring::dialect::LaneGroup {
  static_assert(kSize != 0 && (kSize & (kSize - 1)) == 0, "a tile's size is a power of two");
  static_assert(kSize <= 32, "ringsim does not simulate tiles of more than 32 threads");

 public:
  RINGSIM_INLINE thread_block_tile(unsigned parent_rank, unsigned parent_size)
      : LaneGroup(ring::dialect::get_aligned_lane_mask(kSize), parent_rank / kSize,
                  (parent_size + kSize - 1) / kSize) {}

  RINGSIM_INLINE static constexpr unsigned num_threads() { return kSize; }
  RINGSIM_INLINE static constexpr unsigned size() { return kSize; }
  RINGSIM_INLINE static unsigned thread_rank() { return ring::dialect::get_thread_rank() % kSize; }

  template <class T>
  RINGSIM_INLINE T shfl(T value, int rank) const {
    return shuffle(ring::abi::WarpOp::shuffle, value, rank);
  }
  template <class T>
  RINGSIM_INLINE T shfl_up(T value, unsigned delta) const {
    return shuffle(ring::abi::WarpOp::shuffle_up, value, delta);
  }
  template <class T>
  RINGSIM_INLINE T shfl_down(T value, unsigned delta) const {
    return shuffle(ring::abi::WarpOp::shuffle_down, value, delta);
  }
  template <class T>
  RINGSIM_INLINE T shfl_xor(T value, unsigned lane_mask) const {
    return shuffle(ring::abi::WarpOp::shuffle_xor, value, lane_mask);
  }

 private:
  template <class T>
  RINGSIM_INLINE T shuffle(ring::abi::WarpOp op, T value, int argument) const {
    return ring::dialect::shuffle_object(op, get_lane_mask(*this), value, argument, kSize);
  }
};

template <unsigned kSize, class Parent>
class thread_block_tile : public thread_block_tile<kSize> {
 public:
  using thread_block_tile<kSize>::thread_block_tile;
};

/// A group whose kind is known at run time.
class thread_group {
 public:
  RINGSIM_INLINE thread_group(const grid_group&) : kind_(Kind::grid) {}
  RINGSIM_INLINE thread_group(const thread_block&) : kind_(Kind::block) {}
  RINGSIM_INLINE thread_group(const ring::dialect::LaneGroup& lanes)
      : kind_(Kind::lanes), lanes_(lanes) {}

  RINGSIM_INLINE void sync(
      ring::abi::BarrierLocation location = ring::dialect::get_call_location()) const {
    if (kind_ == Kind::lanes) return lanes_.sync();
    return kind_ == Kind::block ? thread_block::sync(location) : grid_group::sync(location);
  }
  RINGSIM_INLINE unsigned long long thread_rank() const {
    if (kind_ == Kind::lanes) return lanes_.thread_rank();
    return kind_ == Kind::block ? thread_block::thread_rank() : grid_group::thread_rank();
  }
  RINGSIM_INLINE unsigned long long num_threads() const {
    if (kind_ == Kind::lanes) return lanes_.size();
    return kind_ == Kind::block ? thread_block::size() : grid_group::size();
  }
  RINGSIM_INLINE unsigned long long size() const { return num_threads(); }

  /// The caller's tile of `count` threads. The last tile of a block may be partial.
  RINGSIM_INLINE ring::dialect::LaneGroup get_tile(unsigned count) const {
    assert(count != 0 && count <= 32 && (count & (count - 1)) == 0 &&
           "a tile's size is a power of two, at most 32");
    if (kind_ == Kind::lanes) return lanes_.get_tile(count);
    const unsigned rank = thread_block::thread_rank(), thread_count = thread_block::size();
    const unsigned existing_lanes = ring::dialect::make_low_mask(thread_count - rank / 32 * 32);
    return {ring::dialect::get_aligned_lane_mask(count) & existing_lanes, rank / count,
            (thread_count + count - 1) / count};
  }

 private:
  enum class Kind { grid, block, lanes };

  Kind kind_;
  ring::dialect::LaneGroup lanes_{0, 0, 1};
};

RINGSIM_INLINE grid_group this_grid() { return grid_group(ring::dialect::CurrentGroup{}); }
RINGSIM_INLINE thread_block this_thread_block() {
  return thread_block(ring::dialect::CurrentGroup{});
}
RINGSIM_INLINE thread_block_tile<1> this_thread() { return {0, 1}; }
RINGSIM_INLINE coalesced_group
coalesced_threads(ring::abi::BarrierLocation location = ring::dialect::get_call_location()) {
  return coalesced_group({ring::dialect::get_active_mask(location), 0, 1});
}

// clang-format off
template <unsigned kSize, class Parent>
  requires(kSize <= 32)
RINGSIM_INLINE thread_block_tile<kSize, Parent> tiled_partition(const Parent& parent) {
  if constexpr (!__is_same(Parent, thread_block)) {
    static_assert(kSize < Parent::size(), "the parent must be a thread_block or a larger tile");
  }
  return {parent.thread_rank(), parent.size()};
}
template <unsigned kSize, class Parent>
  requires(kSize > 32)
RINGSIM_REFUSED("tiles of more than 32 threads") thread_block_tile<32> tiled_partition(const Parent&);
// clang-format on

RINGSIM_INLINE thread_group tiled_partition(const thread_group& parent, unsigned count) {
  return parent.get_tile(count);
}
RINGSIM_INLINE coalesced_group tiled_partition(const coalesced_group& parent, unsigned count) {
  return coalesced_group(thread_group(parent).get_tile(count));
}

RINGSIM_INLINE coalesced_group binary_partition(const ring::dialect::LaneGroup& parent,
                                                bool predicate) {
  const unsigned true_lanes = __ballot_sync(get_lane_mask(parent), predicate);
  const unsigned false_lanes = __ballot_sync(get_lane_mask(parent), !predicate);
  if (true_lanes == 0 || false_lanes == 0) return coalesced_group({true_lanes | false_lanes, 0, 1});
  return coalesced_group({predicate ? true_lanes : false_lanes, predicate, 2});
}

/// Groups are ranked by their first lanes.
template <class Label>
RINGSIM_INLINE coalesced_group labeled_partition(const ring::dialect::LaneGroup& parent,
                                                 Label label) {
  static_assert(std::is_integral_v<Label> || std::is_pointer_v<Label>,
                "a label must be an integer or a pointer");
  using ring::dialect::make_low_mask;
  const unsigned lanes = ring::dialect::run_collective(
      ring::abi::WarpOp::match_any, get_lane_mask(parent), ring::dialect::to_word(label));
  const unsigned first_lane = __ffs(static_cast<int>(lanes)) - 1;
  const unsigned first_lanes =
      __ballot_sync(get_lane_mask(parent), ring::dialect::get_lane_index() == first_lane);
  return coalesced_group({lanes,
                          static_cast<unsigned>(__popc(first_lanes & make_low_mask(first_lane))),
                          static_cast<unsigned>(__popc(first_lanes))});
}

template <class Group>
RINGSIM_INLINE void sync(const Group& group,
                         ring::abi::BarrierLocation location = ring::dialect::get_call_location()) {
  group.sync(location);
}
template <class Group>
RINGSIM_INLINE auto thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
RINGSIM_INLINE auto group_size(const Group& group) {
  return group.size();
}

/// CUDA may select any thread. This selects rank 0.
template <class Group, class Function, class... Arguments>
RINGSIM_INLINE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}
template <class Group, class Function, class... Arguments>
RINGSIM_INLINE auto invoke_one_broadcast(const Group& group, Function&& function,
                                         Arguments&&... arguments) {
  decltype(group.shfl(function(static_cast<Arguments&&>(arguments)...), 0)) result{};
  if (group.thread_rank() == 0) result = function(static_cast<Arguments&&>(arguments)...);
  return group.shfl(result, 0);
}

class RINGSIM_REFUSED("thread block clusters") cluster_group;
RINGSIM_REFUSED("thread block clusters") thread_block this_cluster();

}  // namespace cooperative_groups
