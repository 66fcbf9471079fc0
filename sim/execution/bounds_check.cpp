#include "sim/execution/bounds_check.hpp"

#include <algorithm>
#include <cstring>

#include "sim/diagnostics/misuse.hpp"
#include "sim/execution/termination.hpp"

namespace ring::sim {
namespace {

bool is_within(const void* address, std::size_t bytes, const void* begin, std::size_t size) {
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(begin);
  return offset < size && bytes <= size - offset;
}

/// Whether the bytes are constant data other than a variable, such as a literal or a parameter.
bool is_unnamed_constant(const Engine& engine, const void* address, std::size_t bytes) {
  const Grid& grid = *engine.device.get_block().grid;
  const auto* byte = static_cast<const std::byte*>(address);
  if (grid.module->is_read_only(byte, bytes)) {
    // Read-only variables come last in their segment, with gaps between them.
    const Region* variable = engine.device.memory.find_at_or_before(address);
    return !variable || variable->kind != Region::Kind::read_only ||
           !grid.module->is_read_only(variable->begin, variable->get_offset(address) + 1);
  }
  return is_built_in_variable(address) ||
         std::ranges::any_of(grid.launch.arguments, [&](const std::vector<std::byte>& argument) {
           return is_within(address, bytes, argument.data(), argument.size());
         });
}

void check_pending_subscripts(Engine& engine, const Region* region, const void* address,
                              CodeSite site) {
  if (!engine.subscript_checker.has_pending() || !engine.device.is_device_thread_running()) return;
  engine.dispatcher.flush_deferred_state();
  std::optional<SubscriptViolation> violation;
  run_on_host_stack(
      [&] { violation = engine.subscript_checker.check_access(region, address, site); });
  if (violation)
    fail_run(engine, [&] { return describe_invalid_subscript(engine.context, *violation); });
}

Region* find_containing_region(Engine& engine, const void* address, std::size_t bytes) {
  Region* region = address_map::find_region_on_page(address);
  if (region && region->contains(address, bytes)) return region;
  SharedMemory* shared = engine.device.get_block().shared.get();
  if (shared && shared->contains(address)) {
    const auto found = std::ranges::find_if(
        shared->variables, [&](const Region& r) { return r.contains(address, bytes); });
    return found == shared->variables.end() ? nullptr : &*found;
  }
  region = engine.device.memory.find_at_or_before(address);
  return region && region->contains(address, bytes) ? region : nullptr;
}

/// Shadows are cleared at first use, so that memory which a run never touches has no cost.
void prepare_shadow(Engine& engine, Region& region) {
  if (engine.device.options.checks) engine.race_checker.clear(region);
  region.shadowed_byte_count = region.bytes;
  if (region.kind != Region::Kind::shared) return;
  engine.device.get_block().shared->shadowed_regions.push_back(&region);
  // Without checks, plain accesses may already have written it.
  if (engine.device.options.checks)
    std::memset(region.begin, engine.device.memory.get_fill_byte(), region.bytes);
}

}  // namespace

Region* locate(Engine& engine, const void* address, std::size_t bytes, bool writes, CodeSite site) {
  const Fiber& fiber = *Fiber::running;
  const Block& block = engine.device.get_block();
  const bool is_mapped = address_map::find_region_on_page(address) != nullptr;
  if (is_within(address, bytes, fiber.bottom, fiber.top - fiber.bottom) ||
      (!is_mapped && !writes && block.grid && is_unnamed_constant(engine, address, bytes))) {
    if (!is_built_in_variable(address)) check_pending_subscripts(engine, nullptr, address, site);
    return nullptr;
  }

  Region* region = find_containing_region(engine, address, bytes);
  if (!region || region->is_freed ||
      (region->kind == Region::Kind::shared &&
       !(block.shared && block.shared->contains(address))) ||
      (writes && block.grid && region->is_constant()))
    fail_out_of_bounds(engine, address, bytes, writes, site);
  if (region->kind == Region::Kind::internal) return nullptr;
  check_pending_subscripts(engine, region, address, site);
  if (!is_mapped && engine.device.memory.find_cached_region(address) != region)
    engine.device.memory.cache_region(*region);
  if (region->kind == Region::Kind::read_only) return nullptr;
  if (region->shadowed_byte_count == 0) prepare_shadow(engine, *region);
  return region;
}

void fail_out_of_bounds(Engine& engine, const void* address, std::size_t bytes, bool writes,
                        CodeSite site) {
  engine.dispatcher.flush_deferred_state();
  fail_run(engine, [&] {
    if (const auto violation = engine.subscript_checker.find_pending(site))
      return describe_invalid_subscript(engine.context, *violation);
    return describe_invalid_access(engine.context, address, bytes, writes, site);
  });
}

void fail_misaligned(Engine& engine, const void* address, std::size_t alignment, bool writes,
                     CodeSite site) {
  engine.dispatcher.flush_deferred_state();
  fail_run(engine, [&] {
    return describe_misaligned_access(engine.context, address, alignment, writes, site);
  });
}

}  // namespace ring::sim
