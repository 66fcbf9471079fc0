// The names of the ring API's enumerators in scenarios and reports.
#pragma once

#include <ostream>
#include <span>
#include <string_view>
#include <type_traits>

#include <ringsim/ring/control_block.hpp>
#include <ringsim/ring/kernel_state.hpp>
#include <ringsim/ring/telemetry.hpp>

namespace ring {

template <class Enum>
struct EnumeratorName {
  Enum value;
  std::string_view name;  // as in C++: "OrderMatching"
};

/// Every enumerator of Domain, MetricKind, AlertSeverity, AlertType, ErrorCode or KernelState.
template <class Enum>
std::span<const EnumeratorName<Enum>> get_enumerator_names();

std::string_view name_of(Domain domain);
std::string_view name_of(MetricKind kind);
std::string_view name_of(AlertSeverity severity);
std::string_view name_of(AlertType type);
std::string_view name_of(ErrorCode code);
std::string_view name_of(KernelState state);

// Stream output, which GoogleTest and rapidcheck use. These are templates, so that a user's
// overload takes precedence.

template <class Enum>
  requires std::is_enum_v<Enum> && requires(Enum value) { name_of(value); }
std::ostream& operator<<(std::ostream& out, Enum value) {
  return out << name_of(value);
}

template <class Traits>
auto& operator<<(std::basic_ostream<char, Traits>& out, const HlcTimestamp& stamp) {
  return out << stamp.physical << '.' << stamp.logical << '@' << stamp.node_id;
}

}  // namespace ring
