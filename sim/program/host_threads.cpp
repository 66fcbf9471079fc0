#include "sim/program/host_threads.hpp"

#include <algorithm>
#include <utility>

#include "sim/fiber/invariant.hpp"

namespace ring::sim {
namespace {

using ThreadState = HostThread::State;

/// A host poll may switch system threads, so it counts as several towards the limit on polls.
constexpr std::uint64_t kHostPollWeight = 8;
/// Uninstrumented code may change what a loop reads, so idle threads run again before a hang.
constexpr unsigned kMaxRetryCount = 3;
/// The seed may end a sleep of at most this length before the other threads have run as long.
constexpr std::uint64_t kMaxShortSleepNs = 1'000'000;

}  // namespace

HostThreads::HostThreads(Engine& engine, ProgramHost& host)
    : engine_(engine), device_(engine.device), host_(host) {
  Block& block = device_.host;
  block.threads.resize(threads_.size());
  block.clocks.size = threads_.size();
  block.thread_indices = thread_indices_.data();
  for (unsigned index = 0; index < threads_.size(); ++index) {
    thread_indices_[index].x = index;
    block.threads[index].fiber = &Fiber::host;
  }
  threads_[0].state = ThreadState::ready;
  engine.model.causality.set_host(block.get_actor(0));
  activate_engine(engine);
}

/// Indices are reused as late as possible, because the checkers take a thread and the earlier ones
/// with its index for one thread.
std::optional<unsigned> HostThreads::create_thread() {
  if (used_count_ == threads_.size()) return std::nullopt;
  unsigned& index = last_created_index_;
  while (threads_[index].state != ThreadState::unused) index = (index + 1) % threads_.size();
  ++used_count_;
  threads_[index] = {};
  ThreadClocks& clocks = device_.host.threads[index].clocks;
  clocks.fenced = clocks.observed = {};
  clocks.released.reset();
  clocks.clock = {};
  Causality::acquire_clock(device_.host.get_actor(index), take_snapshot());
  wake_thread(index);
  record_change();
  return index;
}

/// The system thread is about to exit, so that of thread 0 calls the dispatcher in its place.
void HostThreads::end_thread(bool is_joinable) {
  RINGSIM_ASSERT(caller_index_ != 0 && caller_index_ == device_.running_index);
  get_running_thread().state = ThreadState::ended;
  if (!is_joinable) retire_thread(caller_index_, false);
  ++device_.counters.progress_event_count;
  record_change();
  has_running_thread_ended_ = true;
  host_.resume_thread(caller_index_ = 0);
}

void HostThreads::retire_thread(unsigned index, bool is_joined) {
  RINGSIM_ASSERT(threads_[index].state == ThreadState::ended);
  threads_[index].state = ThreadState::unused;
  --used_count_;
  has_unjoined_thread_ |= !is_joined;
}

void HostThreads::switch_to_selected_thread() {
  if (device_.running_index == caller_index_) return;
  if (are_others_stopped_) return engine_.dispatcher.block_host({});
  host_.resume_thread(caller_index_ = device_.running_index);
  host_.suspend_thread();
  if (std::exchange(has_running_thread_ended_, false)) engine_.dispatcher.block_host({});
}

void HostThreads::begin_call(std::span<const std::byte> registers_and_frames, bool has_written) {
  engine_.dispatcher.flush_deferred_state();
  get_running_thread().registers_and_frames = registers_and_frames;
  if (has_written) record_change();
}

void HostThreads::record_change() {
  ++change_count_;
  if (idle_count_ != 0) wake_idle_threads();
}

void HostThreads::suspend_running_thread(ThreadState state) {
  HostThread& thread = get_running_thread();
  thread.site = host_.capture_site();
  thread.state = state;
  engine_.dispatcher.block_host({});
  thread.state = ThreadState::ready;  // the parking lot may have woken it
}

void HostThreads::wake_thread(unsigned index) {
  threads_[index].state = ThreadState::ready;
  threads_[index].deadline_ns = ProgramBackend::kNoDeadline;
  device_.host.warp_records[0].parked &= ~get_lane_bit(index);
  device_.host.threads[index].poll.parking_id = 0;
  engine_.dispatcher.wake_thread(device_.host, index);
}

bool HostThreads::wake_idle_threads() {
  bool has_woken = false;
  for (unsigned index = 0; index < threads_.size(); ++index) {
    if (threads_[index].state != ThreadState::idle) continue;
    wake_thread(index);
    has_woken = true;
  }
  return has_woken;
}

void HostThreads::detect_idle_loop(std::optional<PolledWord> word) {
  HostThread& thread = get_running_thread();
  const auto result = thread.loop.record_poll(change_count_, thread.registers_and_frames, word);
  if (result == HostLoopDetector::Result::running) thread.site = host_.capture_site();
  if (result != HostLoopDetector::Result::idle) return;
  engine_.parking_lot.add_waiter(thread.loop.get_words());
  ++idle_count_;
  suspend_running_thread(ThreadState::idle);
  --idle_count_;
  if (!std::ranges::all_of(thread.loop.get_words(), &PolledWord::is_unchanged))
    thread.loop.restart();
}

void HostThreads::poll_word(const void* address, unsigned bytes) {
  detect_idle_loop(
      PolledWord{static_cast<const std::byte*>(address), bytes, load_word(address, bytes)});
}

void HostThreads::poll(const void* key, Word value) {
  const bool has_failed = get_running_thread().loop.record_observation(key, value, change_count_);
  detect_idle_loop(std::nullopt);
  if (!has_failed) return engine_.dispatcher.take_step();
  device_.counters.failed_poll_count += kHostPollWeight;
  engine_.dispatcher.yield();
}

VectorClock HostThreads::take_snapshot() {
  engine_.race_checker.flush(device_.host.log);
  return engine_.model.causality.take_snapshot(device_.get_actor());
}

/// A thread that is created later follows everything that a single thread has released.
void HostThreads::release(const void* key) {
  if (!is_single_threaded()) released_clocks_[key].join(take_snapshot());
}

void HostThreads::acquire(const void* key) {
  if (const auto found = released_clocks_.find(key); found != released_clocks_.end())
    Causality::acquire_clock(device_.get_actor(), found->second);
}

bool HostThreads::wait(const void* key, std::string reason, std::uint64_t deadline_ns) {
  if (deadline_ns <= get_time_ns()) return false;
  // An idle thread may poll a variable in this thread's frames, whose writes are not recorded.
  for (unsigned index = 0; idle_count_ != 0 && index < threads_.size(); ++index) {
    if (threads_[index].state != ThreadState::idle) continue;
    threads_[index].loop.restart();
    wake_thread(index);
  }
  HostThread& thread = get_running_thread();
  thread.wait_key = key;
  thread.wait_reason = std::move(reason);
  thread.deadline_ns = deadline_ns;
  thread.has_timed_out = false;
  suspend_running_thread(ThreadState::waiting);
  return !thread.has_timed_out;
}

unsigned HostThreads::notify(const void* key, unsigned max_count) {
  std::vector<unsigned> waiters;
  for (unsigned index = 0; index < threads_.size(); ++index) {
    if (threads_[index].state == ThreadState::waiting && threads_[index].wait_key == key)
      waiters.push_back(index);
  }
  const unsigned count = std::min<unsigned>(max_count, waiters.size());
  const bool wakes_all = count == waiters.size();
  for (unsigned i = 0; i < count; ++i) {
    const unsigned option =
        wakes_all ? 0 : engine_.dispatcher.choose_option(ChoicePoint::Kind::host, waiters.size());
    wake_thread(waiters[option]);
    waiters.erase(waiters.begin() + option);
  }
  return count;
}

std::uint64_t HostThreads::get_time_ns() const {
  return device_.timer.get_time_ns(device_.counters.get_step_count());
}

std::uint64_t HostThreads::read_time_ns() {
  get_running_thread().loop.record_clock_read();
  poll(&device_.timer, 0);
  return read_clock(engine_);
}

void HostThreads::sleep_until(std::uint64_t deadline_ns) {
  const bool is_short = deadline_ns <= get_time_ns() + kMaxShortSleepNs;
  const std::uint64_t duration_ns = deadline_ns - std::min(deadline_ns, get_time_ns());
  poll(&threads_, 0);
  if (duration_ns == 0) return;
  if (is_short && engine_.dispatcher.choose_option(ChoicePoint::Kind::host, 2) == 1)
    return advance_time_to(deadline_ns);
  wait(nullptr, "for the end of a sleep", deadline_ns);
}

void HostThreads::advance_time_to(std::uint64_t time_ns) {
  device_.timer.advance_to(time_ns, device_.counters.get_step_count());
  wake_expired_threads();
}

void HostThreads::wake_expired_threads() {
  const std::uint64_t now = get_time_ns();
  for (unsigned index = 0; index < threads_.size(); ++index) {
    if (threads_[index].deadline_ns > now) continue;
    threads_[index].has_timed_out = true;
    wake_thread(index);
  }
}

std::uint64_t HostThreads::get_next_deadline_ns() const {
  return std::ranges::min_element(threads_, {}, &HostThread::deadline_ns)->deadline_ns;
}

bool HostThreads::skip_to_next_deadline() {
  const std::uint64_t deadline_ns = get_next_deadline_ns();
  if (deadline_ns == ProgramBackend::kNoDeadline) return false;
  advance_time_to(deadline_ns);
  return true;
}

bool HostThreads::can_continue() {
  if (get_next_deadline_ns() != ProgramBackend::kNoDeadline) return true;
  const std::uint64_t progress = change_count_ + device_.counters.value_change_count;
  if (std::exchange(progress_at_retry_, progress) != progress) retry_count_ = 0;
  if (retry_count_ == kMaxRetryCount) return false;
  ++retry_count_;
  return wake_idle_threads();
}

}  // namespace ring::sim
