// The host threads of a whole program. Each is a lane of the host's block, and a system thread that
// runs only while the dispatcher has selected it. Device threads run on the system thread that
// called the simulator last.
#pragma once

#include <array>
#include <string>
#include <unordered_map>

#include "host/device/program_backend.hpp"
#include "sim/execution/engine.hpp"
#include "sim/program/host_loop_detector.hpp"

namespace ring::sim {

struct HostThread {
  enum class State { unused, ready, waiting, idle, ended };

  State state = State::unused;  // idle: suspended in a loop whose state repeats
  CodeSite site = 0;            // of its last wait, or of a recent poll
  const void* wait_key = nullptr;
  std::string wait_reason;
  std::uint64_t deadline_ns = ProgramBackend::kNoDeadline;
  bool has_timed_out = false;
  std::span<const std::byte> registers_and_frames;
  HostLoopDetector loop;
};

class HostThreads {
 public:
  HostThreads(Engine& engine, ProgramHost& host);

  std::span<const HostThread> get_threads() const { return threads_; }
  /// Whether thread 0 is ordered after everything that the other threads have done.
  bool is_single_threaded() const { return used_count_ == 1 && !has_unjoined_thread_; }

  std::optional<unsigned> create_thread();
  void end_thread(bool is_joinable);
  void retire_thread(unsigned index, bool is_joined);
  void switch_to_selected_thread();
  /// No thread but the running one continues after this.
  void stop_other_threads() { are_others_stopped_ = true; }

  void begin_call(std::span<const std::byte> registers_and_frames, bool has_written);
  /// Wakes the idle threads, and restarts the detection of loops.
  void record_change();
  std::uint64_t get_change_count() const { return change_count_; }
  /// Call before a strong read of simulated memory. The thread may be suspended.
  void poll_word(const void* address, unsigned bytes);
  void poll(const void* key, Word value);

  VectorClock take_snapshot();
  void release(const void* key);
  void acquire(const void* key);
  bool wait(const void* key, std::string reason, std::uint64_t deadline_ns);
  unsigned notify(const void* key, unsigned max_count);

  std::uint64_t get_time_ns() const;
  std::uint64_t read_time_ns();
  void sleep_until(std::uint64_t deadline_ns);
  void advance_time_to(std::uint64_t time_ns);
  void wake_expired_threads();
  bool skip_to_next_deadline();
  bool can_continue();

 private:
  HostThread& get_running_thread() { return threads_[device_.running_index]; }
  void suspend_running_thread(HostThread::State state);
  void wake_thread(unsigned index);
  bool wake_idle_threads();
  void detect_idle_loop(std::optional<PolledWord> word);
  std::uint64_t get_next_deadline_ns() const;

  Engine& engine_;
  DeviceState& device_;
  ProgramHost& host_;
  std::array<HostThread, ProgramBackend::kMaxThreadCount> threads_;
  std::array<abi::Index, ProgramBackend::kMaxThreadCount> thread_indices_{};
  std::unordered_map<const void*, VectorClock> released_clocks_;
  unsigned caller_index_ = 0;  // of the thread whose system thread is executing
  unsigned last_created_index_ = 0;
  unsigned used_count_ = 1;
  unsigned idle_count_ = 0;
  std::uint64_t change_count_ = 0;
  std::uint64_t progress_at_retry_ = 0;
  unsigned retry_count_ = 0;
  bool has_unjoined_thread_ = false;
  bool has_running_thread_ended_ = false;
  bool are_others_stopped_ = false;
};

}  // namespace ring::sim
