#include <format>
#include <optional>
#include <string>
#include <string_view>

#include <ringsim/testing/replies.hpp>

#include "host/explore/compare.hpp"

namespace ring {
namespace {

Transcript make_transcript(const AnyHandler& handler, const Replies& replies) {
  Transcript::Kernel kernel{.id = handler.config.id, .reply_type = handler.response};
  auto bytes = replies.bytes.begin();
  for (const RequestId request : replies.requests) {
    const auto end = bytes + static_cast<std::ptrdiff_t>(handler.response->size);
    kernel.replies.push_back(
        {request == kFromKernel ? std::nullopt : std::optional(request), {bytes, end}});
    bytes = end;
  }
  return {{std::move(kernel)}};
}

Transcript run_requests(Device device, const AnyHandler& handler, std::span<const std::byte> state,
                        std::span<const std::byte> requests) {
  const AnyKernel kernel = device.start_any(handler, state);
  Transcript transcript = make_transcript(handler, send_and_collect(kernel, requests));
  device.finish();
  if (handler.state) {
    transcript.kernels[0].state_type = handler.state;
    transcript.kernels[0].state.resize(handler.state->size);
    kernel.read_state(transcript.kernels[0].state);
  }
  return transcript;
}

[[noreturn]] void throw_mismatch(FindingKind kind, const AnyHandler& handler,
                                 std::span<const std::byte> requests, const Mismatch& mismatch,
                                 std::string_view expected_source, std::string_view actual_source) {
  Finding finding = make_mismatch_finding(kind, mismatch, expected_source, actual_source);
  finding.sites = {
      {Site::Operation::handled, Site::Thread::make_kernel(handler.config.id), handler.where}};
  const Type& request_type = *handler.request;
  if (mismatch.request && *mismatch.request < requests.size() / request_type.size) {
    finding.notes.push_back(
        std::format("Message {} is {}.", *mismatch.request + 1,
                    format_value(request_type, &requests[*mismatch.request * request_type.size])));
  }
  const auto add_reply = [&](std::string_view source, const std::string& reply) {
    if (mismatch.part != Mismatch::Part::replies) return;
    finding.notes.push_back(
        std::format("From the {}: {}", source, reply.empty() ? "no such reply" : reply));
  };
  add_reply(expected_source, mismatch.expected_reply);
  add_reply(actual_source, mismatch.actual_reply);
  throw Failure({std::move(finding)});
}

}  // namespace

Replies send_and_collect(const AnyKernel& kernel, std::span<const std::byte> requests) {
  const RequestId first = kernel.get_sent_count();
  kernel.send_bytes(requests);
  kernel.wait_for_replies(SIZE_MAX);
  Replies replies;
  if (kernel.replies_ready() == 0) return replies;
  replies.requests.resize(kernel.replies_ready());
  replies.bytes.resize(replies.requests.size() * kernel.handler().response->size);
  kernel.receive_bytes(replies.bytes, replies.requests);
  for (RequestId& request : replies.requests) {
    if (request < first) {
      throw Error(std::format("'{}' still held a reply to one of the host's earlier requests",
                              kernel.id()));
    }
    if (request != kFromKernel) request -= first;
  }
  return replies;
}

void require_replies(const AnyHandler& handler, std::span<const std::byte> requests,
                     const Replies& expected, const Replies& actual, const Leeway& leeway) {
  if (!handler.response) throw Error(handler.where, handler.function + " never replies");
  const Transcript reference = make_transcript(handler, expected);
  const Comparison comparison =
      compare_transcripts({&reference, 1}, make_transcript(handler, actual), {{leeway}});
  if (comparison.mismatches.empty()) return;
  throw_mismatch(FindingKind::expectation, handler, requests, comparison.mismatches.front(),
                 "model", "kernel");
}

void require_agreement(const AnyHandler& handler, std::span<const std::byte> state,
                       std::span<const std::byte> requests,
                       const std::function<Device()>& make_other, const Leeway& leeway) {
  constexpr std::uint64_t kConfirmingScheduleCount = 32;
  const TranscriptTolerances tolerances{{leeway}, {leeway}};
  // The simulator runs first, so that a hang or a failed assertion never reaches the GPU.
  std::vector<Transcript> references{run_requests(simulator(), handler, state, requests)};
  const Transcript actual = run_requests(make_other(), handler, state, requests);
  if (compare_transcripts(references, actual, tolerances).mismatches.empty()) return;

  for (std::uint64_t seed = 1; seed <= kConfirmingScheduleCount; ++seed)
    references.push_back(run_requests(simulator(seed), handler, state, requests));
  const Comparison comparison = compare_transcripts(references, actual, tolerances);
  if (comparison.mismatches.empty()) return;
  throw_mismatch(FindingKind::mismatch, handler, requests, comparison.mismatches.front(),
                 "simulator", "GPU");
}

}  // namespace ring
