#include "host/explore/compare.hpp"

#include <algorithm>
#include <cmath>
#include <compare>
#include <cstring>
#include <format>
#include <limits>
#include <set>
#include <utility>

#include "host/system/text.hpp"

namespace ring {
namespace {

/// The request index of all replies to other kernels. They form one group, after the host's.
constexpr std::uint64_t kOtherKernels = std::numeric_limits<std::uint64_t>::max();
constexpr std::size_t kMaxListedNameCount = 3;

/// The leaves of a type that are compared.
class ComparedFields {
 public:
  ComparedFields(const Type& type, std::span<const Leeway> tolerances, std::size_t index)
      : leaves_(get_leaves(type)), size_(type.size) {
    if (index >= tolerances.size()) return;
    leaf_options_.tolerance = tolerances[index].tolerance;
    std::erase_if(leaves_, [&](const Leaf& leaf) {
      return std::ranges::any_of(tolerances[index].ignore, [&](const std::string& path) {
        return matches_path(path, leaf.path);
      });
    });
  }

  std::size_t size() const { return leaves_.size(); }
  const std::string& get_path(std::size_t field) const { return leaves_[field].path; }
  std::string get_name(std::size_t field) const {
    return get_path(field).substr(get_path(field).starts_with('.') ? 1 : 0);
  }
  std::string format_field(std::size_t field, const std::byte* value) const {
    return format_value(*leaves_[field].type, value + leaves_[field].offset);
  }

  template <class Visitor>
  void for_each_difference(const std::byte* a, const std::byte* b, const Visitor& visit) const {
    if (std::memcmp(a, b, size_) == 0) return;
    for (std::size_t field = 0; field < leaves_.size(); ++field) {
      const Leaf& leaf = leaves_[field];
      if (find_first_difference(*leaf.type, a + leaf.offset, b + leaf.offset, leaf_options_))
        visit(field);
    }
  }

  /// A sort order. Floating-point fields are least significant, because rounding may reorder them.
  bool is_less(const std::byte* a, const std::byte* b) const {
    for (const bool is_floating : {false, true}) {
      for (const Leaf& leaf : leaves_) {
        if ((leaf.type->kind == Type::Kind::floating) != is_floating) continue;
        const auto order = compare_leaves(*leaf.type, a + leaf.offset, b + leaf.offset);
        if (std::is_neq(order)) return std::is_lt(order);
      }
    }
    return false;
  }

 private:
  static std::partial_ordering compare_leaves(const Type& type, const std::byte* a,
                                              const std::byte* b) {
    if (is_text(type)) {
      return std::strncmp(reinterpret_cast<const char*>(a), reinterpret_cast<const char*>(b),
                          type.count) <=> 0;
    }
    if (type.kind != Type::Kind::floating) return load_integer(type, a) <=> load_integer(type, b);
    const double x = load_floating(type, a), y = load_floating(type, b);
    return std::isnan(x) || std::isnan(y) ? std::isnan(x) <=> std::isnan(y) : x <=> y;
  }

  std::vector<Leaf> leaves_;
  std::size_t size_;
  Leeway leaf_options_;
};

/// "a, b, c and 7 more"
std::string format_truncated_list(const std::vector<std::string>& names, std::size_t total) {
  const std::string list = join(names, ", ");
  return total > names.size() ? std::format("{} and {} more", list, total - names.size()) : list;
}

using ReplyList = std::vector<const Transcript::Reply*>;
using ReplyGroup = std::span<const Transcript::Reply* const>;  // the replies to one message

std::uint64_t get_request(const Transcript::Reply* reply) {
  return reply->request.value_or(kOtherKernels);
}

/// By request. Within a request, by arrival, or by value if `sort_fields` is not null.
ReplyList sort_replies(const Transcript::Kernel& kernel, const ComparedFields* sort_fields) {
  ReplyList replies;
  for (const Transcript::Reply& reply : kernel.replies) replies.push_back(&reply);
  std::ranges::stable_sort(replies, [&](const Transcript::Reply* a, const Transcript::Reply* b) {
    if (get_request(a) != get_request(b)) return get_request(a) < get_request(b);
    return sort_fields != nullptr && sort_fields->is_less(a->bytes.data(), b->bytes.data());
  });
  return replies;
}

/// Calls `visit(request, left_group, right_group)` for each request that either run answered.
template <class Visitor>
void for_each_request(ReplyGroup left, ReplyGroup right, const Visitor& visit) {
  const auto peek_request = [](ReplyGroup rest) {
    return rest.empty() ? kOtherKernels : get_request(rest[0]);
  };
  while (!left.empty() || !right.empty()) {
    const std::uint64_t request = std::min(peek_request(left), peek_request(right));
    const auto pop_group = [&](ReplyGroup& rest) {
      std::size_t count = 0;
      while (count < rest.size() && get_request(rest[count]) == request) ++count;
      return std::exchange(rest, rest.subspan(count)).first(count);
    };
    visit(request, pop_group(left), pop_group(right));
  }
}

/// A few schedules do not vary every value that a GPU may vary, so a field that varies in one reply
/// is masked in all of them.
struct ReplyMask {
  bool& masks_count(std::uint64_t request) {
    return request == kOtherKernels ? masks_kernel_reply_count : masks_host_reply_count;
  }

