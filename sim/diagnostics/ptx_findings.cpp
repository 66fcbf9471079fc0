#include "sim/diagnostics/ptx_findings.hpp"

#include <format>

#include "host/system/text.hpp"
#include "sim/diagnostics/memory_description.hpp"
#include "sim/diagnostics/misuse.hpp"
#include "sim/memory_model/mbarrier_word.hpp"

namespace ring::sim {
namespace {

using enum FindingKind;
using Operation = Site::Operation;

std::string format_thread_count(unsigned thread_count) {
  return thread_count == abi::kWholeBlock ? "all threads" : std::format("{} threads", thread_count);
}

/// Such as "block 0 thread 2, block 0 thread 3 and 30 more".
std::string format_threads(const DiagnosticContext& context, const std::vector<ThreadId>& threads) {
  constexpr std::size_t kMaxNameCount = 4;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(threads.size(), kMaxNameCount); ++i)
    names.push_back(context.symbolizer.thread_name(threads[i]));
  const std::size_t rest = threads.size() - names.size();
  return join(names, ", ") + (rest == 0 ? "" : std::format(" and {} more", rest));
}

Finding make_race_finding(const DiagnosticContext& context, const void* address, Site earlier,
                          Operation operation, CodeSite site, std::string note) {
  const std::string name = context.symbolizer.address_name(address);
  Finding finding =
      make_thread_finding(context, data_race, "on " + name, operation, site, std::move(note));
  finding.sites.insert(finding.sites.begin(), std::move(earlier));
  for (Site& each : finding.sites) each.memory = {name, reinterpret_cast<std::uintptr_t>(address)};
  return finding;
}

}  // namespace

Finding describe_forbidden_named_barrier(const DiagnosticContext& context, CodeSite site) {
  Finding finding = make_thread_finding(
      context, barrier_divergence, std::string(kForbiddenCollectiveSubject), Operation::wait, site);
  finding.cause = Finding::Cause::forbidden_collective;
  return finding;
}

Finding describe_invalid_named_barrier(const DiagnosticContext& context, unsigned id,
                                       unsigned thread_count, CodeSite site,
                                       std::optional<unsigned> warp_thread_count) {
  const std::string note =
      warp_thread_count
          ? std::format("This lane waits for {}, and others of its warp for {}.",
                        format_thread_count(thread_count), format_thread_count(*warp_thread_count))
      : id >= NamedBarrier::kCount
          ? std::format("The barrier number is {}, and the limit is {}.", id,
                        NamedBarrier::kCount - 1)
          : std::format("The thread count is {}, and must be a positive multiple of 32.",
                        thread_count);
  return make_thread_finding(context, warp_thread_count ? barrier_divergence : undefined_behavior,
                             std::format("at barrier {}", id), Operation::wait, site, note);
}

Finding describe_thread_count_mismatch(const DiagnosticContext& context, unsigned id,
                                       unsigned earlier_count, unsigned index) {
  const Block& block = context.device.get_block();
  const NamedBarrier& barrier = block.ptx->barriers.at(id);
  return {barrier_divergence,
          std::format("at barrier {}", id),
          {context.symbolizer.make_site(Operation::wait, barrier.first_arrival, barrier.first_site),
           context.symbolizer.make_site(Operation::wait, context.get_epoch(block.first + index),
                                        block.threads[index].site)},
          {std::format("In phase {}, the first warp arrives for {}, and the second for {}.",
                       barrier.phase, format_thread_count(earlier_count),
                       format_thread_count(barrier.warps[index / kWarpSize].thread_count))}};
}

Finding describe_repeated_arrival(const DiagnosticContext& context, unsigned id, CodeSite site) {
  return make_thread_finding(
      context, barrier_divergence, std::format("at barrier {}", id), Operation::wait, site,
      std::format("The warp arrives a second time in phase {}. On a GPU that counts in place of a "
                  "warp that has not arrived.",
                  context.device.get_block().ptx->barriers.at(id).phase));
}

Finding describe_unpaired_cluster_barrier(const DiagnosticContext& context, bool is_arrival,
                                          CodeSite site) {
  return make_thread_finding(
      context, barrier_divergence, "at the cluster barrier", Operation::wait, site,
      is_arrival ? "The thread arrives a second time with no wait in between."
                 : "The thread waits without having arrived.");
}

Finding describe_invalid_mapping(const DiagnosticContext& context, const void* address,
                                 unsigned rank, std::size_t block_count, CodeSite site) {
  return make_thread_finding(
      context, out_of_bounds, "in a cluster address of " + context.symbolizer.address_name(address),
      Operation::index, site,
      rank >= block_count
          ? std::format("The rank is {}, and the cluster's last is {}.", rank, block_count - 1)
          : "The address is not in shared memory.");
}

Finding describe_mbarrier_misuse(const DiagnosticContext& context, const void* address,
                                 const std::string& cause, CodeSite site) {
  return make_thread_finding(context, undefined_behavior,
                             "on the mbarrier " + context.symbolizer.address_name(address),
                             Operation::atomic_update, site, cause);
}

