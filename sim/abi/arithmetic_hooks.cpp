// The handlers of -fsanitize=undefined and of libstdc++'s assertions, which run before the
// operation.
//
// A CPU and a GPU give different results for these operations, so each finding ends the run.
#include <charconv>
#include <cstdint>
#include <cstring>
#include <format>
#include <string_view>

#include "sim/abi/device_call.hpp"
#include "sim/diagnostics/misuse.hpp"
#include "sim/execution/bounds_check.hpp"
#include "sim/execution/termination.hpp"

namespace ring::sim {
namespace {

// The layouts that both compilers pass.
struct SanitizerLocation {
  const char* file;
  std::uint32_t line, column;
};

struct TypeDescriptor {
  bool is_signed() const { return info & 1; }
  unsigned get_bit_count() const { return 1U << (info >> 1); }
  const char* get_name() const { return reinterpret_cast<const char*>(this + 1); }

  std::uint16_t kind, info;
};

struct TypePairData {
  SanitizerLocation location;
  const TypeDescriptor* first;
  const TypeDescriptor* second;
};

struct TypeMismatchData {
  SanitizerLocation location;
  const TypeDescriptor* type;
  std::uint8_t log_alignment;
  std::uint8_t check_kind;  // 0 for a load, 1 for a store
};

/// The low 64 bits of an integer, sign-extended if `type` is signed.
std::int64_t decode_integer(const TypeDescriptor& type, std::uintptr_t handle) {
  if (type.get_bit_count() > 64)
    std::memcpy(&handle, reinterpret_cast<const void*>(handle), sizeof handle);
  const unsigned shift = type.is_signed() ? 64 - std::min(type.get_bit_count(), 64U) : 0;
  return static_cast<std::int64_t>(handle << shift) >> shift;
}

template <class Subject>
[[noreturn, gnu::always_inline]] inline void fail_operation(FindingKind kind,
                                                            Site::Operation operation,
                                                            Subject subject) {
  Engine& engine = enter_simulator();
  const CodeSite site = capture_site(engine);
  fail_run(engine,
           [&] { return make_thread_finding(engine.context, kind, subject(), operation, site); });
}

[[gnu::always_inline]] inline void check_subscript(const TypePairData& data, std::uintptr_t index,
                                                   bool may_be_pointer_offset) {
  // An array of one element at the end of a struct may have any length. Its region bounds it.
  const std::string_view type = data.first->get_name();
  if (type.ends_with("[1]'") || type.ends_with("[0]'")) return;
  Engine& engine = enter_simulator();
  SubscriptViolation violation{.thread = engine.device.get_thread_id(),
                               .site = capture_site(engine),
                               .array_type = type,
                               .index = decode_integer(*data.second, index),
                               .is_index_signed = data.second->is_signed(),
                               .may_be_pointer_offset = may_be_pointer_offset};
  // The bound is the first one after any template arguments. A variable-length array has none.
  const std::string_view bound = type.substr(type.find('[', type.rfind('>') + 1) + 1);
  std::from_chars(bound.begin(), bound.end(), violation.element_count);
  bool is_deferred = false;
  run_on_host_stack([&] { is_deferred = engine.subscript_checker.defer_violation(violation); });
  if (!is_deferred)
    fail_run(engine, [&] { return describe_invalid_subscript(engine.context, violation); });
  engine.device.counters.access_budget.force_slow_path();
  engine.dispatcher.require_flush();
}

}  // namespace

extern "C" {

void __ubsan_handle_out_of_bounds(const TypePairData* data, std::uintptr_t index) {
  check_subscript(*data, index, false);
}

/// The same handler in modules from clang++, which also checks pointer arithmetic on an array.
void __wrap___ubsan_handle_out_of_bounds(const TypePairData* data, std::uintptr_t index) {
  check_subscript(*data, index, true);
}

void __ubsan_handle_divrem_overflow(const void* /*data*/, std::uintptr_t /*dividend*/,
                                    std::uintptr_t divisor) {
  fail_operation(FindingKind::undefined_behavior, Site::Operation::divide, [&] {
    return divisor == 0 ? "in an integer division by zero"
                        : "in a division of the minimum integer by -1";
  });
}

void __ubsan_handle_shift_out_of_bounds(const TypePairData* data, std::uintptr_t /*value*/,
                                        std::uintptr_t count) {
  fail_operation(FindingKind::undefined_behavior, Site::Operation::shift, [&] {
    return std::format("in a shift of a {}-bit value by {}", data->first->get_bit_count(),
                       decode_integer(*data->second, count));
  });
}

void __ubsan_handle_float_cast_overflow(const TypePairData* data, std::uintptr_t /*value*/) {
  fail_operation(FindingKind::undefined_behavior, Site::Operation::cast, [&] {
    return std::format("in a cast of a {} that does not fit in {}", data->first->get_name(),
                       data->second->get_name());
  });
}

void __ubsan_handle_missing_return(const void* /*data*/) {
  fail_operation(FindingKind::undefined_behavior, Site::Operation::function_return,
                 [] { return "in a function that ends without returning a value"; });
}

/// Serves both the alignment check and g++'s object size check.
void __ubsan_handle_type_mismatch_v1(const TypeMismatchData* data, const void* address) {
  Engine& engine = enter_simulator();
  const std::size_t alignment = std::size_t{1} << data->log_alignment;
  const bool writes = data->check_kind == 1;
  if (reinterpret_cast<std::uintptr_t>(address) % alignment != 0)
    fail_misaligned(engine, address, alignment, writes, capture_site(engine));
  fail_out_of_bounds(engine, address, 0, writes, capture_site(engine));
}

/// clang++'s object size check.
void __ubsan_handle_local_out_of_bounds_abort() {
  Engine& engine = enter_simulator();
  const CodeSite site = capture_site(engine);
  fail_run(engine, [&] {
    if (const auto violation = engine.subscript_checker.find_pending(site))
      return describe_invalid_subscript(engine.context, *violation);
    return make_thread_finding(engine.context, FindingKind::out_of_bounds,
                               "on a variable, through a pointer that has left it",
                               Site::Operation::index, site);
  });
}

void __ubsan_handle_alignment_assumption(const void* /*data*/, const void* address,
                                         std::size_t alignment) {
  fail_misaligned(*Engine::active, address, alignment, false, capture_site(*Engine::active));
}

/// std::__glibcxx_assert_fail, for a violated precondition of the standard library.
void __wrap__ZSt21__glibcxx_assert_failPKciS0_S0_(const char* /*file*/, int /*line*/,
                                                  const char* /*function*/, const char* condition) {
  const std::string_view text = condition ? condition : "";
  const bool is_index = text.contains("size()") || text.contains("empty()");
  fail_operation(is_index ? FindingKind::out_of_bounds : FindingKind::undefined_behavior,
                 is_index ? Site::Operation::index : Site::Operation::assertion,
                 [&] { return std::format("in a standard library call that requires {}", text); });
}

void ringsim_fail_subscript(const volatile void* address) {
  fail_operation(FindingKind::out_of_bounds, Site::Operation::index, [&] {
    return std::format(
        "past the end of a row or member array, which reaches {}",
        Engine::active->context.symbolizer.address_name(const_cast<const void*>(address)));
  });
}
}

}  // namespace ring::sim
