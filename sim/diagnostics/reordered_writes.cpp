#include "sim/diagnostics/reordered_writes.hpp"

#include <array>
#include <format>

#include "sim/diagnostics/memory_description.hpp"
#include "sim/diagnostics/symbolizer.hpp"

namespace ring::sim {

const char* get_fence_name(Scope scope) {
  constexpr std::array kNames{"__threadfence_block()", "__threadfence()", "__threadfence_system()"};
  return kNames.at(static_cast<std::size_t>(scope) - 1);
}

void ReorderedWriteLog::record_reordering(const StrongAccess& access, const Write& delayed,
                                          const Write& overtaking, bool needs_confirmation) {
  Entry entry{.writer = access.actor.id,
              .delayed_writer = delayed.epoch.thread,
              .overtaking_writer = overtaking.epoch.thread,
              .site = access.site,
              .delayed_site = delayed.site,
              .overtaking_site = overtaking.site,
              .region = *access.region,
              .address = access.address,
              .overtaking_address = overtaking.address,
              .scope = Causality::get_common_scope(access.actor, delayed.epoch.thread)};
  if (const Region* region = address_map::find_region_on_page(overtaking.address))
    entry.overtaking_region = *region;
  if (needs_confirmation) {
    unconfirmed_ = std::move(entry);
  } else {
    add_entry(std::move(entry));
  }
}

void ReorderedWriteLog::add_entry(Entry entry) {
  constexpr std::size_t kMaxEntries = 4;
  std::erase_if(entries_, [&](const Entry& earlier) {
    return earlier.delayed_site == entry.delayed_site && earlier.site == entry.site;
  });
  if (entries_.size() == kMaxEntries) entries_.erase(entries_.begin());
  entries_.push_back(std::move(entry));
}

std::vector<std::string> ReorderedWriteLog::format_notes(const DeviceSymbolizer& symbolizer) const {
  const auto format_address = [](const Region& region, const std::byte* address) {
    return format_element(region, address - region.begin);
  };
  const auto format_line = [&](ThreadId thread, CodeSite site) {
    return site == 0 ? ""
                     : std::format(" ({})", format_short_location(symbolizer.line(thread, site)));
  };
  std::vector<std::string> notes;
  for (const Entry& entry : entries_) {
    const std::string delayed = format_address(entry.region, entry.address);
    notes.push_back(std::format(
        "Before this, the write to {} by {}{} took effect after {} later write to {}{}, and so "
        "after the write to {} by {}{}. No fence orders the first two: put {} between them, or "
        "make "
        "the second a release.",
        delayed, symbolizer.thread_name(entry.delayed_writer),
        format_line(entry.delayed_writer, entry.delayed_site),
        entry.overtaking_writer == entry.delayed_writer
            ? "its"
            : symbolizer.thread_name(entry.overtaking_writer) + "'s",
        entry.overtaking_region ? format_address(*entry.overtaking_region, entry.overtaking_address)
                                : symbolizer.address_name(entry.overtaking_address),
        format_line(entry.overtaking_writer, entry.overtaking_site), delayed,
        symbolizer.thread_name(entry.writer), format_line(entry.writer, entry.site),
        get_fence_name(entry.scope)));
  }
  return notes;
}

}  // namespace ring::sim
