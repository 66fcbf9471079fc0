#include "sim/diagnostics/races.hpp"

#include <algorithm>
#include <format>
#include <optional>

#include "sim/diagnostics/context.hpp"
#include "sim/diagnostics/memory_description.hpp"

namespace ring::sim {
namespace {

const char* get_scope_name(Scope scope) {
  constexpr std::array kNames{"thread", "block", "device", "system"};
  return kNames[static_cast<int>(scope)];
}

Site::Operation get_access_operation(const Access& access, bool writes) {
  if (access.is_update()) return Site::Operation::atomic_update;
  if (access.is_strong())
    return writes ? Site::Operation::atomic_write : Site::Operation::atomic_read;
  return writes ? Site::Operation::write : Site::Operation::read;
}

class RaceExplainer {
 public:
  RaceExplainer(const DiagnosticContext& context, const Race& race)
      : context_(context),
        race_(race),
        common_scope_(Causality::get_common_scope(context.device.get_actor(), race.earlier.thread)),
        later_role_(race.later_writes ? "writer" : "reader"),
        earlier_kind_(race.earlier_writes ? "write" : "read") {}

  std::string explain() const {
    if (race_.earlier.is_strong() && race_.later.is_strong()) return explain_strong_pair();
    const DeviceState& device = context_.device;
    if (auto text = explain_flag(device.get_thread().last_reads_from)) return *text;
    if (common_scope_ > Scope::block || !is_warp_specialized())
      if (auto text = explain_flag(device.get_block().last_reads_from)) return *text;
    return explain_missing_order();
  }

 private:
  std::string explain_strong_pair() const {
    if (race_.earlier.get_bytes() != race_.later.get_bytes())
      return std::format(
          "Atomic and volatile accesses must cover the same bytes, but these have {} and {}.",
          race_.earlier.get_bytes(), race_.later.get_bytes());
    const Scope min_scope = std::min(race_.earlier.get_scope(), race_.later.get_scope());
    if (min_scope < common_scope_)
      return std::format(
          "An atomic at {} scope is not atomic for the other thread. Both need {} scope.",
          get_scope_name(min_scope), get_scope_name(common_scope_));
    return "Over PCIe a device's read-modify-write is not atomic against the host's writes. Give "
           "the word one writer.";
  }

  /// Whether `write` could have released the earlier access to the later thread.
  bool is_from_earlier_side(const Write& write) const {
    const GridClocks& grid = context_.model.causality.get_grid(race_.earlier.thread);
    if (common_scope_ == Scope::block) return write.epoch.thread == race_.earlier.thread;
    return grid.contains(write.epoch.thread) &&
           grid.get_block_index(write.epoch.thread) == grid.get_block_index(race_.earlier.thread);
  }

  std::string format_location(ThreadId thread, CodeSite site) const {
    return thread == kHost && site == 0
               ? "by the host"
               : format_short_location(context_.symbolizer.line(thread, site));
  }

  bool is_in_runtime(ThreadId thread, CodeSite site) const {
    return context_.symbolizer.is_runtime_file(context_.symbolizer.line(thread, site).file);
  }

