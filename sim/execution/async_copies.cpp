#include "sim/execution/async_copies.hpp"

#include <cstring>
#include <ranges>
#include <set>

#include "sim/diagnostics/ptx_findings.hpp"
#include "sim/execution/bounds_check.hpp"
#include "sim/execution/clusters.hpp"
#include "sim/execution/mbarriers.hpp"
#include "sim/execution/named_barriers.hpp"
#include "sim/execution/termination.hpp"

namespace ring::sim {
namespace {

constexpr std::size_t kMaxProxyFences = 4096;  // for each block
constexpr std::size_t kMaxCommittedGroups = 1024;

CopyGroups& get_copy_groups(Engine& engine, abi::CopyGroup kind) {
  auto& groups = get_ptx_thread_state(engine).copy_groups;
  if (!groups) groups = std::make_unique<std::array<CopyGroups, 3>>();
  return (*groups)[static_cast<std::size_t>(kind)];
}

void join_open_group(Engine& engine, abi::CopyGroup kind, CopyRange& range) {
  std::shared_ptr<Completion>& open = get_copy_groups(engine, kind).open;
  if (!open) open = std::make_shared<Completion>();
  range.completions.push_back(open);
}

bool follows_completion(const Engine& engine, const CopyRange& range) {
  const Actor actor = engine.device.get_actor();
  const auto precedes = [&](const auto& wait) {
    return engine.model.causality.happens_before({wait.first, wait.second}, actor);
  };
  return std::ranges::any_of(range.completions, [&](const auto& completion) {
    return completion->is_assumed || completion->waits.contains(actor.id) ||
           std::ranges::any_of(completion->waits, precedes);
  });
}

bool is_awaited(const CopyRange& range) {
  return std::ranges::any_of(range.completions, [](const auto& completion) {
    return completion->is_assumed || !completion->waits.empty();
  });
}

/// Calls `visit(begin, range)` for each range that overlaps, and erases it if that returns true.
template <class Visit>
void visit_overlaps(CopyRanges& ranges, const std::byte* address, std::size_t byte_count,
                    Visit visit) {
  auto& entries = ranges.by_address;
  for (auto entry = entries.upper_bound(address - ranges.max_byte_count);
       entry != entries.end() && entry->first < address + byte_count;) {
    const bool overlaps = entry->first + entry->second->byte_count > address;
    entry =
        overlaps && visit(entry->first, *entry->second) ? entries.erase(entry) : std::next(entry);
  }
}

std::shared_ptr<CopyRange> add_range(Engine& engine, const std::byte* address,
                                     std::size_t byte_count, bool is_write, CodeSite site) {
  const auto range = std::make_shared<CopyRange>(
      byte_count, Epoch{engine.device.get_thread_id(), engine.model.causality.get_time()}, site);
  if (byte_count == 0 || !engine.device.options.checks) return range;
  PtxDeviceState& state = engine.device.ptx;
  if (is_write) {
    const auto is_covered = [&](const std::byte* begin, const CopyRange& earlier) {
      return begin >= address && begin + earlier.byte_count <= address + byte_count;
    };
    visit_overlaps(state.copy_sources, address, byte_count, is_covered);
    visit_overlaps(state.copy_destinations, address, byte_count, is_covered);
  }
  CopyRanges& ranges = is_write ? state.copy_destinations : state.copy_sources;
  if (ranges.by_address.size() > 2 * ranges.size_after_pruning + (1 << 14)) {
    std::erase_if(ranges.by_address, [](const auto& entry) { return is_awaited(*entry.second); });
    ranges.size_after_pruning = ranges.by_address.size();
  }
  ranges.max_byte_count = std::max(ranges.max_byte_count, byte_count);
  ranges.by_address.emplace(address, range);
  return range;
}

/// Checks and performs a copy. Returns the ranges of its source and its destination.
std::array<std::shared_ptr<CopyRange>, 2> run_copy(Engine& engine, const Copy& copy,
                                                   unsigned source_byte_count) {
  const unsigned written_count = copy.destination ? copy.byte_count : 0;
  check_plain_range(engine, copy.source, source_byte_count, false, copy.site);
  check_plain_range(engine, copy.destination, written_count, true, copy.site);
  if (copy.destination) {
    std::memmove(copy.destination, copy.source, source_byte_count);
    std::memset(copy.destination + source_byte_count, 0, copy.byte_count - source_byte_count);
  }
  return {add_range(engine, copy.source, source_byte_count, false, copy.site),
          add_range(engine, copy.destination, written_count, true, copy.site)};
}

void check_copy_alignment(Engine& engine, const Copy& copy, unsigned alignment) {
  if (reinterpret_cast<std::uintptr_t>(copy.destination) % alignment != 0)
    fail_misaligned(engine, copy.destination, alignment, true, copy.site);
  if (reinterpret_cast<std::uintptr_t>(copy.source) % alignment != 0)
    fail_misaligned(engine, copy.source, alignment, false, copy.site);
}

/// Reports the generic accesses that precede a bulk copy with no proxy fence between the two.
class ProxyChecker final : public RaceChecker::Listener {
 public:
  ProxyChecker(Engine& engine, bool is_shared) : engine_(engine), is_shared_(is_shared) {}

