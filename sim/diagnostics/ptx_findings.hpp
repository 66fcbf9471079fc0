// Describes the findings of named barriers, mbarriers, asynchronous copies and clusters.
#pragma once

#include <optional>
#include <string>

#include "sim/checkers/race_checker.hpp"
#include "sim/diagnostics/context.hpp"

namespace ring::sim {

Finding describe_forbidden_named_barrier(const DiagnosticContext& context, CodeSite site);
/// `warp_thread_count` is the count that other lanes of the warp gave, if that differs.
Finding describe_invalid_named_barrier(const DiagnosticContext& context, unsigned id,
                                       unsigned thread_count, CodeSite site,
                                       std::optional<unsigned> warp_thread_count = {});
/// The warp of thread `index` has another count than the warps that arrived before it.
Finding describe_thread_count_mismatch(const DiagnosticContext& context, unsigned id,
                                       unsigned earlier_count, unsigned index);
Finding describe_repeated_arrival(const DiagnosticContext& context, unsigned id, CodeSite site);
Finding describe_unpaired_cluster_barrier(const DiagnosticContext& context, bool is_arrival,
                                          CodeSite site);
Finding describe_invalid_mapping(const DiagnosticContext& context, const void* address,
                                 unsigned rank, std::size_t block_count, CodeSite site);
Finding describe_mbarrier_misuse(const DiagnosticContext& context, const void* address,
                                 const std::string& cause, CodeSite site);

/// `source_byte_count` is absent for a bulk copy.
Finding describe_invalid_copy_size(const DiagnosticContext& context, unsigned byte_count,
                                   std::optional<unsigned> source_byte_count, CodeSite site);
Finding describe_copy_race(const DiagnosticContext& context, const void* address,
                           const CopyRange& range, bool is_destination, bool is_write,
                           CodeSite site);
/// The later access of `race` is the running thread's bulk copy.
Finding describe_missing_proxy_fence(const DiagnosticContext& context, const Race& race);

/// For a hang. Thread `index` waits at a named barrier or the cluster barrier, at `location`.
std::string explain_named_wait(const DiagnosticContext& context, const Block& block, unsigned index,
                               const std::string& location);
/// For a hang. Returns nothing if `address` is not an mbarrier.
std::optional<std::string> explain_mbarrier_wait(const DiagnosticContext& context,
                                                 const Block& block, const std::byte* address,
                                                 const std::string& location);

}  // namespace ring::sim
