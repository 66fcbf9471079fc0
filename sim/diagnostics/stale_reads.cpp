#include "sim/diagnostics/stale_reads.hpp"

#include <algorithm>
#include <format>

#include "sim/diagnostics/memory_description.hpp"
#include "sim/diagnostics/reordered_writes.hpp"
#include "sim/diagnostics/symbolizer.hpp"

namespace ring::sim {

void StaleReadLog::record_stale_read(const StrongAccess& read, Word value, const Write& latest,
                                     const Write* flag, bool is_released) {
  constexpr std::size_t kMaxEntries = 4;
  if (read.site == 0) return;  // a host read that is not in the user's code
  erase_entries(read);
  if (entries_.size() == kMaxEntries) entries_.erase(entries_.begin());
  entries_.push_back({read.actor.id, latest.epoch.thread, read.site, latest.site, *read.region,
                      read.address, read.mode.bytes, value, latest.value,
                      flag ? flag->epoch.thread : kHost, flag ? flag->site : 0,
                      Causality::get_common_scope(read.actor, latest.epoch.thread), is_released});
}

void StaleReadLog::erase_entries(const StrongAccess& read) {
  std::erase_if(entries_, [&](const Entry& entry) {
    return entry.reader == read.actor.id && entry.address == read.address &&
           entry.read_site == read.site;
  });
}

std::vector<std::string> StaleReadLog::format_notes(const DeviceSymbolizer& symbolizer) const {
  std::vector<std::string> notes;
  for (const Entry& entry : entries_) {
    const std::vector<StackFrame> stack =
        symbolizer.make_site(Site::Operation::atomic_read, {entry.reader}, entry.read_site).stack;
    const auto caller = std::ranges::find_if(
        stack, [](const StackFrame& frame) { return frame.origin != StackFrame::Origin::builtin; });
    if (caller != stack.end() && symbolizer.is_runtime_file(caller->where.file)) continue;
    const std::size_t offset = entry.region.get_offset(entry.address);
    const std::string write_location =
        entry.write_site == 0
            ? ""
            : std::format(" ({})",
                          format_short_location(symbolizer.line(entry.writer, entry.write_site)));
    notes.push_back(std::format(
        "Before this, {} read a stale {} from {} ({}). It missed the {} that {} had written{}, "
        "since nothing ordered that write before the read.",
        symbolizer.thread_name(entry.reader),
        format_word(entry.region, offset, entry.bytes, entry.value),
        format_element(entry.region, static_cast<std::ptrdiff_t>(offset)),
        format_short_location(symbolizer.line(entry.reader, entry.read_site)),
        format_word(entry.region, offset, entry.bytes, entry.latest_value),
        symbolizer.thread_name(entry.writer), write_location));
    if (entry.flag_site == 0) continue;
    const std::string flag =
        format_short_location(symbolizer.line(entry.flag_writer, entry.flag_site));
    notes.back() += entry.is_released ? std::format(
                                            " The reader saw a later write ({}) but did not "
                                            "acquire it: put {} after the read that saw it.",
                                            flag, get_fence_name(entry.scope))
                                      : std::format(
                                            " The reader saw a later write ({}), and no fence "
                                            "orders the two writes: put {} between them.",
                                            flag, get_fence_name(entry.scope));
  }
  return notes;
}

}  // namespace ring::sim
