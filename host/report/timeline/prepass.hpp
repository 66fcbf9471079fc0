// The first replay. It finds the length of the run, its blocks and the ticks of its findings, which
// determine what the second replay stores.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "host/report/timeline/timeline.hpp"

namespace ring {

class TimelinePrepass final : public sim::Observer {
 public:
  /// The maximum over all launches of a kernel.
  struct Kernel {
    std::string name;
    std::uint64_t block_count = 0;  // that started
    unsigned block_size = 0;
  };
  /// The event that best matches a finding's site.
  struct SiteMatch {
    Tick tick = 0;
    sim::ThreadPosition position;
    unsigned score = 0;
  };
  struct FindingMatch {
    Finding finding;
    std::vector<SiteMatch> site_matches;  // one for each site
    bool is_reported = false;             // the finding has occurred in this replay
  };

  /// `findings` are the known findings of the schedule.
  explicit TimelinePrepass(const std::vector<Finding>& findings);

  void on_event(const sim::Event& event, const sim::Symbolizer& symbolizer) override;
  bool follows(sim::ThreadId thread, std::uint64_t work) const override;
  bool on_finding(const Finding& finding) override;

  Tick get_end_tick() const { return last_.tick + 1; }
  const std::vector<Kernel>& get_kernels() const { return kernels_; }
  const std::vector<FindingMatch>& get_matches() const { return matches_; }

 private:
  void record_thread_start(const sim::ThreadPosition& position);

  struct {
    Tick tick = 0;
    sim::Event::Kind kind{};
  } last_;
  TickCounter tick_counter_;
  sim::ThreadId last_started_warp_ = 0;
  std::vector<Kernel> kernels_;
  std::vector<FindingMatch> matches_;
  std::vector<SiteMatch*> awaiting_event_;
  std::set<sim::ThreadId> site_threads_;
};

}  // namespace ring
