#include "sim/diagnostics/finding_sink.hpp"

#include <algorithm>

#include "sim/diagnostics/context.hpp"
#include "sim/diagnostics/memory_description.hpp"
#include "sim/diagnostics/races.hpp"
#include "sim/fiber/invariant.hpp"

namespace ring::sim {
namespace {

constexpr std::size_t kMaxOutputBytes = std::size_t{16} << 20;

bool can_result_from_race(FindingKind kind) {
  using enum FindingKind;
  return kind == uninitialized_read || kind == assertion || kind == crash ||
         kind == out_of_bounds || kind == misaligned || kind == undefined_behavior;
}

}  // namespace

void FindingSink::report(const std::function<Finding()>& describe) {
  const DeviceState& device = context_.device;
  bool should_trap = false;
  run_on_host_stack([&] {
    if (!add_finding(describe())) return;
    const Finding& finding = findings_[last_index_];
    should_trap =
        (!device.is_observed() || device.options.observer->on_finding(finding)) && device.debugger;
    if (should_trap) device.debugger->on_finding(finding);
  });
  if (should_trap) device.debugger->raise_trap();
}

bool FindingSink::add_finding(Finding finding) {
  const SimulatorOptions& options = context_.device.options;
  if (options.annotator) options.annotator->annotate(finding);
  const auto known = std::ranges::find_if(
      findings_, [&](const Finding& other) { return is_same_finding(finding, other); });
  last_index_ = known - findings_.begin();
  if (known != findings_.end()) {
    ++known->count;
    return false;
  }
  finding.seed = options.seed;
  if (is_searching_root_cause()) {
    RINGSIM_ASSERT(has_findings());
    --last_index_;  // a root cause is listed before the failure that ended the run
  }
  findings_.insert(findings_.begin() + static_cast<std::ptrdiff_t>(last_index_),
                   std::move(finding));
  return true;
}

bool FindingSink::begin_root_cause_search() {
  for (const Finding& finding : findings_)
    if (can_result_from_race(finding.kind) && !finding.sites.empty())
      failed_threads_.push_back(finding.sites.front().thread.id);
  return is_searching_root_cause();
}

/// If an uninitialized read races with a later write, only the race is reported.
std::vector<Finding> FindingSink::get_reported_findings() const {
  std::vector<Finding> reported = findings_;
  std::erase_if(reported, [&](const Finding& finding) {
    return finding.kind == FindingKind::uninitialized_read &&
           std::ranges::any_of(findings_, [&](const Finding& race) {
             return race.kind == FindingKind::data_race &&
                    std::ranges::contains(race.sites, finding.sites.front().where, &Site::where);
           });
  });
  return reported;
}

std::exception_ptr FindingSink::make_run_error(bool is_inconclusive) {
  RINGSIM_ASSERT(has_findings());
  if (!is_inconclusive) return std::make_exception_ptr(Failure(get_reported_findings()));
  std::vector<Finding> locations{std::move(findings_.back())};
  findings_.pop_back();
  if (has_findings() && !context_.device.options.keep_going) return make_run_error(false);
  return std::make_exception_ptr(Inconclusive(std::move(locations)));
}

FindingSink::Instruction FindingSink::get_instruction(const Access& access) const {
  if (is_host_thread(access.thread)) return {nullptr, access.get_site()};
  return {context_.device.residency.get_grid(access.thread).module, access.get_site()};
}

void FindingSink::count_or_report(const InstructionPair& key, ThreadId thread,
                                  const std::function<Finding()>& describe) {
  const std::uint64_t work = context_.device.counters.get_work();
  const auto known = occurrences_.find(key);
  if (known == occurrences_.end()) {
    report(describe);
    occurrences_[key] = {last_index_, thread, work};
    return;
  }
  if (is_searching_root_cause()) return;
  // An access counts once, however many bytes it covers and however many accesses it races with.
  LastOccurrence& last = known->second;
  if (last.work != work || last.thread != thread) ++findings_[last.finding_index].count;
  last = {last.finding_index, thread, work};
}

void FindingSink::on_race(const Race& race) {
  RINGSIM_ASSERT(race.earlier_writes || race.later_writes);
  if (is_searching_root_cause() &&
      (race.earlier_writes || !std::ranges::contains(failed_threads_, race.earlier.thread)))
    return;
  count_or_report({get_instruction(race.earlier), get_instruction(race.later)}, race.later.thread,
                  [&] { return describe_race(context_, race); });
}

void FindingSink::on_uninitialized_read(const Region& region, std::size_t offset, std::size_t bytes,
                                        Access read) {
  if (is_searching_root_cause()) return;
  if (region.has_unchecked_writers &&
      load_word(region.begin + offset / 4 * 4, 4) != 0x01010101U * kUninitializedByte)
    return;
  // A store to a bit-field may first load the adjacent bits.
  const auto [entry, is_new] = is_bit_field_load_.try_emplace(get_instruction(read));
  if (is_new) run_on_host_stack([&] { entry->second = is_bit_field(region, offset); });
  if (entry->second) return on_uninitialized_copy(region, offset, bytes, read);
  count_or_report({{this, 0}, entry->first}, read.thread, [&] {
    Site site =
        context_.symbolizer.make_site(Site::Operation::read, read.get_epoch(), read.get_site());
    site.memory = describe_memory(region, offset, bytes);
    return Finding{
        FindingKind::uninitialized_read,
        "of " + site.memory->name,
        {site},
        {region.kind == Region::Kind::shared ? "Nothing has written it since the block started, "
                                               "and shared memory is not zero-initialized."
                                             : "Nothing has written it since it was allocated."}};
  });
}

void FindingSink::on_uninitialized_copy(const Region& region, std::size_t offset, std::size_t bytes,
                                        Access read) {
  if (read.thread == kHost || is_searching_root_cause() ||
      !uninitialized_copy_instructions_.insert(get_instruction(read)).second)
    return;
  run_on_host_stack([&] {
    Site site =
        context_.symbolizer.make_site(Site::Operation::copy, read.get_epoch(), read.get_site());
    site.memory = describe_memory(region, offset, bytes);
    if (!std::ranges::contains(uninitialized_copies_, site.where, &Site::where))
      uninitialized_copies_.push_back(std::move(site));
  });
}

void FindingSink::record_undefined_shuffle(ThreadId thread, CodeSite site) {
  if (!is_searching_root_cause() &&
      !std::ranges::contains(undefined_shuffles_, site, &std::pair<ThreadId, CodeSite>::second))
    undefined_shuffles_.emplace_back(thread, site);
}

void FindingSink::add_stale_read_notes(Finding& finding) const {
  finding.notes.append_range(reordered_writes_.format_notes(context_.symbolizer));
  if (finding.kind != FindingKind::hang)
    finding.notes.append_range(stale_reads_.format_notes(context_.symbolizer));
}

void FindingSink::append_output(std::string_view text) {
  if (is_searching_root_cause() || output_.size() >= kMaxOutputBytes) return;
  output_ += text;
  if (output_.size() >= kMaxOutputBytes) output_ += "\n(output past 16 MiB is dropped)\n";
}

RunRecord FindingSink::make_record() const {
  RunRecord record;
  record.findings = get_reported_findings();
  for (const auto& [thread, site] : undefined_shuffles_) {
    Site shuffle = context_.symbolizer.make_site(Site::Operation::shuffle, {thread, 0}, site);
    if (!std::ranges::contains(record.undefined_shuffles, shuffle.where, &Site::where))
      record.undefined_shuffles.push_back(std::move(shuffle));
  }
  record.uninitialized_sources = uninitialized_copies_;
  std::set<const LoadedModule*> modules;
  for (const Grid& grid : context_.device.residency.get_grids()) {
    if (!grid.module->module || !modules.insert(grid.module).second) continue;
    for (const Declaration& local : grid.module->module->get_filled_locals())
      record.uninitialized_sources.push_back({.operation = Site::Operation::declaration,
                                              .where = local.where,
                                              .memory = Site::Memory{local.name}});
  }
  record.stale_reads = reordered_writes_.format_notes(context_.symbolizer);
  record.stale_reads.append_range(stale_reads_.format_notes(context_.symbolizer));
  record.output = output_;
  const Counters& counters = context_.device.counters;
  record.steps = counters.get_step_count();
  // The weights are costs relative to a plain access. Detecting a stuck thread takes milliseconds.
  record.work = counters.get_work() + 16 * counters.failed_poll_count +
                4 * counters.value_change_count +
                64 * context_.device.memory.get_heap_allocation_count() +
                std::uint64_t{2'000'000} * counters.stuck_thread_count;
  return record;
}

}  // namespace ring::sim
