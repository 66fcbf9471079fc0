// Maximum bipartite matching of values to patterns. A greedy choice is not enough: the pattern
// {a: 1} could take the only value that matches {a: 1, b: 2}.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "host/scenario/run/match.hpp"

namespace ring {
namespace {

constexpr std::size_t kNone = -1;

/// Values that match one pattern agree in `exact`, and lie within the tolerance in `approximate`.
struct MatchKey {
  std::string exact;
  double approximate = 0;

  bool operator<(const MatchKey& other) const {
    return exact != other.exact ? exact < other.exact : approximate < other.approximate;
  }
};

/// The floating-point field that distinguishes the most patterns. Null if the
/// tolerance is 0, since all fields are then exact.
const Leaf* select_discriminating_field(const std::vector<const Pattern*>& patterns,
                                        double tolerance) {
  const Leaf* best = nullptr;
  std::size_t max_band_count = 0;
  for (const Leaf& leaf : patterns.front()->given) {
    if (tolerance == 0 || leaf.type->kind != Type::Kind::floating) continue;
    std::set<double> bands;
    for (const Pattern* pattern : patterns) {
      const double band = load_floating(*leaf.type, &pattern->bytes[leaf.offset]) / tolerance;
      bands.insert(std::isnan(band) ? 0 : std::floor(band));
    }
    if (bands.size() > max_band_count) best = &leaf;
    max_band_count = std::max(max_band_count, bands.size());
  }
  return best;
}

double get_sort_position(const Leaf* approximate, const std::byte* value) {
  const double number =
      approximate ? load_floating(*approximate->type, value + approximate->offset) : 0;
  return std::isnan(number) ? HUGE_VAL : number;
}

MatchKey make_key(const std::vector<Leaf>& fields, const Leaf* approximate,
                  const std::byte* value) {
  MatchKey key{.approximate = get_sort_position(approximate, value)};
  for (const Leaf& leaf : fields) {
    const std::byte* field = value + leaf.offset;
    if (leaf.type->kind != Type::Kind::floating) {
      key.exact += format_value(*leaf.type, field) + ',';
      continue;
    }
    const double number = load_floating(*leaf.type, field) + 0.0;  // -0 becomes 0
    if (approximate == nullptr && !std::isnan(number))
      key.exact.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  return key;
}

class Matching {
 public:
  Matching(std::span<const Pattern> patterns, std::span<const std::byte> values, std::size_t size,
           double tolerance)
      : patterns_(patterns), values_(values), size_(size), tolerance_(tolerance) {
    std::map<std::string, std::vector<const Pattern*>> by_fields;
    for (const Pattern& pattern : patterns) {
      std::string fields;
      for (const Leaf& leaf : pattern.given) fields += leaf.path + ',';
      by_fields[fields].push_back(&pattern);
    }
    for (const auto& [fields, same_shape] : by_fields) add_shape(same_shape);
    // A value that is assigned to its strictest pattern rarely needs reassignment.
    std::ranges::stable_sort(shapes_, std::greater(),
                             [](const PatternShape& shape) { return shape.fields->size(); });
  }

  Unmatched run() {
    Unmatched unmatched;
    for (const auto& [approximate, value] : sort_values()) {
      if (!augment(value)) unmatched.values.push_back(value);
    }
    for (const Group& group : groups_) {
      unmatched.patterns.insert(unmatched.patterns.end(),
                                group.patterns.begin() + group.values.size(), group.patterns.end());
    }
    std::ranges::sort(unmatched.patterns);
    std::ranges::sort(unmatched.values);
    return unmatched;
  }

 private:
  /// Identical patterns, and the values currently assigned to them.
  struct Group {
    std::vector<std::size_t> patterns, values;
  };
  using Groups = std::multimap<MatchKey, std::size_t>;
  /// The groups that specify the same fields.
  struct PatternShape {
    const std::vector<Leaf>* fields;
    const Leaf* approximate;  // one of those, or null
    Groups open = {}, full = {};
  };
  /// A node of the search for an augmenting path: `value` leaves `slot` to the node `parent`.
  struct Reassignment {
    std::size_t value;
    std::size_t* slot;
    std::size_t parent;
  };

  void add_shape(const std::vector<const Pattern*>& same_shape) {
    PatternShape& shape = shapes_.emplace_back(
        PatternShape{&same_shape[0]->given, select_discriminating_field(same_shape, tolerance_)});
    std::map<Bytes, std::size_t> group_of;
    for (const Pattern* pattern : same_shape) {
      const auto [entry, is_new] = group_of.try_emplace(pattern->bytes, groups_.size());
      if (is_new) {
        groups_.emplace_back();
        shape.open.emplace(make_key(*shape.fields, shape.approximate, pattern->bytes.data()),
                           entry->second);
      }
      groups_[entry->second].patterns.push_back(pattern - patterns_.data());
    }
  }

  /// In ascending order, no reassignment is needed if a single field distinguishes the patterns.
  std::vector<std::pair<double, std::size_t>> sort_values() const {
    const Leaf* approximate = shapes_.empty() ? nullptr : shapes_.front().approximate;
    std::vector<std::pair<double, std::size_t>> order;
    order.reserve(values_.size() / size_);
    for (std::size_t value = 0; value < values_.size() / size_; ++value)
      order.emplace_back(get_sort_position(approximate, &values_[value * size_]), value);
    std::ranges::sort(order);
    return order;
  }

  /// Removes the lowest of `groups` that matches the value. The node is empty if there is none.
  Groups::node_type extract_matching_group(const PatternShape& shape, Groups& groups,
                                           std::size_t value) const {
    const std::byte* bytes = &values_[value * size_];
    MatchKey low = make_key(*shape.fields, shape.approximate, bytes), high = low;
    // Slightly above the tolerance, to allow for rounding. An infinite tolerance gives no bound.
    const double radius = tolerance_ * (1 + 1e-12);
    low.approximate = std::fmax(low.approximate - radius, -HUGE_VAL);
    high.approximate = std::fmin(high.approximate + radius, HUGE_VAL);
    const auto end = groups.upper_bound(high);
    for (auto entry = groups.lower_bound(low); entry != end; ++entry) {
      if (matches_pattern(patterns_[groups_[entry->second].patterns[0]], bytes, tolerance_))
        return groups.extract(entry);
    }
    return {};
  }

  bool assign_to_open_group(std::size_t value) {
    for (PatternShape& shape : shapes_) {
      Groups::node_type node = extract_matching_group(shape, shape.open, value);
      if (!node) continue;
      Group& group = groups_[node.mapped()];
      group.values.push_back(value);
      (group.values.size() < group.patterns.size() ? shape.open : shape.full)
          .insert(std::move(node));
      return true;
    }
    return false;
  }

  /// Breadth-first search for an augmenting path that ends at an open group. Groups that a failed
  /// search visited can never be on one, so they are not reinserted.
  bool augment(std::size_t value) {
    std::vector<Reassignment> moves{{value, nullptr, kNone}};
    std::vector<std::pair<PatternShape*, Groups::node_type>> visited;
    for (std::size_t next = 0; next < moves.size(); ++next) {
      if (assign_to_open_group(moves[next].value)) {
        for (std::size_t i = next; i != 0; i = moves[i].parent)
          *moves[i].slot = moves[moves[i].parent].value;
        for (auto& [shape, node] : visited) shape->full.insert(std::move(node));
        return true;
      }
      for (PatternShape& shape : shapes_) {
        while (Groups::node_type node =
                   extract_matching_group(shape, shape.full, moves[next].value)) {
          for (std::size_t& assigned : groups_[node.mapped()].values)
            moves.push_back({assigned, &assigned, next});
          visited.emplace_back(&shape, std::move(node));
        }
      }
    }
    return false;
  }

  std::span<const Pattern> patterns_;
  std::span<const std::byte> values_;
  std::size_t size_;
  double tolerance_;
  std::vector<Group> groups_;
  std::vector<PatternShape> shapes_;
};

}  // namespace

Unmatched match_unordered(std::span<const Pattern> patterns, std::span<const std::byte> values,
                          std::size_t size, double tolerance) {
  return Matching(patterns, values, size, tolerance).run();
}

}  // namespace ring
