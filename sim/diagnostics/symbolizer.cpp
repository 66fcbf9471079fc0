#include "sim/diagnostics/symbolizer.hpp"

#include <algorithm>
#include <filesystem>
#include <format>

#include "sim/diagnostics/memory_description.hpp"
#include "sim/state/device_state.hpp"

namespace ring::sim {
namespace {

std::vector<std::uint64_t> get_coordinates(std::uint64_t linear, Extent extent) {
  std::vector index{linear % extent.x, linear / extent.x % extent.y, linear / extent.x / extent.y};
  index.resize(extent.z != 1 ? 3 : extent.y != 1 ? 2 : 1);
  return index;
}

}  // namespace

std::string format_short_location(const SourceLine& where) {
  if (where.file.empty()) return "an unknown line";
  return std::format("{}:{}", std::filesystem::path(where.file).filename().string(), where.line);
}

bool DeviceSymbolizer::is_runtime_file(std::string_view file) const {
  return device_.options.annotator && device_.options.annotator->is_runtime_file(file);
}

ThreadPosition DeviceSymbolizer::position(ThreadId thread) const {
  if (is_host_thread(thread)) return {};
  const Grid& grid = device_.residency.get_grid(thread);
  const std::size_t block = grid.clocks->get_block_index(thread);
  return {grid.launch.name, static_cast<unsigned>(device_.residency.get_launch_index(thread)),
          grid.launch.shape, block, thread - grid.clocks->get_first_thread(block)};
}

Site::Thread DeviceSymbolizer::describe_thread(ThreadId thread) const {
  if (thread == kHost) return Site::Thread::make_host();
  if (is_host_thread(thread))
    return {.kind = Site::Thread::Kind::host,
            .kernel = std::format("host thread {}", thread),
            .id = thread};
  const ThreadPosition at = position(thread);
  if (device_.residency.get_grid(thread).is_transfer())
    return {.kind = Site::Thread::Kind::host, .kernel = at.kernel, .id = thread};
  return {Site::Thread::Kind::device, device_.residency.get_grids().size() == 1 ? "" : at.kernel,
          get_coordinates(at.block, at.shape.grid), get_coordinates(at.thread, at.shape.block),
          thread};
}

std::string DeviceSymbolizer::thread_name(ThreadId thread) const {
  return to_text(describe_thread(thread));
}

/// In a whole program, the stack of a kernel that has no user code continues with its launch.
std::vector<StackFrame> DeviceSymbolizer::get_stack(ThreadId thread, CodeSite site) const {
  if (is_host_thread(thread))
    return device_.get_host_stack ? device_.get_host_stack(site) : std::vector<StackFrame>();
  const Grid& grid = device_.residency.get_grid(thread);
  std::vector<StackFrame> stack = grid.module->get_stack(site);
  if (grid.host_site != 0 && !find_user_frame(stack))
    stack.append_range(device_.get_host_stack(grid.host_site));
  return stack;
}

SourceLine DeviceSymbolizer::line(ThreadId thread, CodeSite site) const {
  return get_headline(get_stack(thread, site));
}

Site DeviceSymbolizer::make_site(Site::Operation operation, Epoch epoch, CodeSite site) const {
  Site result{.operation = operation, .thread = describe_thread(epoch.thread), .time = epoch.time};
  result.stack = get_stack(epoch.thread, site);
  result.where = get_headline(result.stack);
  return result;
}

Site DeviceSymbolizer::make_site(Site::Operation operation, Epoch epoch, CodeSite site,
                                 abi::BarrierLocation location) const {
  Site result = make_site(operation, epoch, site);
  const std::string file = std::filesystem::absolute(location.file).lexically_normal();
  const auto frame = std::ranges::find_if(
      result.stack, [&](const StackFrame& each) { return each.where.file == file; });
  if (frame == result.stack.end()) {
    result.where = {file, location.line};
  } else {
    frame->where.line = location.line;
    result.where = get_headline(result.stack);
  }
  return result;
}

const Region* DeviceSymbolizer::find_nearest_region(const void* address) const {
  const Region* mapped = address_map::find_region_on_page(address);
  if (mapped && mapped->contains(address, 1)) return mapped;

  const auto* byte = static_cast<const std::byte*>(address);
  const Region* nearest = nullptr;
  std::ptrdiff_t min_distance = std::ptrdiff_t{32} << 20;
  const auto update_nearest = [&](const Region* region) {
    if (!region || region->kind == Region::Kind::internal) return;
    const std::ptrdiff_t distance =
        std::max(region->begin - byte, byte - (region->begin + region->bytes));
    if (distance < min_distance) std::tie(nearest, min_distance) = std::pair(region, distance);
  };
  if (device_.is_device_thread_running() && device_.get_block().shared)
    for (const Region& variable : device_.get_block().shared->variables) update_nearest(&variable);
  update_nearest(device_.memory.find_at_or_before(address));
  update_nearest(device_.memory.find_after(address));
  return nearest;
}

std::string DeviceSymbolizer::format_accessed_value(const Event& event) const {
  const Region* region = find_nearest_region(event.address);
  const auto* address = static_cast<const std::byte*>(event.address);
  if (region == nullptr || address < region->begin) return std::to_string(event.value);
  return format_word(*region, address - region->begin, event.bytes, event.value);
}

std::string DeviceSymbolizer::address_name(const void* address) const {
  if (const Region* region = find_nearest_region(address))
    return format_element(*region, static_cast<const std::byte*>(address) - region->begin);
  // Other addresses differ between processes, so they are not printed.
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  if (number == 0) return "a null pointer";
  return number < 1 << 20 ? std::format("a null pointer plus {}", number)
                          : "an address outside the device's memory";
}

AllocationOffset DeviceSymbolizer::offset_of(const void* address) const {
  const Region* region = address_map::find_region_on_page(address);
  if (!region || !region->contains(address, 1)) return {};
  return {region->label->name, region->get_offset(address)};
}

}  // namespace ring::sim
