// Detects whether the undefined value of a shuffle affects a result. Correct code reads such values
// and discards them, so only a second run with different values can decide that.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "host/device/backend.hpp"

namespace ring {

/// `difference` is a clause that states what the second run changed.
Finding make_undefined_value_finding(std::vector<Site> shuffles, std::string_view difference);

/// A simulator for host code that cannot be run twice. At the first undefined value the process
/// forks. The child continues with different values and repeats the host's calls, and a call whose
/// result differs between the two is a finding.
std::unique_ptr<Backend> make_undefined_value_monitor(const SimulatorOptions& options);

}  // namespace ring
