// Clocks, sleeps and std::random_device. Every clock gives the simulated time, so a seed replays.
#include <sched.h>
#include <sys/time.h>
#include <unistd.h>

#include <ctime>

#include "host/runtime/cudart/process.hpp"
#include "sim/scheduling/random_generator.hpp"

namespace ring::cudart {
namespace {

constexpr std::uint64_t kNsPerSecond = 1'000'000'000;
/// What the clocks read at simulated time 0.
constexpr std::uint64_t kEpochNs = 1'700'000'000 * kNsPerSecond;

[[gnu::always_inline]] inline std::uint64_t read_clock_ns() {
  return enter_runtime([] { return kEpochNs + get_backend().read_time_ns(); });
}

[[gnu::always_inline]] inline int sleep_for(std::uint64_t duration_ns) {
  enter_runtime([&] { get_backend().sleep_until(get_backend().get_time_ns() + duration_ns); });
  return 0;
}

}  // namespace

std::uint64_t to_nanoseconds(const timespec& time) {
  constexpr time_t kMaxSeconds = 9'000'000'000;
  return std::clamp<time_t>(time.tv_sec, 0, kMaxSeconds) * kNsPerSecond + time.tv_nsec;
}

std::uint64_t to_deadline_ns(const timespec* time) {
  return time ? std::max(to_nanoseconds(*time), kEpochNs + 1) - kEpochNs
              : ProgramBackend::kNoDeadline;
}

RINGSIM_EXPORT int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (!is_program_code) return RINGSIM_NEXT(clock_gettime)(clock, time);
  const std::uint64_t now = read_clock_ns();
  *time = {static_cast<time_t>(now / kNsPerSecond), static_cast<long>(now % kNsPerSecond)};
  return 0;
}

RINGSIM_EXPORT int gettimeofday(timeval* time, void* zone) noexcept {
  if (!is_program_code) return RINGSIM_NEXT(gettimeofday)(time, zone);
  const std::uint64_t now = read_clock_ns();
  *time = {static_cast<time_t>(now / kNsPerSecond), static_cast<long>(now % kNsPerSecond / 1000)};
  return 0;
}

RINGSIM_EXPORT time_t time(time_t* result) noexcept {
  if (!is_program_code) return RINGSIM_NEXT(time)(result);
  const auto seconds = static_cast<time_t>(read_clock_ns() / kNsPerSecond);
  if (result) *result = seconds;
  return seconds;
}

RINGSIM_EXPORT clock_t clock() noexcept {
  if (!is_program_code) return RINGSIM_NEXT(clock)();
  return static_cast<clock_t>((read_clock_ns() - kEpochNs) / (kNsPerSecond / CLOCKS_PER_SEC));
}

RINGSIM_EXPORT int nanosleep(const timespec* duration, timespec* remaining) {
  return is_program_code ? sleep_for(to_nanoseconds(*duration))
                         : RINGSIM_NEXT(nanosleep)(duration, remaining);
}

RINGSIM_EXPORT int clock_nanosleep(clockid_t clock, int flags, const timespec* time,
                                   timespec* remaining) {
  if (!is_program_code) return RINGSIM_NEXT(clock_nanosleep)(clock, flags, time, remaining);
  if ((flags & TIMER_ABSTIME) == 0) return sleep_for(to_nanoseconds(*time));
  enter_runtime([&] { get_backend().sleep_until(to_deadline_ns(time)); });
  return 0;
}

RINGSIM_EXPORT int usleep(useconds_t microseconds) {
  return is_program_code ? sleep_for(std::uint64_t{1000} * microseconds)
                         : RINGSIM_NEXT(usleep)(microseconds);
}

RINGSIM_EXPORT unsigned sleep(unsigned seconds) {
  return is_program_code ? sleep_for(kNsPerSecond * seconds) : RINGSIM_NEXT(sleep)(seconds);
}

RINGSIM_EXPORT int sched_yield() noexcept {
  return is_program_code ? sleep_for(0) : RINGSIM_NEXT(sched_yield)();
}

/// std::random_device::_M_getval().
RINGSIM_EXPORT unsigned _ZNSt13random_device9_M_getvalEv() {
  static constinit std::uint64_t call_count = 0;
  return sim::SplitMix64::mix(sim::SplitMix64::mix(process ? process->request.settings.seed : 0) +
                              ++call_count);
}

}  // namespace ring::cudart
