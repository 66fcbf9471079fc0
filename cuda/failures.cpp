#include "cuda/failures.hpp"

#include <cstdlib>
#include <format>

namespace ring::hardware {
namespace {

constexpr const char* kTimeoutVariable = "RINGSIM_GPU_TIMEOUT";
constexpr double kMaxTimeoutSeconds = 1e6;

std::optional<FindingKind> get_finding_kind(Result result) {
  switch (result) {
    case Result::illegal_address:
    case Result::invalid_address_space: return FindingKind::out_of_bounds;
    case Result::misaligned_address: return FindingKind::misaligned;
    case Result::assertion: return FindingKind::assertion;
    case Result::launch_timeout: return FindingKind::hang;
    case Result::stack_error:
    case Result::illegal_instruction:
    case Result::invalid_pc:
    case Result::launch_failed: return FindingKind::crash;
    default: return std::nullopt;
  }
}

}  // namespace

Seconds get_gpu_timeout() {
  const char* text = std::getenv(kTimeoutVariable);
  if (text == nullptr || *text == '\0') return Seconds(10);
  char* end = nullptr;
  const double seconds = std::strtod(text, &end);
  if (*end != '\0' || !(seconds > 0 && seconds <= kMaxTimeoutSeconds)) {
    throw Error(std::format("{} is '{}', and must be a number of seconds, above 0 and up to {}",
                            kTimeoutVariable, text, kMaxTimeoutSeconds));
  }
  return Seconds(seconds);
}

Finding create_assertion_finding(const FailedAssert& record) {
  return {.kind = FindingKind::assertion,
          .subject = std::format("`{}` failed on the GPU", std::string_view(record.expression)),
          .sites = {{Site::Operation::assertion,
                     {Site::Thread::Kind::device, {}, {record.block}, {record.thread}},
                     {record.file, record.line}}}};
}

std::optional<Finding> create_fault_finding(Result result, std::string_view kernels) {
  const std::optional<FindingKind> kind = get_finding_kind(result);
  if (!kind) return std::nullopt;
  return Finding{.kind = *kind,
                 .subject = std::format("on the GPU, in {}", kernels),
                 .notes = {std::format("Driver error: {}.", describe_result(result)),
                           "A GPU reports no source line. Run it in the simulator to get one."}};
}

Finding create_hang_finding(std::string_view description, std::string_view kernels,
                            Seconds timeout) {
  Finding finding{.kind = FindingKind::hang,
                  .subject = std::format("on the GPU: the host waits for {}", description)};
  if (kernels.empty()) {
    finding.notes = {"No kernel is running."};
  } else {
    finding.notes = {std::format("No progress for {} s in {}.", timeout.count(), kernels),
                     std::format("If the work takes that long, raise {}.", kTimeoutVariable)};
  }
  return finding;
}

}  // namespace ring::hardware
