// The latest strong reads that returned an old value, which often explain a later failure.
#pragma once

#include <string>
#include <vector>

#include "sim/memory_model/history.hpp"

namespace ring::sim {

class DeviceSymbolizer;

class StaleReadLog {
 public:
  /// `read` returned `value`, although `latest` had replaced it. `flag` is null, or a later write
  /// of the same block that the reader's block has read.
  void record_stale_read(const StrongAccess& read, Word value, const Write& latest,
                         const Write* flag, bool is_released);
  /// A poll that reads an old value and then the latest one explains nothing.
  void record_latest_read(const StrongAccess& read) {
    if (!entries_.empty()) erase_entries(read);
  }
  /// One sentence for each read outside runtime code. Call it on the host's stack.
  std::vector<std::string> format_notes(const DeviceSymbolizer& symbolizer) const;

 private:
  struct Entry {
    ThreadId reader, writer;
    CodeSite read_site, write_site;
    Region region;  // a copy, since shared memory is reused and heap blocks are freed
    const std::byte* address;
    unsigned bytes;
    Word value, latest_value;
    ThreadId flag_writer;
    CodeSite flag_site;  // 0 if there is no flag
    Scope scope;
    bool is_released;  // the flag releases the missed write at `scope`
  };

  void erase_entries(const StrongAccess& read);

  std::vector<Entry> entries_;
};

}  // namespace ring::sim