Finding describe_invalid_copy_size(const DiagnosticContext& context, unsigned byte_count,
                                   std::optional<unsigned> source_byte_count, CodeSite site) {
  return make_thread_finding(
      context, undefined_behavior, std::format("in an asynchronous copy of {} bytes", byte_count),
      Operation::copy, site,
      source_byte_count
          ? std::format("The size must be 4, 8 or 16, and at least the source size of {}.",
                        *source_byte_count)
          : "The size of a bulk copy must be a multiple of 16.");
}

Finding describe_copy_race(const DiagnosticContext& context, const void* address,
                           const CopyRange& range, bool is_destination, bool is_write,
                           CodeSite site) {
  return make_race_finding(
      context, address, context.symbolizer.make_site(Operation::copy, range.issue, range.site),
      is_write ? Operation::write : Operation::read, site,
      std::format("The asynchronous copy may still be {} it. No wait for the copy's group or "
                  "mbarrier precedes this access.",
                  is_destination ? "writing" : "reading"));
}

Finding describe_missing_proxy_fence(const DiagnosticContext& context, const Race& race) {
  const Operation earlier = race.earlier_writes ? Operation::write : Operation::read;
  return make_race_finding(
      context, race.region->begin + race.offset,
      context.symbolizer.make_site(earlier, race.earlier.get_epoch(), race.earlier.get_site()),
      Operation::copy, race.later.get_site(),
      std::format("The bulk copy is in the async proxy, and no fence.proxy.async lies between the "
                  "{} and it.",
                  name_of(earlier)));
}

std::string explain_named_wait(const DiagnosticContext& context, const Block& block, unsigned index,
                               const std::string& location) {
  std::vector<ThreadId> missing;
  const auto collect_missing = [&](const Block& member, auto has_arrived) {
    for (unsigned i = 0; i < member.clocks.size; ++i)
      if ((member.warp_records[i / kWarpSize].live & get_lane_bit(i)) && !has_arrived(i))
        missing.push_back(member.first + i);
  };
  const unsigned id = block.ptx->threads[index].barrier;
  std::string text;
  if (id == PtxThreadState::kClusterBarrier) {
    const Cluster& cluster = *block.ptx->cluster;
    for (const Block* member : cluster.blocks) {
      if (!member) continue;
      collect_missing(*member, [&](unsigned i) {
        const PtxThreadState& thread = member->ptx->threads[i];
        return thread.has_arrived_at_cluster && thread.cluster_phase == cluster.phase;
      });
    }
    text = std::format("The cluster barrier at {} is in phase {} with {} of {} threads.", location,
                       cluster.phase, cluster.arrived_count, cluster.live_count);
  } else {
    const NamedBarrier& barrier = block.ptx->barriers.at(id);
    collect_missing(
        block, [&](unsigned i) { return barrier.warps[i / kWarpSize].lanes & get_lane_bit(i); });
    text = std::format("Barrier {} at {} is in phase {} with {} of {}.", id, location,
                       barrier.phase, kWarpSize * std::popcount(barrier.arrived_warps),
                       format_thread_count(barrier.warps[index / kWarpSize].thread_count));
  }
  return text + (missing.empty()
                     ? " All other threads have exited."
                     : std::format(" Not arrived: {}.", format_threads(context, missing)));
}

std::optional<std::string> explain_mbarrier_wait(const DiagnosticContext& context,
                                                 const Block& block, const std::byte* address,
                                                 const std::string& location) {
  const auto found = context.device.ptx.mbarriers.find(address);
  if (found == context.device.ptx.mbarriers.end()) return std::nullopt;
  const Mbarrier& mbarrier = found->second;
  const MbarrierWord word = MbarrierWord::decode(load_word(address, sizeof(Word)));
  std::string text = std::format(
      "The loop at {} waits for the mbarrier {}, which is in phase {}: {} of {} arrivals are "
      "pending, and its transaction count is {}.",
      location, context.symbolizer.address_name(address), mbarrier.phase, +word.pending_count,
      +word.expected_count, +word.byte_count);
  if (word.pending_count == 0) return text;

  std::vector<ThreadId> missing = mbarrier.previous_arrivals;
  const bool expects_block = mbarrier.phase == 0 && word.expected_count == block.clocks.size;
  for (unsigned i = 0; expects_block && i < block.clocks.size; ++i)
    missing.push_back(block.first + i);
  std::ranges::sort(missing);
  std::erase_if(missing,
                [&](ThreadId thread) { return std::ranges::contains(mbarrier.arrivals, thread); });
  if (!missing.empty()) {
    return std::format(
        "{} {}: {}.", text,
        expects_block ? "Not arrived" : "These arrived in the phase before, but not in this one",
        format_threads(context, missing));
  }
  return mbarrier.arrivals.empty()
             ? text
             : std::format("{} Arrived: {}.", text, format_threads(context, mbarrier.arrivals));
}

}  // namespace ring::sim
