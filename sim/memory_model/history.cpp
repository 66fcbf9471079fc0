#include "sim/memory_model/history.hpp"

namespace ring::sim {
namespace {

/// The cleared window of the previous run. Constructing one costs more than a small schedule.
std::vector<Write> reusable_window;

}  // namespace

StoreHistory::StoreHistory(const Causality& causality)
    : causality_(causality), window_(std::move(reusable_window)) {
  window_.resize(kWindowSize);
}

StoreHistory::~StoreHistory() {
  std::fill_n(window_.begin(), std::min(last_serial_ + 1, kWindowSize), Write{});
  reusable_window = std::move(window_);
}

bool StoreHistory::hides_older_writes(const Write& write, const Actor& reader) const {
  if (write.reader_count > write.readers.size() || causality_.happens_before(write.epoch, reader))
    return true;
  return std::any_of(write.readers.begin(), write.readers.begin() + write.reader_count,
                     [&](Epoch earlier) { return causality_.happens_before(earlier, reader); });
}

unsigned StoreHistory::collect_visible_writes(const Actor& reader, Write& latest,
                                              VisibleWrites& visible) {
  unsigned count = 0;
  Write* write = &latest;
  visible[count++] = {write->value, write};
  while (write && count < kMaxVisibleWrites && !hides_older_writes(*write, reader) &&
         !causality_.covers(reader.block->strong_clock, write->epoch)) {
    Write* older = find(write->previous);
    // The release of an evicted write is lost, so its value must not be read.
    if (!older && write->previous != 0) break;
    visible[count++] = {write->overwritten, older};
    write = older;
  }
  return count;
}

void StoreHistory::record_reader(const Actor& reader, Write& write) const {
  if (hides_older_writes(write, reader)) return;
  if (write.reader_count < write.readers.size())
    write.readers[write.reader_count] = {reader.id, causality_.get_time()};
  ++write.reader_count;
}

Write& StoreHistory::insert_write(const StrongAccess& access, Word value, Write& displaced,
                                  bool continues_chain) {
  std::uint16_t& hint = get_hint(*access.region, access.address);
  const std::uint16_t latest_slot = hint;
  Write& write =
      append_write(access, displaced.overwritten, value, find(displaced.previous), continues_chain);
  hint = latest_slot;
  displaced.previous = write.serial;
  return write;
}

Write* StoreHistory::find_retained(const std::byte* address) {
  const auto found = retained_releases_.find(address);
  return found == retained_releases_.end() ? nullptr : &found->second;
}

void StoreHistory::evict_release(Write& write) {
  const std::size_t slot = write.serial % kWindowSize;
  if (*hints_[slot] == slot) retained_releases_[write.address] = write;
  write.release = {};
}

}  // namespace ring::sim
