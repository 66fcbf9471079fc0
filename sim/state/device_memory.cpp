#include "sim/state/device_memory.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace ring::sim {
namespace {

constexpr std::size_t kQuarantinedAllocations = 1024;
constexpr std::size_t kQuarantinedBytes = std::size_t{256} << 20;

// An AddressRange has wide gaps but uses whole pages, so later small heap blocks share slabs.
constexpr std::size_t kAllocationsBeforeSlabs = 2048;
constexpr std::size_t kSlabBytes = std::size_t{1} << 20;
constexpr std::size_t kMaxSlabAllocationBytes = 2048;

/// At least half of a slot is the gap after its block.
std::size_t get_slot_bytes(std::size_t bytes) {
  return std::bit_ceil(std::max<std::size_t>(2 * bytes, 64));
}

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

}  // namespace

SharedMemory::SharedMemory(const LoadedModule& module, std::size_t dynamic_bytes)
    : bytes(module.thread_local_bytes), range(bytes) {
  const std::span<const Variable> declared = module.module->get_variables();
  variables.reserve(declared.size());
  for (std::size_t i = 0; i < declared.size(); ++i) {
    if (!declared[i].thread_local_data) continue;
    Region& region = variables.emplace_back();
    region.bytes = declared[i].storage == Variable::Storage::dynamic_shared ? dynamic_bytes
                                                                            : declared[i].bytes;
    region.label = module.labels[i];
    if (declared[i].storage == Variable::Storage::bookkeeping) {
      region.kind = Region::Kind::internal;
      region.begin = range.begin() + declared[i].offset;
      std::memset(region.begin, 0, region.bytes);
    } else {
      region.kind = Region::Kind::shared;
      range.map_region(region, declared[i].offset);
      std::memset(region.begin, kUninitializedByte, region.bytes);
    }
  }
}

std::uint64_t SharedMemory::compute_hash() const {
  std::uint64_t hash = 0;
  for (const Region& variable : variables)
    hash = XXH3_64bits_withSeed(variable.begin, variable.bytes, hash);
  return hash;
}

void SharedMemory::invalidate_shadows() {
  for (Region* region : shadowed_regions) region->shadowed_byte_count = 0;
  shadowed_regions.clear();
}

DeviceMemory::SlabPool::Slot DeviceMemory::SlabPool::allocate_slot(std::size_t slot_bytes) {
  if (free_slots.empty()) {
    const AddressRange& slab = slabs.emplace_back(kSlabBytes);
    for (std::size_t end = kSlabBytes; end > 0; end -= slot_bytes)
      free_slots.push_back({&slab, end - slot_bytes});
  }
  const Slot slot = free_slots.back();
  free_slots.pop_back();
  return slot;
}

DeviceMemory::AllocationRecord& DeviceMemory::reserve_addresses(std::size_t bytes,
                                                                Region::Kind kind) {
  if (kind == Region::Kind::heap && bytes <= kMaxSlabAllocationBytes &&
      allocations_.size() >= kAllocationsBeforeSlabs) {
    const SlabPool::Slot slot =
        slab_pools_[get_slot_bytes(bytes)].allocate_slot(get_slot_bytes(bytes));
    AllocationRecord& record = allocations_[slot.slab->begin() + slot.offset];
    record.slot = slot;
    record.region.begin = slot.slab->begin() + slot.offset;
    record.region.bytes = bytes;
    slot.slab->assign_shadow(record.region, slot.offset);
    return record;
  }
  AddressRange range(bytes);
  AllocationRecord& record = allocations_[range.begin()];
  record.range = std::move(range);
  record.region.bytes = bytes;
  record.range.map_region(record.region, 0);
  return record;
}

void DeviceMemory::release_addresses(const void* address) {
  const auto node = allocations_.extract(address);
  AllocationRecord& record = node.mapped();
  regions_.erase(address);
  quarantined_bytes_ -= record.region.bytes;
  std::ranges::replace(cached_regions_, &record.region, nullptr);
  if (record.slot.slab)
    slab_pools_[get_slot_bytes(record.region.bytes)].free_slots.push_back(record.slot);
}

