// Common properties of handlers: every schedule passes, the replies match a serial model, and the
// GPU agrees with the simulator.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <ringsim/host/explore.hpp>
#include <ringsim/testing/replies.hpp>

namespace ring {

namespace detail {

inline Finding make_assertion_finding(const char* file, int line, const std::string& message) {
  Finding finding{FindingKind::expectation, "in the test", {}, {message}};
  if (file != nullptr)
    finding.sites.emplace_back().where = {beside(std::filesystem::path(file).filename(), file),
                                          static_cast<unsigned>(line)};
  return finding;
}

/// Converts the first failed assertion of GoogleTest or rapidcheck in `body` to a Failure.
template <class Body>
void call_with_assertions_as_findings(const Body& body, Device& device) {
  ::testing::TestPartResultArray results;
  try {
    const ::testing::ScopedFakeTestPartResultReporter reporter(&results);
    body(device);
  } catch (const rc::detail::CaseResult& result) {
    if (result.type != rc::detail::CaseResult::Type::Failure) throw;
    throw Failure({make_assertion_finding(nullptr, 0, result.description)});
  }
  for (int i = 0; i < results.size(); ++i) {
    const ::testing::TestPartResult& result = results.GetTestPartResult(i);
    if (!result.failed()) continue;
    throw Failure(
        {make_assertion_finding(result.file_name(), result.line_number(), result.message())});
  }
}

}  // namespace detail

/// explore_schedules() for a test: a failed EXPECT, ASSERT or RC_ASSERT in `body` fails its
/// schedule, and the test fails with the report. Returns whether all schedules passed.
template <class Body>
bool expect_schedules_pass(const ExplorationOptions& options, const Body& body) {
  const ::testing::TestInfo* test = ::testing::UnitTest::GetInstance()->current_test_info();
  const ExplorationResult result = explore_schedules(
      options, [&](Device& device) { detail::call_with_assertions_as_findings(body, device); },
      test != nullptr ? test->name() : "test");
  if (!result.has_passed()) ADD_FAILURE() << result.format_report();
  return result.has_passed();
}

/// Inside a property, calls `body(device)` on `count` new simulators, from `options.seed` upwards.
/// A failure then survives the shrinking of its input far more often than with one schedule.
template <class Body>
void for_each_schedule(const SimulatorOptions& options, unsigned count, const Body& body) {
  if (count == 0) return;
  ExplorationOptions exploration;
  exploration.seed = options.seed;
  exploration.schedules = count;
  exploration.shrink = Shrinking::none;  // rapidcheck repeats a failing property many times
  exploration.simulator = options;
  std::uint64_t seed = options.seed;
  explore_schedules(exploration, [&](Device& device) {
    try {
      body(device);
      ++seed;
    } catch (const rc::detail::CaseResult&) {  // unlike a Failure, it does not contain the seed
      RC_LOG() << "On ring::simulator(" << seed << ").\n";
      throw;
    }
  }).require_pass();
}

template <class Body>
void for_each_schedule(std::uint64_t first_seed, unsigned count, const Body& body) {
  SimulatorOptions options;
  options.seed = first_seed;
  for_each_schedule(options, count, body);
}

/// Sends the requests, and throws Failure unless each gets the replies that `model(request)` gives:
/// a Response, a std::optional of one, or a container of them. The model sees the requests in
/// order.
template <class Request, class Response, class State, class Model>
void check_against_model(const Kernel<Request, Response, State>& kernel,
                         const std::type_identity_t<std::vector<Request>>& requests, Model&& model,
                         const Leeway& leeway = {}) {
  const auto request_bytes = std::as_bytes(std::span(requests));
  // The kernel runs first: its findings explain more than a model's crash on the same input would.
  const Replies actual = send_and_collect(kernel, request_bytes);
  Replies expected;
  for (RequestId id = 0; id < requests.size(); ++id) {
    const auto add_expected = [&](const Response& reply) {
      const auto bytes = std::as_bytes(std::span(&reply, 1));
      expected.bytes.insert(expected.bytes.end(), bytes.begin(), bytes.end());
      expected.requests.push_back(id);
    };
    const auto model_replies = model(requests[id]);
    if constexpr (std::is_convertible_v<decltype(model_replies), std::optional<Response>>) {
      if (const std::optional<Response> reply = model_replies) add_expected(*reply);
    } else {
      for (const Response& reply : model_replies) add_expected(reply);
    }
  }
  require_replies(kernel.handler(), request_bytes, expected, actual, leeway);
}

/// For a kernel that receives from other kernels: waits until all are idle, and throws Failure
/// unless its replies are `expected`.
template <class Request, class Response, class State>
void check_replies(const Kernel<Request, Response, State>& kernel,
                   const std::type_identity_t<std::vector<Response>>& expected,
                   const Leeway& leeway = {}) {
  const auto bytes = std::as_bytes(std::span(expected));
  require_replies(kernel.handler(), {},
                  {{bytes.begin(), bytes.end()}, std::vector(expected.size(), kFromKernel)},
                  send_and_collect(kernel, {}), leeway);
}

/// A whole property, for the body of a TEST: on generated sequences, the GPU's replies and final
/// state are the simulator's. Without a GPU the test is skipped.
template <class Request, class Response, class State>
void expect_gpu_agrees(const Handler<Request, Response, State>& handler,
                       const std::vector<Range>& ranges = {}, const Leeway& leeway = {},
                       const std::function<Device()>& make_gpu = gpu) {
  // Before the skip, so that an invalid range is detected on any machine.
  const rc::Gen<std::vector<Request>> sequences = handler.sequences(ranges);
  try {
    make_gpu();
  } catch (const NoGpu& reason) {
    GTEST_SKIP() << reason.what();
  }
  std::vector<std::byte> state;
  if constexpr (!std::is_void_v<State>) {
    const auto initial = std::make_unique<State>();
    const auto bytes = std::as_bytes(std::span(initial.get(), 1));
    state.assign(bytes.begin(), bytes.end());
  }
  rc::detail::checkGTest([&] {
    const std::vector<Request> requests = *sequences;
    require_agreement(handler, state, std::as_bytes(std::span(requests)), make_gpu, leeway);
  });
}

}  // namespace ring
