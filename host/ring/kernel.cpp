#include <ringsim/host/kernel.hpp>

#include <algorithm>
#include <cstring>
#include <format>

#include "host/ring/session.hpp"

namespace ring {
namespace {

void require_whole_elements(std::size_t bytes, const Type& type) {
  if (bytes % type.size == 0) return;
  throw Error(std::format("the byte count {} is not a multiple of sizeof({}), which is {}", bytes,
                          type.name, type.size));
}

/// Moves as many ready replies as fit into `replies`, and advances both spans past them.
std::size_t take_ready_replies(ResidentKernel& resident, std::span<std::byte>& replies,
                               std::span<RequestId>& requests) {
  ReplyQueue& queue = resident.get_endpoint().get_replies();
  if (queue.get_ready_count() == 0) return 0;
  require_whole_elements(replies.size(), *resident.get_handler().response);
  const std::size_t reply_capacity = replies.size() / resident.get_reply_bytes();
  if (!requests.empty() && requests.size() < reply_capacity) {
    throw Error(
        std::format("receive_bytes: requests.size() is {0}, but replies holds {1} elements; "
                    "requests must be empty or hold at least {1}",
                    requests.size(), reply_capacity));
  }
  const std::size_t count = std::min(reply_capacity, queue.get_ready_count());
  std::copy_n(queue.get_payloads(), count * resident.get_reply_bytes(), replies.data());
  replies = replies.subspan(count * resident.get_reply_bytes());
  if (!requests.empty()) {
    for (std::size_t i = 0; i < count; ++i) requests[i] = queue.get_tags()[i].request;
    requests = requests.subspan(count);
  }
  queue.pop(count);
  return count;
}

bool wait_for_ready_replies(Session& session, ResidentKernel& resident, std::size_t count,
                            Wait::Priority priority) {
  const ReplyQueue& queue = resident.get_endpoint().get_replies();
  return session.wait({[&queue, count] { return queue.get_ready_count() >= count; }, "a reply from",
                       &resident, priority});
}

[[noreturn]] void report_missing_reply(Session& session, ResidentKernel& resident) {
  const auto& endpoint = resident.get_endpoint();
  std::vector<std::string> notes = {
      std::format("All kernels are idle. This kernel is {}: it was sent {} request(s), handled {} "
                  "message(s) and replied {} time(s).",
                  name_of(resident.get_lifecycle()), endpoint.get_sent_count(),
                  endpoint.get_processed_count(), endpoint.get_collected_count())};
  if (!resident.get_handler().response)
    notes.emplace_back("Its handler never calls ctx.enqueue_output().");
  if (resident.reply_sink) notes.emplace_back("Its replies go to the sink that on_reply() set.");
  session.fail(FindingKind::expectation, resident,
               std::format("of a reply from '{}', but none can come", resident.get_id()),
               std::move(notes));
}

}  // namespace

const std::string& AnyKernel::id() const { return resident_->get_id(); }
const AnyHandler& AnyKernel::handler() const { return resident_->get_handler(); }
std::uint64_t AnyKernel::get_sent_count() const {
  return resident_->get_endpoint().get_sent_count();
}
std::uint64_t AnyKernel::get_collected_count() const {
  return resident_->get_endpoint().get_collected_count();
}

std::size_t AnyKernel::try_send_bytes(std::span<const std::byte> requests) const {
  require_whole_elements(requests.size(), *handler().request);
  return session_->call([&] {
    if (resident_->get_endpoint().get_free_slot_count() * resident_->get_request_bytes() <
        requests.size())
      session_->poll(*resident_);
    return session_->push(*resident_, requests);
  });
}

void AnyKernel::send_bytes(std::span<const std::byte> requests) const {
  require_whole_elements(requests.size(), *handler().request);
  session_->call([&] {
    const auto has_free_slot = [this] {
      return resident_->get_endpoint().get_free_slot_count() > 0 || resident_->is_terminating();
    };
    for (;;) {
      requests =
          requests.subspan(session_->push(*resident_, requests) * resident_->get_request_bytes());
      if (requests.empty()) return;
      if (session_->wait({has_free_slot, "a free slot in the input ring of", resident_})) continue;
      session_->fail(
          FindingKind::hang, *resident_,
          std::format("of the host, which waits for a free slot in the input ring of '{}'", id()),
          {std::format("The kernel is {}, and its ring already holds {} message(s).",
                       name_of(resident_->get_lifecycle()), handler().config.queue_capacity)});
    }
  });
}

std::size_t AnyKernel::try_receive_bytes(std::span<std::byte> replies,
                                         std::span<RequestId> requests) const {
  return session_->call([&] {
    const std::size_t ready = resident_->get_endpoint().get_replies().get_ready_count();
    if (ready == 0 || ready * resident_->get_reply_bytes() < replies.size())
      session_->poll(*resident_);
    return take_ready_replies(*resident_, replies, requests);
  });
}

void AnyKernel::receive_bytes(std::span<std::byte> replies, std::span<RequestId> requests) const {
  session_->call([&] {
    for (take_ready_replies(*resident_, replies, requests); !replies.empty();
         take_ready_replies(*resident_, replies, requests)) {
      if (!wait_for_ready_replies(*session_, *resident_, 1, Wait::Priority::required))
        report_missing_reply(*session_, *resident_);
    }
  });
}

bool AnyKernel::wait_for_replies(std::size_t count) const {
  return session_->call([&] {
    session_->count_query(*resident_);
    return wait_for_ready_replies(*session_, *resident_, count, Wait::Priority::optional);
  });
}

std::size_t AnyKernel::replies_ready() const {
  return session_->call([&] {
    session_->poll(*resident_);
    return resident_->get_endpoint().get_replies().get_ready_count();
  });
}

void AnyKernel::on_reply(std::function<void(RequestId, std::span<const std::byte>)> sink) const {
  resident_->reply_sink = std::move(sink);
  resident_->flush_replies_to_sink();
}

void AnyKernel::on_metric(std::function<void(const MetricEntry&)> observer) const {
  resident_->metric_observer = std::move(observer);
}

KernelState AnyKernel::lifecycle() const {
  return session_->call([&] {
    if (resident_->get_lifecycle() == KernelState::Terminating) resident_->collect();
    session_->count_query(*resident_);
    return resident_->get_lifecycle();
  });
}

void AnyKernel::activate() const {
  session_->call([&] { session_->set_lifecycle(*resident_, KernelState::Active); });
}

void AnyKernel::deactivate() const {
  session_->call([&] { session_->set_lifecycle(*resident_, KernelState::Deactivated); });
}

void AnyKernel::request_termination() const {
  session_->call([&] { session_->set_lifecycle(*resident_, KernelState::Terminating); });
}

void AnyKernel::terminate() const {
  session_->call([&] {
    if (resident_->get_lifecycle() != KernelState::Terminating)
      session_->set_lifecycle(*resident_, KernelState::Terminating);
    session_->wait_until_terminated(*resident_);
  });
}

ControlBlock AnyKernel::control_block() const {
  return session_->call([&] {
    session_->count_query(*resident_);
    return resident_->get_endpoint().read_control_block();
  });
}

void AnyKernel::read_state(std::span<std::byte> into) const {
  if (!handler().state || into.size() != handler().state->size) {
    throw Error(handler().where,
                std::format("kernel '{}' has no state of {} bytes", id(), into.size()));
  }
  session_->call([&] {
    session_->count_query(*resident_);
    session_->wait_until_idle();
    resident_->read_state(into);
  });
}

const Metrics& AnyKernel::metrics() const {
  return session_->call([&]() -> const Metrics& {
    session_->count_query(*resident_);
    session_->wait_until_idle();
    return resident_->get_metrics();
  });
}

const std::vector<KernelAlert>& AnyKernel::alerts() const {
  session_->call([&] {
    session_->count_query(*resident_);
    session_->wait_until_idle();
  });
  return resident_->get_alerts();
}

std::vector<MessageHeader> AnyKernel::take_leftovers() const {
  return session_->call([&] {
    session_->wait_until_idle();
    if (!resident_->is_terminating()) session_->set_lifecycle(*resident_, KernelState::Terminating);
    session_->wait_until_idle();
    return resident_->take_unconsumed_messages();
  });
}

}  // namespace ring
