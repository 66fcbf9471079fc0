// A handler's interface to the GPU and to its kernel.
#pragma once

#include <ringsim/ring/clock.hpp>
#include <ringsim/ring/events.hpp>
#include <ringsim/ring/inbox.hpp>
#include <ringsim/ring/intrinsics.hpp>
#include <ringsim/ring/replies.hpp>

namespace ring {

/// For a context that an ordinary kernel constructs.
struct ContextOptions {
  OptionalDomain domain = {};
  unsigned metrics_capacity = kDefaultMetricsCapacity;
  const EventChannel* alert_channel = nullptr;  // also carries metric entries
};

/// Each thread has its own context. The clock, the domain and the metrics belong to the kernel.
class RingContext : public Intrinsics {
 public:
  /// For an ordinary kernel or a unit test. Such a context has no rings, so it cannot reply and its
  /// kernel-to-kernel calls are Disabled. Its domain is its own.
  RING_INLINE RingContext(uint3 thread_id, uint3 block_id, dim3 block_dim, dim3 grid_dim,
                          HybridClock& clock, KernelId id, ContextBackend backend,
                          const ContextOptions& options = {})
      : Intrinsics(thread_id, block_id, block_dim, grid_dim),
        clock_(&clock),
        id_(id),
        backend_(backend),
        options_(options) {}

  RING_INLINE KernelId kernel_id() const { return id_; }
  RING_INLINE ContextBackend backend() const { return backend_; }

  RING_INLINE void print() const {
    const uint3 thread = thread_id(), block = block_id();
    printf("RingContext{kernel %llx, block (%u, %u, %u), thread (%u, %u, %u), %s}\n",
           static_cast<unsigned long long>(id_), block.x, block.y, block.z, thread.x, thread.y,
           thread.z, backend_ == ContextBackend::Cuda ? "Cuda" : "Simulator");
  }

  // The clock. Using it without enable_hlc fails an assertion.

  /// Does not tick, so several threads may get the same timestamp.
  RING_INLINE HlcTimestamp now(detail::Caller caller = {}) const {
    return detail::read_clock(get_clock(caller), id_);
  }
  RING_INLINE HlcTimestamp tick(detail::Caller caller = {}) {
    return detail::tick_clock(get_clock(caller), id_);
  }
  RING_INLINE Result<HlcTimestamp> update_clock(HlcTimestamp received, detail::Caller caller = {}) {
    HybridClock& clock = get_clock(caller);
    if (received.physical > detail::read_time_us() + kMaxClockSkewUs) {
      return record_error(Status::ClockSkew);
    }
    return detail::merge_clock(clock, id_, received);
  }

  // Messages.

  /// The header of the current message. A host request has no type, size or timestamp.
  RING_INLINE MessageHeader message() const {
    MessageHeader header;
    if (batch_ == nullptr) return header;
    if (batch_->headers != nullptr) return batch_->headers[index_];
    header.id = batch_->first + index_;
    header.destination = id_;
    return header;
  }

  /// Replies to the host, and waits if the output ring is full. A handler has one reply type.
  template <class Response>
  RING_INLINE void enqueue_output(const Response& response, detail::Caller caller = {}) {
    static_assert(__is_trivially_copyable(Response), "a reply must be trivially copyable");
    detail::require(batch_ != nullptr, "only a ring kernel's context can reply", caller);
    detail::require(sizeof(Response) <= get_arguments().reply_stride, "a reply fits its slot",
                    caller);
    // With the copy, a race on `response` is reported at the caller's line.
    detail::Snapshot<Response> copy = response;
    if (reply_buffer_ == nullptr) return replies_.send(*batch_, make_reply_tag(), copy);
    // A thread's last reply is buffered, and sent with its block's in one coalesced copy.
    if (has_buffered_reply_)
      replies_.send(*batch_, make_reply_tag(), *reinterpret_cast<const Response*>(reply_buffer_));
    detail::copy_to<wire::kSlotAlignment<Response>>(reply_buffer_, copy);
    has_buffered_reply_ = true;
  }

  template <class Response>
  RING_INLINE void enqueue_output(const volatile Response& response, detail::Caller caller = {}) {
    enqueue_output(detail::read_volatile(response), caller);
  }

