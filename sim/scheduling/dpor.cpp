// A depth-first search that runs one schedule of each equivalence class of commuting steps.
//
// This is dynamic partial-order reduction with source sets and sleep sets (Abdulla, Aronis, Jonsson
// and Sagonas, POPL 2014). A preemption bound may include one schedule of a class and exclude
// another. So under a bound there are no sleep sets, and a race is also reversed at the start of
// its first thread's slice, which needs no further preemption (Coons, Musuvathi and McKinley,
// OOPSLA 2013).
#include <algorithm>
#include <format>
#include <utility>

#include <ringsim/host/finding.hpp>
#include <ringsim/host/search.hpp>

#include "sim/scheduling/dependency_tracker.hpp"
#include "sim/scheduling/schedule.hpp"

namespace ring {
namespace sim {
namespace {

struct SleepSetEntry {
  ThreadId thread = kHost;
  Footprint next_step;
};

/// A scheduling point of the current run, with its explored and unexplored choices.
struct Node {
  struct Choice {
    unsigned option = 0, count = 0;
  };

  bool is_ready(ThreadId id) const { return std::ranges::binary_search(ready, id); }
  bool is_in_sleep_set(ThreadId id) const {
    return std::ranges::count(sleep_set, id, &SleepSetEntry::thread) != 0;
  }
  unsigned count_preemptions_after(ThreadId id) const {
    return preemptions + (running && id != running);
  }

  std::vector<ThreadId> ready;
  std::optional<ThreadId> running;  // switching away from it is a preemption
  unsigned preemptions = 0;         // before this point
  /// Every schedule from here that starts with one of these is equivalent to an explored one.
  std::vector<SleepSetEntry> sleep_set;
  std::vector<ThreadId> backtrack_set;

  ThreadId thread = kHost;
  std::vector<Choice> choices;  // at the choice points of its step
  Footprint footprint;          // of that step, over all explored options
};

}  // namespace

class SearchTree final : public Scheduler, public Observer {
 public:
  explicit SearchTree(std::optional<unsigned> bound) : bound_(bound) {}

  /// Selects the next schedule, if there is one.
  bool advance() {
    if (nodes_.empty()) {
      nodes_.push_back({.ready = {kHost}});
    } else if (!backtrack()) {
      return false;
    }
    first_new_ = nodes_.size() - 1;
    depth_ = choice_index_ = 0;
    is_exploring_ = true;
    dependencies_ = {};
    dependencies_.begin_step(kHost, nodes_[0].ready);
    return true;
  }

  TimeSlice pick(const SchedulingPoint& point) override {
    if (is_exploring_) is_exploring_ = descend(point);
    if (!is_exploring_) return pick_default_slice(point);
    dependencies_.begin_step(nodes_[depth_].thread, ready_);
    return *pick_thread_slice(nodes_[depth_].thread, point);
  }

  unsigned choose(const ChoicePoint& choice_point) override {
    if (!is_exploring_) return 0;
    if (choice_point.kind == ChoicePoint::Kind::warp_split) dependencies_.record_activemask();
    std::vector<Node::Choice>& choices = nodes_[depth_].choices;
    if (choice_index_ == choices.size()) choices.push_back({0, choice_point.option_count});
    require_same_run(choices[choice_index_].count == choice_point.option_count);
    return choices[choice_index_++].option;
  }

  unsigned get_target_runnable_thread_count() override {
    return 2 * ExhaustiveSearch::kMaxThreadCount;
  }

  void on_event(const Event& event, const Symbolizer& names) override {
    if (is_exploring_) dependencies_.record_event(event, names);
    if (other_observer) other_observer->on_event(event, names);
  }
  bool follows(ThreadId thread, std::uint64_t work) const override {
    return other_observer && other_observer->follows(thread, work);
  }
  bool on_finding(const Finding& finding) override {
    return !other_observer || other_observer->on_finding(finding);
  }

  std::shared_ptr<Observer> other_observer;
  bool has_pruned_schedules = false;  // by the preemption bound
  bool was_too_large = false;

 private:
  void require_same_run(bool is_same) const {
    if (!is_same)
      throw Error(std::format(
          "the same choices gave a different run at step {}, so the code depends on something "
          "outside the schedule and cannot be searched exhaustively",
          depth_));
  }

  /// Ends a step and descends to the next node. Returns false if the rest of the run is redundant.
  bool descend(const SchedulingPoint& point) {
    collect_ready_threads(point);
    if (depth_ == ExhaustiveSearch::kMaxStepCount ||
        std::max(ready_.size(), dependencies_.get_thread_count()) >
            ExhaustiveSearch::kMaxThreadCount) {
      was_too_large = true;
      return false;
    }
    const std::vector<std::size_t> races = dependencies_.end_step(ready_);
    if (depth_ >= first_new_) {
      nodes_[depth_].footprint.add(dependencies_.get_footprint());
      for (const std::size_t earlier : races) reverse_race(earlier);
    }
    choice_index_ = 0;
    if (++depth_ == nodes_.size()) return add_node(point);
    require_same_run(nodes_[depth_].ready == ready_);
    return true;
  }

