// The memory of one simulated device: buffers, the device heap, module variables and shared memory.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "sim/state/address_space.hpp"
#include "sim/state/loaded_module.hpp"

namespace ring::sim {

/// The contents of uninitialized memory, so that reading it is deterministic.
inline constexpr int kUninitializedByte = 0xcd;

/// One block's copy of a module's __shared__ variables. Later blocks of the grid reuse it.
struct SharedMemory {
  SharedMemory(const LoadedModule& module, std::size_t dynamic_bytes);

  /// Prepares it for a new block: each variable's shadow is cleared at its next access.
  void invalidate_shadows();
  std::uint64_t compute_hash() const;
  bool contains(const void* address) const {
    return address >= range.begin() && address < range.begin() + bytes;
  }

  std::size_t bytes;
  AddressRange range;
  std::vector<Region> variables;
  std::vector<Region*> shadowed_regions;
};

class DeviceMemory {
 public:
  /// The size of the heap behind malloc and new. The default is CUDA's.
  std::size_t heap_limit = std::size_t{8} << 20;

  explicit DeviceMemory(std::optional<std::uint8_t> fill_byte) : fill_byte_(fill_byte) {}
  int get_fill_byte() const { return fill_byte_.value_or(kUninitializedByte); }

  Region& allocate(std::size_t bytes, Region::Kind kind, bool is_zeroed,
                   std::shared_ptr<const RegionLabel> label, LogicalTime now);
  /// Returns false if `address` is not the start of a live allocation.
  bool free(const void* address);
  /// For memory that the caller owns.
  void add_region(Region& region) { regions_[region.begin] = &region; }
  void remove_region(const void* address) {
    std::ranges::replace(cached_regions_, regions_.extract(address).mapped(), nullptr);
  }
  std::size_t get_heap_bytes() const { return heap_bytes_; }
  std::uint64_t get_heap_allocation_count() const { return heap_allocation_count_; }

  /// Gives the module's variables their initial values, if this device has not used it yet.
  void add_module(LoadedModule& module);
  /// Devices that exist at the same time share a module, so they swap its variables in and out.
  void save_module_data();
  void restore_module_data();

  /// The allocation or variable with the highest start not above `address`, live or freed.
  Region* find_at_or_before(const void* address) const;
  Region* find_after(const void* address) const;

  /// Variables and small heap blocks are not in the address map. This searches a small cache of
  /// the recently used ones.
  Region* find_cached_region(const void* address) const {
    for (Region* region : cached_regions_)
      if (region && region->get_offset(address) < region->bytes) return region;
    return nullptr;
  }
  void cache_region(Region& region) {
    cached_regions_[cache_insert_count_++ % cached_regions_.size()] = &region;
  }

  /// A hash of all live allocations and variables.
  std::uint64_t compute_hash() const;

 private:
  /// Slots of one size for small heap blocks. They are not in the address map.
  struct SlabPool {
    struct Slot {
      const AddressRange* slab;
      std::size_t offset;
    };
    Slot allocate_slot(std::size_t slot_bytes);

    std::deque<AddressRange> slabs;
    std::vector<Slot> free_slots;
  };
  struct AllocationRecord {
    AddressRange range;  // empty if it has a slot
    SlabPool::Slot slot{};
    Region region;
  };
  struct ModuleData {
    LoadedModule* module;
    std::vector<std::byte> saved_data;
    AddressRange shadow;
    std::deque<Region> variables;
  };

  AllocationRecord& reserve_addresses(std::size_t bytes, Region::Kind kind);
  void release_addresses(const void* address);

  std::optional<std::uint8_t> fill_byte_;       // SimulatorOptions::uninitialized_byte
  std::map<std::size_t, SlabPool> slab_pools_;  // by the size of their slots
  std::map<const void*, AllocationRecord> allocations_;
  std::map<const void*, Region*> regions_;
  std::deque<const void*> quarantine_;  // freed, and retained to detect a use after free
  std::size_t quarantined_bytes_ = 0;
  std::size_t heap_bytes_ = 0;
  std::uint64_t heap_allocation_count_ = 0;
  std::array<Region*, 6> cached_regions_{};
  unsigned cache_insert_count_ = 0;
  std::vector<std::unique_ptr<ModuleData>> modules_;
};

}  // namespace ring::sim
