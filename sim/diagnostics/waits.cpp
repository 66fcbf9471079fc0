#include "sim/diagnostics/waits.hpp"

#include <algorithm>
#include <format>
#include <optional>

#include "sim/diagnostics/context.hpp"
#include "sim/diagnostics/memory_description.hpp"
#include "sim/diagnostics/misuse.hpp"
#include "sim/diagnostics/ptx_findings.hpp"
#include "sim/fiber/invariant.hpp"

namespace ring::sim {
namespace {

constexpr std::size_t kMaxThreadGroups = 8;

/// The threads of one launch that have the same activity at the same line.
struct ThreadGroup {
  Activity activity;
  Site site;
  Block* block;  // with `index`, the first thread
  unsigned index;
  bool is_in_runtime;
};

/// The pending collective at which one of `lanes` has arrived, or null.
const WarpCollective* find_joined_collective(const Warp& warp, std::uint32_t lanes) {
  for (const WarpCollective& collective : std::span(warp.collectives).first(warp.collective_count))
    if (collective.arrived & lanes) return &collective;
  return nullptr;
}

Site make_activity_site(const DiagnosticContext& context, const Block& block, unsigned index,
                        Activity activity) {
  const DeviceSymbolizer& symbolizer = context.symbolizer;
  const Epoch epoch = context.get_epoch(block.first + index);
  const Thread& thread = block.threads[index];
  switch (activity) {
    case Activity::barrier:
      return symbolizer.make_site(Site::Operation::wait, epoch,
                                  block.get_collective_site(block.barrier.first_arrival),
                                  block.barrier.location);
    case Activity::collective:
      return symbolizer.make_site(Site::Operation::wait, epoch, block.get_collective_site(index));
    case Activity::named_barrier:
      return symbolizer.make_site(Site::Operation::wait, epoch, thread.site);
    case Activity::running: {
      // A thread that a barrier or collective has just released is still suspended in that call.
      const Fiber::ResumePoint point = thread.fiber->get_resume_point();
      LoadedModule& module = *block.grid->module;
      return symbolizer.make_site(
          Site::Operation::run, epoch,
          module.is_code(point.return_address)
              ? module.call_paths.intern_path(point.return_address, point.frame_pointer,
                                              *thread.fiber)
              : thread.site);
    }
    default: return symbolizer.make_site(Site::Operation::spin, epoch, thread.site);
  }
}

/// Sorted by activity, with the groups in runtime code first.
std::vector<ThreadGroup> group_threads(const DiagnosticContext& context) {
  std::vector<ThreadGroup> groups;
  for (Block* block : context.device.residency.get_blocks_by_id()) {
    for (unsigned index = 0; index < block->clocks.size; ++index) {
      if (!block->threads[index].fiber) continue;
      const Activity activity = get_activity(*block, index);
      Site site = make_activity_site(context, *block, index, activity);
      const auto group = std::ranges::find_if(groups, [&](const ThreadGroup& each) {
        return each.activity == activity && each.site.where == site.where &&
               each.block->grid == block->grid;
      });
      if (group == groups.end()) {
        const bool is_in_runtime = context.symbolizer.is_runtime_file(site.where.file);
        groups.push_back({activity, std::move(site), block, index, is_in_runtime});
      } else {
        ++group->site.thread.count;
      }
    }
  }
  std::ranges::stable_sort(groups, {}, [](const ThreadGroup& group) {
    return std::pair(!group.is_in_runtime, group.activity);
  });
  return groups;
}

std::string explain_poll(const DiagnosticContext& context, ThreadGroup& group) {
  const DeviceSymbolizer& symbolizer = context.symbolizer;
  const std::string location = format_short_location(group.site.where);
  const PolledWord& word = group.block->threads[group.index].poll.spin_word;
  if (auto text = explain_mbarrier_wait(context, *group.block, word.address, location))
    return *text;
  auto* region = const_cast<Region*>(symbolizer.find_nearest_region(word.address));
  if (!region || !region->contains(word.address, word.bytes))
    return std::format("The loop at {} polls memory that has been freed.", location);
  const std::size_t offset = region->get_offset(word.address);
  const Word value = load_word(word.address, word.bytes);
  group.site.memory = describe_memory(*region, offset, word.bytes);
  const std::string text =
      std::format("The loop at {} polls {}, which is {}.", location, group.site.memory->name,
                  format_word(*region, offset, word.bytes, value));

  const StrongAccess access{group.block->get_actor(group.index),
                            region,
                            region->begin + offset,
                            {static_cast<unsigned char>(word.bytes)}};
  const Write* write = context.model.history.find_latest(access, value);
  if (!write) return text + " No atomic or volatile write to it is recorded.";
  const ThreadId writer = write->epoch.thread;
  return std::format(
      "{} It was last written by {}{}.", text, symbolizer.thread_name(writer),
      write->site == 0 ? "" : " at " + format_short_location(symbolizer.line(writer, write->site)));
}

std::optional<std::string> explain_wait(const DiagnosticContext& context, ThreadGroup& group) {
  const Block& block = *group.block;
  const std::string location = format_short_location(group.site.where);
  switch (group.activity) {
    case Activity::polling: return explain_poll(context, group);
    case Activity::named_barrier: return explain_named_wait(context, block, group.index, location);
    case Activity::stuck:
      return std::format(
          "The loop at {} has no atomic or volatile read, so the compiler may read its variables "
          "just once.",
          location);
    case Activity::collective: {
      const Warp& warp = block.warp_records[group.index / kWarpSize];
      const WarpCollective& collective = *find_joined_collective(warp, get_lane_bit(group.index));
      return std::format("The {} at {} waits for lanes {:#010x} of its mask {:#010x}.",
                         name_of(get_operation(collective.op)), location,
                         collective.mask & warp.live & ~collective.arrived, collective.mask);
    }
    case Activity::barrier:
      if (block.barrier.kind == Barrier::Kind::grid && block.grid->ended_count != 0)
        return std::format(
            "The grid barrier at {} waits for every block, and {} of them have ended.", location,
            block.grid->ended_count);
      return std::nullopt;
    default: return std::nullopt;
  }
}

/// For a collective whose missing lanes wait for it in another collective, or in runtime code.
std::optional<Finding> describe_mismatched_collective(const DiagnosticContext& context,
                                                      const Block& block, unsigned warp_index,
                                                      const WarpCollective& collective) {
  const Warp& warp = block.warp_records[warp_index];
  const std::uint32_t missing = collective.mask & warp.live & ~collective.arrived;
  RINGSIM_ASSERT(missing != 0);
  const auto get_first_index = [&](std::uint32_t lanes) {
    return warp_index * kWarpSize + std::countr_zero(lanes);
  };
  const auto make_site = [&](std::uint32_t lanes) {
    return make_activity_site(context, block, get_first_index(lanes), Activity::collective);
  };
  const std::string_view operation = name_of(get_operation(collective.op));

  const WarpCollective* other = find_joined_collective(warp, missing);
  if (other && (other->mask & collective.arrived))
    return Finding{
        FindingKind::warp_misuse,
        "by lanes that wait for each other in different collectives",
        {make_site(collective.arrived), make_site(other->arrived & missing)},
        {std::format("One is in a {} with mask {:#010x}, and the other in a {} with mask {:#010x}. "
                     "Lanes must call the same operation with the same mask.",
                     operation, collective.mask, name_of(get_operation(other->op)), other->mask)}};
  if (get_activity(block, get_first_index(missing)) != Activity::barrier ||
      !context.symbolizer.is_runtime_file(block.barrier.location.file))
    return std::nullopt;
  return Finding{.kind = collective.op == abi::WarpOp::barrier ? FindingKind::barrier_divergence
                                                               : FindingKind::warp_misuse,
                 .subject = "with lanes at a barrier",
                 .sites = {make_site(collective.arrived)},
                 .notes = {std::format("This {} still waits for lanes {:#010x}. Let them take "
                                       "part, or leave them out of the mask.",
                                       operation, missing)},
                 .cause = Finding::Cause::lanes_in_runtime};
}

}  // namespace

Activity get_activity(const Block& block, unsigned index) {
  const Warp& warp = block.warp_records[index / kWarpSize];
  const std::uint32_t lane = get_lane_bit(index);
  if (warp.stuck & lane) return Activity::stuck;
  if (block.ptx && block.ptx->threads[index].barrier != PtxThreadState::kNotWaiting)
    return Activity::named_barrier;
  if (find_joined_collective(warp, lane)) return Activity::collective;
  if (block.threads[index].poll.repeat_count != 0 &&
      (block.is_ready(index) || (warp.parked & lane)))
    return Activity::polling;
  return block.is_ready(index) || !block.barrier.location.file ? Activity::running
                                                               : Activity::barrier;
}

Finding describe_waits(const DiagnosticContext& context, std::string subject) {
  Finding finding{FindingKind::hang, std::move(subject)};
  std::vector<ThreadGroup> groups = group_threads(context);
  const bool has_user_group = !groups.empty() && !groups.back().is_in_runtime;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    ThreadGroup& group = groups[i];
    if (has_user_group && group.is_in_runtime) {
      finding.sites.push_back({Site::Operation::idle, std::move(group.site.thread)});
    } else if (groups.size() - i <= kMaxThreadGroups) {
      if (auto note = explain_wait(context, group)) finding.notes.push_back(std::move(*note));
      finding.sites.push_back(std::move(group.site));
    }
  }
  const Residency& residency = context.device.residency;
  for (const Grid* grid : residency.get_pending_grids())
    if (!residency.has_capacity_for(*grid))
      finding.notes.push_back(std::format(
          "{} of the {} blocks of {} cannot start until others end: the device holds {} of them at "
          "once. A block must not wait for a later one.",
          grid->block_count - grid->started_count, grid->block_count, grid->launch.name,
          grid->capacity));
  if (!context.device.host_wait_reason.empty())
    finding.notes.push_back(std::format("The host waits for {}.", context.device.host_wait_reason));
  return finding;
}

Finding describe_hang(const DiagnosticContext& context) {
  for (const Block* block : context.device.residency.get_blocks_by_id()) {
    for (unsigned index = 0; index < block->warp_count; ++index) {
      const Warp& warp = block->warp_records[index];
      for (const WarpCollective& collective :
           std::span(warp.collectives).first(warp.collective_count))
        if (auto finding = describe_mismatched_collective(context, *block, index, collective))
          return *finding;
    }
  }
  return describe_waits(context, "in which no thread can change anything");
}

}  // namespace ring::sim
