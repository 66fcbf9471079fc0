// The simulator's entry points that only translated PTX calls. Addresses are generic.
#pragma once

#include <ringsim/dialect/abi.hpp>

namespace ring::abi {

/// Identifies the load that makes a value suspect, and is 0 for a sound value. nvcc adds loads and
/// copies bytes that the source never uses, so the load is a finding only once its value is used.
using Origin = unsigned;
/// Origins from this one on are speculative loads that race. The others read undefined bytes.
inline constexpr Origin kFirstRaceOrigin = 1U << 20;
inline constexpr Origin kOriginLimit = 2 * kFirstRaceOrigin;

enum class NamedBarrierOperation : unsigned char { arrive, synchronize, reduce };
enum class CopyGroup : unsigned char { copy, bulk, bulk_read };

/// The thread count of a named barrier that waits for all threads that have not exited.
inline constexpr unsigned kWholeBlock = ~0U;
/// The result of ringsim_get_shared_rank for an address outside the cluster's shared memory.
inline constexpr unsigned kNoRank = ~0U;

}  // namespace ring::abi

#pragma GCC visibility push(default)
extern "C" {

// Each checks the plain access that the caller then makes.
ring::abi::Origin ringsim_read1(ring::abi::Word address);
ring::abi::Origin ringsim_read2(ring::abi::Word address);
ring::abi::Origin ringsim_read4(ring::abi::Word address);
ring::abi::Origin ringsim_read8(ring::abi::Word address);
void ringsim_write1(ring::abi::Word address);
void ringsim_write2(ring::abi::Word address);
void ringsim_write4(ring::abi::Word address);
void ringsim_write8(ring::abi::Word address);
/// For a load that the optimizer may have added. A later write does not race with it.
ring::abi::Origin ringsim_read_speculatively(ring::abi::Word address, unsigned byte_count);
/// Reports the load.
void ringsim_use_value(ring::abi::Origin origin);
/// Follows the check of a store of a suspect value. The stored bytes stay undefined. That is a
/// finding in global memory, unless `is_aggregate_copy`.
void ringsim_store_value(ring::abi::Origin origin, ring::abi::Word address, unsigned byte_count,
                         bool is_aggregate_copy);
[[noreturn]] void ringsim_fail_misaligned(ring::abi::Word address, unsigned alignment,
                                          bool is_write);
[[noreturn]] void ringsim_fail_local_overrun(long long offset, unsigned frame_bytes, bool is_write);
[[noreturn]] void ringsim_fail_division();

// Strong accesses of `count` elements of `mode.bytes` each, which take effect in one step.
void ringsim_load_vector(ring::abi::Word address, ring::abi::Word* values, unsigned count,
                         ring::abi::Mode mode);
void ringsim_store_vector(ring::abi::Word address, const ring::abi::Word* values, unsigned count,
                          ring::abi::Mode mode);
/// Swaps the two `values` with memory, if `expected` is null or equal to memory. Otherwise loads.
void ringsim_exchange_pair(ring::abi::Word address, ring::abi::Word* values,
                           const ring::abi::Word* expected, ring::abi::Mode mode);

/// Returns the number of true predicates, and in the upper half the number of false ones.
ring::abi::Word ringsim_named_barrier(unsigned barrier, unsigned thread_count,
                                      ring::abi::NamedBarrierOperation operation, bool predicate);
/// Called before a thread exits, in a module that uses any of the state below or named barriers.
void ringsim_leave_block();

void ringsim_mbarrier_init(ring::abi::Word address, unsigned count);
void ringsim_mbarrier_invalidate(ring::abi::Word address);
/// Adds `byte_count` to the transaction count, and then makes `count` arrivals. Returns the state
/// before them.
ring::abi::Word ringsim_mbarrier_arrive(ring::abi::Word address, unsigned count, int byte_count,
                                        bool is_drop, ring::abi::Order order);
/// Whether the latest phase with the parity of bit 0 of `state` is complete.
bool ringsim_mbarrier_test(ring::abi::Word address, ring::abi::Word state, ring::abi::Order order);

/// cp.async. Bytes past `source_byte_count` are zero.
void ringsim_copy_async(ring::abi::Word destination, ring::abi::Word source, unsigned byte_count,
                        unsigned source_byte_count);
/// Makes the current phase of the mbarrier wait for the thread's earlier cp.async copies.
void ringsim_attach_copies(ring::abi::Word mbarrier, unsigned arrival_count);
/// cp.async.bulk. It completes on `mbarrier`, or if that is 0 in the thread's bulk group. With no
/// `destination` it only reads.
void ringsim_copy_bulk(ring::abi::Word destination, ring::abi::Word source, unsigned byte_count,
                       ring::abi::Word mbarrier, bool needs_proxy_fence);
void ringsim_commit_copies(ring::abi::CopyGroup group);
void ringsim_wait_for_copies(ring::abi::CopyGroup group, unsigned pending_group_count);
void ringsim_fence_async_proxy(bool covers_shared, bool covers_global);

/// Called at the start of each thread of a kernel that has cluster dimensions. Zeros stand for
/// those of the launch.
void ringsim_enter_cluster(unsigned x, unsigned y, unsigned z);
ring::abi::Index ringsim_get_cluster_size();
void ringsim_arrive_at_cluster(ring::abi::Order order);
void ringsim_wait_for_cluster();
/// The address in the block with `rank` that corresponds to `address` in any block of the cluster.
ring::abi::Word ringsim_map_shared(ring::abi::Word address, unsigned rank);
unsigned ringsim_get_shared_rank(ring::abi::Word address);

/// In a programmatic dependent launch, orders the previous kernel before the thread's next access.
void ringsim_wait_for_primary_grid();

/// The zeroed memory that the driver gives a cooperative launch for its grid barrier, or 0.
ring::abi::Word ringsim_get_grid_workspace();
/// Zeroes the shared variable at the block's first call, as the driver does. Returns `address`.
ring::abi::Word ringsim_reserve_shared(ring::abi::Word address, unsigned byte_count);
unsigned ringsim_get_dynamic_shared_bytes();
}
#pragma GCC visibility pop
