// Streams of messages through the handlers of kernels/handlers.hpp.
#pragma once

#include <string>

#include <ringsim/host.hpp>

#include "tools/bench/sections.hpp"

namespace ring::bench {

/// A handler in a kernel of 32-thread blocks, built with and without checks.
AnyHandler compile_handler(const std::string& function, const RingKernelConfig& config = {});

/// Sends the values below `count`, checks each reply, and returns the seconds that this took.
double time_stream(const AnyKernel& kernel, unsigned count);

/// Writes a scenario for the same kernel as `handler`'s, called `k`, and returns its path.
std::string write_scenario(const Settings& settings, const AnyHandler& handler,
                           const std::string& steps);
/// Steps that send `count` messages and check their replies.
std::string format_exchange_steps(unsigned count);
/// The seconds that `ringsim` takes for one schedule, from its start to its end.
double time_scenario(const std::string& file, std::uint64_t seed);

}  // namespace ring::bench
