// Describes the findings that a single operation of the running thread causes.
#pragma once

#include <string>

#include <ringsim/host/finding.hpp>

#include "sim/state/epoch.hpp"

namespace ring::sim {

struct DiagnosticContext;
struct LocalOverrun;
struct SubscriptViolation;

inline constexpr const char* kForbiddenCollectiveSubject =
    "in a thread that must not wait for others";

/// A finding whose one site is `operation` of the running thread. `note` may be empty.
Finding make_thread_finding(const DiagnosticContext& context, FindingKind kind, std::string subject,
                            Site::Operation operation, CodeSite site, std::string note = {});

Finding describe_divergent_barriers(const DiagnosticContext& context,
                                    abi::BarrierLocation location);
/// The running lane has reached its warp's barrier through other calls than an earlier lane.
Finding describe_divergent_calls(const DiagnosticContext& context);
Finding describe_grid_barrier_after_exit(const DiagnosticContext& context);
Finding describe_forbidden_barrier(const DiagnosticContext& context, abi::BarrierLocation location);
Finding describe_noncooperative_barrier(const DiagnosticContext& context,
                                        abi::BarrierLocation location);
Finding describe_invalid_warp_call(const DiagnosticContext& context, abi::WarpOp op,
                                   std::uint32_t mask, int width, CodeSite site);
Site::Operation get_operation(abi::WarpOp op);

/// `bytes` is 0 if unknown.
Finding describe_invalid_access(const DiagnosticContext& context, const void* address,
                                std::size_t bytes, bool writes, CodeSite site);
Finding describe_invalid_subscript(const DiagnosticContext& context,
                                   const SubscriptViolation& violation);
Finding describe_local_overrun(const DiagnosticContext& context, const LocalOverrun& overrun,
                               std::size_t bytes, bool writes, CodeSite site);
Finding describe_misaligned_access(const DiagnosticContext& context, const void* address,
                                   std::size_t alignment, bool writes, CodeSite site);
Finding describe_invalid_free(const DiagnosticContext& context, const void* address, CodeSite site);

Finding describe_failed_assertion(const DiagnosticContext& context, const char* expression,
                                  abi::BarrierLocation location, CodeSite site);
Finding describe_signal(const DiagnosticContext& context, int signal, const void* address,
                        bool is_stack_overflow, CodeSite site);

}  // namespace ring::sim
