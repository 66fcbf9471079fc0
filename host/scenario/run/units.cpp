#include "host/scenario/run/units.hpp"

#include <algorithm>
#include <format>

#include "host/system/wording.hpp"

namespace ring {
namespace {

bool are_same_names(const std::vector<Named>& a, const std::vector<Named>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const Named& x, const Named& y) { return x.expression == y.expression; });
}

/// The queue capacity is a start option, and does not affect the code.
bool is_same_handler(const HandlerSpec& a, const HandlerSpec& b) {
  return a.function.expression == b.function.expression &&
         a.config.with_queue_capacity(b.config.queue_capacity) == b.config;
}

bool is_same_code(const SourceSpec& a, const SourceSpec& b) {
  return a.file == b.file && a.options.defines == b.options.defines &&
         a.options.include_dirs == b.options.include_dirs && are_same_names(a.kernels, b.kernels) &&
         are_same_names(a.types, b.types) &&
         std::equal(a.handlers.begin(), a.handlers.end(), b.handlers.begin(), b.handlers.end(),
                    is_same_handler);
}

}  // namespace

CompiledUnits::CompiledUnits(const Scenario& scenario, const BuildOptions& options,
                             std::span<const Plan::Unit> compiled) {
  for (const KernelSpec& kernel : scenario.kernels) {
    const std::size_t unit = get_or_add_unit(kernel.source, scenario.at(kernel.source_line));
    std::vector<HandlerSpec>& handlers = specs_[unit].handlers;
    handlers_.push_back({unit, handlers.size()});
    handlers.push_back({{kernel.handler, scenario.at(kernel.handler_line)}, kernel.config});
  }
  for (const Step& step : scenario.steps) {
    const auto* launch = std::get_if<LaunchStep>(&step.action);
    if (launch == nullptr) continue;
    const std::size_t unit = get_or_add_unit(launch->source, scenario.at(launch->source_line));
    std::vector<Named>& kernels = specs_[unit].kernels;
    if (functions_.try_emplace({unit, launch->kernel}, kernels.size()).second) {
      kernels.push_back({launch->kernel, scenario.at(step.line)});
    }
  }
  for (const BufferSpec& buffer : scenario.buffers) add_type(scenario, buffer);

  for (SourceSpec& spec : specs_) {
    spec.options = options;
    if (scenario.frontend != Frontend::automatic) spec.options.frontend = scenario.frontend;
    std::ranges::copy(scenario.defines, std::back_inserter(spec.options.defines));
    std::ranges::copy(scenario.include_dirs, std::back_inserter(spec.options.include_dirs));
    const auto reusable =
        std::find_if(compiled.begin(), compiled.end(),
                     [&](const Plan::Unit& unit) { return is_same_code(unit.spec, spec); });
    units_.push_back(reusable != compiled.end() ? *reusable : Plan::Unit{spec, Source(spec)});
  }
}

/// Two paths of one file must be one unit, or they would not share __device__ data.
std::size_t CompiledUnits::get_or_add_unit(const std::filesystem::path& file,
                                           const SourceLine& where) {
  const auto [cached, is_new] = by_given_path_.try_emplace(file);
  if (!is_new) return cached->second;
  std::error_code error;  // Source reports a missing file
  const std::filesystem::path real = std::filesystem::canonical(file, error);
  const auto [found, is_new_file] = by_real_path_.try_emplace(error ? file : real, specs_.size());
  if (is_new_file) specs_.push_back({.file = file, .where = where});
  return cached->second = found->second;
}

void CompiledUnits::add_type(const Scenario& scenario, const BufferSpec& buffer) {
  if (get_builtin_type(buffer.type) || types_.contains(buffer.type)) return;
  if (scenario.source.empty() && specs_.empty()) {
    throw Error(scenario.at(buffer.line),
                std::format("{} is none of i8 to i64, u8 to u64, f32 and f64, and there is no "
                            "source to define it",
                            quote(buffer.type)));
  }
  const std::size_t unit =
      scenario.source.empty() ? 0
                              : get_or_add_unit(scenario.source, scenario.at(scenario.source_line));
  types_[buffer.type] = {unit, specs_[unit].types.size()};
  specs_[unit].types.push_back({buffer.type, scenario.at(buffer.line)});
}

const AnyHandler& CompiledUnits::get_handler(std::size_t kernel) const {
  return units_[handlers_[kernel].unit].source.handlers()[handlers_[kernel].index];
}

const GlobalFunction& CompiledUnits::get_function(const LaunchStep& launch) const {
  const std::size_t unit = by_given_path_.at(launch.source);
  return units_[unit].source.kernels()[functions_.at({unit, launch.kernel})];
}

TypeRef CompiledUnits::get_element_type(const BufferSpec& buffer) const {
  const auto found = types_.find(buffer.type);
  if (found == types_.end()) return get_builtin_type(buffer.type);
  return units_[found->second.unit].source.types()[found->second.index];
}

}  // namespace ring