  /// Never waits. The runtime fills in all of the header but the type and the size.
  RING_INLINE Result<> k2k_send(KernelId target, const Envelope& envelope,
                                detail::Caller caller = {}) {
    return make_send_result(try_send(target, envelope), caller);
  }
  template <class Message>
  RING_INLINE Result<> k2k_send(KernelId target, const Message& message,
                                detail::Caller caller = {}) {
    return make_send_result(try_send(target, message), caller);
  }

  /// As k2k_send, but it waits while the inbox is full.
  template <class Message>
  RING_INLINE Result<> k2k_send_wait(KernelId target, const Message& message,
                                     detail::Caller caller = {}) {
    for (;;) {
      const Status status = try_send(target, message);
      if (status != Status::InboxFull) return make_send_result(status, caller);
      __nanosleep(100);
    }
  }

  /// The oldest message from another kernel that is not of the handler's request type.
  RING_INLINE Result<Envelope> k2k_try_recv() {
    Envelope envelope;
    const Status status =
        receive_message(detail::kAnyType, envelope.header, envelope.payload, Envelope::kMaxPayload);
    return status == Status::Ok ? Result<Envelope>(envelope) : Result<Envelope>(status);
  }
  /// The oldest message of this type, skipping messages of other types.
  template <class Message>
  RING_INLINE Result<Message> k2k_try_recv() {
    static_assert(__is_trivially_copyable(Message), "a message must be trivially copyable");
    MessageHeader header;
    Message message{};
    const Status status = receive_message(kMessageType<Message>, header, &message, sizeof(Message));
    return status == Status::Ok ? Result<Message>(message) : Result<Message>(status);
  }

  // The domain.

  RING_INLINE OptionalDomain domain() const {
    OptionalDomain domain = options_.domain;
    if (batch_ != nullptr)
      domain.code = detail::at_device_scope(get_core().domain).load(detail::kRelaxed);
    return domain;
  }
  RING_INLINE void set_domain(OptionalDomain domain) {
    options_.domain = domain;
    if (batch_ != nullptr)
      detail::at_device_scope(get_core().domain).store(domain.code, detail::kRelaxed);
  }
  RING_INLINE void clear_domain() { set_domain({}); }

  // Metrics. If the buffer is full, the entry is dropped and counted. A name of more than 63 bytes
  // fails an assertion.

  RING_INLINE Result<> record_latency(const char* name, std::uint64_t microseconds,
                                      detail::Caller caller = {}) {
    return record_metric(MetricKind::Latency, name, microseconds, caller);
  }
  RING_INLINE Result<> record_throughput(const char* name, std::uint64_t count,
                                         detail::Caller caller = {}) {
    return record_metric(MetricKind::Throughput, name, count, caller);
  }
  RING_INLINE Result<> record_counter(const char* name, std::uint64_t increment,
                                      detail::Caller caller = {}) {
    return record_metric(MetricKind::Counter, name, increment, caller);
  }
  RING_INLINE Result<> record_gauge(const char* name, std::uint64_t value,
                                    detail::Caller caller = {}) {
    return record_metric(MetricKind::Gauge, name, value, caller);
  }

  /// Sends the buffered entries to the host, and returns their count.
  RING_INLINE unsigned flush_metrics() {
    const unsigned count =
        has_thread_local_count()
            ? metric_count_
            : detail::at_device_scope(get_unflushed_count()).exchange(0, detail::kRelaxed);
    metric_count_ = 0;
    if (has_alert_channel()) detail::flush_metrics(*options_.alert_channel);
    return min(count, options_.metrics_capacity);
  }
  RING_INLINE unsigned metrics_count() const {
    if (has_thread_local_count()) return metric_count_;
    return min(detail::at_device_scope(get_unflushed_count()).load(detail::kRelaxed),
               options_.metrics_capacity);
  }
  RING_INLINE bool metrics_buffer_full() const {
    return metrics_count() >= options_.metrics_capacity;
  }

  // Alerts. They are never dropped.

  RING_INLINE bool has_alert_channel() const { return options_.alert_channel != nullptr; }

