// The schedule is replayed twice: once to select the events, and once to symbolize the selected
// ones, which is possible only during the run.
#include "host/report/counterexample.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "host/system/text.hpp"

namespace ring {
namespace {

using sim::Deviation;
using sim::Event;
using sim::ThreadId;

constexpr std::size_t kMaxCounterexampleSteps = 20;

class CallbackObserver final : public sim::Observer {
 public:
  using Callback = std::function<void(std::size_t index, const Event&, const sim::Symbolizer&)>;

  explicit CallbackObserver(Callback callback) : callback_(std::move(callback)) {}
  void on_event(const Event& event, const sim::Symbolizer& symbolizer) override {
    callback_(event_count_++, event, symbolizer);
  }

 private:
  Callback callback_;
  std::size_t event_count_ = 0;
};

bool is_write(const Event& event) {
  return event.kind == Event::Kind::store || event.kind == Event::Kind::update;
}
bool is_access(const Event& event) { return is_write(event) || event.kind == Event::Kind::load; }

bool is_reportable(const Event& event) {
  using enum Event::Kind;
  return event.kind != fence && event.kind != end && event.kind != release;
}

struct TraceEvent : Event {
  bool is_user_code = false;  // not the host or the ring loop
};

/// An event that is part of the counterexample.
struct TraceStep {
  bool is_key = false;
  bool resumes = false;  // its thread was preempted before it
  bool is_preempted_after = false;
  bool splits_warp = false;
  bool is_delayed = false;          // a write that takes effect after later ones of its thread
  std::uint64_t omitted_count = 0;  // truncated steps that precede it
};
using TraceSlice = std::map<std::size_t, TraceStep>;  // by event index

/// Slices a trace. Key events are those on both sides of each preemption, stale reads, reordered
/// writes, and the last access of each thread of the finding. Their threads are the relevant
/// threads. The slice adds the relevant threads' accesses to memory that they share, and other
/// threads' writes to the addresses of key events. Accesses of the ring loop are included only as
/// key events.
class TraceSlicer {
 public:
  TraceSlicer(const std::vector<TraceEvent>& events, const sim::Schedule& schedule,
              const Finding& finding)
      : events_(events) {
    for (std::size_t i = 0; i < events.size(); ++i) {
      if (is_reportable(events[i])) events_by_thread_[events[i].thread].push_back(i);
      if (events[i].staleness == 0) continue;
      add_key_event(i);
      if (is_write(events[i])) add_delayed_write(i);
    }
    for (const Deviation& deviation : schedule.deviations) add_deviation(deviation);
    for (const Site& site : finding.sites) {
      const std::vector<std::size_t>& thread_events = events_by_thread_[site.thread.id];
      const auto last = std::find_if(
          thread_events.rbegin(), thread_events.rend(),
          [&](std::size_t i) { return is_access(events[i]) && events[i].is_user_code; });
      if ((site.thread.id != sim::kHost || !site.stack.empty()) && last != thread_events.rend())
        add_key_event(*last);
    }
  }

  TraceSlice compute_slice() && {
    std::map<const void*, std::set<ThreadId>> threads_by_address;
    for (const Event& event : events_)
      if (is_access(event) && relevant_threads_.contains(event.thread))
        threads_by_address[event.address].insert(event.thread);
    for (std::size_t i = 0; i < events_.size(); ++i) {
      const Event& event = events_[i];
      if (!is_access(event) || !events_[i].is_user_code || is_repeated_poll(i)) continue;
      const bool is_key_address = key_addresses_.contains(event.address);
      if (relevant_threads_.contains(event.thread)
              ? is_key_address || threads_by_address[event.address].size() > 1
              : is_key_address && is_write(event))
        slice_.try_emplace(i);
    }
    for (std::size_t context_count = kMaxCounterexampleSteps;
         slice_.size() > kMaxCounterexampleSteps && context_count-- > 0;)
      truncate_slice(context_count);
    return std::move(slice_);
  }

 private:
  TraceStep& add_key_event(std::size_t index) {
    relevant_threads_.insert(events_[index].thread);
    if (is_access(events_[index])) key_addresses_.insert(events_[index].address);
    slice_[index].is_key = true;
    return slice_[index];
  }

  /// Adds the oldest write that takes effect after the one at `index`, though it executed earlier.
  void add_delayed_write(std::size_t index) {
    const Event& write = events_[index];
    for (unsigned remaining = write.staleness; index-- > 0;) {
      if (!is_write(events_[index]) || events_[index].address != write.address) continue;
      if (--remaining != 0) continue;
      add_key_event(index).is_delayed = true;
      return;
    }
  }

  void add_deviation(const Deviation& deviation) {
    if (deviation.is_switch()) relevant_threads_.insert(deviation.choice);
    const std::vector<std::size_t>& thread_events = events_by_thread_[deviation.thread_step.thread];
    const auto next = std::ranges::lower_bound(thread_events, deviation.step, {},
                                               [&](std::size_t i) { return events_[i].step; });
    if (deviation.kind == Deviation::Kind::warp_split) {
      const auto call = std::find_if(next, thread_events.end(), [&](std::size_t i) {
        return events_[i].kind == Event::Kind::warp_operation;
      });
      if (call != thread_events.end()) add_key_event(*call).splits_warp = true;
    } else if (deviation.kind == Deviation::Kind::preemption) {
      if (next != thread_events.begin()) add_key_event(*(next - 1)).is_preempted_after = true;
      if (next != thread_events.end()) add_key_event(*next).resumes = true;
    }
  }

