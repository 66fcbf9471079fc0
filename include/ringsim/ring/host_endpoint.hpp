// The host side of a kernel's rings. It never blocks, and needs no library.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include <ringsim/ring/kernel_state.hpp>
#include <ringsim/ring/layout.hpp>
#include <ringsim/ring/reply_queue.hpp>

namespace ring {

/// `Memory` is a handle with these members:
///
///     std::uint64_t load(Address, unsigned bytes, bool acquire);  // atomic, of mapped memory
///     void store(Address, unsigned bytes, std::uint64_t value, bool release);
///     void read(Address, void* into, std::size_t bytes);  // plain, of either kind
///     void write(Address, const void* from, std::size_t bytes);
///     [[noreturn]] void throw_protocol_error(const char* violation);
template <class Memory>
class HostEndpoint {
 public:
  /// A word that the device writes, and the value that the host last loaded from it.
  struct Word {
    Address address = 0;
    std::uint64_t value = 0;
    unsigned bytes = 8;
  };

  /// Initializes the memory from allocate_rings(). The kernel is launched afterwards, inactive.
  HostEndpoint(Memory memory, const RingLayout& layout, const RingArguments& arguments)
      : memory_(memory),
        layout_(layout),
        arguments_(arguments),
        replies_(layout.reply_bytes),
        input_tail_{get_control_address(offsetof(ControlBlock, input_tail)), layout.origin},
        output_head_{get_control_address(offsetof(ControlBlock, output_head)), layout.origin},
        processed_{get_control_address(offsetof(ControlBlock, messages_processed))},
        terminated_{get_control_address(offsetof(ControlBlock, has_terminated)), 0, 4},
        retired_{get_mailbox_address(offsetof(wire::Mailbox, retired))},
        event_head_{get_mailbox_address(offsetof(wire::Mailbox, event_head))},
        acknowledged_doorbell_{get_mailbox_address(offsetof(wire::Mailbox, acknowledged_doorbell))},
        registered_{get_mailbox_address(offsetof(wire::Mailbox, registered))} {
    ControlBlock block;
    block.input_capacity = block.output_capacity = layout.capacity;
    block.input_mask = block.output_mask = layout.capacity - 1;
    block.input_head = block.input_tail = block.output_head = block.output_tail = layout.origin;
    memory_.write(get_control_address(0), &block, sizeof block);
    if (layout.domain) {
      memory_.write(detail::to_address(arguments.core) + offsetof(wire::Core, domain),
                    &layout.domain.code, sizeof layout.domain.code);
    }
  }

  KernelState get_state() const { return state_; }
  bool is_paused() const {
    return state_ == KernelState::Launched || state_ == KernelState::Deactivated;
  }
  /// Also true after it has terminated.
  bool is_terminating() const { return !is_paused() && state_ != KernelState::Active; }

  /// Sends the command for `next`: Active, Deactivated or Terminating.
  void set_state(KernelState next) {
    state_ = next;
    if (next == KernelState::Terminating) {
      should_terminate_ = true;
      memory_.store(get_control_address(offsetof(ControlBlock, should_terminate)), 4, 1, true);
    } else {
      is_active_ = next == KernelState::Active;
      memory_.store(get_control_address(offsetof(ControlBlock, is_active)), 4, is_active_, true);
    }
    ring_doorbell();
  }

  /// After this, nothing waits for the kernel.
  void record_launch_failure() { state_ = KernelState::Terminated; }

  /// The kernel acknowledges when it is next idle: see is_doorbell_acknowledged().
  void ring_doorbell() {
    memory_.store(get_mailbox_address(offsetof(wire::Mailbox, doorbell)), 8, ++doorbell_, true);
  }

  /// Enqueues up to `count` packed requests, limited by get_free_slot_count(). Returns how many.
  std::size_t push(const std::byte* requests, std::size_t count) {
    count = std::min<std::size_t>(count, get_free_slot_count());
    if (count == 0) return 0;
    const std::size_t bytes = layout_.request_bytes, stride = arguments_.request_stride;
    for_each_run(sent_count_, count, stride == bytes,
                 [&](std::size_t slot, std::size_t index, std::size_t run) {
                   memory_.write(detail::to_address(arguments_.requests) + slot * stride,
                                 requests + index * bytes, run * bytes);
                 });
    expire_low_latency_slots();
    const bool is_kernel_idle =
        sent_count_ == replied_request_count_ || sent_count_ == get_consumed_count();
    if (count == 1 && is_kernel_idle && is_active_ && fits_low_latency_slot(bytes))
      write_low_latency_request(requests);
    sent_count_ += count;
    memory_.store(get_control_address(offsetof(ControlBlock, input_head)), 8,
                  layout_.origin + sent_count_, true);
    return count;
  }

