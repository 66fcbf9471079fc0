// The interface behind which every nondeterministic choice of a run is made.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include <ringsim/host/identifiers.hpp>

namespace ring::sim {

/// The runnable threads of one block. The host is a block of one thread. The record stays readable
/// after its block exits, and may then be reused.
struct ReadyBlock {
  static constexpr unsigned kMaxThreadCount = 1024;

  bool is_ready(unsigned index) const { return lanes[index / kWarpSize] >> index % kWarpSize & 1; }
  bool has_ready(ThreadId id) const { return id - first < kMaxThreadCount && is_ready(id - first); }

  /// The first ready thread from `index` on, wrapping around. At least one must be ready.
  unsigned next_from(unsigned index) const {
    const unsigned warp = index / kWarpSize;
    if (const std::uint32_t rest = lanes[warp] >> index % kWarpSize)
      return index + std::countr_zero(rest);
    const std::uint32_t later = warps & (~1U << warp);
    const unsigned next = std::countr_zero(later ? later : warps);
    return next * kWarpSize + std::countr_zero(lanes[next]);
  }

  ThreadId first = 0;       // the id of its thread 0
  std::uint32_t warps = 0;  // a bit for each warp with a ready lane
  std::array<std::uint32_t, 32> lanes{};
};

/// A thread to run, and the number of steps until the next scheduling point.
///
/// Within a slice, a thread runs until it blocks or exits, and then the block's next thread runs. A
/// slice ends early when a thread yields or the block has no runnable thread.
struct TimeSlice {
  const ReadyBlock* block = nullptr;
  unsigned index = 0;
  unsigned steps = 1;

  ThreadId thread() const { return block->first + index; }
};

struct SchedulingPoint {
  /// The next step of the current slice if it had not expired; empty if it would have ended early.
  std::optional<TimeSlice> get_continuation() const {
    if (!block || yielding) return std::nullopt;
    return TimeSlice{block, block->next_from(thread - block->first)};
  }
  /// The remainder of a slice that expires at step `end`. The dispatcher may call pick() before
  /// then, and a scheduler that returns this is independent of such calls.
  std::optional<TimeSlice> get_remaining_slice(std::uint64_t end) const {
    std::optional<TimeSlice> slice = step < end ? get_continuation() : std::nullopt;
    if (slice) slice->steps = static_cast<unsigned>(end - step);
    return slice;
  }
  bool thread_is_ready() const { return block && block->has_ready(thread); }
  bool preempts(ThreadId next) const { return next != thread && thread_is_ready() && !yielding; }

  std::span<const ReadyBlock* const> ready;  // never empty; in an order that the seed fixes
  const ReadyBlock* block = nullptr;         // of the thread that ran last, if it is among them
  ThreadId thread = kHost;                   // the thread that ran last
  bool yielding = false;                     // that thread sleeps or polled an unchanged value
  std::uint64_t step = 0;
};

/// A nondeterministic data choice. Option 0 is the default, such as the newest value of a read.
struct ChoicePoint {
  enum class Kind {
    staleness,    // how many writes behind the newest a strong read is
    warp_split,   // whether __activemask() stops waiting for more lanes
    host,         // which host thread runs next, or the result of Device::choose()
    write_order,  // at which position before the latest write a strong write takes effect
    block_order,  // which unstarted block starts next, under BlockOrder::any
  };

  Kind kind{};
  unsigned option_count = 0;  // at least 2
  ThreadId thread = kHost;
  std::uint64_t step = 0;
};

class Scheduler {
 public:
  static constexpr unsigned kDefaultRunnableThreadCount = 1024;

  virtual ~Scheduler() = default;

  virtual TimeSlice pick(const SchedulingPoint& point) = 0;
  virtual unsigned choose(const ChoicePoint& choice_point) = 0;
  /// More blocks of a large grid start while fewer threads than this are runnable. Called once.
  virtual unsigned get_target_runnable_thread_count() { return kDefaultRunnableThreadCount; }
  /// False promises option 0 at every write_order choice point, which makes the run faster.
  virtual bool may_reorder_writes() { return true; }
};

std::unique_ptr<Scheduler> make_default_scheduler(std::uint64_t seed);

}  // namespace ring::sim
