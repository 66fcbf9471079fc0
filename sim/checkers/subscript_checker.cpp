#include "sim/checkers/subscript_checker.hpp"

#include <algorithm>

namespace ring::sim {
namespace {

bool contains_array(const Type& type, std::size_t count);

bool contains_nested_array(const Type& type, std::size_t count) {
  if (type.kind == Type::Kind::array) return contains_array(*type.element, count);
  return std::ranges::any_of(
      type.fields, [&](const Field& field) { return contains_array(*field.type, count); });
}

bool contains_array(const Type& type, std::size_t count) {
  return (type.kind == Type::Kind::array && type.count == count) ||
         contains_nested_array(type, count);
}

TypeRef get_region_type(const Region& region) {
  const RegionLabel label = resolve_label(*region.label);
  if (!label.element || !label.is_array || label.element->size == 0) return label.element;
  return make_array_type(label.element, region.bytes / label.element->size);
}

/// Whether the violation's subscript, applied to an array within `type`, gives byte `offset`. That
/// byte may lie outside `type`. `is_offset_base` says that pointer arithmetic on this row can give
/// the same address: `rows[0] + n`, or `rows[i] - n + m`.
bool can_address_byte(const SubscriptViolation& violation, const Type& type, std::int64_t offset,
                      bool is_offset_base) {
  if (type.kind != Type::Kind::array)
    return std::ranges::any_of(type.fields, [&](const Field& field) {
      return can_address_byte(violation, *field.type,
                              offset - static_cast<std::int64_t>(field.offset), false);
    });
  const auto size = static_cast<std::int64_t>(type.element->size);
  if (size == 0) return false;
  const auto divide_down = [&](std::int64_t bytes) { return bytes / size - (bytes % size < 0); };
  const std::int64_t index = divide_down(offset);
  if (type.count == violation.element_count && index == violation.index)
    return !(is_offset_base && violation.may_be_pointer_offset);
  if (!contains_array(*type.element, violation.element_count)) return false;
  // The array is in an element near the one that holds the byte.
  constexpr std::int64_t kMaxElementDistance = 1024;
  const std::int64_t last =
      std::min(index + kMaxElementDistance, static_cast<std::int64_t>(type.count) - 1);
  for (std::int64_t i = std::max<std::int64_t>(index - kMaxElementDistance, 0); i <= last; ++i)
    if (can_address_byte(violation, *type.element, offset - i * size,
                         i == 0 || violation.index < 0))
      return true;
  return false;
}

}  // namespace

SubscriptChecker::ArrayStorage SubscriptChecker::classify_array(
    const SubscriptViolation& violation) const {
  const LoadedModule& module = *device_.get_block().grid->module;
  ArrayStorage storage = ArrayStorage::undeclared;
  // A direct access to a local or a read-only variable has no hook. The compiler's object size
  // check covers the whole of such a variable, but not its rows and members.
  const auto add_declaration = [&](const TypeRef& type, bool has_hooks) {
    if (!type || !contains_array(*type, violation.element_count)) return;
    const bool is_unhooked = !has_hooks && contains_nested_array(*type, violation.element_count);
    storage = std::max(storage, is_unhooked ? ArrayStorage::unhooked : ArrayStorage::declared);
  };
  for (const std::byte* return_address : module.call_paths.get_path(violation.site))
    for (const LocalVariable& local : module.get_locals(return_address))
      add_declaration(local.declaration.type, false);
  if (const SharedMemory* shared = device_.get_block().shared.get())
    for (const Region& region : shared->variables) add_declaration(get_region_type(region), true);
  for (const Region* region = device_.memory.find_after(nullptr); region;
       region = device_.memory.find_after(region->begin))
    add_declaration(get_region_type(*region), region->kind != Region::Kind::read_only);
  return storage;
}

bool SubscriptChecker::defer_violation(const SubscriptViolation& violation) {
  const auto [entry, is_new] =
      storage_by_site_.try_emplace({device_.get_block().grid->module, violation.site});
  if (is_new) entry->second = classify_array(violation);
  if (entry->second == ArrayStorage::unhooked) return false;
  std::erase_if(pending_,
                [&](const Pending& each) { return each.violation.site == violation.site; });
  pending_.push_back({violation, entry->second});
  remaining_access_count_ = kMaxPendingAccesses;
  return true;
}

bool SubscriptChecker::is_same_statement(const SubscriptViolation& violation, CodeSite site) const {
  if (violation.thread != device_.get_thread_id()) return false;
  const LoadedModule& module = *device_.get_block().grid->module;
  return std::ranges::contains(module.get_stack(site), module.get_line(violation.site),
                               &StackFrame::where);
}

std::optional<SubscriptViolation> SubscriptChecker::check_access(const Region* region,
                                                                 const void* address,
                                                                 CodeSite site) {
  for (const auto& [violation, storage] : pending_) {
    if (!is_same_statement(violation, site)) continue;
    const TypeRef type = region ? get_region_type(*region) : nullptr;
    const bool is_raw_storage =
        region && (!type || (type->kind == Type::Kind::array && type->element->size == 1 &&
                             !contains_array(*type, violation.element_count)));
    // The address cannot be compared with an array that comes from a cast.
    if (storage == ArrayStorage::undeclared || is_raw_storage
            ? !violation.may_be_pointer_offset || violation.index > 0
            : type &&
                  can_address_byte(violation, *type,
                                   static_cast<std::int64_t>(region->get_offset(address)), false))
      return violation;
  }
  if (--remaining_access_count_ == 0) pending_.clear();
  return std::nullopt;
}

std::optional<SubscriptViolation> SubscriptChecker::find_pending(CodeSite site) const {
  for (const Pending& each : pending_)
    if (is_same_statement(each.violation, site)) return each.violation;
  return std::nullopt;
}

}  // namespace ring::sim
