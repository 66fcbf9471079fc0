// An immutable map from integers to values that have a least upper bound.
//
// It is a big-endian Patricia tree (Okasaki and Gill, "Fast Mergeable Integer Maps", 1998). Maps
// share structure, and a join skips what they share. So a clock passed along a chain of n threads
// costs log n at each link, where a dense vector clock would cost n.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <deque>
#include <utility>

namespace ring::sim {

/// `Join{}(a, b)` is the least upper bound of two values, and `Value{}` is the least value.
template <class Value, class Join>
class PersistentLatticeMap {
 public:
  using Key = std::uint64_t;

  PersistentLatticeMap() = default;
  PersistentLatticeMap(Key key, Value value) : root_(allocate_node(key, 0)) {
    root_->value = std::move(value);
  }
  PersistentLatticeMap(const PersistentLatticeMap& other) : root_(retain(other.root_)) {}
  PersistentLatticeMap(PersistentLatticeMap&& other) noexcept
      : root_(std::exchange(other.root_, nullptr)) {}
  PersistentLatticeMap& operator=(PersistentLatticeMap other) noexcept {
    std::swap(root_, other.root_);
    return *this;
  }
  ~PersistentLatticeMap() { release(root_); }

  bool empty() const { return root_ == nullptr; }
  /// True for copies of one map. Equal maps that were built separately may compare unequal.
  bool operator==(const PersistentLatticeMap& other) const { return root_ == other.root_; }

  Value at(Key key) const {
    const Node* node = root_;
    if (!node) return {};
    while (node->bit) node = node->child[(key & node->bit) != 0];
    return node->key == key ? node->value : Value{};
  }

  void join(const PersistentLatticeMap& other) {
    if (other.root_ && other.root_ != root_)
      release(std::exchange(root_, merge(root_, other.root_)));
  }

 private:
  struct Node {
    Key key;  // a leaf's key, or the bits above `bit` that a branch's keys share
    Key bit;  // 0 in a leaf
    std::uint64_t serial;
    Node* child[2];
    std::uint32_t references;
    Value value;
  };

  /// Caches that one subtree includes another. When many threads join the same clock, as after a
  /// barrier made of atomics, only the first traverses it.
  struct SupersetEntry {
    std::uint64_t superset, subset;
  };

  static SupersetEntry& get_cache_entry(const Node* a, const Node* b) {
    return superset_cache_[(a->serial * 0x9e3779b97f4a7c15 + b->serial * 0xc2b2ae3d27d4eb4f) >> 51];
  }

  static bool is_known_superset(const Node* a, const Node* b) {
    const SupersetEntry& known = get_cache_entry(a, b);
    return known.superset == a->serial && known.subset == b->serial;
  }

  static Node* allocate_node(Key key, Key bit) {
    Node* node =
        free_list_ ? std::exchange(free_list_, free_list_->child[0]) : &nodes_.emplace_back();
    node->key = key;
    node->bit = bit;
    node->serial = ++last_serial_;
    node->references = 1;
    return node;
  }

  static Node* retain(Node* node) {
    if (node) ++node->references;
    return node;
  }

  static void release(Node* node) {
    if (node && --node->references == 0) recycle(node);
  }

  static void recycle(Node* node) {
    if (node->bit) {
      release(node->child[0]);
      release(node->child[1]);
    }
    node->value = Value{};
    node->child[0] = std::exchange(free_list_, node);
  }

  static Key get_prefix(Key key, Key bit) { return key & ~(bit | (bit - 1)); }
  static bool is_ancestor(const Node* a, const Node* b) {
    return a->bit > b->bit && get_prefix(b->key, a->bit) == a->key;
  }

  /// Takes ownership of `low` and `high`.
  static Node* make_branch(Key key, Key bit, Node* low, Node* high) {
    Node* node = allocate_node(get_prefix(key, bit), bit);
    node->child[0] = low;
    node->child[1] = high;
    return node;
  }

  /// Returns a new reference, to `a` or `b` itself where that already is the result.
  static Node* merge(Node* a, Node* b) {
    if (!a || a == b) return retain(b);
    if (a->bit == b->bit && a->key == b->key)
      return a->bit ? merge_branches(a, b) : merge_leaves(a, b);
    if (is_ancestor(a, b)) return merge_into(a, b);
    if (is_ancestor(b, a)) return merge_into(b, a);
    const Key bit = std::bit_floor(a->key ^ b->key);
    if (a->key & bit) std::swap(a, b);
    return make_branch(a->key, bit, retain(a), retain(b));
  }

  static Node* merge_leaves(Node* a, Node* b) {
    Value value = Join{}(a->value, b->value);
    if (value == b->value) return retain(b);
    if (value == a->value) return retain(a);
    Node* leaf = allocate_node(a->key, 0);
    leaf->value = std::move(value);
    return leaf;
  }

  static Node* merge_branches(Node* a, Node* b) {
    if (is_known_superset(b, a)) return retain(b);
    if (is_known_superset(a, b)) return retain(a);
    Node* low = merge(a->child[0], b->child[0]);
    Node* high = merge(a->child[1], b->child[1]);
    for (const auto& [superset, subset] : {std::pair{b, a}, std::pair{a, b}}) {
      if (low != superset->child[0] || high != superset->child[1]) continue;
      --low->references;
      --high->references;
      get_cache_entry(superset, subset) = {superset->serial, subset->serial};
      return retain(superset);
    }
    return make_branch(a->key, a->bit, low, high);
  }

  static Node* merge_into(Node* outer, Node* inner) {
    const bool side = (inner->key & outer->bit) != 0;
    Node* merged = merge(outer->child[side], inner);
    if (merged == outer->child[side]) {
      --merged->references;
      return retain(outer);
    }
    Node* other = retain(outer->child[!side]);
    return make_branch(outer->key, outer->bit, side ? other : merged, side ? merged : other);
  }

  static inline std::deque<Node> nodes_;
  static inline Node* free_list_ = nullptr;
  static inline std::uint64_t last_serial_ = 0;
  static inline std::array<SupersetEntry, 1 << 13> superset_cache_{};

  Node* root_ = nullptr;
};

}  // namespace ring::sim