  void on_race(const Race& race) override {
    const Epoch earlier = race.earlier.get_epoch();
    if (!issuer_.block->grid->contains(earlier.thread) ||
        engine_.device.ptx.bulk_copy_sites.contains(race.earlier.get_site()) ||
        !checked_.emplace(earlier.thread, earlier.time).second ||
        !engine_.model.causality.happens_before(earlier, issuer_))
      return;
    const GridClocks& grid = *issuer_.block->grid;
    if (has_fence(issuer_.block->first, earlier) ||
        has_fence(grid.get_first_thread(grid.get_block_index(earlier.thread)), earlier))
      return;
    if (std::exchange(has_reported_, true)) return;
    engine_.findings.report([&] { return describe_missing_proxy_fence(engine_.context, race); });
  }
  void on_uninitialized_read(const Region& /*region*/, std::size_t /*offset*/,
                             std::size_t /*bytes*/, Access /*read*/) override {}
  void on_uninitialized_copy(const Region& /*region*/, std::size_t /*offset*/,
                             std::size_t /*bytes*/, Access /*read*/) override {}

 private:
  bool has_fence(ThreadId block, Epoch earlier) const {
    const auto fences = engine_.device.ptx.proxy_fences.find(block);
    if (fences == engine_.device.ptx.proxy_fences.end()) return false;
    const Causality& causality = engine_.model.causality;
    for (const ProxyFence& fence : fences->second.recent | std::views::reverse) {
      if (fence.epoch.time <= earlier.time) return false;
      if ((is_shared_ ? fence.covers_shared : fence.covers_global) &&
          causality.covers(fence.clock, earlier) && causality.happens_before(fence.epoch, issuer_))
        return true;
    }
    return earlier.time < fences->second.discarded_until;
  }