  std::set<std::size_t> fields;
  bool masks_host_reply_count = false, masks_kernel_reply_count = false;
};

ReplyMask compute_reply_mask(std::span<const Transcript> references, std::size_t kernel,
                             const ComparedFields& fields, const ComparedFields* sort_fields) {
  ReplyMask mask;
  const ReplyList first = sort_replies(references[0].kernels[kernel], sort_fields);
  for (const Transcript& reference : references.subspan(1)) {
    const ReplyList other = sort_replies(reference.kernels[kernel], sort_fields);
    for_each_request(first, other, [&](std::uint64_t request, ReplyGroup a, ReplyGroup b) {
      if (a.size() != b.size()) mask.masks_count(request) = true;
      for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
        fields.for_each_difference(a[i]->bytes.data(), b[i]->bytes.data(),
                                   [&](std::size_t field) { mask.fields.insert(field); });
      }
    });
  }
  return mask;
}

void describe_reply_mask(const ReplyMask& mask, const ComparedFields& fields, const std::string& id,
                         std::vector<std::string>& subjects) {
  if (mask.masks_host_reply_count || mask.masks_kernel_reply_count)
    subjects.push_back(std::format("the number of {}'s replies", id));
  std::vector<std::string> names;
  for (const std::size_t field : mask.fields) {
    if (names.size() < kMaxListedNameCount) names.push_back(fields.get_name(field));
  }
  if (names.empty()) return;
  const std::string prefix =
      names[0].empty() ? "" : format_truncated_list(names, mask.fields.size()) + " in ";
  subjects.push_back(std::format("{}{}'s replies", prefix, id));
}

void compare_replies(std::span<const Transcript> references, const Transcript& actual,
                     std::size_t kernel, const ComparedFields& fields, Comparison& result) {
  const Transcript::Kernel& expected = references[0].kernels[kernel];

  // Several threads or kernels may reply in any order. Sorting applies if it masks fewer fields.
  ReplyMask mask = compute_reply_mask(references, kernel, fields, nullptr);
  const ComparedFields* sort_fields = nullptr;
  if (!mask.fields.empty()) {
    ReplyMask sorted_mask = compute_reply_mask(references, kernel, fields, &fields);
    if (sorted_mask.fields.size() < mask.fields.size()) {
      mask = std::move(sorted_mask);
      sort_fields = &fields;
      result.masked_subjects.push_back(std::format("the order of {}'s replies", expected.id));
    }
  }
  describe_reply_mask(mask, fields, expected.id, result.masked_subjects);

  bool has_mismatch = false;
  const auto compare_groups = [&](std::uint64_t request, ReplyGroup a, ReplyGroup b) {
    const auto add_mismatch = [&](std::size_t i, const std::string& subject,
                                  std::string expected_text, std::string actual_text) {
      const auto format_reply = [&](ReplyGroup group) {
        return i < group.size() ? format_value(*expected.reply_type, group[i]->bytes.data()) : "";
      };
      const bool is_from_host = request != kOtherKernels;
      has_mismatch = true;
      result.mismatches.push_back(
          {Mismatch::Part::replies, kernel, is_from_host ? std::optional(request) : std::nullopt,
           subject +
               (is_from_host ? std::format(" to message {}", request + 1) : " to other kernels"),
           std::move(expected_text), std::move(actual_text), format_reply(a), format_reply(b)});
    };
    if (has_mismatch) return;
    if (a.size() != b.size()) {
      if (mask.masks_count(request)) return;
      return add_mismatch(std::min(a.size(), b.size()),
                          std::format("the number of {}'s replies", expected.id),
                          std::to_string(a.size()), std::to_string(b.size()));
    }
    for (std::size_t i = 0; i < a.size(); ++i) {
      const std::byte *left = a[i]->bytes.data(), *right = b[i]->bytes.data();
      fields.for_each_difference(left, right, [&](std::size_t field) {
        if (has_mismatch || mask.fields.contains(field)) return;
        const std::string name = fields.get_name(field);
        add_mismatch(i,
                     std::format("{}{}{}'s reply{}", name, name.empty() ? "" : " in ", expected.id,
                                 a.size() > 1 ? std::format(" {}", i + 1) : ""),
                     fields.format_field(field, left), fields.format_field(field, right));
      });
    }
  };
  for_each_request(sort_replies(expected, sort_fields),
                   sort_replies(actual.kernels[kernel], sort_fields), compare_groups);
}

/// Compares a state or a buffer, in which each field of each element is masked separately.
/// `get_bytes` selects it from a transcript, and `format_name` names an element's field.
template <class Selector, class Formatter>
void compare_memory(std::span<const Transcript> references, const Transcript& actual,
                    std::size_t element_size, const ComparedFields& fields,
                    const Selector& get_bytes, const Formatter& format_name, Mismatch mismatch,
                    Comparison& result) {
  const std::vector<std::byte>& expected = get_bytes(references[0]);
  const std::size_t element_count = expected.size() / element_size;
  const auto for_each_difference = [&](const std::vector<std::byte>& other, const auto& visit) {
    if (other == expected || other.size() != expected.size()) return;
    for (std::size_t i = 0; i < element_count; ++i) {
      fields.for_each_difference(&expected[i * element_size], &other[i * element_size],
                                 [&](std::size_t field) { visit(i, field); });
    }
  };

  std::vector<bool> mask(element_count * fields.size());
  std::size_t masked_count = 0;
  for (const Transcript& reference : references.subspan(1)) {
    for_each_difference(get_bytes(reference), [&](std::size_t i, std::size_t field) {
      if (!mask[i * fields.size() + field]) ++masked_count;
      mask[i * fields.size() + field] = true;
    });
  }
  std::vector<std::string> names;
  for (std::size_t bit = 0; names.size() < std::min(masked_count, kMaxListedNameCount); ++bit) {
    if (mask[bit])
      names.push_back(format_name(bit / fields.size(), fields.get_path(bit % fields.size())));
  }
  if (!names.empty()) result.masked_subjects.push_back(format_truncated_list(names, masked_count));

  for_each_difference(get_bytes(actual), [&](std::size_t i, std::size_t field) {
    if (!mismatch.subject.empty() || mask[i * fields.size() + field]) return;
    mismatch.subject = format_name(i, fields.get_path(field));
    mismatch.expected = fields.format_field(field, &expected[i * element_size]);
    mismatch.actual = fields.format_field(field, &get_bytes(actual)[i * element_size]);
    result.mismatches.push_back(mismatch);
  });
}

}  // namespace

