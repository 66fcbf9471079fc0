// Assigns warps to timeline rows. In a large kernel only the blocks that findings name get a row
// for each warp, and the other blocks share rows.
#pragma once

#include <map>
#include <string>

#include "host/report/timeline/prepass.hpp"

namespace ring {

class RowLayout {
 public:
  /// Appends the rows to `timeline`. Row 0 is the host.
  RowLayout(const TimelinePrepass& prepass, Timeline& timeline);

  struct Range {
    unsigned first = 0, count = 1;
  };
  /// All the rows of the thread's block.
  Range get_block_rows(const sim::ThreadPosition& position) const;
  unsigned get_row(const sim::ThreadPosition& position) const;

 private:
  /// By kernel name, and then by first block index.
  std::map<std::string, std::map<std::uint64_t, Range>> ranges_;
};

}  // namespace ring
