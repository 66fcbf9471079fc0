// Metrics and alerts, each with an optional business domain.
#pragma once

#include <ringsim/ring/basics.hpp>
#include <ringsim/ring/timestamp.hpp>

namespace ring {

enum class Domain : std::uint16_t {
  General,
  GraphAnalytics,
  StatisticalML,
  Compliance,
  RiskManagement,
  OrderMatching,
  MarketData,
  Settlement,
  Accounting,
  NetworkAnalysis,
  FraudDetection,
  TimeSeries,
  Simulation,
  Banking,
  BehavioralAnalytics,
  ProcessIntelligence,
  Clearing,
  TreasuryManagement,
  PaymentProcessing,
  FinancialAudit,
  Custom = 100,
};

/// A subset of std::optional<Domain>, which device code lacks.
struct OptionalDomain {
  OptionalDomain() = default;
  RING_HOST_DEVICE constexpr OptionalDomain(Domain domain)
      : code(static_cast<std::uint32_t>(domain) + 1) {}

  RING_HOST_DEVICE constexpr bool has_value() const { return code != 0; }
  RING_HOST_DEVICE constexpr explicit operator bool() const { return has_value(); }
  RING_HOST_DEVICE constexpr Domain value() const { return static_cast<Domain>(code - 1); }
  RING_HOST_DEVICE constexpr Domain operator*() const { return value(); }
  RING_HOST_DEVICE constexpr Domain value_or(Domain other) const {
    return code != 0 ? value() : other;
  }

  std::uint32_t code = 0;
};

RING_HOST_DEVICE constexpr bool operator==(OptionalDomain a, OptionalDomain b) {
  return a.code == b.code;
}
RING_HOST_DEVICE constexpr bool operator!=(OptionalDomain a, OptionalDomain b) {
  return a.code != b.code;
}

/// A string of at most kLength characters. is_too_long() is true if the source was longer.
template <unsigned kLength>
struct Text {
  Text() = default;
  RING_HOST_DEVICE constexpr Text(const char* text) {
    for (unsigned i = 0; i <= kLength && text[i] != '\0'; ++i) characters[i] = text[i];
  }

  RING_HOST_DEVICE constexpr bool is_too_long() const { return characters[kLength] != '\0'; }
  RING_HOST_DEVICE constexpr const char* c_str() const { return characters; }

  char characters[kLength + 1] = {};
};

using MetricName = Text<63>;
using AlertText = Text<127>;

enum class MetricKind : std::uint32_t { Latency, Throughput, Counter, Gauge };

struct MetricEntry {
  MetricName name;
  MetricKind kind{};
  OptionalDomain domain;
  std::uint64_t value = 0;
  HlcTimestamp timestamp;
  KernelId kernel_id = 0;
};

inline constexpr unsigned kDefaultMetricsCapacity = 256;

enum class AlertSeverity : std::uint16_t { Info, Warning, Error, Critical };
enum class AlertType : std::uint16_t {
  HighLatency,
  QueuePressure,
  MemoryPressure,
  ProcessingError,
  Domain,
  Custom,
};

struct KernelAlert {
  KernelAlert() = default;
  RING_HOST_DEVICE constexpr KernelAlert(AlertSeverity severity, AlertType type,
                                         const char* message, std::uint64_t value = 0)
      : severity(severity), type(type), message(message), value(value) {}

  RING_HOST_DEVICE static constexpr KernelAlert high_latency(const char* message,
                                                             std::uint64_t latency_us) {
    return {AlertSeverity::Warning, AlertType::HighLatency, message, latency_us};
  }
  RING_HOST_DEVICE static constexpr KernelAlert queue_pressure(const char* message,
                                                               std::uint64_t percent_full) {
    return {AlertSeverity::Warning, AlertType::QueuePressure, message, percent_full};
  }
  RING_HOST_DEVICE static constexpr KernelAlert error(const char* message) {
    return {AlertSeverity::Error, AlertType::ProcessingError, message};
  }

  AlertSeverity severity{};
  AlertType type{};
  AlertText message;
  std::uint64_t value = 0;

  // emit_alert() sets these.
  KernelId kernel_id = 0;
  OptionalDomain domain;
  HlcTimestamp timestamp;
};

}  // namespace ring
