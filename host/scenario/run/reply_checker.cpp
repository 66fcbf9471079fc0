#include "host/scenario/run/reply_checker.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "host/scenario/run/match.hpp"
#include "host/system/text.hpp"
#include "host/system/wording.hpp"

namespace ring {

ReplyChecker::ReplyChecker(const Plan& plan, std::size_t kernel, const ScenarioOptions& options,
                           bool records_transcript)
    : plan_(plan),
      kernel_index_(kernel),
      kernel_(plan.kernels[kernel]),
      options_(options),
      records_transcript_(records_transcript) {}

const Plan::Receive& ReplyChecker::get_receive_step(std::size_t step) const {
  return std::get<Plan::Receive>(plan_.steps[step]);
}

void ReplyChecker::on_reply(RequestId request, std::span<const std::byte> reply) {
  const std::uint64_t reply_index = received_count_++;
  Bytes normalized;
  if (!kernel_.reply_lengths.get_entries().empty()) {
    normalized.assign_range(reply);
    kernel_.reply_lengths.zero_unused_elements(normalized.data());
    reply = normalized;
  }
  if (records_transcript_) {
    transcript_.push_back({request == kFromKernel ? std::nullopt : std::optional(request),
                           {reply.begin(), reply.end()}});
  }
  for (; cursor_ < kernel_.receives.size(); ++cursor_) {
    const std::size_t step = kernel_.receives[cursor_];
    const Plan::Receive& receive = get_receive_step(step);
    if (reply_index < receive.first + receive.count)
      return compare_reply(step, reply_index - receive.first, request, reply);
    if (receive.count == 0)
      replies_after_zero_count_.push_back({step, request, {reply.begin(), reply.end()}});
  }
  if (unexpected_count_++ == 0) first_unexpected_ = {0, request, {reply.begin(), reply.end()}};
  if (shown_.size() < options_.shown_reply_count) {
    shown_.push_back(std::format(
        "to {}: {}", request == kFromKernel ? "a kernel" : std::format("message {}", request + 1),
        format_value(*kernel_.reply_lengths.get_used_type(reply.data()), reply.data())));
  }
}

void ReplyChecker::compare_reply(std::size_t step, std::uint64_t index, RequestId request,
                                 std::span<const std::byte> reply) {
  const Plan::Receive& receive = get_receive_step(step);
  if (failure_ || receive.expected.empty() || !options_.checks_expectations) return;
  const Type& type = *kernel_.handler.response;
  const std::string& id = kernel_.handler.config.id;
  failed_step_ = step;

  if (receive.unordered && receive.expected.size() > 1) {
    unordered_.insert(unordered_.end(), reply.begin(), reply.end());
    if (index + 1 < receive.count) return;
    const Bytes all = std::exchange(unordered_, {});
    const Unmatched unmatched =
        match_unordered(receive.expected, all, type.size, receive.tolerance);
    if (unmatched.values.empty()) return;
    failure_ = {std::format("on the replies from {}", id),
                format_unmatched(unmatched, receive.expected, all, type)};
    return;
  }

  const Pattern& pattern = receive.expected[receive.expected.size() > 1 ? index : 0];
  if (matches_pattern(pattern, reply.data(), receive.tolerance)) return;
  ExpectationFailure failure{
      receive.count > 1 ? std::format("on reply {} of {} from {}", index + 1, receive.count, id)
                        : std::format("on the reply from {}", id),
      format_differences(pattern, reply.data(), receive.tolerance)};
  failure.notes.push_back(std::format(
      "The reply is {}, {}.",
      format_truncated(*kernel_.reply_lengths.get_used_type(reply.data()), reply.data()),
      format_origin(request)));
  failure_ = std::move(failure);
}

CheckResult ReplyChecker::check_step(std::size_t step) const {
  if (has_failed(step)) return std::unexpected(*failure_);
  const Plan::Receive& receive = get_receive_step(step);
  if (receive.count == 0 && received_count_ > receive.first) {
    const auto sample =
        std::find_if(replies_after_zero_count_.begin(), replies_after_zero_count_.end(),
                     [&](const Sample& entry) { return entry.step == step; });
    return make_surplus_failure(received_count_ - receive.first, *sample);
  }
  if (received_count_ >= receive.first + receive.count) return {};
  const std::uint64_t count = received_count_ - receive.first;
  return std::unexpected(ExpectationFailure{
      std::format("on {}: {} missing", kernel_.handler.config.id,
                  format_count(receive.count - count, "reply is", "replies are")),
      {std::format("replies: expected {}, actual {}", receive.count, count),
       kernel_.handler.response ? "Every kernel is idle, so no more can arrive."
                                : kernel_.handler.function + " never calls enqueue_output."}});
}

CheckResult ReplyChecker::check_unreceived_replies() const {
  if (unexpected_count_ == 0 || kernel_.receives.empty()) return {};
  return make_surplus_failure(unexpected_count_, first_unexpected_);
}

CheckResult ReplyChecker::make_surplus_failure(std::uint64_t count, const Sample& first) const {
  return std::unexpected(ExpectationFailure{
      std::format("on {}: {} left over", kernel_.handler.config.id,
                  format_count(count, "reply is", "replies are")),
      {std::format("{} is {}, {}.", count > 1 ? "The first" : "It",
                   format_truncated(*kernel_.reply_lengths.get_used_type(first.bytes.data()),
                                    first.bytes.data()),
                   format_origin(first.request))}});
}

std::string ReplyChecker::format_origin(RequestId request) const {
  const auto origin = plan_.find_message(kernel_index_, request);
  if (request == kFromKernel || !origin) return "and answers another kernel's message";
  return std::format("and answers {} sent at {}",
                     origin->count == 1
                         ? "the message"
                         : std::format("message {} of {}", origin->index + 1, origin->count),
                     to_text(plan_.get_step_line(origin->step)));
}

void ReplyChecker::fill_summary(KernelSummary& summary) {
  summary.replies = received_count_;
  summary.unexpected_replies = unexpected_count_;
  summary.shown_replies = std::move(shown_);
}

}  // namespace ring
