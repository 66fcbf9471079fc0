// Tracks the error results that device code must examine, in the manner of llvm::Error.
#pragma once

#include <algorithm>
#include <vector>

#include <ringsim/dialect/abi.hpp>
#include <ringsim/host/observer.hpp>

namespace ring::sim {

struct Block;

class ResultChecker {
 public:
  /// The unexamined results that one thread got at one line.
  struct Entry {
    const Block* block;
    ThreadId thread;
    CodeSite site;
    abi::BarrierLocation location;
    const char* subject;
    const char* note;
    std::uint64_t count = 1;
  };

  void add_result(const Entry& entry) {
    const auto position = find_own_entry(entry.thread, entry.location.line);
    if (position == entries_.end()) return entries_.push_back(entry);
    ++position->count;
  }

  /// A result may reach another thread of its block through shared memory.
  void examine_result(const Block* block, ThreadId thread, unsigned line) {
    auto position = find_own_entry(thread, line);
    if (position == entries_.end()) {
      position = std::ranges::find_if(entries_, [&](const Entry& entry) {
        return entry.block == block && entry.location.line == line;
      });
    }
    if (position != entries_.end() && --position->count == 0) entries_.erase(position);
  }

  bool is_empty() const { return entries_.empty(); }

  /// Returns null if `thread` has no unexamined result.
  const Entry* find_unexamined(ThreadId thread) const {
    const auto position = std::ranges::find(entries_, thread, &Entry::thread);
    return position == entries_.end() ? nullptr : &*position;
  }

 private:
  std::vector<Entry>::iterator find_own_entry(ThreadId thread, unsigned line) {
    return std::ranges::find_if(entries_, [&](const Entry& entry) {
      return entry.thread == thread && entry.location.line == line;
    });
  }

  std::vector<Entry> entries_;
};

}  // namespace ring::sim
