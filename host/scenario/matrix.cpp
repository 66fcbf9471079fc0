#include "host/scenario/matrix.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include <ringsim/host/finding.hpp>

#include "host/scenario/limits.hpp"
#include "host/scenario/yaml.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

/// Whether substitution changes `value`. Other subtrees stay shared between their aliases.
bool contains_reference(const Value& value) {
  return !find_reference(value.text()).empty() ||
         std::ranges::any_of(value.items(), contains_reference);
}

}  // namespace

Matrix::Matrix(std::filesystem::path file, const Value& root, std::span<const std::string> settings)
    : file_(std::move(file)) {
  const Value* member = root.find("matrix");
  const Value matrix = member != nullptr ? *member : Value();
  if (!matrix.is_null() && !matrix.is_map()) {
    throw Error({file_, matrix.line()},
                std::format("'matrix' takes a map of 'NAME: [values]', not {}", matrix.describe()));
  }
  for (const Value& entry : matrix.items()) {
    const auto throw_error = [&](std::string_view cause) {
      throw Error({file_, entry.line()},
                  std::format("the matrix parameter {} {}", quote(entry.key()), cause));
    };
    const std::string reference = "${" + entry.key() + '}';
    if (find_reference(reference) != reference)
      throw_error("may contain only letters, digits and underscores");
    const std::span<const Value> values = entry.is_list() ? entry.items() : std::span(&entry, 1);
    if (values.empty() || std::ranges::any_of(values, &Value::is_absent))
      throw_error("needs a list of one or more values");
    if (contains_reference(entry)) throw_error("may not refer to a parameter");
    parameters_.push_back({entry.key(), {values.begin(), values.end()}, entry.line()});
  }
  for (const std::string& setting : settings) apply_setting(setting);

  for (std::size_t combination_count = 1; const Parameter& parameter : parameters_) {
    combination_count *= parameter.values.size();
    if (combination_count <= limits::kMatrixCombinations) continue;
    throw Error({file_, parameter.line},
                std::format("with {}, the matrix has {} combinations, and the limit is {}",
                            quote(parameter.name), combination_count, limits::kMatrixCombinations));
  }
}

void Matrix::apply_setting(const std::string& setting) {
  const auto make_error = [&](const std::string& cause) {
    return Error({file_}, std::format("--set {}: {}", quote(setting), cause));
  };
  const std::size_t separator = setting.find('=');
  if (separator == std::string::npos) throw make_error("expected NAME=VALUE");
  const std::string name = setting.substr(0, separator);
  const auto parameter = std::ranges::find(parameters_, name, &Parameter::name);
  if (parameter == parameters_.end()) {
    throw make_error(std::format("the matrix has no parameter {}{}", quote(name),
                                 format_suggestion(name, get_names())));
  }
  try {
    parameter->values = {parse_yaml(setting.substr(separator + 1), {}, parameter->line)};
  } catch (const Error& error) {
    throw make_error(error.cause());
  }
  if (parameter->values[0].is_absent()) throw make_error("the value is empty");
}

std::vector<std::string> Matrix::get_names() const {
  return parameters_ | std::views::transform(&Parameter::name) | std::ranges::to<std::vector>();
}

std::vector<std::vector<std::string>> Matrix::list_combinations() const {
  std::vector<std::vector<std::string>> combinations(1);
  for (const Parameter& parameter : parameters_) {
    for (const auto& prefix : std::exchange(combinations, {})) {
      for (const Value& value : parameter.values) {
        combinations.emplace_back(prefix).push_back(parameter.name + '=' + format_flow_yaml(value));
      }
    }
  }
  return combinations;
}

Value Matrix::expand(const Value& root) const {
  for (const auto& [name, values, line] : parameters_) {
    if (values.size() == 1) continue;
    throw Error({file_, line}, std::format("the matrix parameter {} has {} values, and this "
                                           "command needs one: pass --set {}=VALUE",
                                           quote(name), values.size(), name));
  }
  return parameters_.empty() ? root : substitute(root);
}

Value Matrix::substitute(const Value& value) const {
  if (!contains_reference(value)) return value;
  if (value.is_scalar()) return substitute_in_scalar(value).with_key(value.key(), value.line());
  std::vector<Value> items;
  items.reserve(value.items().size());
  for (const Value& item : value.items()) items.push_back(substitute(item));
  return (value.is_map() ? Value::map : Value::list)(std::move(items), value.line())
      .with_key(value.key());
}

Value Matrix::substitute_in_scalar(const Value& scalar) const {
  std::string text;
  std::string_view rest = scalar.text();
  for (std::string_view reference; !(reference = find_reference(rest)).empty();) {
    const Value& value = get_value(reference.substr(2, reference.size() - 3), scalar.line());
    if (reference.size() == scalar.text().size()) return value;
    if (!value.is_scalar()) {
      throw Error({file_, scalar.line()},
                  std::format("{} is {}, so it cannot be part of {}", reference, value.describe(),
                              scalar.describe()));
    }
    text.append(rest.data(), reference.data()).append(value.text());
    rest.remove_prefix(reference.data() + reference.size() - rest.data());
    if (text.size() > scalar.text().size() + limits::kSubstitutedBytes) {
      throw Error({file_, scalar.line()},
                  std::format("substitution adds more than the limit of {} bytes to {}",
                              limits::kSubstitutedBytes, scalar.describe()));
    }
  }
  return Value::scalar(text.append(rest));
}

const Value& Matrix::get_value(std::string_view name, unsigned line) const {
  const auto parameter = std::ranges::find(parameters_, name, &Parameter::name);
  if (parameter != parameters_.end()) return parameter->values.front();
  throw Error({file_, line}, std::format("the matrix has no parameter {}{}", quote(name),
                                         format_suggestion(name, get_names())));
}

}  // namespace ring
