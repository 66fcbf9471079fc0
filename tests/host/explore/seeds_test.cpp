// The work budget and the deadline, on a workload that simulates nothing.
#include <gmock/gmock.h>

#include "host/explore/explorer.hpp"
#include "host/report/format.hpp"

namespace ring {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class FixedCostWorkload final : public Workload {
 public:
  explicit FixedCostWorkload(std::uint64_t work, bool is_schedule_independent = false)
      : statistics_{.work = work, .is_schedule_independent = is_schedule_independent} {}

  std::string get_name() const override { return "fixed"; }
  RunOutcome run(const RunOptions&) const override { return {.statistics = statistics_}; }

 private:
  RunStatistics statistics_;
};

constexpr std::uint64_t kBudget = ScheduleBudget().max_work;

TEST(WorkBudget, RunsAtLeastTwentySchedulesAndAppearsInTheVerdict) {
  for (const unsigned jobs : {1, 3}) {
    const Report report = explore(FixedCostWorkload(2 * kBudget), {.jobs = jobs}).report;
    EXPECT_THAT(format_text(report, {}), HasSubstr("fixed: pass, 20 schedules (work budget"));
  }
  EXPECT_EQ(explore(FixedCostWorkload(kBudget / 50), {}).report.schedule_count, 50);
}

TEST(WorkBudget, DoesNotApplyToASmallWorkloadOrAnExplicitCount) {
  const Report small = explore(FixedCostWorkload(1, true), {}).report;
  EXPECT_EQ(format_text(small, {}), "fixed: pass, 200 schedules\n");
  const Report counted = explore(FixedCostWorkload(kBudget, true), {.schedules = 30}).report;
  EXPECT_EQ(format_text(counted, {}), "fixed: pass, 30 schedules\n");
}

TEST(WorkBudget, StopsAtOnceIfTheResultIsScheduleIndependent) {
  const Report report = explore(FixedCostWorkload(kBudget / 50, true), {}).report;
  EXPECT_EQ(report.schedule_count, 1);
  EXPECT_EQ(report.early_stop, EarlyStop::schedule_independent);
}

TEST(Deadline, IsInconclusiveOnlyBeforeTheMinimumScheduleCount) {
  const auto explore_for = [](std::chrono::milliseconds timeout) {
    return explore(FixedCostWorkload(1), {.schedules = std::uint64_t{1} << 60,
                                          .deadline = std::chrono::steady_clock::now() + timeout})
        .report;
  };
  const Report expired = explore_for(0ms), completed = explore_for(300ms);
  EXPECT_EQ(expired.verdict, Verdict::inconclusive);
  EXPECT_THAT(expired.notes.at(0), HasSubstr("Timed out after 0 of "));
  EXPECT_EQ(completed.verdict, Verdict::pass);
  EXPECT_EQ(completed.early_stop, EarlyStop::timeout);
}

}  // namespace
}  // namespace ring