  /// Reads all that the device has published. Replies go to get_replies(), and metric entries and
  /// alerts to `on_event`. The progress counters are read first, so the output of every message
  /// that they count is collected.
  template <class OnEvent>
  void collect(OnEvent&& on_event) {
    if (state_ == KernelState::Terminated) return;
    if (should_terminate_) refresh(terminated_);
    if (!is_doorbell_acknowledged()) refresh(acknowledged_doorbell_);
    if (has_inbox() && !is_inbox_registered()) refresh(registered_);
    const std::uint64_t consumed_before = get_consumed_count();
    refresh(input_tail_);
    if (get_consumed_count() - consumed_before > sent_count_ - consumed_before) {
      memory_.throw_protocol_error("moved input_tail backwards, or past input_head");
    }
    refresh(processed_);
    if (!layout_.is_sequential()) refresh(retired_);
    collect_replies();
    collect_events(on_event);
    if (terminated_.value == 0) return;
    state_ = KernelState::Terminated;
    if (!is_drained()) {
      memory_.throw_protocol_error("set has_terminated before it had handled all its messages");
    }
  }

  /// Calls `visit` with each Word whose change would give collect() something new.
  template <class Visit>
  void for_each_watched_word(Visit&& visit) const {
    if (state_ == KernelState::Terminated) return;
    for (const Word* word : {&input_tail_, &output_head_, &event_head_}) visit(*word);
    if (get_processed_count() < get_consumed_count()) visit(processed_);
    if (!layout_.is_sequential()) visit(retired_);
    if (should_terminate_) visit(terminated_);
    if (!is_doorbell_acknowledged()) visit(acknowledged_doorbell_);
    if (has_inbox() && !is_inbox_registered()) visit(registered_);
    if (expects_low_latency_reply_ && low_latency_word_.address != 0) visit(low_latency_word_);
  }

  ReplyQueue& get_replies() { return replies_; }

  // As of the last collect().
  std::uint64_t get_sent_count() const { return sent_count_; }
  std::uint64_t get_consumed_count() const { return input_tail_.value - layout_.origin; }
  std::uint64_t get_collected_count() const { return collected_count_; }
  std::uint64_t get_processed_count() const { return processed_.value; }
  std::size_t get_free_slot_count() const {
    return layout_.capacity - (sent_count_ - get_consumed_count());
  }
  /// The kernel has reported every host request as complete.
  bool is_drained() const {
    return get_consumed_count() == sent_count_ && get_processed_count() >= sent_count_ &&
           (layout_.is_sequential() || retired_.value >= get_processed_count());
  }
  bool is_doorbell_acknowledged() const { return acknowledged_doorbell_.value == doorbell_; }
  bool has_inbox() const { return layout_.inbox_bytes != 0; }
  /// Other kernels can send to it. Start no other kernel with an inbox until this is true.
  bool is_inbox_registered() const { return registered_.value != 0; }
  /// A low-latency reply arrives before its fence. Until this is true, the handler's earlier writes
  /// are not ordered before the host's accesses to buffers or to other kernels.
  bool is_synchronized() const { return collected_count_ == get_published_count(); }