  Engine& engine_;
  const Actor issuer_ = engine_.device.get_actor();
  bool is_shared_;
  bool has_reported_ = false;
  std::set<std::pair<ThreadId, LogicalTime>> checked_;
};

void check_proxy_fence(Engine& engine, const std::byte* address, const Copy& copy, bool is_write) {
  Region* region =
      address ? locate(engine, address, copy.byte_count, is_write, copy.site) : nullptr;
  if (!region) return;
  Block& block = engine.device.get_block();
  engine.race_checker.flush(block.log);
  // The async proxy is ordered after nothing, so every earlier access conflicts with it.
  GridClocks grid;
  BlockClocks proxy_block{.grid = &grid};
  ThreadClocks proxy_thread;
  ProxyChecker checker(engine, find_shared_rank(block, address) != abi::kNoRank);
  engine.race_checker.probe({{~ThreadId{0}, &proxy_block, &proxy_thread}, &block.log}, *region,
                            region->get_offset(address), copy.byte_count, is_write, copy.site,
                            checker);
}

}  // namespace

void check_pending_copies(Engine& engine, const std::byte* address, std::size_t byte_count,
                          bool is_write, CodeSite site) {
  for (const bool is_destination : {true, false}) {
    if (!is_destination && !is_write) continue;
    PtxDeviceState& state = engine.device.ptx;
    visit_overlaps(is_destination ? state.copy_destinations : state.copy_sources, address,
                   byte_count, [&](const std::byte* begin, const CopyRange& range) {
                     if (follows_completion(engine, range)) return false;
                     engine.findings.report([&] {
                       return describe_copy_race(engine.context, std::max(begin, address), range,
                                                 is_destination, is_write, site);
                     });
                     return true;
                   });
  }
}

void check_plain_range(Engine& engine, const std::byte* address, std::size_t byte_count,
                       bool is_write, CodeSite site) {
  if (byte_count == 0 || !engine.device.options.checks) return;
  Region* region = locate(engine, address, byte_count, is_write, site);
  if (!region) return;
  if (engine.device.ptx.has_copy_ranges())
    check_pending_copies(engine, address, byte_count, is_write, site);
  const RaceChecker::Accessor accessor{engine.device.get_actor(), &engine.device.get_block().log};
  if (is_write) {
    engine.race_checker.write(accessor, *region, region->get_offset(address), byte_count, site);
  } else {
    engine.race_checker.read(accessor, *region, region->get_offset(address), byte_count, site,
                             false);
  }
}

void issue_async_copy(Engine& engine, const Copy& copy, unsigned source_byte_count) {
  if ((copy.byte_count != 4 && copy.byte_count != 8 && copy.byte_count != 16) ||
      source_byte_count > copy.byte_count) {
    fail_run(engine, [&] {
      return describe_invalid_copy_size(engine.context, copy.byte_count, source_byte_count,
                                        copy.site);
    });
  }
  check_copy_alignment(
      engine, {copy.destination, source_byte_count == 0 ? nullptr : copy.source, 0, copy.site},
      copy.byte_count);
  for (const std::shared_ptr<CopyRange>& range : run_copy(engine, copy, source_byte_count)) {
    join_open_group(engine, abi::CopyGroup::copy, *range);
    get_ptx_thread_state(engine).unattached_copies.push_back(range);
  }
}

void attach_async_copies(Engine& engine, std::byte* mbarrier, unsigned arrival_count,
                         CodeSite site) {
  std::vector<std::shared_ptr<CopyRange>>& copies = get_ptx_thread_state(engine).unattached_copies;
  update_mbarrier(engine, mbarrier, {arrival_count, 0, 0}, Order::release, site, copies);
  // A later mbarrier also covers the earlier copies, unless they are known to be complete.
  std::erase_if(copies, [](const auto& range) { return is_awaited(*range); });
}

void issue_bulk_copy(Engine& engine, const Copy& copy, std::byte* mbarrier,
                     bool needs_proxy_fence) {
  constexpr unsigned kBulkAlignment = 16;
  if (copy.byte_count % kBulkAlignment != 0)
    fail_run(engine, [&] {
      return describe_invalid_copy_size(engine.context, copy.byte_count, {}, copy.site);
    });
  check_copy_alignment(engine, copy, kBulkAlignment);
  engine.device.ptx.bulk_copy_sites.insert(copy.site);
  if (needs_proxy_fence && engine.device.options.checks && copy.byte_count != 0) {
    check_proxy_fence(engine, copy.source, copy, false);
    check_proxy_fence(engine, copy.destination, copy, true);
  }
  const auto ranges = run_copy(engine, copy, copy.byte_count);
  if (mbarrier) {
    update_mbarrier(engine, mbarrier, {0, 0, -static_cast<int>(copy.byte_count)}, Order::release,
                    copy.site, ranges);
  } else {
    join_open_group(engine, abi::CopyGroup::bulk_read, *ranges[0]);
    join_open_group(engine, abi::CopyGroup::bulk, *ranges[1]);
  }
}

void commit_copy_group(Engine& engine, abi::CopyGroup kind) {
  if (kind == abi::CopyGroup::bulk) commit_copy_group(engine, abi::CopyGroup::bulk_read);
  CopyGroups& groups = get_copy_groups(engine, kind);
  groups.committed.push_back(std::exchange(groups.open, nullptr));
  if (groups.committed.size() <= kMaxCommittedGroups) return;
  if (groups.committed.front()) groups.committed.front()->is_assumed = true;
  groups.committed.pop_front();
}

void wait_for_copy_groups(Engine& engine, abi::CopyGroup kind, unsigned pending_group_count) {
  if (kind == abi::CopyGroup::bulk)
    wait_for_copy_groups(engine, abi::CopyGroup::bulk_read, pending_group_count);
  auto& committed = get_copy_groups(engine, kind).committed;
  for (; committed.size() > pending_group_count; committed.pop_front())
    if (committed.front()) observe_completion(engine, *committed.front());
  std::erase_if(get_ptx_thread_state(engine).unattached_copies,
                [](const auto& range) { return is_awaited(*range); });
}

void observe_completion(Engine& engine, Completion& completion) {
  completion.waits.try_emplace(engine.device.get_thread_id(), engine.model.causality.get_time());
}

void apply_proxy_fence(Engine& engine, bool covers_shared, bool covers_global) {
  if (!engine.device.options.checks) return;
  VectorClock clock = release_thread_clock(engine);
  ProxyFences& fences = engine.device.ptx.proxy_fences[engine.device.get_block().first];
  fences.recent.push_back({{engine.device.get_thread_id(), engine.model.causality.get_time()},
                           std::move(clock),
                           covers_shared,
                           covers_global});
  if (fences.recent.size() <= kMaxProxyFences) return;
  fences.discarded_until = fences.recent.front().epoch.time;
  fences.recent.pop_front();
}

void discard_block_copies(Engine& engine) {
  PtxDeviceState& state = engine.device.ptx;
  const Block& block = engine.device.get_block();
  const auto is_own_memory = [&](const auto& entry) {
    return block.shared && block.shared->contains(entry.first);
  };
  std::erase_if(state.mbarriers, is_own_memory);
  for (CopyRanges* ranges : {&state.copy_sources, &state.copy_destinations}) {
    std::erase_if(ranges->by_address, [&](const auto& entry) {
      return is_own_memory(entry) || block.clocks.contains(entry.second->issue.thread);
    });
  }
  if (const auto fences = state.proxy_fences.find(block.first); fences != state.proxy_fences.end())
    std::erase_if(fences->second.recent,
                  [](const ProxyFence& fence) { return !fence.covers_global; });
}

}  // namespace ring::sim