  RING_INLINE Result<> emit_alert(KernelAlert alert, detail::Caller caller = {}) {
    detail::require(!alert.message.is_too_long(), "an alert's message has at most 127 bytes",
                    caller);
    if (!has_alert_channel()) return Status::NoAlertChannel;
    alert.kernel_id = id_;
    alert.domain = domain();
    alert.timestamp = make_timestamp();
    detail::emit_alert(*options_.alert_channel, alert);
    return Status::Ok;
  }

  /// Emits a high-latency alert and returns true if `latency_us` exceeds `threshold_us`.
  RING_INLINE bool alert_if_slow(const char* name, std::uint64_t latency_us,
                                 std::uint64_t threshold_us, detail::Caller caller = {}) {
    if (latency_us > threshold_us) emit_alert(KernelAlert::high_latency(name, latency_us), caller);
    return latency_us > threshold_us;
  }

 private:
  template <class Shape, class Request>
  friend class RingLoop;

  /// The limit on errors counted per thread and message. An infinite retry loop then stops writing,
  /// and is detected as a hang.
  static constexpr unsigned kMaxErrorCount = 1024;

  RING_INLINE const RingArguments& get_arguments() const { return *replies_.arguments; }
  RING_INLINE wire::Core& get_core() const { return *get_arguments().core; }

  RING_INLINE wire::ReplyTag make_reply_tag() const {
    return {batch_->headers != nullptr ? kFromKernel : batch_->first + index_,
            batch_->serial + index_};
  }

  /// Makes the loop publish the clock, the metrics and the errors after this message.
  RING_INLINE void mark_status_pending() const {
    if (batch_ != nullptr)
      detail::at_device_scope(batch_->has_pending_status).store(1, detail::kRelaxed);
  }

  RING_INLINE HybridClock& get_clock(detail::Caller caller) const {
    detail::require(clock_ != nullptr, "the clock needs enable_hlc", caller);
    mark_status_pending();
    return *clock_;
  }

  RING_INLINE HlcTimestamp make_timestamp() {
    return clock_ != nullptr ? detail::tick_clock(get_clock({}), id_) : HlcTimestamp{};
  }

  /// Counts `status` in the control block, unless it is Ok, InboxFull or NoMessage.
  __device__ Status record_error(Status status) {
    const bool is_expected =
        status == Status::Ok || status == Status::InboxFull || status == Status::NoMessage;
    if (is_expected || batch_ == nullptr || error_count_ == kMaxErrorCount) return status;
    ++error_count_;
    const ErrorCode code =
        status == Status::PayloadTooLarge ? ErrorCode::Serialization : ErrorCode::InvalidMessage;
    detail::at_device_scope(get_core().last_error)
        .store(static_cast<std::uint32_t>(code), detail::kRelaxed);
    detail::at_device_scope(get_core().error_count).fetch_add(1, detail::kRelaxed);
    mark_status_pending();
    return status;
  }

  RING_INLINE Result<> make_send_result(Status status, detail::Caller caller) const {
    Result<> result = status;
    if (status != Status::Ok && batch_ != nullptr) {
      result.failed_send_line_ = caller.line;
      detail::track_failed_send(status, caller);
    }
    return result;
  }

  RING_INLINE Status try_send(KernelId target, const Envelope& envelope) {
    if (envelope.header.size > Envelope::kMaxPayload) return record_error(Status::PayloadTooLarge);
    return send_message(target, envelope.header.type, envelope.payload, envelope.header.size);
  }
  template <class Message>
  RING_INLINE Status try_send(KernelId target, const Message& message) {
    static_assert(__is_trivially_copyable(Message), "a message must be trivially copyable");
    detail::Snapshot<Message> copy = message;
    return send_message(target, kMessageType<Message>, &copy, sizeof(Message));
  }
  template <class Message>
  RING_INLINE Status try_send(KernelId target, const volatile Message& message) {
    return try_send(target, detail::read_volatile(message));
  }

