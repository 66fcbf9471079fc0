#include "tools/ringsim/terminal.hpp"

#include <sys/ioctl.h>
#include <sys/time.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdlib>
#include <format>
#include <mutex>
#include <string_view>
#include <tuple>
#include <utility>

#include "host/explore/seeds.hpp"
#include "host/system/process.hpp"

namespace ring::tool {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kEraseLine = "\r\033[K";

std::atomic<bool> stop_flag = false, is_interrupted = false;
std::atomic<std::chrono::steady_clock::time_point> interrupt_time;

/// timeout(1) signals a process and then its group, so one request can arrive twice.
void handle_interrupt(int signal) {
  const auto now = std::chrono::steady_clock::now();
  if (!is_interrupted.exchange(true)) interrupt_time = now;
  stop_flag = true;
  if (now - interrupt_time.load() < 1s) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void install_handler(int signal, void (*handler)(int), struct sigaction* previous) {
  struct sigaction action{};
  action.sa_handler = handler;
  sigfillset(&action.sa_mask);
  // The signal may arrive on a fiber, whose own stack can be nearly full.
  action.sa_flags = SA_RESTART | SA_ONSTACK;
  sigaction(signal, &action, previous);
}

/// Bypasses stdio, whose lock a forked worker would otherwise inherit in the locked state.
void write_status(std::string_view text) {
  std::ignore = write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace

const std::atomic<bool>& get_stop_flag() { return stop_flag; }

std::chrono::steady_clock::time_point start_timeout(double seconds) {
  // A zero interval would disarm the timer.
  const std::chrono::microseconds timeout(static_cast<std::int64_t>(seconds * 1e6) + 1);
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  install_handler(SIGALRM, [](int) { stop_flag = true; }, nullptr);
  const itimerval timer{.it_value = {timeout / 1s, (timeout % 1s).count()}};
  setitimer(ITIMER_REAL, &timer, nullptr);
  return deadline;
}

ScopedInterruptHandler::ScopedInterruptHandler() {
  install_handler(SIGINT, handle_interrupt, &previous_interrupt_);
  install_handler(SIGTERM, handle_interrupt, &previous_terminate_);
}

ScopedInterruptHandler::~ScopedInterruptHandler() {
  if (is_interrupted) return;  // the report has yet to be printed
  sigaction(SIGINT, &previous_interrupt_, nullptr);
  sigaction(SIGTERM, &previous_terminate_, nullptr);
}

bool is_capable_terminal(int descriptor) {
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

ProgressDisplay::ProgressDisplay(std::string label) : label_(std::move(label)) {
  if (!is_capable_terminal(STDERR_FILENO)) return;
  const ScopedSignalBlock signal_block;  // the thread inherits it, and so never takes SIGINT
  thread_ = std::jthread([this](const std::stop_token& stop) { draw_until(stop); });
}

void ProgressDisplay::set_activity(const char* activity, std::uint64_t completed,
                                   std::uint64_t total) {
  activity_.store(activity, std::memory_order_relaxed);
  completed_.store(completed, std::memory_order_relaxed);
  total_.store(total, std::memory_order_relaxed);
}

void ProgressDisplay::draw_until(const std::stop_token& stop) const {
  const Stopwatch stopwatch;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  const auto sleep_unless_stopped = [&](std::chrono::milliseconds duration) {
    std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
    return !stop.stop_requested();
  };
  if (!sleep_unless_stopped(500ms)) return;
  do {
    const std::uint64_t completed = completed_, total = total_;
    const std::string count = total > 0       ? std::format("{} of {} ", completed, total)
                              : completed > 0 ? std::format("{} ", completed)
                                              : "";
    const std::string line =
        std::format("{}: {}{}, {:.1f} s", label_, count, activity_.load(), stopwatch.get_seconds());
    // A line that wraps cannot be erased, so a long label loses its start.
    winsize window{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    const std::size_t width = window.ws_col > 0 ? window.ws_col - 1U : line.size();
    write_status(std::string(kEraseLine) + line.substr(line.size() - std::min(line.size(), width)));
  } while (sleep_unless_stopped(100ms));
  write_status(kEraseLine);
}

}  // namespace ring::tool
