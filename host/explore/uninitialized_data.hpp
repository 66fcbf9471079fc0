// Detects whether uninitialized data affects a run, by repeating it with different initial
// contents.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/explore/workload.hpp"

namespace ring {

/// The values of SimulatorOptions::uninitialized_byte that are worth a run for `sources`.
std::vector<std::uint8_t> get_fill_bytes(const std::vector<Site>& sources);

/// Copying uninitialized bytes is no error. Gives each field of `varied` that only holds such
/// bytes, or an address, its value in `original`.
void mask_copied_bytes(const Transcript& original, Transcript& varied, std::uint8_t fill_byte);

/// `difference` is a clause that states what the run with other contents changed.
Finding make_uninitialized_data_finding(std::vector<Site> sources, const std::string& difference);

}  // namespace ring
