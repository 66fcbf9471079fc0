// The latest writes that took effect out of order, which often explain a later failure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/memory_model/history.hpp"

namespace ring::sim {

class DeviceSymbolizer;

/// Such as "__threadfence()". `scope` is at least Scope::block.
const char* get_fence_name(Scope scope);

class ReorderedWriteLog {
 public:
  /// `access` takes effect before `delayed`, which `overtaking` has overtaken. If that changes only
  /// the result of `access`, the entry is kept only once confirm_result is called.
  void record_reordering(const StrongAccess& access, const Write& delayed, const Write& overtaking,
                         bool needs_confirmation);
  /// `thread` uses the result of its last update.
  void confirm_result(ThreadId thread) {
    if (unconfirmed_ && unconfirmed_->writer == thread) add_entry(*std::exchange(unconfirmed_, {}));
  }
  void discard_unconfirmed() { unconfirmed_.reset(); }
  /// One note for each pair of writes. Call it on the host's stack.
  std::vector<std::string> format_notes(const DeviceSymbolizer& symbolizer) const;

 private:
  struct Entry {
    ThreadId writer, delayed_writer, overtaking_writer;
    CodeSite site, delayed_site, overtaking_site;
    Region region;  // a copy, since shared memory is reused and heap blocks are freed
    const std::byte* address;
    const std::byte* overtaking_address;
    std::optional<Region> overtaking_region;
    Scope scope;  // that a fence needs
  };

  void add_entry(Entry entry);

  std::vector<Entry> entries_;
  std::optional<Entry> unconfirmed_;
};

}  // namespace ring::sim
