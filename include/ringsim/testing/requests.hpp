// Random requests for a handler, as bytes. The typed generators are built on this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <ringsim/host/range.hpp>
#include <ringsim/host/source.hpp>

namespace ring {

namespace generate {
struct InputSpace;
}

class RandomRequests {
 public:
  /// Concatenated requests.
  using Packed = std::vector<std::byte>;
  /// Returns the next candidate, or nothing at the end. A copy continues independently.
  using Candidates = std::function<std::optional<Packed>()>;

  /// Cheap when repeated, as it is in every case of a property. Throws Error for an invalid range.
  RandomRequests(const AnyHandler& handler, const std::vector<Range>& ranges);

  Packed draw(std::size_t count, std::uint64_t seed) const;
  /// Simpler versions of `requests`, with at least `min_count` each.
  Candidates shrink(const Packed& requests, std::size_t min_count) const;

 private:
  std::shared_ptr<const generate::InputSpace> input_space_;
};

}  // namespace ring