Region& DeviceMemory::allocate(std::size_t bytes, Region::Kind kind, bool is_zeroed,
                               std::shared_ptr<const RegionLabel> label, LogicalTime now) {
  AllocationRecord& record = reserve_addresses(bytes, kind);
  Region& region = record.region;
  region.kind = kind;
  region.is_initialized = is_zeroed;
  region.allocation_time = now;
  region.label = std::move(label);
  if (record.range.is_zero_filled()) {
    region.shadowed_byte_count = bytes;
    if (!is_zeroed && fill_byte_) std::memset(region.begin, *fill_byte_, bytes);
  } else {
    std::memset(region.begin, is_zeroed ? 0 : get_fill_byte(), bytes);
  }
  if (kind == Region::Kind::heap) {
    heap_bytes_ += bytes;
    ++heap_allocation_count_;
  }
  regions_[region.begin] = &region;
  return region;
}

bool DeviceMemory::free(const void* address) {
  const auto found = allocations_.find(address);
  if (found == allocations_.end() || found->second.region.is_freed) return false;
  Region& region = found->second.region;
  region.is_freed = true;
  region.shadowed_byte_count = 0;
  if (region.kind == Region::Kind::heap) heap_bytes_ -= region.bytes;

  quarantine_.push_back(address);
  quarantined_bytes_ += region.bytes;
  while (quarantine_.size() > kQuarantinedAllocations ||
         (quarantine_.size() > 1 && quarantined_bytes_ > kQuarantinedBytes)) {
    release_addresses(quarantine_.front());
    quarantine_.pop_front();
  }
  return true;
}

void DeviceMemory::add_module(LoadedModule& module) {
  if (std::ranges::any_of(modules_, [&](const auto& data) { return data->module == &module; }))
    return;
  module.restore_data(module.initial_data);
  ModuleData& data = *modules_.emplace_back(new ModuleData{.module = &module});
  const std::span<const Variable> declared = module.module->get_variables();
  if (!module.initial_data.empty())
    data.shadow = AddressRange(module.initial_data.size() + 4 * declared.size());
  std::size_t shadow_offset = 0;
  for (std::size_t i = 0; i < declared.size(); ++i) {
    if (declared[i].thread_local_data) continue;
    Region& region = data.variables.emplace_back();
    region.begin = module.base + declared[i].offset;
    region.bytes = declared[i].bytes;
    region.kind = declared[i].storage == Variable::Storage::bookkeeping ? Region::Kind::internal
                                                                        : Region::Kind::global;
    region.is_initialized = true;
    region.label = module.labels[i];
    regions_[region.begin] = &region;
    if (declared[i].storage == Variable::Storage::constant)
      region.kind = declared[i].is_read_only ? Region::Kind::read_only : Region::Kind::constant;
    if (declared[i].is_read_only) continue;
    data.shadow.assign_shadow(region, shadow_offset);
    shadow_offset += round_up(region.bytes, 4);
  }
}

void DeviceMemory::save_module_data() {
  for (const auto& data : modules_) data->saved_data = data->module->save_data();
}

void DeviceMemory::restore_module_data() {
  for (const auto& data : modules_) data->module->restore_data(data->saved_data);
}

Region* DeviceMemory::find_at_or_before(const void* address) const {
  const auto next = regions_.upper_bound(address);
  return next == regions_.begin() ? nullptr : std::prev(next)->second;
}

Region* DeviceMemory::find_after(const void* address) const {
  const auto next = regions_.upper_bound(address);
  return next == regions_.end() ? nullptr : next->second;
}

std::uint64_t DeviceMemory::compute_hash() const {
  std::uint64_t hash = 0;
  for (const auto& [begin, region] : regions_)
    if (!region->is_freed) hash = XXH3_64bits_withSeed(begin, region->bytes, hash);
  return hash;
}

}  // namespace ring::sim
