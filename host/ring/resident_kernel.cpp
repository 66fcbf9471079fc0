#include "host/ring/resident_kernel.hpp"

#include <algorithm>
#include <cstring>
#include <format>

#include "host/ring/ring_types.hpp"

namespace ring {
namespace {

/// The name and element type of `part` in reports.
Allocation describe_ring_part(RingPart part, const AnyHandler& handler) {
  const TypeRef request = handler.config.message_size ? nullptr : handler.request;
  const TypeRef response = handler.config.response_size ? nullptr : handler.response;
  switch (part) {
    case RingPart::control:
      return {
          .name = "control", .element = {TypeRef(), &get_control_block_type()}, .is_array = false};
    case RingPart::mailbox: return {.name = "mailbox"};
    case RingPart::requests: return {.name = "requests", .element = request};
    case RingPart::replies: return {.name = "replies", .element = response};
    case RingPart::reply_tags: return {.name = "reply_tags"};
    case RingPart::events: return {.name = "events"};
    case RingPart::core:
      return {.name = "core", .element = {TypeRef(), &get_core_type()}, .is_array = false};
    case RingPart::in_flight_messages: return {.name = "in_flight_messages"};
    case RingPart::buffered_replies: return {.name = "buffered_replies", .element = response};
    case RingPart::inbox_cells: return {.name = "inbox_cells"};
    case RingPart::inbox_payloads: return {.name = "inbox"};
    case RingPart::k2k_requests: return {.name = "k2k_requests", .element = request};
    case RingPart::k2k_headers: return {.name = "k2k_headers"};
  }
  return {};
}

template <class T>
T decode_event(const wire::Event& event) {
  T entry;
  std::memcpy(static_cast<void*>(&entry), event.bytes, sizeof entry);
  return entry;
}

}  // namespace

RingLayout make_ring_layout(const AnyHandler& handler, std::uint64_t origin) {
  const RingKernelConfig& config = handler.config;
  return {.id = kernel_id(config.id.c_str()),
          .capacity = config.queue_capacity,
          .request_bytes = handler.request->size,
          .reply_bytes = handler.response ? handler.response->size : 0,
          .request_slot = config.message_size.value_or(0),
          .reply_slot = config.response_size.value_or(0),
          .inbox_bytes = handler.inbox_bytes,
          .block_size = config.block_size,
          .grid_size = config.grid_size,
          .cooperative = config.cooperative_groups,
          .per_thread = config.dispatch == Dispatch::thread,
          .metrics_capacity = config.metrics_capacity,
          .domain = config.domain,
          .origin = origin};
}

void BackendMemory::throw_protocol_error(const char* violation) const {
  throw Failure(
      {{.kind = FindingKind::expectation,
        .subject = std::format("of the ring protocol: kernel '{}' {}", *kernel, violation),
        .notes = {"Either its ring loop is incorrect, or its control block was overwritten."}}});
}

ResidentKernel::ResidentKernel(Backend& backend, AnyHandler handler,
                               std::span<const std::byte> state, const StartOptions& options,
                               Address directory)
    : backend_(backend),
      handler_(std::move(handler)),
      layout_(make_ring_layout(handler_, options.first_counter)),
      arguments_(allocate(state, directory)),
      endpoint_({&backend, &get_id()}, layout_, arguments_) {
  if (options.active) set_lifecycle(KernelState::Active);
}

void ResidentKernel::launch() {
  const RingKernelConfig& config = handler_.config;
  const auto bytes = std::as_bytes(std::span(&arguments_, 1));
  try {
    launch_ = backend_.launch({.program = handler_.program,
                               .kernel = handler_.kernel,
                               .name = get_id(),
                               .shape = {config.grid_size, config.block_size, config.shared_bytes,
                                         config.cooperative_groups},
                               .arguments = {{bytes.begin(), bytes.end()}},
                               .resident = true});
  } catch (...) {
    endpoint_.record_launch_failure();
    throw;
  }
}

RingArguments ResidentKernel::allocate(std::span<const std::byte> state, Address directory) {
  RingArguments arguments = allocate_rings(layout_, [&](RingPart part, std::size_t bytes) {
    Allocation allocation = describe_ring_part(part, handler_);
    allocation.name = get_id() + '.' + allocation.name;
    allocation.bytes = bytes;
    allocation.memory_kind =
        is_mapped(part) ? Allocation::MemoryKind::mapped : Allocation::MemoryKind::device;
    allocation.zeroed = true;
    return backend_.allocate(allocation);
  });
  arguments.directory = detail::to_pointer<wire::DirectoryEntry>(directory);
  if (handler_.state) {
    const Address address = backend_.allocate({.name = get_id() + ".state",
                                               .bytes = handler_.state->size,
                                               .zeroed = true,
                                               .element = handler_.state,
                                               .is_array = false});
    if (!state.empty()) backend_.write(address, state);
    arguments.state = detail::to_pointer<void>(address);
  }
  return arguments;
}

void ResidentKernel::set_lifecycle(KernelState next) {
  const bool allowed = next == KernelState::Active        ? endpoint_.is_paused()
                       : next == KernelState::Deactivated ? get_lifecycle() == KernelState::Active
                                                          : !is_terminating();
  if (!allowed) {
    throw Error(std::format("kernel '{}' is {}, so it cannot become {}", get_id(),
                            name_of(get_lifecycle()), name_of(next)));
  }
  endpoint_.set_state(next);
}

void ResidentKernel::collect() {
  if (get_lifecycle() != KernelState::Terminated) {
    endpoint_.collect([this](const wire::Event& event) { record_event(event); });
    if (get_lifecycle() == KernelState::Terminated) backend_.join(launch_);
  }
  flush_replies_to_sink();
}

void ResidentKernel::flush_replies_to_sink() {
  ReplyQueue& replies = endpoint_.get_replies();
  while (reply_sink && replies.get_ready_count() > 0) {
    const RequestId request = replies.get_tags()->request;
    const std::span payload(replies.get_payloads(), get_reply_bytes());
    replies.pop(1);
    reply_sink(request, payload);
  }
}

void ResidentKernel::add_watches(std::vector<Watch>& watches) const {
  endpoint_.for_each_watched_word(
      [&](const auto& word) { watches.push_back({word.address, word.bytes, word.value}); });
}

void ResidentKernel::record_event(const wire::Event& event) {
  if (event.kind == wire::Event::Kind::alert) {
    alerts_.push_back(decode_event<KernelAlert>(event));
    return;
  }
  const auto entry = decode_event<MetricEntry>(event);
  const std::string_view name = entry.name.c_str();
  auto position = metrics_.by_name.find(name);
  if (position == metrics_.by_name.end()) {
    position =
        metrics_.by_name.emplace(name, Metric{.kind = entry.kind, .least = entry.value}).first;
  }
  Metric& metric = position->second;
  ++metric.entries;
  metric.sum += entry.value;
  metric.least = std::min(metric.least, entry.value);
  metric.greatest = std::max(metric.greatest, entry.value);
  metric.latest = entry;
  if (metric_observer) metric_observer(entry);
}

void ResidentKernel::read_state(std::span<std::byte> into) {
  backend_.read(detail::to_address(arguments_.state), into);
}

const Metrics& ResidentKernel::get_metrics() {
  metrics_.dropped = endpoint_.read_dropped_metric_count();
  return metrics_;
}

std::vector<MessageHeader> ResidentKernel::take_unconsumed_messages() {
  if (std::exchange(unconsumed_messages_taken_, true)) return {};
  return endpoint_.read_unconsumed_messages();
}

}  // namespace ring
