#include "sim/scheduling/dependency_tracker.hpp"

#include <algorithm>
#include <functional>

namespace ring::sim {
namespace {

constexpr std::uintptr_t kWordBytes = 4;

void join(std::vector<std::uint32_t>& clock, const std::vector<std::uint32_t>& other) {
  if (clock.size() < other.size()) clock.resize(other.size());
  for (std::size_t i = 0; i < other.size(); ++i) clock[i] = std::max(clock[i], other[i]);
}

}  // namespace

bool Footprint::conflicts_with(const Footprint& other) const {
  const auto conflict = [](LocationAccess a, LocationAccess b) {
    return a.name == b.name && (a.writes || b.writes);
  };
  return conflicts_with_all || other.conflicts_with_all ||
         std::ranges::find_first_of(accesses, other.accesses, conflict) != accesses.end();
}

void Footprint::add(const Footprint& other) {
  conflicts_with_all |= other.conflicts_with_all;
  for (const LocationAccess& access : other.accesses)
    if (std::ranges::count(accesses, access) == 0) accesses.push_back(access);
}

std::size_t DependencyTracker::get_thread_index(ThreadId id) {
  const auto [entry, is_new] = indices_.try_emplace(id, threads_.size());
  if (is_new) threads_.push_back({id});
  return entry->second;
}

bool DependencyTracker::happens_before(std::size_t step, const Clock& clock) const {
  const std::size_t thread = steps_[step].thread;
  return thread < clock.size() && clock[thread] > step;
}

void DependencyTracker::begin_step(ThreadId thread, std::span<const ThreadId> ready) {
  running_ = get_thread_index(thread);
  threads_[running_].wait = Wait::nothing;
  ready_.assign(ready.begin(), ready.end());
  conflicting_.clear();
  // Launches, copies and frees by the host emit no event.
  footprint_ = {.conflicts_with_all = thread == kHost};
  wrote_ = false;
}

void DependencyTracker::record_event(const Event& event, const Symbolizer& names) {
  Thread& thread = threads_[running_];
  switch (event.kind) {
    case Event::Kind::start: {
      const ThreadPosition position = names.position(thread.id);
      thread.block = thread.id - position.thread;
      thread.launch = position.launch;
      break;
    }
    case Event::Kind::barrier: thread.wait = Wait::barrier; break;
    case Event::Kind::grid_barrier: thread.wait = Wait::grid_barrier; break;
    case Event::Kind::warp_operation:
      thread.wait = Wait::warp;
      record_warp_access();
      break;
    case Event::Kind::park: thread.wait = Wait::write; break;
    case Event::Kind::join: thread.wait = Wait::launch; break;
    case Event::Kind::load:
    case Event::Kind::store:
    case Event::Kind::update: record_memory_access(event, names); break;
    case Event::Kind::fence:
      if (event.order == abi::Order::seq_cst) record_access(fences_, true);
      break;
    case Event::Kind::end:
    case Event::Kind::sleep:
    case Event::Kind::release:
    case Event::Kind::read:
    case Event::Kind::write: break;
  }
}

void DependencyTracker::record_activemask() {
  const ThreadId warp = threads_[running_].id / kWarpSize;
  activemask_warps_[warp].name = warp + 2;
  record_warp_access();
}

void DependencyTracker::record_warp_access() {
  const auto found = activemask_warps_.find(threads_[running_].id / kWarpSize);
  if (found != activemask_warps_.end()) record_access(found->second, true);
}

void DependencyTracker::record_memory_access(const Event& event, const Symbolizer& names) {
  const bool writes = event.kind != Event::Kind::load;
  wrote_ |= writes;
  const auto address = reinterpret_cast<std::uintptr_t>(event.address);
  for (auto word = address / kWordBytes * kWordBytes; word < address + event.bytes;
       word += kWordBytes) {
    const auto [location, is_new] = words_.try_emplace(word);
    if (is_new)
      location->second.name =
          std::hash<std::string>{}(names.address_name(reinterpret_cast<const void*>(word)));
    record_access(location->second, writes);
  }
}

void DependencyTracker::record_access(Location& location, bool writes) {
  footprint_.accesses.push_back({location.name, writes});
  conflicting_.insert(conflicting_.end(), location.write.begin(), location.write.end());
  if (!writes) return location.reads.push_back(steps_.size());
  conflicting_.insert(conflicting_.end(), location.reads.begin(), location.reads.end());
  location.reads.clear();
  location.write = {steps_.size()};
}

std::vector<std::size_t> DependencyTracker::end_step(std::span<const ThreadId> ready) {
  const std::vector<std::size_t> released = collect_woken(ready);
  std::vector<std::size_t> races = order_after_conflicts();
  order_after_wakers(released);
  return races;
}

std::vector<std::size_t> DependencyTracker::collect_woken(std::span<const ThreadId> ready) {
  std::vector<ThreadId> ids;
  std::ranges::set_difference(ready, ready_, std::back_inserter(ids));
  const ThreadId running = threads_[running_].id;
  if (threads_[running_].wait != Wait::nothing && std::ranges::binary_search(ready, running))
    ids.push_back(running);

  std::vector<std::size_t> indices;
  for (const ThreadId id : ids) {
    const Wait wait = threads_[indices.emplace_back(get_thread_index(id))].wait;
    // Any other step could have started the block, or have been the last runnable one.
    if (wait == Wait::start || ((wait == Wait::nothing || wait == Wait::write) && !wrote_))
      footprint_.conflicts_with_all = true;
  }
  return indices;
}

std::vector<std::size_t> DependencyTracker::order_after_conflicts() {
  const std::size_t step = steps_.size();
  conflicting_.insert(conflicting_.end(), last_global_.begin(), last_global_.end());
  if (footprint_.conflicts_with_all) {
    for (std::size_t i = 0; i < threads_.size(); ++i)
      if (const Clock& clock = threads_[i].clock; i < clock.size() && clock[i] != 0)
        conflicting_.push_back(clock[i] - 1);
    last_global_ = {step};
  }

  Clock& clock = threads_[running_].clock;
  std::vector<std::size_t> races;
  std::ranges::sort(conflicting_, std::greater{});
  for (const std::size_t earlier : conflicting_) {
    if (earlier == step || happens_before(earlier, clock)) continue;
    races.push_back(earlier);
    join(clock, steps_[earlier].clock);
  }
  clock.resize(threads_.size());
  clock[running_] = step + 1;
  steps_.push_back({running_, clock});
  return races;
}

/// A thread's next step happens after all the steps that it waited for, in any order.
void DependencyTracker::order_after_wakers(std::span<const std::size_t> woken) {
  const Thread waker = threads_[running_];
  const auto after_all = [&](auto&& counts) {
    Clock clock = waker.clock;
    for (const Thread& thread : threads_)
      if (counts(thread)) join(clock, thread.clock);
    return clock;
  };
  const auto waited = [&](Wait wait) {
    return std::ranges::any_of(woken, [&](std::size_t i) { return threads_[i].wait == wait; });
  };

  Clock together = waker.clock;
  if (waited(Wait::grid_barrier) || waited(Wait::launch)) {
    together =
        after_all([&](const Thread& t) { return t.block != kHost && t.launch == waker.launch; });
  } else if (waited(Wait::barrier)) {
    together = after_all([&](const Thread& t) { return t.block == waker.block; });
  } else if (waker.wait == Wait::warp && !activemask_warps_.contains(waker.id / kWarpSize)) {
    for (const std::size_t i : woken)
      if (threads_[i].wait == Wait::warp) join(together, threads_[i].clock);
  }
  for (const std::size_t i : woken) {
    const Wait wait = threads_[i].wait;
    const bool alone = wait == Wait::start || wait == Wait::nothing || wait == Wait::write;
    join(threads_[i].clock, alone ? waker.clock : together);
  }
}

std::vector<ThreadId> DependencyTracker::compute_initials(std::size_t earlier) const {
  std::vector<std::size_t> firsts;  // each thread's, of the steps that need not follow `earlier`
  std::vector<bool> seen(threads_.size());
  std::vector<ThreadId> initials;
  for (std::size_t i = earlier + 1; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (seen[step.thread] || (i + 1 < steps_.size() && happens_before(earlier, step.clock)))
      continue;
    if (std::ranges::none_of(firsts,
                             [&](std::size_t first) { return happens_before(first, step.clock); }))
      initials.push_back(threads_[step.thread].id);
    seen[step.thread] = true;
    firsts.push_back(i);
  }
  return initials;
}

std::vector<ThreadId> DependencyTracker::get_causes(std::size_t earlier) const {
  std::vector<ThreadId> ids{threads_[running_].id};
  for (std::size_t i = earlier + 1; i < steps_.size(); ++i)
    if (steps_[i].thread != steps_[earlier].thread && happens_before(i, steps_.back().clock))
      ids.push_back(threads_[steps_[i].thread].id);
  return ids;
}

}  // namespace ring::sim