  void collect_ready_threads(const SchedulingPoint& point) {
    ready_.clear();
    for (const ReadyBlock* block : point.ready) {
      for (unsigned index = block->next_from(0);;) {
        ready_.push_back(block->first + index);
        const unsigned next = block->next_from((index + 1) % ReadyBlock::kMaxThreadCount);
        if (next <= std::exchange(index, next)) break;
      }
    }
    std::ranges::sort(ready_);
  }

  bool add_node(const SchedulingPoint& point) {
    const Node& parent = nodes_.back();
    Node node{.ready = ready_, .preemptions = parent.count_preemptions_after(parent.thread)};
    if (point.thread_is_ready() && !point.yielding && !dependencies_.has_waited())
      node.running = point.thread;
    for (const SleepSetEntry& entry : parent.sleep_set)
      if (!bound_ && !entry.next_step.conflicts_with(dependencies_.get_footprint()))
        node.sleep_set.push_back(entry);

    node.thread = pick_default_slice(point).thread();
    if (node.is_in_sleep_set(node.thread)) {
      const auto candidate =
          std::ranges::find_if(ready_, [&](ThreadId id) { return !node.is_in_sleep_set(id); });
      if (candidate == ready_.end()) return false;
      node.thread = *candidate;
    }
    nodes_.push_back(std::move(node));
    return true;
  }

  /// Adds backtrack points that run the step that just ended before the one at `earlier`.
  void reverse_race(std::size_t earlier) {
    Node& node = nodes_[earlier];
    std::vector<ThreadId> starts = dependencies_.compute_initials(earlier);
    std::erase_if(starts, [&](ThreadId id) { return !node.is_ready(id); });
    if (starts.empty()) {
      for (const ThreadId id : node.ready) add_backtrack_point(node, id);
    } else if (!bound_ &&
               std::ranges::none_of(starts, [&](ThreadId id) { return is_covered(node, id); })) {
      add_backtrack_point(node, starts.back());
    }
    if (!bound_) return;

    std::size_t slice_start = earlier;
    while (nodes_[slice_start].running == node.thread) --slice_start;
    for (const std::size_t depth : {earlier, slice_start}) {
      const std::vector<ThreadId> causes = dependencies_.get_causes(depth);
      const auto first =
          std::ranges::find_if(causes, [&](ThreadId id) { return nodes_[depth].is_ready(id); });
      if (first != causes.end()) add_backtrack_point(nodes_[depth], *first);
    }
  }

  static bool is_covered(const Node& node, ThreadId id) {
    return id == node.thread || std::ranges::contains(node.backtrack_set, id) ||
           node.is_in_sleep_set(id);
  }

  void add_backtrack_point(Node& node, ThreadId id) {
    if (is_covered(node, id)) return;
    if (bound_ && node.count_preemptions_after(id) > *bound_) {
      has_pruned_schedules = true;
    } else {
      node.backtrack_set.push_back(id);
    }
  }

  bool backtrack() {
    // A failure ended the run, so the next steps of the other threads are unknown.
    if (Node& last = nodes_.back(); is_exploring_) {
      last.footprint.conflicts_with_all = true;
      for (const ThreadId id : last.ready) add_backtrack_point(last, id);
    }
    for (;; nodes_.pop_back()) {
      Node& node = nodes_.back();
      while (!node.choices.empty()) {
        if (++node.choices.back().option < node.choices.back().count) return true;
        node.choices.pop_back();
      }
      if (!node.backtrack_set.empty()) {
        node.sleep_set.push_back({node.thread, std::exchange(node.footprint, {})});
        node.thread = node.backtrack_set.back();
        node.backtrack_set.pop_back();
        return true;
      }
      if (nodes_.size() == 1) return false;
    }
  }

  std::optional<unsigned> bound_;
  std::vector<Node> nodes_;    // the first is the host's initial step, which is not picked
  std::size_t first_new_ = 0;  // the steps before it are as in the last run

  // The current run.
  bool is_exploring_ = false;
  std::size_t depth_ = 0;
  std::size_t choice_index_ = 0;
  std::vector<ThreadId> ready_;
  DependencyTracker dependencies_;
};

}  // namespace sim

ExhaustiveSearch::ExhaustiveSearch(std::optional<unsigned> preemptions)
    : tree_(std::make_shared<sim::SearchTree>(preemptions)) {}

bool ExhaustiveSearch::next(SimulatorOptions& options) {
  if (!options.checks)
    throw Error("an exhaustive search needs the checks, which cover the order of plain accesses");
  has_ended_ = has_ended_ || !tree_->advance();
  if (options.observer != tree_) tree_->other_observer = options.observer;
  options.scheduler = has_ended_ ? nullptr : tree_;
  options.observer = has_ended_ ? tree_->other_observer : tree_;
  return !has_ended_;
}

Coverage ExhaustiveSearch::coverage() const {
  if (tree_->was_too_large) return Coverage::too_large;
  if (!has_ended_) return Coverage::unfinished;
  return tree_->has_pruned_schedules ? Coverage::within_bound : Coverage::complete;
}

}  // namespace ring
