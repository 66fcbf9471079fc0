// Describes a device that makes no progress: where each thread waits, and for what.
#pragma once

#include <string>

#include <ringsim/host/finding.hpp>

namespace ring::sim {

struct DiagnosticContext;
struct Block;

/// In the order of a report's sites, which ends with the most likely cause.
enum class Activity { barrier, named_barrier, collective, running, polling, stuck };

/// Thread `index` must have started and not exited.
Activity get_activity(const Block& block, unsigned index);

/// A `hang` that groups the threads by source line.
Finding describe_waits(const DiagnosticContext& context, std::string subject);
/// For a device whose state cannot change: a warp collective that cannot complete, or else a
/// `hang`.
Finding describe_hang(const DiagnosticContext& context);

}  // namespace ring::sim
