// rapidcheck's generators and printers for a handler's messages, derived from its reflected types.
// They are obtained from Handler::requests() and Handler::sequences().
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <ostream>
#include <type_traits>
#include <vector>

#include <rapidcheck.h>

#include <ringsim/host/handler.hpp>
#include <ringsim/testing/requests.hpp>

namespace ring {
namespace detail {

/// Set once a generator has been created with T as a request or a response.
template <class T>
inline TypeRef reflected;

template <class T>
concept Printable = std::is_trivially_copyable_v<T> && (std::is_class_v<T> || std::is_enum_v<T>);

}  // namespace detail

template <class Request, class Response>
struct Generators {
  /// One request. It shrinks towards zeros, or the ends of its ranges that are nearest to zero.
  static rc::Gen<Request> requests(const AnyHandler& handler, const std::vector<Range>& ranges) {
    return [source = make_source(handler, ranges)](rc::Random random, int /*size*/) {
      return rc::shrinkable::map(
          shrinkable(source, source.draw(1, random.next()), 1),
          [](const Packed& bytes) { return unpack_requests(bytes).front(); });
    };
  }

  /// Up to `max_length` requests that often share values, so that later ones refer to earlier ones.
  static rc::Gen<std::vector<Request>> sequences(const AnyHandler& handler,
                                                 const std::vector<Range>& ranges,
                                                 std::size_t max_length) {
    return [source = make_source(handler, ranges), max_length](rc::Random random, int size) {
      // rapidcheck's size grows to 100 during a property.
      const std::size_t length_limit = std::min(max_length, 1 + max_length * size / 50);
      const std::size_t length = random.next() % (length_limit + 1);
      return rc::shrinkable::map(shrinkable(source, source.draw(length, random.next()), 0),
                                 unpack_requests);
    };
  }

 private:
  using Packed = RandomRequests::Packed;
  static constexpr std::size_t kMaxCandidateCount = 5000;

  static RandomRequests make_source(const AnyHandler& handler, const std::vector<Range>& ranges) {
    detail::reflected<Request> = handler.request;
    detail::reflected<Response> = handler.response;
    return {handler, ranges};
  }

  static rc::Shrinkable<Packed> shrinkable(const RandomRequests& source, Packed drawn,
                                           std::size_t min_length) {
    // An intermittent failure, as on a GPU, would otherwise shrink by tiny steps for hours.
    const auto candidate_count = std::make_shared<std::size_t>(0);
    return rc::shrinkable::shrinkRecur(std::move(drawn), [=](const Packed& bytes) {
      return rc::Seq<Packed>(
          [candidate_count, next = source.shrink(bytes, min_length)]() -> rc::Maybe<Packed> {
            std::optional<Packed> candidate =
                ++*candidate_count > kMaxCandidateCount ? std::nullopt : next();
            if (!candidate) return rc::Nothing;
            return std::move(*candidate);
          });
    });
  }

  static std::vector<Request> unpack_requests(const Packed& bytes) {
    std::vector<Request> requests(bytes.size() / sizeof(Request));
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(requests.data()));
    return requests;
  }
};

}  // namespace ring

// rapidcheck uses this for a type with neither showValue() nor operator<<, so a user's printer
// takes precedence. It has no public customization point for types in other namespaces.
template <ring::detail::Printable T>
struct rc::detail::ShowDefault<T, false, false> {
  static void show(const T& value, std::ostream& out) {
    const ring::TypeRef& type = ring::detail::reflected<T>;
    out << (type ? ring::format_value(*type, reinterpret_cast<const std::byte*>(&value))
                 : "<\?\?\?>");
  }
};

/// Messages are shown one a line, as a YAML list.
template <ring::detail::Printable T>
struct rc::detail::ShowDefault<std::vector<T>, true, false> {
  static void show(const std::vector<T>& values, std::ostream& out) {
    if (!ring::detail::reflected<T> || values.empty()) return showValue(values, out);
    for (const T& value : values) {
      out << (&value == values.data() ? "- " : "\n- ");
      rc::show(value, out);
    }
  }
};
