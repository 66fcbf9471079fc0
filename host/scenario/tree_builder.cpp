#include "host/scenario/tree_builder.hpp"

#include <algorithm>
#include <format>
#include <unordered_set>
#include <utility>

#include <ringsim/host/finding.hpp>

#include "host/scenario/limits.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

/// Text counts towards the alias limit as one value per this many bytes, about the size of a Value.
constexpr std::size_t kBytesPerValue = 64;

}  // namespace

void TreeBuilder::throw_error(unsigned line, const std::string& cause) const {
  throw Error({file_, line}, cause);
}

void TreeBuilder::throw_nesting_error(unsigned line) const {
  throw_error(line, std::format("lists and maps are nested deeper than the limit of {} levels",
                                limits::kNesting));
}

void TreeBuilder::add(Value value, std::size_t anchor) {
  const std::uint64_t size = 1 + value.text().size() / kBytesPerValue;
  insert({std::move(value), size}, anchor);
}

void TreeBuilder::add_alias(std::size_t anchor, unsigned line) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end())
    throw_error(line, "this alias is inside the value that it refers to");
  const MeasuredValue& node = found->second;
  aliased_value_count_ += node.size;
  if (aliased_value_count_ > limits::kAliasedValues) {
    throw_error(line, std::format("aliases expand to more than the limit of {} values",
                                  limits::kAliasedValues));
  }
  if (open_.size() + node.depth > limits::kNesting) throw_nesting_error(line);
  insert({node.value.with_line(line), node.size, node.depth}, 0);
}

void TreeBuilder::open(Value::Kind kind, unsigned line, std::size_t anchor) {
  if (open_.size() == limits::kNesting) throw_nesting_error(line);
  open_.push_back({kind, line, anchor});
}

void TreeBuilder::close() {
  OpenCollection node = std::move(open_.back());
  open_.pop_back();
  const bool is_map = node.kind == Value::Kind::map;
  if (is_map) {
    require_unique_keys(node.items);
    apply_merge_keys(node.items);
  }
  node.items.shrink_to_fit();
  insert({(is_map ? Value::map : Value::list)(std::move(node.items), node.line), node.size,
          node.depth},
         node.anchor);
}

Value TreeBuilder::take() {
  anchors_.clear();
  return std::exchange(document_, {});
}

void TreeBuilder::insert(MeasuredValue node, std::size_t anchor) {
  if (anchor != 0) anchors_[anchor] = node;
  if (open_.empty()) {
    document_ = std::move(node.value);
    return;
  }
  OpenCollection& parent = open_.back();
  parent.size += node.size;
  parent.depth = std::max(parent.depth, node.depth + 1);
  if (parent.kind == Value::Kind::list) {
    parent.items.push_back(std::move(node.value));
  } else if (parent.key) {
    parent.items.push_back(node.value.with_key(parent.key->text(), parent.key->line()));
    parent.key.reset();
  } else if (node.value.is_scalar()) {
    parent.key = std::move(node.value);
  } else {
    throw_error(node.value.line(),
                std::format("a key must be a name, not {}", node.value.describe()));
  }
}

void TreeBuilder::require_unique_keys(const std::vector<Value>& members) const {
  if (members.size() < 2) return;
  std::vector<const Value*> sorted;
  sorted.reserve(members.size());
  for (const Value& member : members) sorted.push_back(&member);
  std::ranges::sort(sorted, [](const Value* a, const Value* b) {
    return a->key() != b->key() ? a->key() < b->key() : a < b;
  });
  const auto duplicate = std::ranges::adjacent_find(
      sorted, [](auto* a, auto* b) { return a->key() == b->key() && a->key() != "<<"; });
  if (duplicate == sorted.end()) return;
  throw_error(duplicate[1]->line(), std::format("duplicate key {}; it was first given on line {}",
                                                quote(duplicate[0]->key()), duplicate[0]->line()));
}

/// A map's own keys override merged ones, and an earlier merged map overrides a later one.
void TreeBuilder::apply_merge_keys(std::vector<Value>& members) const {
  const auto is_merge = [](const Value& member) { return member.key() == "<<"; };
  if (std::ranges::none_of(members, is_merge)) return;

  std::unordered_set<std::string_view> keys;
  for (const Value& member : members) keys.insert(member.key());
  std::vector<Value> merged;
  for (const Value& member : members) {
    if (!is_merge(member)) {
      merged.push_back(member);
      continue;
    }
    for (const Value& source : member.is_list() ? member.items() : std::span(&member, 1)) {
      if (!source.is_map()) {
        throw_error(member.line(), std::format("'<<' merges maps, not {}", source.describe()));
      }
      for (const Value& item : source.items()) {
        if (keys.insert(item.key()).second) merged.push_back(item);
      }
    }
  }
  members = std::move(merged);
}

}  // namespace ring
