// The benchmark's clock. It counts CPU time, which is insensitive to the machine's load.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <limits>

namespace ring::bench {

/// Used so far by this process and by the children that it has waited for.
inline double get_cpu_seconds() {
  double seconds = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      seconds += static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
    }
  }
  return seconds;
}

template <class Action>
double measure_seconds(const Action& action) {
  const double start = get_cpu_seconds();
  action();
  return get_cpu_seconds() - start;
}

/// The minimum that `trial` returns in five attempts, or in as many as begin within two seconds.
template <class Trial>
double measure_minimum(const Trial& trial) {
  const double deadline = get_cpu_seconds() + 2;
  double best = std::numeric_limits<double>::infinity();
  for (int attempt = 0; attempt < 5 && get_cpu_seconds() < deadline; ++attempt)
    best = std::min(best, trial());
  return best;
}

}  // namespace ring::bench
