#include "host/frontend/ptx/forms.hpp"

#include <array>
#include <format>
#include <unordered_map>
#include <utility>

namespace ring::ptx {
namespace {

using NamedText = std::pair<std::string_view, std::string_view>;

constexpr auto kModifierSets = std::to_array<NamedText>({
    {"BITS", "b16|b32|b64"},
    {"INT", "u16|u32|u64|s16|s32|s64"},
    {"ANYINT", "u8|s8|u16|u32|u64|s16|s32|s64"},
    {"WORD", "u32|s32"},
    {"WORDS", "u32|s32|u64|s64"},
    {"HALF", "f16|f16x2|bf16|bf16x2"},
    {"FLOAT", "f16|bf16|f32|f64"},
    {"DATA", "b8|b16|b32|b64|b128|u8|u16|u32|u64|s8|s16|s32|s64|f32|f64"},
    {"ROUND", "rn|rz|rm|rp"},
    {"INTEGRAL", "rni|rzi|rmi|rpi"},
    {"COMPARE", "eq|ne|lt|le|gt|ge"},
    {"UNSIGNED", "lo|ls|hi|hs"},
    {"UNORDERED", "equ|neu|ltu|leu|gtu|geu|num|nan"},
    {"LOGIC", "and|or|xor"},
    {"ORDER", "relaxed|acquire|release|acq_rel"},
    {"SCOPE", "cta|cluster|gpu|sys"},
    {"SHARED", "shared|shared::cta"},
    {"SPACE", "global|shared|shared::cta|shared::cluster"},
    {"PARAM", "param|param::entry|param::func"},
    {"EVICT",
     "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate"},
    {"EVICT2", "L2::evict_normal|L2::evict_unchanged|L2::evict_first|L2::evict_last"},
    {"PREFETCH", "L2::64B|L2::128B|L2::256B"},
    {"HINT", "L2::cache_hint"},
});

/// By opcode or modifier.
constexpr auto kUnsupportedFeatures = std::to_array<NamedText>({
    {"tex|tld4|txq|suld|sust|sured|suq|istypep", "textures and surfaces"},
    {"mma|wmma|wgmma|tcgen05|ldmatrix|stmatrix|movmatrix", "tensor cores"},
    {"tensormap|tensor|tensormap::generic", "tensor maps"},
    {"multimem|fabric", "operations on the memory of several GPUs"},
    {"clusterlaunchcontrol", "cluster launch control operations"},
});

bool is_alternative(std::string_view alternatives, std::string_view word) {
  while (!alternatives.empty()) {
    const std::string_view name = alternatives.substr(0, alternatives.find('|'));
    alternatives.remove_prefix(std::min(name.size() + 1, alternatives.size()));
    const auto* set = name[0] > 'Z' ? kModifierSets.end()
                                    : std::ranges::find(kModifierSets, name, &NamedText::first);
    if (set == kModifierSets.end() ? name == word : is_alternative(set->second, word)) return true;
  }
  return false;
}

std::string_view get_alternatives(std::string_view group) {
  return group.substr(0, group.find_first_of("?="));
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
  }
  return parts;
}

std::optional<Match> match_pattern(std::string_view pattern, const Instruction& instruction) {
  const std::vector<std::string_view> groups = split(pattern, ' ');
  if (!is_alternative(groups[0], instruction.opcode)) return std::nullopt;
  std::vector<std::string_view> unmatched(instruction.modifiers.begin(),
                                          instruction.modifiers.end());
  Match match;
  for (const std::string_view group : std::span(groups).subspan(1)) {
    const std::string_view alternatives = get_alternatives(group);
    const auto found = std::ranges::find_if(
        unmatched, [&](std::string_view word) { return is_alternative(alternatives, word); });
    if (found == unmatched.end() && alternatives == group) return std::nullopt;
    const std::string_view word =
        found == unmatched.end() ? group.substr(alternatives.size() + 1) : *found;
    if (found != unmatched.end()) unmatched.erase(found);
    match.groups.push_back(word);
    if (const ScalarType* type = find_type(word)) match.types.push_back(type);
    if (is_alternative("SPACE|PARAM|local|const", word)) match.spaces.push_back(word);
  }
  return unmatched.empty() ? std::optional(std::move(match)) : std::nullopt;
}

std::span<const Form* const> get_forms(std::string_view opcode) {
  static const auto kIndex = [] {
    std::unordered_map<std::string_view, std::vector<const Form*>> index;
    for (const std::span<const Form> table :
         {get_arithmetic_forms(), get_synchronization_forms()}) {
      for (const Form& form : table) {
        for (const std::string_view name : split(split(form.pattern, ' ')[0], '|'))
          index[name].push_back(&form);
      }
    }
    return index;
  }();
  const auto found = kIndex.find(opcode);
  return found == kIndex.end() ? std::span<const Form* const>() : found->second;
}

std::string format_mnemonic(const Instruction& instruction) {
  std::string text = instruction.opcode;
  for (const std::string& modifier : instruction.modifiers) text += "." + modifier;
  return text;
}

std::string explain_mismatch(const Instruction& instruction,
                             std::span<const std::string_view> patterns) {
  for (const auto& [words, feature] : kUnsupportedFeatures) {
    const auto is_listed = [&](std::string_view word) { return is_alternative(words, word); };
    if (is_listed(instruction.opcode) || std::ranges::any_of(instruction.modifiers, is_listed))
      return std::format("{} are not simulated", feature);
  }
  if (patterns.empty()) return std::format("the opcode '{}' is unknown", instruction.opcode);
  for (const std::string& modifier : instruction.modifiers) {
    const auto accepts_modifier = [&](std::string_view pattern) {
      return std::ranges::any_of(split(pattern, ' '), [&](std::string_view group) {
        return is_alternative(get_alternatives(group), modifier);
      });
    };
    if (std::ranges::none_of(patterns, accepts_modifier))
      return std::format("the modifier .{} is not supported for '{}'", modifier,
                         instruction.opcode);
  }
  return "this combination of modifiers is not supported";
}

}  // namespace ring::ptx
