// The resident loop that each thread of a ring kernel runs. RingKernelConfig generates its calls.
//
// Only the leader decides whether to wait, work or exit, and a barrier broadcasts the decision, so
// no barrier diverges.
#pragma once

#include <ringsim/ring/context.hpp>
#include <ringsim/ring/dispatcher.hpp>

namespace ring {

/// The request type of a kernel that is generated without a handler.
template <std::size_t kBytes>
struct RawMessage {
  unsigned char bytes[kBytes];
};

namespace detail {

struct BlockMemory {
  wire::Batch batch;
  wire::DispatchState dispatch_state;
  wire::ProducerState replies;
};

__device__ inline BlockMemory& get_block_memory() {
  __shared__ BlockMemory ring_loop;
  return ring_loop;
}

template <class T>
struct RemoveConstReference : Identity<T> {};
template <class T>
struct RemoveConstReference<const T> : RemoveConstReference<T> {};
template <class T>
struct RemoveConstReference<T&> : RemoveConstReference<T> {};

// Any other signature compiles too. The translator then rejects it by reflection, at the user's
// line.
template <class Parameter, class... State>
RemoveConstReference<Parameter> deduce_request(void (*)(RingContext&, Parameter, State&...));
RemoveConstReference<char> deduce_request(...);

template <auto kHandler, class Request>
RING_INLINE auto call(int, RingContext& ctx, const Request& request, void*)
    -> decltype(void(kHandler(ctx, request))) {
  kHandler(ctx, request);
}

template <class Request, class State>
State* deduce_state(void (*)(RingContext&, Request, State&));

template <auto kHandler, class Request, class Pointer = decltype(deduce_state(kHandler))>
RING_INLINE auto call(char, RingContext& ctx, const Request& request, void* state)
    -> decltype(void(kHandler(ctx, request, *Pointer{}))) {
  kHandler(ctx, request, *static_cast<Pointer>(state));
}

template <auto kHandler, class Request>
RING_INLINE void call(long, RingContext&, const Request&, const void*) {
  require(false, "the function has a handler's signature", {});
}

}  // namespace detail

template <auto kHandler>
using RequestOf = typename decltype(detail::deduce_request(kHandler))::Type;

/// Passes the state if the handler has that parameter.
template <auto kHandler, class Request>
RING_INLINE void call_handler(RingContext& ctx, const Request& request, void* state) {
  detail::call<kHandler>(0, ctx, request, state);
}

/// The part of a RingKernelConfig that the loop is compiled for.
template <unsigned kBlockSize, unsigned kGridSize, bool kCooperative, bool kPerThread, bool kK2k,
          bool kHlc, unsigned kIdleSleepNs>
struct LoopShape {
  static constexpr unsigned block_size = kBlockSize, grid_size = kGridSize;
  static constexpr bool cooperative = kCooperative, per_thread = kPerThread;
  static constexpr bool k2k = kK2k, hlc = kHlc;
  static constexpr unsigned idle_sleep_ns = kIdleSleepNs;
};

/// Every thread calls context() once. While next() is true, it calls the handler if has_request(),
/// and then complete(). It calls finish() last.
template <class Shape, class Request>
class RingLoop {
  using Dispatcher = detail::Dispatcher<Shape, Request>;

 public:
  RING_INLINE explicit RingLoop(const RingArguments& arguments)
      : arguments_(arguments),
        block_(detail::get_block_memory()),
        batch_(kWholeGrid ? arguments.core->batch : block_.batch),
        replies_(kOneBlock ? block_.replies : arguments.core->replies),
        is_leader_(threadIdx.x == 0 && (!kWholeGrid || blockIdx.x == 0)) {
    if (!is_leader_) return;
    batch_.unflushed = 0;
    if constexpr (kOneBlock) {
      block_.dispatch_state = {};
      block_.replies = {};
    }
    if (blockIdx.x == 0) get_dispatcher().initialize();
  }

  RING_INLINE RingContext context() const {
    RingContext ctx(threadIdx, blockIdx, blockDim, gridDim, arguments_.core->clock, arguments_.id,
                    detail::kBackend, {{}, arguments_.metrics_capacity, &arguments_.events});
    if (!Shape::hlc) ctx.clock_ = nullptr;
    ctx.batch_ = &batch_;
    ctx.replies_ = get_reply_producer();
    ctx.is_k2k_enabled_ = Shape::k2k;
    if constexpr (Shape::per_thread) {
      ctx.index_ = threadIdx.x;
      ctx.reply_buffer_ = get_reply_buffers() + std::size_t{threadIdx.x} * arguments_.reply_stride;
    }
    return ctx;
  }

  /// Waits while the kernel is inactive or idle. Returns false when it has drained and terminates.
  RING_INLINE bool next() {
    const bool has_batch = is_leader_ && get_dispatcher().dequeue();
    if constexpr (Dispatcher::kIsStaged && !kWholeGrid) {
      // The request has a fixed address, so the barrier's predicate is the only data to broadcast.
      requests_ = batch_.staging_buffer;
      return __syncthreads_or(has_batch) != 0;
    }
    synchronize_group();
    requests_ = batch_.requests;
    if (Shape::per_thread && requests_ != nullptr) count_ = batch_.count;
    return requests_ != nullptr;
  }

