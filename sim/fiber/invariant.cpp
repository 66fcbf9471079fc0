#include "sim/fiber/invariant.hpp"

#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace ring::sim {

void abort_on_violated_invariant(const char* condition, std::source_location location) {
  std::fprintf(stderr, "ringsim: internal error at %s:%u: invariant `%s` is violated\n",
               location.file_name(), location.line(), condition);
  std::signal(SIGABRT, SIG_DFL);
  std::abort();
}

}  // namespace ring::sim
