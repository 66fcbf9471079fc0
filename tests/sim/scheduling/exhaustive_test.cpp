#include <gmock/gmock.h>

#include <functional>
#include <set>

#include <ringsim/host/observer.hpp>
#include <ringsim/host/scheduler.hpp>
#include "sim/scheduling/random_generator.hpp"
#include "tests/cases/litmus/litmus.hpp"
#include "tests/sim/scheduling/kernels.hpp"
#include "tests/support/support.hpp"

namespace ring::test {
namespace {

using Program = std::function<Words(const SimulatorOptions&)>;

struct Search {
  std::set<Words> results;
  unsigned schedules = 0;
  Coverage coverage{};
};

Search search_exhaustively(const Program& program,
                           std::optional<unsigned> preemptions = std::nullopt,
                           SimulatorOptions options = {}) {
  ExhaustiveSearch search(preemptions);
  Search found;
  for (; search.next(options) && found.schedules < 50'000; ++found.schedules)
    found.results.insert(program(options));
  found.coverage = search.coverage();
  return found;
}

Program make_launch(const std::string& kernel, LaunchShape shape, const Words& words = {}) {
  return [=](const SimulatorOptions& options) { return run_kernel(kernel, shape, options, words); };
}

/// Enumerates every sequence of choices, with no reduction.
class BruteForce final : public sim::Scheduler, public sim::Observer {
 public:
  static std::set<Words> collect_results(const Program& program, unsigned preemptions) {
    const auto scheduler = std::make_shared<BruteForce>();
    std::set<Words> results;
    do {
      scheduler->position_ = 0;
      scheduler->remaining_preemptions_ = preemptions;
      results.insert(program({.scheduler = scheduler, .observer = scheduler}));
    } while (scheduler->advance());
    return results;
  }

  sim::TimeSlice pick(const sim::SchedulingPoint& point) override {
    const bool is_free = std::exchange(has_synchronized_, false);
    const auto is_preemption = [&](sim::ThreadId next) { return !is_free && point.preempts(next); };
    std::vector<sim::TimeSlice> slices;
    for (const sim::ReadyBlock* block : point.ready)
      for (unsigned index = 0; index < 2; ++index)
        if (block->is_ready(index) &&
            (remaining_preemptions_ > 0 || !is_preemption(block->first + index)))
          slices.push_back({block, index});
    const sim::TimeSlice slice = slices[get_next_choice(slices.size())];
    remaining_preemptions_ -= is_preemption(slice.thread());
    return slice;
  }
  unsigned choose(const sim::ChoicePoint& choice_point) override {
    return get_next_choice(choice_point.option_count);
  }
  void on_event(const sim::Event& event, const sim::Symbolizer&) override {
    has_synchronized_ |=
        event.kind == sim::Event::Kind::barrier || event.kind == sim::Event::Kind::warp_operation;
  }

 private:
  unsigned get_next_choice(unsigned option_count) {
    if (position_ == choices_.size()) choices_.emplace_back(0, option_count);
    return choices_[position_++].first;
  }
  bool advance() {
    while (!choices_.empty() && ++choices_.back().first == choices_.back().second)
      choices_.pop_back();
    return !choices_.empty();
  }

  std::vector<std::pair<unsigned, unsigned>> choices_;
  std::size_t position_ = 0;
  unsigned remaining_preemptions_ = 0;
  bool has_synchronized_ = false;
};

/// For `interpret`: random instructions distributed over the threads, and an optional barrier.
Program make_random_program(std::uint64_t seed, LaunchShape shape, unsigned instructions) {
  sim::SplitMix64 rng(seed);
  const unsigned threads = shape.grid.x * shape.block.x;
  Words words(8 + 3 * threads);
  words[6] = rng.draw_uniform(2);
  words[7] = shape.block.x == 1 ? 3 : 1 + rng.draw_uniform(3);
  while (instructions > 0) {
    unsigned& slot = words[8 + rng.draw_uniform(3 * threads)];
    instructions -= slot == 0;
    slot = 2 + rng.draw_uniform(14);
  }
  return make_launch("interpret", shape, words);
}

TEST(ExhaustiveSearch, GivesExactlyTheOutcomesOfEachLitmusTest) {
  for (const LitmusCase& test : litmus_cases()) {
    ExhaustiveSearch search;
    Outcomes observed;
    for (SimulatorOptions options; search.next(options);)
      observed.insert(run_litmus(test, options));
    EXPECT_EQ(observed, test.outcomes) << test.name;
    EXPECT_EQ(search.coverage(), Coverage::complete) << test.name;
  }
}

TEST(ExhaustiveSearch, MatchesBruteForceOnRandomPrograms) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const Program program =
        make_random_program(seed, seed % 2 ? LaunchShape{3, 1} : LaunchShape{1, 2}, 5);
    const Search search = search_exhaustively(program);
    EXPECT_EQ(search.results, BruteForce::collect_results(program, 100)) << seed;
    EXPECT_EQ(search.coverage, Coverage::complete) << seed;
  }
}

TEST(ExhaustiveSearch, MatchesBruteForceWithinAPreemptionBound) {
  for (unsigned seed = 0; seed < 48; ++seed) {
    const bool has_barriers = seed % 2 == 0;
    const unsigned bound = seed / 2 % (has_barriers ? 2 : 3);
    const Program program = make_random_program(
        seed, has_barriers ? LaunchShape{2, 2} : LaunchShape{3, 1}, has_barriers ? 5 : 7);
    EXPECT_EQ(search_exhaustively(program, bound).results,
              BruteForce::collect_results(program, bound))
        << seed;
  }
}

TEST(ExhaustiveSearch, CoversWholeWarpsAtBarriersAndASpinLock) {
  const Search search = search_exhaustively(make_launch("queue_for_a_lock", {2, 32}));
  EXPECT_EQ(search.coverage, Coverage::complete);
  EXPECT_EQ(search.results.size(), 2U);
  EXPECT_LT(search.schedules, 1000U);
}

TEST(ExhaustiveSearch, EnumeratesEveryPartitionOfAWarp) {
  const Search search = search_exhaustively(make_launch("active_lanes", {1, 4}));
  EXPECT_EQ(search.coverage, Coverage::complete);
  EXPECT_EQ(search.results.size(), 15U);  // the partitions of four lanes
}

TEST(ExhaustiveSearch, RunsEachOrderOfConflictingStepsOnce) {
  const Search search = search_exhaustively(make_launch("take_a_ticket", {4, 1}));
  EXPECT_EQ(search.results.size(), 24U);
  EXPECT_EQ(search.schedules, 24U);
}

TEST(ExhaustiveSearch, StartsTheNextBlockAfterAnyBlockExits) {
  const Search search = search_exhaustively(make_launch("take_a_ticket", {4, 1}), std::nullopt,
                                            {.limits = {.resident_blocks = 2}});
  EXPECT_EQ(search.coverage, Coverage::complete);
  EXPECT_EQ(search.results.size(), 8U);  // three choices between two blocks
}

TEST(ExhaustiveSearch, ReportsIncompleteCoverage) {
  EXPECT_EQ(
      search_exhaustively(make_launch("mix_atomics", {2, 1}, {0, 0, 0, 0, 0, 0, 0, 1}), 0).coverage,
      Coverage::within_bound);
  EXPECT_EQ(search_exhaustively(make_launch("interpret", {1, 1})).coverage, Coverage::complete);
  EXPECT_EQ(
      search_exhaustively(make_launch("mix_atomics", {1, 1}, {0, 0, 0, 0, 0, 0, 0, 5000})).coverage,
      Coverage::too_large);
  EXPECT_EQ(search_exhaustively(make_launch("mix_atomics", {2, 1024})).coverage,
            Coverage::too_large);
}

TEST(ExhaustiveSearch, RejectsANondeterministicProgram) {
  unsigned blocks = 2;
  const Program growing = [&](const SimulatorOptions& options) {
    return run_kernel("take_a_ticket", {blocks++, 1}, options);
  };
  EXPECT_THAT(capture_error([&] { search_exhaustively(growing); }).what(),
              testing::HasSubstr("outside the schedule"));
}

}  // namespace
}  // namespace ring::test