  RING_INLINE bool has_request() const { return !Shape::per_thread || threadIdx.x < count_; }

  /// With dispatch: thread it returns a copy, which the thread fetches in wide loads.
  RING_INLINE decltype(auto) request() const {
    if constexpr (!Shape::per_thread) {
      return detail::view_as<Request, alignof(Request)>(requests_);
    } else {
      detail::forbid_collectives(true);
      const unsigned char* slot = requests_ + std::size_t{threadIdx.x} * arguments_.request_stride;
      return detail::Snapshot<Request>(
          detail::view_as<Request, wire::kSlotAlignment<Request>>(slot));
    }
  }

  /// Frees the request's slot after every thread of the group has finished with it.
  RING_INLINE void complete(RingContext& ctx) {
    ctx.error_count_ = 0;
    if constexpr (Shape::per_thread) {
      if (has_request()) detail::forbid_collectives(false);
      ctx.metric_count_ = 0;
      send_buffered_replies(ctx);
    } else {
      // A thread that returned early reaches this barrier, where divergence is detected.
      detail::block_barrier();
      if (kWholeGrid) detail::grid_barrier();
    }
    detail::require_examined_sends();
    if (is_leader_) get_dispatcher().retire();
  }

  RING_INLINE void finish() const {
    if (is_leader_) get_dispatcher().signal_exit();
  }

 private:
  static constexpr bool kOneBlock = Shape::grid_size == 1;
  static constexpr bool kWholeGrid = Shape::cooperative && !kOneBlock;

  RING_INLINE Dispatcher get_dispatcher() const {
    return {arguments_, kOneBlock ? block_.dispatch_state : arguments_.core->dispatch_state,
            batch_};
  }

  RING_INLINE detail::ReplyProducer get_reply_producer() const {
    return {&arguments_, &replies_,
            kOneBlock ? detail::LockScope::block : detail::LockScope::device};
  }

  RING_INLINE static void synchronize_group() {
    if (kWholeGrid) {
      detail::grid_barrier();
    } else {
      detail::block_barrier();
    }
  }

  /// The buffered replies of this block's threads.
  RING_INLINE unsigned char* get_reply_buffers() const {
    const std::size_t first = std::size_t{blockIdx.x} * Shape::block_size;
    return arguments_.buffered_replies + first * arguments_.reply_stride;
  }

  /// Sends the block's buffered replies with one reservation and one fence.
  RING_INLINE void send_buffered_replies(RingContext& ctx) const {
    const bool has_reply = ctx.has_buffered_reply_;
    const unsigned total = __syncthreads_count(has_reply);
    if (total == 0) return;

    const detail::ReplyProducer producer = get_reply_producer();
    std::uint32_t ticket = 0;
    if (is_leader_) {
      ticket = detail::lock(replies_.lock, producer.scope);
      batch_.first_reply = producer.reserve(total);
      batch_.next_reply_rank = 0;
    }
    detail::block_barrier();

    const unsigned stride = arguments_.reply_stride;
    if (has_reply) {
      ctx.has_buffered_reply_ = false;
      // If every thread replied, the replies keep their order and the copy is coalesced.
      const bool have_all_replied = total == count_;
      const unsigned rank =
          have_all_replied
              ? threadIdx.x
              : detail::at_block_scope(batch_.next_reply_rank).fetch_add(1, detail::kRelaxed);
      const std::size_t slot = producer.get_slot_index(batch_.first_reply + rank);
      arguments_.reply_tags[slot] = ctx.make_reply_tag();
      if (have_all_replied && stride % sizeof(uint4) == 0) {
        copy_coalesced(producer.get_slot_index(batch_.first_reply), total);
      } else {
        copy_reply(producer.get_slot_address(slot), ctx.reply_buffer_, stride);
      }
    }
    detail::block_barrier();

    if (is_leader_) {
      producer.publish(total);
      detail::unlock(replies_.lock, producer.scope, ticket);
    }
  }

  /// Consecutive threads write consecutive words, so a warp's writes form full PCIe packets.
  RING_INLINE void copy_coalesced(std::size_t first_slot, unsigned count) const {
    const std::size_t words = arguments_.reply_stride / sizeof(uint4);
    const std::size_t ring = words * arguments_.capacity, start = words * first_slot;
    const auto* const from = reinterpret_cast<const uint4*>(get_reply_buffers());
    auto* const to = reinterpret_cast<uint4*>(arguments_.replies);
    for (std::size_t i = threadIdx.x; i < words * count; i += count) {
      to[start + i < ring ? start + i : start + i - ring] = from[i];
    }
  }

  RING_INLINE static void copy_reply(unsigned char* to, const unsigned char* from, unsigned bytes) {
    if (bytes % sizeof(unsigned) != 0) {
      memcpy(to, from, bytes);
      return;
    }
    for (unsigned i = 0; i < bytes / sizeof(unsigned); ++i) {
      reinterpret_cast<unsigned*>(to)[i] = reinterpret_cast<const unsigned*>(from)[i];
    }
  }

  const RingArguments& arguments_;
  detail::BlockMemory& block_;
  wire::Batch& batch_;
  wire::ProducerState& replies_;
  const bool is_leader_;
  const unsigned char* requests_ = nullptr;
  unsigned count_ = 0;
};

}  // namespace ring
