// Collects what a scenario needs from each source file, and compiles each file once.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "host/scenario/run/plan.hpp"

namespace ring {

class CompiledUnits {
 public:
  /// A unit of `compiled` with the same specification is reused instead of compiled.
  CompiledUnits(const Scenario& scenario, const BuildOptions& options,
                std::span<const Plan::Unit> compiled);

  const std::vector<Plan::Unit>& get_units() const { return units_; }
  const AnyHandler& get_handler(std::size_t kernel) const;
  const GlobalFunction& get_function(const LaunchStep& launch) const;
  TypeRef get_element_type(const BufferSpec& buffer) const;

 private:
  /// A unit, and a position in one of its lists.
  struct Position {
    std::size_t unit, index;
  };

  std::size_t get_or_add_unit(const std::filesystem::path& file, const SourceLine& where);
  void add_type(const Scenario& scenario, const BufferSpec& buffer);

  std::vector<SourceSpec> specs_;
  std::vector<Plan::Unit> units_;
  std::map<std::string, std::size_t> by_given_path_, by_real_path_;
  std::vector<Position> handlers_;
  std::map<std::pair<std::size_t, std::string>, std::size_t> functions_;
  std::map<std::string, Position> types_;
};

}  // namespace ring
