#include "sim/program/host_memory.hpp"

#include <cstring>
#include <format>

#include "sim/diagnostics/memory_description.hpp"
#include "sim/diagnostics/misuse.hpp"
#include "sim/execution/bounds_check.hpp"
#include "sim/execution/termination.hpp"
#include "sim/program/program_annotator.hpp"

namespace ring::sim {
namespace {

/// Larger host allocations count as initialized, so that their pages stay untouched.
constexpr std::size_t kMaxFilledHostBytes = std::size_t{256} << 20;

}  // namespace

std::shared_ptr<const RegionLabel> HostMemory::make_label(CodeSite site) {
  const std::string default_name = std::format("allocation {}", ++allocation_count_);
  const auto get_name = [&symbolizer = engine_.context.symbolizer, site, default_name] {
    const std::string name = find_allocated_pointer_name(symbolizer.line(kHost, site));
    return name.empty() ? default_name : name;
  };
  return std::make_shared<const RegionLabel>(RegionLabel{
      .name = default_name, .is_array = false, .allocation_site = site, .get_name = get_name});
}

std::byte* HostMemory::allocate(ProgramBackend::MemoryKind kind, std::size_t bytes,
                                CodeSite site) try {
  const bool is_device = kind == ProgramBackend::MemoryKind::device;
  const bool is_zeroed = !is_device && bytes > kMaxFilledHostBytes;
  Region& region = engine_.device.memory.allocate(
      bytes, is_device ? Region::Kind::global : Region::Kind::mapped, is_zeroed, make_label(site),
      engine_.model.causality.get_time());
  region.is_managed = kind == ProgramBackend::MemoryKind::managed;
  region.has_unchecked_writers = !is_device;
  if (!is_device && !is_zeroed) std::memset(region.begin, kUninitializedByte, bytes);
  return region.begin;
} catch (const Error&) {
  return nullptr;
}

void HostMemory::register_memory(std::span<std::byte> memory, CodeSite site) {
  auto& [shadow, region] = registrations_.emplace_back(AddressRange(memory.size()));
  region.begin = memory.data();
  region.bytes = memory.size();
  region.kind = Region::Kind::mapped;
  region.is_initialized = true;
  region.allocation_time = engine_.model.causality.get_time();
  region.label = make_label(site);
  shadow.assign_shadow(region, 0);
  engine_.device.memory.add_region(region);
}

std::byte* HostMemory::load_variable(const std::shared_ptr<const KernelModule>& module,
                                     const Variable& variable, bool is_managed) {
  LoadedModule& loaded = LoadedModule::get_or_load(module);
  engine_.device.memory.add_module(loaded);
  Region& region = *engine_.device.memory.find_at_or_before(loaded.base + variable.offset);
  if (is_managed) {
    region.kind = Region::Kind::mapped;
    region.is_managed = true;
  }
  return region.begin;
}

bool HostMemory::is_simulated_memory(const void* address) const {
  if (reinterpret_cast<std::uintptr_t>(address) - address_map::base < address_map::size)
    return true;
  const Region* region = engine_.device.memory.find_at_or_before(address);
  return region && region->contains(address, 1);
}

Region& HostMemory::locate_for_host(const void* address, std::size_t bytes, bool is_write,
                                    CodeSite site) {
  Region& region = *locate(engine_, address, bytes, is_write, site);
  if (region.kind == Region::Kind::mapped) return region;
  fail_run(engine_, [&] {
    const Site::Memory memory = describe_memory(region, region.get_offset(address), bytes);
    Finding finding = make_thread_finding(
        engine_.context, FindingKind::out_of_bounds, "at " + memory.name,
        is_write ? Site::Operation::write : Site::Operation::read, site,
        "That is device memory, which the host can access only through cudaMemcpy().");
    finding.sites.front().memory = memory;
    return finding;
  });
}

}  // namespace ring::sim