  /// The fields that the host writes come from this object, without a load.
  ControlBlock read_control_block() {
    const auto load = [&](std::size_t offset, auto& field) {
      using Field = std::remove_reference_t<decltype(field)>;
      field = static_cast<Field>(memory_.load(get_control_address(offset), sizeof field, true));
    };
    ControlBlock block;
    load(offsetof(ControlBlock, has_terminated), block.has_terminated);
    load(offsetof(ControlBlock, input_tail), block.input_tail);
    load(offsetof(ControlBlock, messages_processed), block.messages_processed);
    load(offsetof(ControlBlock, messages_in_flight), block.messages_in_flight);
    load(offsetof(ControlBlock, output_head), block.output_head);
    load(offsetof(ControlBlock, hlc_state), block.hlc_state.physical);
    load(offsetof(ControlBlock, hlc_state) + offsetof(HlcState, logical), block.hlc_state.logical);
    load(offsetof(ControlBlock, last_error), block.last_error);
    load(offsetof(ControlBlock, error_count), block.error_count);
    block.is_active = is_active_ ? 1 : 0;
    block.should_terminate = should_terminate_ ? 1 : 0;
    block.input_head = layout_.origin + sent_count_;
    block.output_tail = output_head_.value;
    block.input_capacity = block.output_capacity = layout_.capacity;
    block.input_mask = block.output_mask = layout_.capacity - 1;
    return block;
  }

  std::uint64_t read_dropped_metric_count() {
    return memory_.load(get_mailbox_address(offsetof(wire::Mailbox, metrics_dropped)), 8, false);
  }

  /// Returns the inbox messages that k2k_try_recv never took. All kernels must be idle.
  std::vector<MessageHeader> read_unconsumed_messages() {
    std::vector<MessageHeader> headers;
    if (!has_inbox()) return headers;
    std::uint32_t link = 0;
    memory_.read(detail::to_address(arguments_.inbox.state) + offsetof(wire::InboxState, first),
                 &link, sizeof link);
    while (link != 0 && headers.size() < layout_.capacity) {
      wire::InboxCell cell;
      memory_.read(detail::to_address(arguments_.inbox.cells) + link * sizeof cell, &cell,
                   sizeof cell);
      headers.push_back(cell.header);
      link = cell.next;
    }
    return headers;
  }

 private:
  Address get_control_address(std::size_t offset) const {
    return detail::to_address(arguments_.control) + offset;
  }
  Address get_mailbox_address(std::size_t offset) const {
    return detail::to_address(arguments_.mailbox) + offset;
  }
  std::uint64_t get_published_count() const { return output_head_.value - layout_.origin; }
  void refresh(Word& word) { word.value = memory_.load(word.address, word.bytes, true); }

  /// Calls `copy(slot, index, count)` for each contiguous run of messages.
  template <class Copy>
  void for_each_run(std::uint64_t first, std::size_t count, bool packed, Copy copy) const {
    for (std::size_t done = 0; done < count;) {
      const std::size_t slot = (layout_.origin + first + done) & (layout_.capacity - 1);
      const std::size_t run = packed ? std::min(count - done, layout_.capacity - slot) : 1;
      copy(slot, done, run);
      done += run;
    }
  }

  void collect_replies() {
    const std::uint64_t previous_head = output_head_.value;
    refresh(output_head_);
    if (output_head_.value - previous_head > layout_.capacity) {
      memory_.throw_protocol_error(
          "moved output_head backwards, or over replies that the host had not read");
    }
    if (get_published_count() > collected_count_)
      read_replies(get_published_count() - collected_count_);
    if (output_head_.value != previous_head) {
      memory_.store(get_control_address(offsetof(ControlBlock, output_tail)), 8, output_head_.value,
                    true);
    }
    if (replied_request_count_ > low_latency_request_id_ ||
        get_consumed_count() > low_latency_request_id_) {
      expects_low_latency_reply_ = false;
    }
    if (expects_low_latency_reply_) read_low_latency_reply();
    replies_.release_up_to(layout_.is_sequential() ? UINT64_MAX : retired_.value);
  }

  void read_replies(std::size_t count) {
    const std::size_t bytes = layout_.reply_bytes, stride = arguments_.reply_stride;
    replies_.append(count, [&](std::byte* payloads, wire::ReplyTag* tags) {
      for_each_run(collected_count_, count, stride == bytes,
                   [&](std::size_t slot, std::size_t index, std::size_t run) {
                     memory_.read(detail::to_address(arguments_.replies) + slot * stride,
                                  payloads + index * bytes, run * bytes);
                     memory_.read(detail::to_address(arguments_.reply_tags) + slot * sizeof *tags,
                                  tags + index, run * sizeof *tags);
                   });
      if (tags[count - 1].request != kFromKernel)
        replied_request_count_ = tags[count - 1].request + 1;
    });
    collected_count_ += count;
  }