  bool is_repeated_poll(std::size_t index) const {
    const Event& event = events_[index];
    const std::vector<std::size_t>& thread_events = events_by_thread_.at(event.thread);
    const auto position = std::ranges::lower_bound(thread_events, index);
    if (event.kind != Event::Kind::load || position == thread_events.begin()) return false;
    const Event& previous = events_[*(position - 1)];
    return !is_write(previous) && previous.address == event.address &&
           (previous.value == event.value || previous.kind == Event::Kind::park);
  }

  /// Keeps only `context_count` steps before each key event and before the end.
  void truncate_slice(std::size_t context_count) {
    std::size_t distance_to_key = 0;
    TraceStep* next_step = nullptr;
    for (auto step = slice_.end(); step != slice_.begin();) {
      distance_to_key = (--step)->second.is_key ? 0 : distance_to_key + 1;
      if (distance_to_key <= context_count || !next_step) {
        next_step = &step->second;
      } else {
        next_step->omitted_count += step->second.omitted_count + 1;
        step = slice_.erase(step);
      }
    }
  }

  const std::vector<TraceEvent>& events_;
  std::map<ThreadId, std::vector<std::size_t>> events_by_thread_;
  std::set<ThreadId> relevant_threads_;
  std::set<const void*> key_addresses_;
  TraceSlice slice_;
};

std::string describe_event(const Event& event, const sim::Symbolizer& symbolizer) {
  const auto format_address = [&] { return symbolizer.address_name(event.address); };
  const auto format_accessed_value = [&] { return symbolizer.format_accessed_value(event); };
  switch (event.kind) {
    case Event::Kind::load:
      if (event.staleness == 0)
        return std::format("reads {} from {}", format_accessed_value(), format_address());
      return std::format("reads a stale {} from {}, {} behind", format_accessed_value(),
                         format_address(), format_count(event.staleness, "write"));
    case Event::Kind::store:
      return std::format("writes {} to {}", format_accessed_value(), format_address());
    case Event::Kind::update:
      return std::format("updates {} to {}", format_address(), format_accessed_value());
    case Event::Kind::start: return "starts";
    case Event::Kind::barrier: return "reaches a barrier";
    case Event::Kind::grid_barrier: return "reaches a grid barrier";
    case Event::Kind::warp_operation: return "reaches a warp operation";
    case Event::Kind::sleep: return "sleeps";
    case Event::Kind::park: return std::format("waits for {} to change", format_address());
    case Event::Kind::join: return "waits for a launch to end";
    default: return "continues";
  }
}

Counterexample::Step describe_step(const Event& event, const TraceStep& step,
                                   const sim::Symbolizer& symbolizer) {
  return {std::format(
              "{} {}{}{}{}{}{}", symbolizer.thread_name(event.thread),
              step.resumes ? "resumes and " : "", describe_event(event, symbolizer),
              step.is_delayed ? ", which takes effect late" : "",
              is_write(event) && event.staleness != 0 ? ", before the late write takes effect" : "",
              step.splits_warp ? ", where its warp splits" : "",
              step.is_preempted_after ? ", and is preempted" : ""),
          event.site == 0 ? SourceLine{} : symbolizer.line(event.thread, event.site),
          step.omitted_count};
}

Counterexample::Step describe_finding(const Finding& finding) {
  std::string text = std::format("{} {}", name_of(finding.kind), finding.subject);
  if (finding.sites.empty()) return {text};
  const Site& site = finding.sites.back();
  return {site.thread.kind == Site::Thread::Kind::none
              ? text
              : std::format("{}: {}", to_text(site.thread), text),
          site.where};
}

}  // namespace

Counterexample build_counterexample(const sim::Schedule& schedule, const Finding& finding,
                                    const ReplayFunction& replay) {
  std::vector<TraceEvent> events;
  std::map<std::pair<ThreadId, sim::CodeSite>, bool> is_user_code;
  replay(std::make_shared<CallbackObserver>([&](std::size_t, const Event& event,
                                                const sim::Symbolizer& symbolizer) {
    const auto [site, is_new] = is_user_code.try_emplace({event.thread, event.site});
    if (is_new && event.site != 0)
      site->second = get_ring_header_name(symbolizer.line(event.thread, event.site).file).empty();
    events.push_back({event, site->second});
  }));
  const TraceSlice slice = TraceSlicer(events, schedule, finding).compute_slice();

  Counterexample counterexample{.preemption_count = schedule.count(Deviation::Kind::preemption),
                                .stale_read_count = schedule.count(Deviation::Kind::staleness)};
  counterexample.other_choice_count = schedule.deviations.size() - counterexample.preemption_count -
                                      counterexample.stale_read_count;
  Counterexample::Step last = describe_finding(finding);
  replay(std::make_shared<CallbackObserver>(
      [&](std::size_t index, const Event& event, const sim::Symbolizer& symbolizer) {
        const auto step = slice.find(index);
        if (step == slice.end()) return;
        if (counterexample.steps.size() < kMaxCounterexampleSteps) {
          counterexample.steps.push_back(describe_step(event, step->second, symbolizer));
        } else {
          last.omitted_count += step->second.omitted_count + 1;
        }
      }));
  counterexample.steps.push_back(std::move(last));
  return counterexample;
}

}  // namespace ring
