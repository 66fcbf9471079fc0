// Interruption, the timeout and the progress display.
#pragma once

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <string>
#include <thread>

#include <ringsim/host/explore.hpp>

namespace ring::tool {

/// Set by an interruption or by the timeout, for the rest of the process.
const std::atomic<bool>& get_stop_flag();

/// Sets the stop flag after `seconds`, and returns that deadline.
std::chrono::steady_clock::time_point start_timeout(double seconds);

/// During its lifetime, the first SIGINT or SIGTERM only sets the stop flag. Another, more than a
/// second later, ends the process.
class ScopedInterruptHandler {
 public:
  ScopedInterruptHandler();
  ScopedInterruptHandler(const ScopedInterruptHandler&) = delete;
  ScopedInterruptHandler& operator=(const ScopedInterruptHandler&) = delete;
  ~ScopedInterruptHandler();

 private:
  struct sigaction previous_interrupt_{}, previous_terminate_{};
};

/// Whether `descriptor` is a terminal that interprets escape sequences.
bool is_capable_terminal(int descriptor);

/// A status line on standard error, if that is a terminal, from half a second after construction.
/// A thread redraws it, so that it advances during a compilation or a long schedule.
class ProgressDisplay {
 public:
  /// The first activity is "compiling".
  explicit ProgressDisplay(std::string label);

  void set_activity(const char* activity, std::uint64_t completed = 0, std::uint64_t total = 0);
  ProgressCallback get_callback() { return std::bind_front(&ProgressDisplay::set_activity, this); }

 private:
  void draw_until(const std::stop_token& stop) const;

  std::string label_;
  std::atomic<const char*> activity_ = "compiling";
  std::atomic<std::uint64_t> completed_ = 0, total_ = 0;
  std::jthread thread_;
};

}  // namespace ring::tool
