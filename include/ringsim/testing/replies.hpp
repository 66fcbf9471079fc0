// Compares a kernel's replies to a sequence of requests with a model's or another device's.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include <ringsim/host/device.hpp>

namespace ring {

struct Replies {
  std::vector<std::byte> bytes;     // concatenated
  std::vector<RequestId> requests;  // for each reply, the index of its request in the sequence
};

/// Sends the requests, waits until all kernels are idle, and receives the replies.
Replies send_and_collect(const AnyKernel& kernel, std::span<const std::byte> requests);

/// Throws Failure, an `expectation` that names the first request and field that differ.
void require_replies(const AnyHandler& handler, std::span<const std::byte> requests,
                     const Replies& expected, const Replies& actual, const Leeway& leeway);

/// Runs the requests on the simulator and on the other device, from the initial `state`. Throws
/// Failure, a `mismatch`, if the replies or final states differ in a value on which the simulator's
/// schedules agree.
void require_agreement(const AnyHandler& handler, std::span<const std::byte> state,
                       std::span<const std::byte> requests,
                       const std::function<Device()>& make_other, const Leeway& leeway);

}  // namespace ring