  template <class OnEvent>
  void collect_events(OnEvent& on_event) {
    const std::uint64_t previous_head = event_head_.value;
    refresh(event_head_);
    if (event_head_.value == previous_head) return;
    if (event_head_.value - previous_head > wire::kEventSlots)
      memory_.throw_protocol_error("moved event_head by more than kEventSlots");
    for (std::uint64_t number = previous_head; number != event_head_.value; ++number) {
      wire::Event event;
      memory_.read(
          detail::to_address(arguments_.events.slots) + number % wire::kEventSlots * sizeof event,
          &event, sizeof event);
      on_event(event);
    }
    memory_.store(get_mailbox_address(offsetof(wire::Mailbox, event_tail)), 8, event_head_.value,
                  true);
  }

  Address get_request_word_address(std::size_t index) const {
    return get_mailbox_address(offsetof(wire::Mailbox, request) + index * sizeof(wire::Sector));
  }
  Address get_reply_word_address(std::size_t index) const {
    return get_mailbox_address(offsetof(wire::Mailbox, reply) + index * sizeof(std::uint64_t));
  }

  bool fits_low_latency_slot(std::size_t bytes) const {
    return layout_.is_sequential() && bytes != 0 && bytes <= wire::LowLatencySlot::kBytes;
  }

  void write_low_latency_request(const std::byte* request) {
    std::uint32_t parts[wire::LowLatencySlot::kBytes / 4] = {};
    std::memcpy(parts, request, layout_.request_bytes);
    for (std::size_t i = 0; i < wire::LowLatencySlot::get_word_count(layout_.request_bytes); ++i) {
      memory_.store(get_request_word_address(i), 8,
                    wire::LowLatencySlot::make_word(sent_count_, parts[i]), false);
    }
    low_latency_request_id_ = sent_count_;
    expects_low_latency_reply_ = fits_low_latency_slot(layout_.reply_bytes);
  }

  /// The slot holds only the first reply to the latest low-latency request.
  void read_low_latency_reply() {
    std::uint32_t parts[wire::LowLatencySlot::kBytes / 4];
    for (std::size_t i = 0; i < wire::LowLatencySlot::get_word_count(layout_.reply_bytes); ++i) {
      low_latency_word_.address = get_reply_word_address(i);
      low_latency_word_.value = memory_.load(low_latency_word_.address, 8, false);
      if (!wire::LowLatencySlot::matches_sequence(collected_count_, low_latency_word_.value))
        return;
      parts[i] = static_cast<std::uint32_t>(low_latency_word_.value);
    }
    replies_.append(1, [&](std::byte* payload, wire::ReplyTag* tag) {
      std::memcpy(payload, parts, layout_.reply_bytes);
      *tag = {low_latency_request_id_, UINT64_MAX};  // the serial is unknown, and the latest
    });
    ++collected_count_;
    replied_request_count_ = low_latency_request_id_ + 1;
    expects_low_latency_reply_ = false;
  }

  /// Clears both low-latency slots before a stale flag can match a new sequence number.
  void expire_low_latency_slots() {
    if (sent_count_ + collected_count_ - low_latency_clear_count_ < std::uint64_t{1} << 29) return;
    low_latency_clear_count_ = sent_count_ + collected_count_;
    for (std::size_t i = 0; i < wire::LowLatencySlot::kWords; ++i) {
      memory_.store(get_request_word_address(i), 8, 0, false);
      memory_.store(get_reply_word_address(i), 8, 0, false);
    }
  }

  Memory memory_;
  RingLayout layout_;
  RingArguments arguments_;
  ReplyQueue replies_;
  Word input_tail_, output_head_, processed_, terminated_;
  Word retired_, event_head_, acknowledged_doorbell_, registered_;
  std::uint64_t sent_count_ = 0, collected_count_ = 0, doorbell_ = 0;
  KernelState state_ = KernelState::Launched;
  bool is_active_ = false, should_terminate_ = false;

  std::uint64_t replied_request_count_ = 0;  // the latest RequestId with a reply, plus one
  RequestId low_latency_request_id_ = 0;
  bool expects_low_latency_reply_ = false;
  Word low_latency_word_;  // the first word of the reply that has not arrived
  std::uint64_t low_latency_clear_count_ = 0;
};

}  // namespace ring
