#include "sim/diagnostics/misuse.hpp"

#include <csignal>
#include <format>

#include "sim/checkers/stack_checker.hpp"
#include "sim/checkers/subscript_checker.hpp"
#include "sim/diagnostics/context.hpp"
#include "sim/diagnostics/memory_description.hpp"

namespace ring::sim {
namespace {

Finding make_barrier_finding(const DiagnosticContext& context, abi::BarrierLocation location,
                             Finding::Cause cause, std::string subject) {
  const DeviceState& device = context.device;
  return {.kind = FindingKind::barrier_divergence,
          .subject = std::move(subject),
          .sites = {context.make_barrier_site(device.get_block(), device.running_index, location)},
          .cause = cause};
}

Finding make_access_finding(const DiagnosticContext& context, FindingKind kind,
                            std::string_view preposition, Site::Memory memory, bool writes,
                            CodeSite site, std::string note) {
  Finding finding = make_thread_finding(
      context, kind, std::format("{} {}", preposition, memory.name),
      writes ? Site::Operation::write : Site::Operation::read, site, std::move(note));
  finding.sites.front().memory = std::move(memory);
  return finding;
}

std::string explain_invalid_access(const Region* region, const void* address, std::size_t bytes) {
  if (!region)
    return "No buffer or variable has that address. The pointer is uninitialized, points to "
           "another thread's local variable, or has an invalid offset.";
  if (region->is_freed) return "It is used after it was freed.";
  if (bytes != 0 && region->contains(address, bytes))
    return "It is in the shared memory of another block. That block has exited, or is not in this "
           "block's cluster.";
  if (bytes == 0 && region->contains(address, 1))
    return std::format(
        "The access extends past the end, or its pointer has left another variable: {}.",
        format_extent(*region));
  if (region->contains(address, 1))
    return std::format("The access of {} bytes runs past the end: {}.", bytes,
                       format_extent(*region));
  return std::format("That is {}: {}.",
                     address < region->begin ? "before the start" : "past the end",
                     format_extent(*region));
}

}  // namespace

Finding make_thread_finding(const DiagnosticContext& context, FindingKind kind, std::string subject,
                            Site::Operation operation, CodeSite site, std::string note) {
  const Epoch epoch = context.get_epoch(context.device.get_actor().id);
  Finding finding{kind, std::move(subject), {context.symbolizer.make_site(operation, epoch, site)}};
  if (!note.empty()) finding.notes.push_back(std::move(note));
  return finding;
}

Finding describe_divergent_barriers(const DiagnosticContext& context,
                                    abi::BarrierLocation location) {
  const Block& block = context.device.get_block();
  Finding finding = make_barrier_finding(context, location, Finding::Cause::divergent_barriers,
                                         "between two barriers of one block");
  finding.sites.insert(
      finding.sites.begin(),
      context.make_barrier_site(block, block.barrier.first_arrival, block.barrier.location));
  finding.notes = {
      "All threads of a block that have not exited must reach the same barrier in the source."};
  return finding;
}

Finding describe_divergent_calls(const DiagnosticContext& context) {
  const DeviceState& device = context.device;
  const Warp& warp = device.get_warp();
  const ThreadId earlier = device.get_actor().id / kWarpSize * kWarpSize + warp.barrier_lane;
  Finding finding = make_thread_finding(
      context, FindingKind::barrier_divergence, "between two calls that reach one barrier",
      Site::Operation::wait, device.get_block().get_collective_site(device.running_index),
      "The lanes of a warp must reach a barrier through the same calls. Move the call out of the "
      "branch.");
  finding.sites.insert(
      finding.sites.begin(),
      context.symbolizer.make_site(Site::Operation::wait, {earlier, finding.sites.front().time},
                                   warp.barrier_site));
  return finding;
}

Finding describe_grid_barrier_after_exit(const DiagnosticContext& context) {
  const Block& block = context.device.get_block();
  return {FindingKind::barrier_divergence,
          "at a grid barrier after thread 0 of the block has exited",
          {context.make_barrier_site(block, block.barrier.first_arrival, block.barrier.location)},
          {"Thread 0 arrives at a grid barrier for its block, so without it a GPU hangs or orders "
           "nothing. Let every thread reach the barrier."}};
}

Finding describe_forbidden_barrier(const DiagnosticContext& context,
                                   abi::BarrierLocation location) {
  return make_barrier_finding(context, location, Finding::Cause::forbidden_collective,
                              kForbiddenCollectiveSubject);
}

Finding describe_noncooperative_barrier(const DiagnosticContext& context,
                                        abi::BarrierLocation location) {
  Finding finding = make_barrier_finding(context, location, Finding::Cause::noncooperative_launch,
                                         "at a grid barrier in a launch that is not cooperative");
  finding.notes = {"A grid barrier needs cooperative: true on the launch."};
  return finding;
}

Site::Operation get_operation(abi::WarpOp op) {
  if (op == abi::WarpOp::barrier) return Site::Operation::syncwarp;
  if (op <= abi::WarpOp::shuffle_xor) return Site::Operation::shuffle;
  if (op <= abi::WarpOp::uniform) return Site::Operation::vote;
  return op <= abi::WarpOp::match_all ? Site::Operation::match : Site::Operation::reduction;
}

Finding describe_invalid_warp_call(const DiagnosticContext& context, abi::WarpOp op,
                                   std::uint32_t mask, int width, CodeSite site) {
  const auto make_finding = [&](std::string subject, std::string note) {
    return make_thread_finding(context, FindingKind::warp_misuse, std::move(subject),
                               get_operation(op), site, std::move(note));
  };
  if (context.device.get_thread().collectives_forbidden) {
    Finding finding = make_finding(kForbiddenCollectiveSubject, "");
    finding.cause = Finding::Cause::forbidden_collective;
    return finding;
  }
  const unsigned lane = context.device.running_index % kWarpSize;
  if (!(mask >> lane & 1))
    return make_finding(std::format("by lane {}, which is not in its mask {:#010x}", lane, mask),
                        "Every lane that makes the call must be named in the mask that it passes.");
  return make_finding(std::format("with a shuffle width of {}", width),
                      "The width must be 1, 2, 4, 8, 16 or 32.");
}

Finding describe_invalid_access(const DiagnosticContext& context, const void* address,
                                std::size_t bytes, bool writes, CodeSite site) {
  const DeviceState& device = context.device;
  const Region* region = context.symbolizer.find_nearest_region(address);
  Site::Memory memory{context.symbolizer.address_name(address),
                      reinterpret_cast<std::uintptr_t>(address), bytes};
  std::string note = explain_invalid_access(region, address, bytes);
  if (device.is_device_thread_running() && device.get_thread().fiber->stack_contains(address)) {
    memory.name = "a local variable";
    note = "The pointer has left the variable that it was derived from.";
  } else if (writes && device.is_device_thread_running() &&
             !(region && region->contains(address, 1)) &&
             device.get_block().grid->module->is_read_only(static_cast<const std::byte*>(address),
                                                           1)) {
    memory.name = "constant data";
    note.clear();
  } else if (writes && region && region->is_constant() && region->contains(address, 1)) {
    note = "It is constant data, which a kernel cannot write.";
  }
  return make_access_finding(context, FindingKind::out_of_bounds, "on", std::move(memory), writes,
                             site, std::move(note));
}

Finding describe_invalid_subscript(const DiagnosticContext& context,
                                   const SubscriptViolation& violation) {
  const std::string index = violation.is_index_signed
                                ? std::to_string(violation.index)
                                : std::to_string(static_cast<std::uint64_t>(violation.index));
  return make_thread_finding(
      context, FindingKind::out_of_bounds,
      std::format("at index {} of an array of type {}", index, violation.array_type),
      Site::Operation::index, violation.site);
}

Finding describe_local_overrun(const DiagnosticContext& context, const LocalOverrun& overrun,
                               std::size_t bytes, bool writes, CodeSite site) {
  const Declaration& array = overrun.array->declaration;
  Region region{.bytes = overrun.array->bytes,
                .label = std::make_shared<RegionLabel>(array.name, array.type->element)};
  return make_access_finding(
      context, FindingKind::out_of_bounds, "on", {format_element(region, overrun.offset), 0, bytes},
      writes, site,
      std::format("That is {}: the local array {} ({}).",
                  overrun.offset < 0 ? "before the start" : "past the end", format_extent(region),
                  format_short_location(array.where)));
}

Finding describe_misaligned_access(const DiagnosticContext& context, const void* address,
                                   std::size_t alignment, bool writes, CodeSite site) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  const bool has_region = context.symbolizer.find_nearest_region(address) != nullptr;
  return make_access_finding(
      context, FindingKind::misaligned, "access to",
      {has_region ? context.symbolizer.address_name(address) : "a local variable", number}, writes,
      site,
      std::format("Its type needs an address that is a multiple of {}, and this one is {} past "
                  "that. The access faults on a GPU.",
                  alignment, number % alignment));
}