  RING_INLINE Status send_message(KernelId target, std::uint64_t type, const void* payload,
                                  std::size_t size) {
    if (!is_k2k_enabled_) return record_error(Status::Disabled);
    if (latest_inbox_ == nullptr || latest_target_ != target) {
      latest_target_ = target;
      latest_inbox_ = detail::find_inbox(get_arguments().directory, target);
    }
    const wire::Inbox* const inbox = latest_inbox_;
    if (inbox == nullptr) return record_error(Status::UnknownTarget);
    if (size > inbox->max_bytes) return record_error(Status::PayloadTooLarge);
    const bool is_request = type == inbox->request_type && size == inbox->request_bytes;
    const Status status =
        detail::admit(*inbox, is_request ? detail::Admission::kRequest : detail::Admission::kOther);
    if (status != Status::Ok) return record_error(status);
    deliver_message(*inbox, is_request, target, type, payload, size);
    return Status::Ok;
  }

  __device__ void deliver_message(const wire::Inbox& inbox, bool is_request, KernelId target,
                                  std::uint64_t type, const void* payload, std::size_t size) {
    const std::uint64_t id =
        detail::at_device_scope(get_core().messages_sent).fetch_add(1, detail::kRelaxed);
    const MessageHeader header{id, message().id, id_, target, type, size, make_timestamp()};
    if (is_request) {
      detail::post_request(inbox, header, payload);
    } else {
      detail::post_other(inbox, header, payload);
    }
  }

  RING_INLINE Status receive_message(std::uint64_t type, MessageHeader& header, void* payload,
                                     std::size_t max_bytes) {
    if (!is_k2k_enabled_) return record_error(Status::Disabled);
    const wire::Inbox& inbox = get_arguments().inbox;
    const std::uint64_t posted =
        detail::at_device_scope(inbox.state->others_posted).load(detail::kAcquire);
    if (posted == 0 || miss_cache_.contains(posted, type)) return Status::NoMessage;
    const Status status = detail::take_other(inbox, type, header, payload, max_bytes);
    if (status == Status::NoMessage) miss_cache_.add(posted, type);
    if (status == Status::Ok && clock_ != nullptr)
      detail::merge_clock(get_clock({}), id_, header.timestamp);
    return record_error(status);
  }

  RING_INLINE Status record_metric(MetricKind kind, const char* name, std::uint64_t value,
                                   detail::Caller caller) {
    const MetricName text(name);
    detail::require(!text.is_too_long(), "a metric's name has at most 63 bytes", caller);
    return record_metric(kind, text, value);
  }

  /// Entries are counted per message, so concurrent messages do not share the capacity.
  RING_INLINE bool has_thread_local_count() const {
    return reply_buffer_ != nullptr || !has_alert_channel();
  }
  /// Concurrent increments may take it past the capacity.
  RING_INLINE std::uint32_t& get_unflushed_count() const {
    return batch_ != nullptr ? batch_->unflushed : options_.alert_channel->state->unflushed;
  }

  RING_INLINE bool reserve_metric_entry() {
    if (metrics_buffer_full()) return false;
    const unsigned index =
        has_thread_local_count()
            ? metric_count_++
            : detail::at_device_scope(get_unflushed_count()).fetch_add(1, detail::kRelaxed);
    return index < options_.metrics_capacity;
  }

  __device__ Status record_metric(MetricKind kind, const MetricName& name, std::uint64_t value) {
    const bool fits = reserve_metric_entry();
    if (has_alert_channel()) {
      mark_status_pending();
      if (fits) {
        detail::record_metric(*options_.alert_channel,
                              {name, kind, domain(), value, make_timestamp(), id_});
      } else {
        detail::drop_metric(*options_.alert_channel);
      }
    }
    return fits ? Status::Ok : Status::MetricsBufferFull;
  }

  HybridClock* clock_;
  KernelId id_;
  ContextBackend backend_;
  ContextOptions options_;
  unsigned metric_count_ = 0;  // used if has_thread_local_count()

  // The loop sets the rest.
  wire::Batch* batch_ = nullptr;
  detail::ReplyProducer replies_ = {};
  unsigned char* reply_buffer_ = nullptr;  // with dispatch: thread
  unsigned index_ = 0;                     // of the thread's message in the batch
  unsigned error_count_ = 0;
  bool has_buffered_reply_ = false;
  bool is_k2k_enabled_ = false;
  detail::MissCache miss_cache_;
  // An inbox never moves, so a sender that retries polls only its admission counter.
  KernelId latest_target_ = kHost;
  const wire::Inbox* latest_inbox_ = nullptr;
};

}  // namespace ring
