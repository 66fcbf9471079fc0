// Errors that all front ends report.
#pragma once

#include <cstring>
#include <format>

#include <ringsim/host/finding.hpp>

#include "host/system/process.hpp"

namespace ring {

/// The source is valid CUDA, but uses a feature that the front end does not implement.
class UnsupportedFeature : public Error {
 public:
  using Error::Error;
};

/// For a compiler run that failed with no diagnostic at a source line.
inline Error make_process_error(const Outcome& outcome) {
  if (outcome.timed_out) return Error("the compiler timed out");
  if (outcome.status > 128)
    return Error(std::format("the compiler was killed ({})", strsignal(outcome.status - 128)));
  return Error(std::format("the compiler failed with status {}:\n{}", outcome.status,
                           outcome.err.substr(0, outcome.err.find_last_not_of('\n') + 1)));
}

}  // namespace ring