  /// For a later thread, or its block, that has read a flag written on the earlier access's side.
  std::optional<std::string> explain_flag(const ReadsFrom& reads_from) const {
    const StoreHistory& history = context_.model.history;
    const Write* write = history.find(reads_from.write);
    while (write && !is_from_earlier_side(*write)) write = history.find(write->previous);
    if (!write || write->address == race_.region->begin + race_.offset) return std::nullopt;

    // A runtime's flags explain only races in the runtime.
    if (is_in_runtime(race_.later.thread, reads_from.site) &&
        !is_in_runtime(race_.later.thread, race_.later.get_site()) &&
        !is_in_runtime(race_.earlier.thread, race_.earlier.get_site()))
      return std::nullopt;

    const std::string flag =
        std::format("{} ({})", context_.symbolizer.address_name(write->address),
                    format_location(race_.later.thread, reads_from.site));
    const std::string written_at = format_location(write->epoch.thread, write->site);
    const char* scope = get_scope_name(common_scope_);
    const Epoch earlier = race_.earlier.get_epoch();
    const Causality& causality = context_.model.causality;
    const GridClocks& grid = causality.get_grid(earlier.thread);
    const VectorClock& block_clock =
        write->release.by_block.at(grid.get_first_thread(grid.get_block_index(earlier.thread)));
    const VectorClock& scope_clock = common_scope_ == Scope::block    ? block_clock
                                     : common_scope_ == Scope::device ? write->release.device
                                                                      : write->release.system;

    if (causality.covers(scope_clock, earlier) && write->mode.scope >= common_scope_) {
      if (reads_from.write != context_.device.get_thread().last_reads_from.write)
        return std::format(
            "Another thread of the {}'s block read {}, which released this {} ({}). That thread "
            "must acquire it at {} scope, and a barrier must follow.",
            later_role_, flag, earlier_kind_, written_at, scope);
      return std::format(
          "The {} read {}, which released this {} ({}), but did not acquire it. Make that read an "
          "acquire, or put a fence after it, at {} scope.",
          later_role_, flag, earlier_kind_, written_at, scope);
    }
    if (causality.covers(block_clock, earlier))
      return std::format(
          "The {} read {}, but that was released ({}) at too narrow a scope. The fence and the "
          "write need {} scope.",
          later_role_, flag, written_at, scope);
    if (block_clock.empty() && !is_host_thread(write->epoch.thread))
      return std::format(
          "The {} read {}, but that was written ({}) with no release. Make that write a release, "
          "or put a fence before it, at {} scope.",
          later_role_, flag, written_at, scope);
    if (write->epoch.thread == earlier.thread)
      return std::format("The {} acquired {}, but that was released ({}) before this {}.",
                         later_role_, flag, written_at, earlier_kind_);
    return std::format(
        "The {} acquired {}, but {} released that ({}) with no barrier after this {}.", later_role_,
        flag, context_.symbolizer.thread_name(write->epoch.thread), written_at, earlier_kind_);
  }

  /// Warps that synchronize through shared memory have different roles, such as producer and
  /// consumer, so a block barrier between the two accesses would diverge.
  bool is_warp_specialized() const {
    const Block& block = context_.device.get_block();
    if (!block.shared) return false;
    const Write* flag = context_.model.history.find(block.last_reads_from.write);
    if (flag && flag->origin.serial == flag->serial && block.shared->contains(flag->address) &&
        !is_in_runtime(race_.later.thread, block.last_reads_from.site))
      return true;
    return std::ranges::any_of(block.shared->shadowed_regions,
                               [](const Region* region) { return contains_synchronizer(*region); });
  }

  std::string explain_missing_order() const {
    if (race_.earlier.is_strong() || race_.later.is_strong())
      return std::format(
          "The {} is not atomic, and no barrier, or release and acquire, orders the two.",
          !race_.earlier.is_strong() ? earlier_kind_
          : race_.later_writes       ? "write"
                                     : "read");
    if (common_scope_ > Scope::block)
      return std::format(
          "Nothing orders the two. They need atomics, or a release after the first and an acquire "
          "before the second, at {} scope.",
          get_scope_name(common_scope_));
    if (race_.earlier.thread / kWarpSize == race_.later.thread / kWarpSize)
      return "No __syncwarp() or __syncthreads() lies between the two. Lanes do not run in "
             "lockstep, and shuffles and votes do not order memory.";
    if (is_warp_specialized())
      return "Nothing orders the two warps. One must arrive at a barrier, or release a flag, after "
             "its access, and the other must wait for that before its own.";
    return "No __syncthreads() lies between the two.";
  }

  const DiagnosticContext& context_;
  const Race& race_;
  Scope common_scope_;
  const char* later_role_;
  const char* earlier_kind_;
};

}  // namespace

Finding describe_race(const DiagnosticContext& context, const Race& race) {
  const auto make_site = [&](const Access& access, bool writes, std::size_t bytes) {
    Site site = context.symbolizer.make_site(get_access_operation(access, writes),
                                             access.get_epoch(), access.get_site());
    site.memory = describe_memory(*race.region, race.offset, 0);
    site.memory->size = bytes;
    return site;
  };
  // The shadow does not record the size of a plain access.
  const std::size_t earlier_bytes = race.earlier.is_strong() ? race.earlier.get_bytes() : 0;
  Finding finding{FindingKind::data_race,
                  "on " + format_element(*race.region, static_cast<std::ptrdiff_t>(race.offset)),
                  {make_site(race.earlier, race.earlier_writes, earlier_bytes),
                   make_site(race.later, race.later_writes, race.later_bytes)},
                  {RaceExplainer(context, race).explain()}};
  if (race.is_noncoherent) {
    finding.sites.back().operation = Site::Operation::noncoherent_read;
    finding.notes = {
        "__ldg may miss any write since the kernel was launched, whatever orders the two. Use a "
        "plain load."};
  }
  return finding;
}

}  // namespace ring::sim
