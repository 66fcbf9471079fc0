// The barriers, copies and clusters of ptx/abi.hpp.
#include "sim/abi/device_call.hpp"
#include "sim/execution/async_copies.hpp"
#include "sim/execution/bounds_check.hpp"
#include "sim/execution/clusters.hpp"
#include "sim/execution/mbarriers.hpp"
#include "sim/execution/named_barriers.hpp"

namespace ring::sim {
extern "C" {

Word ringsim_named_barrier(unsigned barrier, unsigned thread_count,
                           abi::NamedBarrierOperation operation, bool predicate) {
  return run_device_call([=](Engine& engine, CodeSite site) {
    return arrive_at_named_barrier(engine, barrier, thread_count, operation, predicate, site);
  });
}

void ringsim_leave_block() {
  Engine& engine = enter_simulator();
  leave_named_barriers(engine);
  if (engine.device.get_block().live_count == 1) discard_block_copies(engine);
  leave_cluster(engine);
}

void ringsim_mbarrier_init(Word address, unsigned count) {
  Engine& engine = enter_simulator();
  initialize_mbarrier(engine, to_bytes(address), count, capture_site(engine));
}

void ringsim_mbarrier_invalidate(Word address) {
  Engine& engine = enter_simulator();
  invalidate_mbarrier(engine, to_bytes(address), capture_site(engine));
}

Word ringsim_mbarrier_arrive(Word address, unsigned count, int byte_count, bool is_drop,
                             Order order) {
  return run_device_call([=](Engine& engine, CodeSite site) {
    return update_mbarrier(engine, to_bytes(address), {count, is_drop, byte_count}, order, site);
  });
}

bool ringsim_mbarrier_test(Word address, Word state, Order order) {
  return run_device_call([=](Engine& engine, CodeSite site) {
           return test_mbarrier(engine, to_bytes(address), state % 2, order, site);
         }) != 0;
}

void ringsim_copy_async(Word destination, Word source, unsigned byte_count,
                        unsigned source_byte_count) {
  Engine& engine = enter_simulator();
  issue_async_copy(engine,
                   {to_bytes(destination), to_bytes(source), byte_count, capture_site(engine)},
                   source_byte_count);
}

void ringsim_attach_copies(Word mbarrier, unsigned arrival_count) {
  run_device_call([=](Engine& engine, CodeSite site) {
    return attach_async_copies(engine, to_bytes(mbarrier), arrival_count, site), 0;
  });
}

void ringsim_copy_bulk(Word destination, Word source, unsigned byte_count, Word mbarrier,
                       bool needs_proxy_fence) {
  run_device_call([=](Engine& engine, CodeSite site) {
    issue_bulk_copy(engine, {to_bytes(destination), to_bytes(source), byte_count, site},
                    to_bytes(mbarrier), needs_proxy_fence);
    return 0;
  });
}

void ringsim_commit_copies(abi::CopyGroup group) { commit_copy_group(enter_simulator(), group); }

void ringsim_wait_for_copies(abi::CopyGroup group, unsigned pending_group_count) {
  wait_for_copy_groups(enter_simulator(), group, pending_group_count);
}

void ringsim_fence_async_proxy(bool covers_shared, bool covers_global) {
  apply_proxy_fence(enter_simulator(), covers_shared, covers_global);
}

void ringsim_enter_cluster(unsigned x, unsigned y, unsigned z) {
  run_device_call([=](Engine& engine, CodeSite /*site*/) {
    const Extent size =
        x != 0 ? Extent(x, y, z) : engine.device.get_block().grid->launch.cluster_size;
    return enter_cluster(engine, {size.x, size.y, size.z}), 0;
  });
}

void ringsim_wait_for_primary_grid() {
  const DeviceState& device = enter_simulator().device;
  device.get_thread().needs_reset = true;
  Causality::acquire_clock(device.get_actor(), device.get_block().grid->primary_clock);
}

abi::Index ringsim_get_cluster_size() {
  const Cluster* cluster = find_cluster(get_active_engine().device.get_block());
  return cluster ? cluster->size : abi::Index{1, 1, 1};
}

void ringsim_arrive_at_cluster(Order order) {
  run_device_call([=](Engine& engine, CodeSite site) {
    return arrive_at_cluster_barrier(engine, order, site), 0;
  });
}

void ringsim_wait_for_cluster() {
  run_device_call(
      [](Engine& engine, CodeSite site) { return wait_at_cluster_barrier(engine, site), 0; });
}

Word ringsim_map_shared(Word address, unsigned rank) {
  Engine& engine = enter_simulator();
  return std::bit_cast<Word>(
      map_shared_address(engine, to_bytes(address), rank, capture_site(engine)));
}

unsigned ringsim_get_shared_rank(Word address) {
  return find_shared_rank(get_active_engine().device.get_block(), to_bytes(address));
}

Word ringsim_get_grid_workspace() {
  constexpr std::size_t kWorkspaceBytes = 64;
  Engine& engine = enter_simulator();
  const Grid& grid = *engine.device.get_block().grid;
  if (!grid.launch.shape.cooperative) return 0;
  std::byte*& workspace = engine.device.ptx.grid_workspaces[grid.clocks->first];
  if (!workspace) {
    run_on_host_stack([&] {
      const auto label = std::make_shared<const RegionLabel>(
          RegionLabel{.name = "the grid barrier", .is_array = false});
      workspace = engine.device.memory
                      .allocate(kWorkspaceBytes, Region::Kind::global, true, label,
                                engine.model.causality.get_time())
                      .begin;
    });
  }
  return std::bit_cast<Word>(workspace);
}

Word ringsim_reserve_shared(Word address, unsigned byte_count) {
  Engine& engine = enter_simulator();
  if (!std::exchange(get_ptx_state(engine.device.get_block()).has_reserved_shared, true)) {
    locate(engine, to_bytes(address), byte_count, true, capture_site(engine))->is_initialized =
        true;
    std::memset(to_bytes(address), 0, byte_count);
  }
  return address;
}

unsigned ringsim_get_dynamic_shared_bytes() {
  return get_active_engine().device.get_block().grid->launch.shape.shared_bytes;
}
}

}  // namespace ring::sim