Finding describe_invalid_free(const DiagnosticContext& context, const void* address,
                              CodeSite site) {
  const Region* region = context.symbolizer.find_nearest_region(address);
  const bool is_double_free = region && region->begin == address && region->is_freed;
  return make_thread_finding(
      context, FindingKind::out_of_bounds,
      "in a free of " + context.symbolizer.address_name(address), Site::Operation::free, site,
      is_double_free ? "It was freed before." : "Only what malloc or new returned can be freed.");
}

Finding describe_failed_assertion(const DiagnosticContext& context, const char* expression,
                                  abi::BarrierLocation location, CodeSite site) {
  const Epoch epoch = context.get_epoch(context.device.get_actor().id);
  return {FindingKind::assertion,
          std::format("failed: {}", expression),
          {context.symbolizer.make_site(Site::Operation::assertion, epoch, site, location)}};
}

Finding describe_signal(const DiagnosticContext& context, int signal, const void* address,
                        bool is_stack_overflow, CodeSite site) {
  const auto make_crash = [&](std::string subject, std::string note = {}) {
    Finding finding = make_thread_finding(context, FindingKind::crash, std::move(subject),
                                          Site::Operation::fault, site, std::move(note));
    // The prologue of a kernel that is inlined into its entry has no source line.
    const Grid& grid = *context.device.get_block().grid;
    SourceLine& where = finding.sites.front().where;
    if (where.line == 0 && !grid.is_transfer())
      where = grid.module->module->get_entry(grid.launch.kernel).where;
    return finding;
  };
  if (is_stack_overflow)
    return make_crash(
        "from a stack overflow",
        std::format("A simulated thread has {} KiB of stack. The device's stack_bytes sets that.",
                    context.device.options.limits.stack_bytes >> 10));
  switch (signal) {
    case SIGFPE:
      return make_thread_finding(context, FindingKind::undefined_behavior,
                                 "in an integer division by zero, or of the minimum integer by -1",
                                 Site::Operation::divide, site);
    case SIGILL: return make_crash("at an illegal instruction");
    case SIGABRT: return make_crash("by abort()");
    default:
      return make_crash("on " + (address ? context.symbolizer.address_name(address)
                                         : "a null or invalid pointer"));
  }
}

}  // namespace ring::sim
