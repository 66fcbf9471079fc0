// The strategies by name, and the default, which selects one by the seed. A new strategy is a file
// in this directory and in sim/meson.build, a factory in strategy.hpp, and a row in kStrategies.
// The default runs it only if it is also in kMix.
#include <format>

#include <ringsim/host/finding.hpp>
#include <ringsim/host/search.hpp>

#include "host/system/text.hpp"
#include "sim/scheduling/strategy.hpp"

namespace ring {
namespace {

using StrategyFactory = std::unique_ptr<sim::Scheduler> (*)(std::uint64_t seed);

template <sim::Victim kVictim>
std::unique_ptr<sim::Scheduler> make_starve_for(std::uint64_t seed) {
  return sim::make_starve(seed, kVictim);
}

constexpr std::pair<std::string_view, StrategyFactory> kStrategies[] = {
    {"mix", sim::make_default_scheduler},
    {"random", sim::make_random},
    {"pct", sim::make_pct},
    {"stall", sim::make_stall},
    {"lockstep", sim::make_lockstep},
    {"starve-warp", make_starve_for<sim::Victim::warp>},
    {"starve-block", make_starve_for<sim::Victim::block>},
    {"starve-host", make_starve_for<sim::Victim::host>},
    {"stale", sim::make_stale},
};

/// Dissimilar strategies come first, for runs that get few schedules. The length is prime, so that
/// every shard runs all of them.
constexpr StrategyFactory kMix[] = {
    sim::make_random,   sim::make_stall, sim::make_lockstep, sim::make_pct,
    sim::make_lockstep, sim::make_stale, sim::make_stall,    make_starve_for<sim::Victim::block>,
    sim::make_lockstep, sim::make_stall, sim::make_lockstep, make_starve_for<sim::Victim::host>,
    sim::make_lockstep, sim::make_stall, sim::make_lockstep, make_starve_for<sim::Victim::warp>,
    sim::make_lockstep, sim::make_stall, sim::make_pct,
};

}  // namespace

std::unique_ptr<sim::Scheduler> sim::make_default_scheduler(std::uint64_t seed) {
  return seed == 0 ? make_reverse_order(seed) : kMix[seed % std::size(kMix)](seed);
}

std::vector<std::string> get_strategy_names() {
  std::vector<std::string> names;
  for (const auto& [name, make] : kStrategies) names.emplace_back(name);
  return names;
}

std::shared_ptr<sim::Scheduler> strategy(std::string_view name, std::uint64_t seed) {
  for (const auto& [known, make] : kStrategies)
    if (known == name) return make(seed);
  throw Error(std::format("unknown strategy '{}'; the strategies are {}", name,
                          join(get_strategy_names(), ", ")));
}

}  // namespace ring
