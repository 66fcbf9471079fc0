#include <ringsim/host/names.hpp>

namespace ring {
namespace {

template <class Enum>
std::string_view find_enumerator_name(Enum value) {
  for (const EnumeratorName<Enum>& entry : get_enumerator_names<Enum>()) {
    if (entry.value == value) return entry.name;
  }
  return "unknown";
}

}  // namespace

// clang-format off
#define NAME(enumerator) {Enum::enumerator, #enumerator}
#define DEFINE_NAMES(Type, ...)                                  \
  template <>                                                 \
  std::span<const EnumeratorName<Type>> get_enumerator_names<Type>() {         \
    using Enum = Type;                                        \
    static constexpr EnumeratorName<Type> kAll[] = {__VA_ARGS__};   \
    return kAll;                                              \
  }                                                           \
  std::string_view name_of(Type value) { return find_enumerator_name(value); }

DEFINE_NAMES(Domain,
          NAME(General), NAME(GraphAnalytics), NAME(StatisticalML), NAME(Compliance),
          NAME(RiskManagement), NAME(OrderMatching), NAME(MarketData), NAME(Settlement),
          NAME(Accounting), NAME(NetworkAnalysis), NAME(FraudDetection), NAME(TimeSeries),
          NAME(Simulation), NAME(Banking), NAME(BehavioralAnalytics), NAME(ProcessIntelligence),
          NAME(Clearing), NAME(TreasuryManagement), NAME(PaymentProcessing), NAME(FinancialAudit),
          NAME(Custom))
DEFINE_NAMES(MetricKind, NAME(Latency), NAME(Throughput), NAME(Counter), NAME(Gauge))
DEFINE_NAMES(AlertSeverity, NAME(Info), NAME(Warning), NAME(Error), NAME(Critical))
DEFINE_NAMES(AlertType,
          NAME(HighLatency), NAME(QueuePressure), NAME(MemoryPressure), NAME(ProcessingError),
          NAME(Domain), NAME(Custom))
DEFINE_NAMES(ErrorCode,
          NAME(None), NAME(InputOverflow), NAME(OutputOverflow), NAME(InvalidMessage),
          NAME(AllocationFailed), NAME(Serialization), NAME(Timeout), NAME(Internal))
DEFINE_NAMES(KernelState,
          NAME(Launched), NAME(Active), NAME(Deactivated), NAME(Terminating), NAME(Terminated))
// clang-format on

}  // namespace ring
