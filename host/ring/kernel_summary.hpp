// What reports say about a ring kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ringsim/host/config.hpp>

namespace ring {

/// A ring kernel's traffic in one run.
struct KernelSummary {
  struct Metric {
    std::string name;
    std::string kind;
    std::uint64_t value = 0;  // ring::Metric::value()
    std::uint64_t samples = 0;
  };
  struct Alert {
    std::string severity;
    std::string type;
    std::string message;
    std::uint64_t count = 0;
  };

  std::string id;
  RingKernelConfig config;               // with the overrides of StartOptions
  std::uint64_t first_counter = 0;       // StartOptions::first_counter
  std::uint64_t sent = 0;                // by the host
  std::optional<std::uint64_t> handled;  // including k2k messages; unknown after a crash
  std::uint64_t replies = 0;
  std::uint64_t unexpected_replies = 0;    // that no step receives
  std::vector<std::string> shown_replies;  // the first unexpected replies, formatted
  std::vector<Metric> metrics;
  std::vector<Alert> alerts;
  std::vector<std::string> warnings;
};

/// If `file` is a header of the ring runtime, returns its include path. Otherwise returns "".
inline std::string_view get_ring_header_name(std::string_view file) {
  const std::size_t position = file.rfind("/ringsim/ring/");
  return position == std::string_view::npos ? "" : file.substr(position + 1);
}

}  // namespace ring