Comparison compare_transcripts(std::span<const Transcript> references, const Transcript& actual,
                               const TranscriptTolerances& tolerances) {
  Comparison result;
  const Transcript& expected = references[0];
  for (std::size_t k = 0; k < actual.kernels.size(); ++k) {
    const Transcript::Kernel& kernel = expected.kernels[k];
    if (kernel.reply_type)
      compare_replies(references, actual, k, {*kernel.reply_type, tolerances.replies, k}, result);
    if (!kernel.state_type) continue;
    compare_memory(
        references, actual, kernel.state_type->size, {*kernel.state_type, tolerances.states, k},
        [&](const Transcript& run) -> auto& { return run.kernels[k].state; },
        [&](std::size_t, const std::string& path) { return kernel.id + "'s state" + path; },
        {Mismatch::Part::state, k}, result);
  }
  for (std::size_t b = 0; b < std::min(expected.buffers.size(), actual.buffers.size()); ++b) {
    const Transcript::Buffer& buffer = expected.buffers[b];
    compare_memory(
        references, actual, buffer.element->size, {*buffer.element, tolerances.buffers, b},
        [&](const Transcript& run) -> auto& { return run.buffers[b].bytes; },
        [&](std::size_t i, const std::string& path) {
          return std::format("{}[{}]{}", buffer.name, i, path);
        },
        {Mismatch::Part::buffer, b}, result);
  }
  return result;
}

Finding make_mismatch_finding(FindingKind kind, const Mismatch& mismatch,
                              std::string_view expected_source, std::string_view actual_source) {
  return {.kind = kind,
          .subject = "in " + mismatch.subject,
          .notes = {std::format("The {} gives {}, and the {} {}.", expected_source,
                                mismatch.expected, actual_source, mismatch.actual)}};
}

}  // namespace ring
