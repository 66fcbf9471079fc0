// A compiled handler with static request, response and state types.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <ringsim/host/range.hpp>
#include <ringsim/host/source.hpp>

namespace ring {

/// Defined by <ringsim/testing.hpp>.
template <class Request, class Response>
struct Generators;

namespace detail {

template <class T>
inline constexpr std::size_t kSizeOf = sizeof(T);
template <>
inline constexpr std::size_t kSizeOf<void> = 0;

/// Throws Error unless the handler's types have these sizes. A size of 0 is not checked.
void check_sizes(const AnyHandler& handler, std::size_t request, std::size_t response,
                 std::size_t state);

}  // namespace detail

/// Construction compiles the handler, which can then run on any number of devices. `Response` is
/// void if it never replies. `State` may be void if the host does not access the state.
template <class Request, class Response = void, class State = void>
class Handler : public AnyHandler {
  static_assert(std::is_trivially_copyable_v<Request>, "a request must be trivially copyable");

 public:
  /// `file` is relative to the source file that calls this.
  Handler(const std::filesystem::path& file, std::string function, RingKernelConfig config = {},
          BuildOptions options = {}, const char* caller = __builtin_FILE())
      : Handler(Source({.file = beside(file, caller),
                        .handlers = {{{std::move(function)}, std::move(config)}},
                        .options = std::move(options)})
                    .handlers()
                    .front()) {}

  /// Adds static types to a handler of a Source.
  explicit Handler(const AnyHandler& handler) : AnyHandler(handler) {
    detail::check_sizes(*this, sizeof(Request), detail::kSizeOf<Response>, detail::kSizeOf<State>);
  }

  // These return rapidcheck generators, and need <ringsim/testing.hpp>.
  auto requests(const std::vector<Range>& ranges = {}) const {
    return Generators<Request, Response>::requests(*this, ranges);
  }
  auto sequences(const std::vector<Range>& ranges = {}, std::size_t max_length = 32) const {
    return Generators<Request, Response>::sequences(*this, ranges, max_length);
  }
};

}  // namespace ring
