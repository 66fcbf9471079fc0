#include "host/report/timeline/row_layout.hpp"

#include <format>
#include <set>

namespace ring {
namespace {

constexpr std::uint64_t kMaxWarpRows = 256;
constexpr std::uint64_t kMaxWarpRowsPerKernel = 64;
constexpr std::size_t kMaxExpandedBlocks = 6;
constexpr std::uint64_t kMaxBlockRanges = 12;

std::set<std::uint64_t> get_blocks_in_findings(const TimelinePrepass& prepass,
                                               const std::string& kernel) {
  std::set<std::uint64_t> blocks;
  for (const TimelinePrepass::FindingMatch& match : prepass.get_matches()) {
    for (const TimelinePrepass::SiteMatch& site_match : match.site_matches) {
      if (site_match.position.kernel == kernel && blocks.size() < kMaxExpandedBlocks) {
        blocks.insert(site_match.position.block);
      }
    }
  }
  return blocks;
}

}  // namespace

RowLayout::RowLayout(const TimelinePrepass& prepass, Timeline& timeline) {
  std::vector<Timeline::Row>& rows = timeline.rows;
  rows.push_back({.name = "host", .lane_count = 1});
  const std::uint64_t row_limit = std::clamp<std::uint64_t>(
      kMaxWarpRows / std::max<std::size_t>(prepass.get_kernels().size(), 1), 1,
      kMaxWarpRowsPerKernel);
  std::vector<std::string> merged;
  for (const TimelinePrepass::Kernel& kernel : prepass.get_kernels()) {
    const unsigned warp_count = (kernel.block_size + sim::kWarpSize - 1) / sim::kWarpSize;
    const bool fits = kernel.block_count * warp_count <= row_limit;
    std::set<std::uint64_t> expanded = get_blocks_in_findings(prepass, kernel.name);
    if (expanded.empty() && warp_count <= row_limit) expanded.insert(0);
    const std::uint64_t stride =
        (kernel.block_count - 1) / std::min(kMaxBlockRanges, row_limit) + 1;

    for (std::uint64_t block = 0, next = 0; block < kernel.block_count; block = next) {
      Range& range = ranges_[kernel.name][block] = {static_cast<unsigned>(rows.size())};
      next = block + 1;
      if (fits || expanded.contains(block)) {
        range.count = warp_count;
        for (unsigned warp = 0; warp < warp_count; ++warp) {
          rows.push_back({kernel.name, std::format("block {} warp {}", block, warp),
                          std::min(sim::kWarpSize, kernel.block_size - warp * sim::kWarpSize)});
        }
        continue;
      }
      const auto next_expanded = expanded.upper_bound(block);
      next = std::min((block / stride + 1) * stride,
                      next_expanded == expanded.end() ? kernel.block_count : *next_expanded);
      rows.push_back({kernel.name, next == block + 1
                                       ? std::format("block {}", block)
                                       : std::format("blocks {}-{}", block, next - 1)});
    }
    if (!fits && expanded.size() < kernel.block_count) merged.push_back(kernel.name);
  }
  if (merged.empty()) return;
  timeline.omissions.push_back(std::format(
      "The warps of {} exceed the row limit, so blocks share rows, without their barriers.",
      merged.size() == 1 ? merged[0] : std::format("{} kernels", merged.size())));
}

RowLayout::Range RowLayout::get_block_rows(const sim::ThreadPosition& position) const {
  const auto kernel = ranges_.find(position.kernel);
  if (kernel == ranges_.end()) return {};
  return std::prev(kernel->second.upper_bound(position.block))->second;
}

unsigned RowLayout::get_row(const sim::ThreadPosition& position) const {
  const Range range = get_block_rows(position);
  return range.first + std::min(range.count - 1, position.thread / sim::kWarpSize);
}

}  // namespace ring
