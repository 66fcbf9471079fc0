#include "sim/memory_model/write_reordering.hpp"

#include <algorithm>

#include "sim/fiber/invariant.hpp"

namespace ring::sim {
namespace {

/// When a block has more incomplete writes, the oldest completes, as in a full store buffer.
constexpr std::size_t kMaxIncompleteWrites = 32;

std::size_t get_scope_index(Scope scope) { return static_cast<std::size_t>(scope) - 1; }

}  // namespace

void WriteReordering::record_write(const StrongAccess& access, const WriteOperation& operation,
                                   const Write& write) {
  const Actor& actor = access.actor;
  get_state(write.serial) = {
      .operation = operation,
      .overtaken_by = kNever,
      .completed_at = {kNever, kNever, kNever},
      .acquired_scope = is_acquire(access.mode.order) ? access.mode.scope : Scope::thread,
      .is_mapped = access.region->kind == Region::Kind::mapped,
      .is_pinned = !access.mode.is_result_optional,
      .was_displaced = false};
  if (is_host_thread(actor.id)) return;  // x86-64 keeps the host's stores in order
  mark_overtaken_writes(actor, write);
  actor.thread->last_write = actor.thread->last_update = write.serial;

  std::vector<std::uint64_t>& incomplete = actor.block->incomplete_writes;
  if (incomplete.size() == kMaxIncompleteWrites) {
    if (history_.find(incomplete.front())) {
      WriteState& oldest = get_state(incomplete.front());
      complete_write(oldest, Scope::system);
      oldest.acquired_scope = Scope::system;
    }
    incomplete.erase(incomplete.begin());
  }
  incomplete.push_back(write.serial);
}

void WriteReordering::mark_overtaken_writes(const Actor& actor, const Write& write) {
  const auto mark_write = [&](const Write& earlier) {
    std::uint64_t& overtaken_by = get_state(earlier.serial).overtaken_by;
    if (overtaken_by == kNever && earlier.address != write.address &&
        causality_.happens_before(earlier.epoch, actor))
      overtaken_by = write.serial;
  };
  // Thread records are reused, so last_write may be another thread's.
  const Write* own = history_.find(actor.thread->last_write);
  if (own && own->epoch.thread == actor.id) mark_write(*own);

  const LogicalTime last_synchronization =
      std::max(actor.block->barrier, actor.block->last_release);
  for (const std::uint64_t serial : actor.block->incomplete_writes) {
    const Write* earlier = history_.find(serial);
    if (!earlier) continue;
    if (earlier->epoch.time >= last_synchronization) break;
    mark_write(*earlier);
  }
}

void WriteReordering::record_dependency(const Actor& actor, const Write& write) {
  if (write.epoch.thread != actor.id) actor.block->dependencies.add({write.serial, write.address});
}

void WriteReordering::complete_write(WriteState& state, Scope scope) const {
  if (scope == Scope::device && !state.is_mapped) scope = Scope::system;
  for (std::size_t i = 0; i <= get_scope_index(scope); ++i)
    state.completed_at[i] = std::min(state.completed_at[i], history_.get_next_serial() - 1);
}

void WriteReordering::complete_writes(const Actor& actor, Order order, Scope scope) {
  if (scope == Scope::thread) return;
  std::erase_if(actor.block->incomplete_writes, [&](std::uint64_t serial) {
    const Write* write = history_.find(serial);
    if (!write) return true;
    if (!causality_.happens_before(write->epoch, actor)) return false;
    WriteState& state = get_state(serial);
    if (is_acquire(order) && write->epoch.thread == actor.id)
      state.acquired_scope = std::max(state.acquired_scope, scope);
    if (is_release(order)) complete_write(state, scope);
    if (state.completed_at.back() == kNever) return false;
    state.acquired_scope = Scope::system;  // later fences will not find it
    return true;
  });
}

unsigned WriteReordering::collect_positions(const StrongAccess& access,
                                            const WriteOperation& operation, Write& latest,
                                            Positions& positions) {
  const std::uint64_t dependency =
      access.actor.block->dependencies.get_latest(access.address).serial;
  StoreHistory::VisibleWrites visible;
  const unsigned visible_count = history_.collect_visible_writes(access.actor, latest, visible);
  const bool has_release =
      is_release(access.mode.order) || !access.actor.thread->fenced[Scope::block].empty();

  unsigned count = 0;
  bool can_replay = true;
  for (unsigned depth = 1; depth < visible_count; ++depth) {
    Write& write = *visible[depth - 1].write;
    if (!history_.survives_next_write(write)) break;
    const WriteState& state = get_state(write.serial);
    const Scope scope = Causality::get_common_scope(access.actor, write.epoch.thread);
    if (state.completed_at[get_scope_index(scope)] < dependency) break;
    // An update that has already acquired would have had to acquire what `access` releases.
    can_replay = state.operation.is_store || (can_replay && !state.is_pinned &&
                                              !(has_release && state.acquired_scope >= scope));
    // An update that changes nothing is a read, which StoreHistory already lets be stale.
    const Word old = visible[depth].value;
    const bool is_write = operation.is_store || operation.apply(old) != old;
    if (can_replay && is_write && state.overtaken_by <= dependency)
      positions[count++] = {visible[depth], &write, depth};
  }
  return count;
}

void WriteReordering::replay_displaced_writes(const Write& inserted, Write& latest) {
  std::array<Write*, StoreHistory::kMaxVisibleWrites> displaced{&latest};
  std::size_t count = 1;
  for (; displaced[count - 1]->previous != inserted.serial; ++count) {
    RINGSIM_ASSERT(count < displaced.size());
    displaced[count] = history_.find(displaced[count - 1]->previous);
  }

  Word value = inserted.value;
  bool continues_sequence = true;
  while (count-- > 0) {
    Write& write = *displaced[count];
    WriteState& state = get_state(write.serial);
    state.was_displaced = true;
    write.overwritten = value;
    continues_sequence = continues_sequence && !state.operation.is_store;
    if (continues_sequence) {
      write.value = state.operation.apply(value);
      write.release.join(inserted.release);
    }
    value = write.value;
  }
}

const Write& WriteReordering::find_overtaking_write(const StrongAccess& access,
                                                    const Write& displaced) const {
  const auto dependency = access.actor.block->dependencies.get_latest(access.address);
  const GridClocks& grid = causality_.get_grid(displaced.epoch.thread);
  const std::uint64_t first = get_state(displaced.serial).overtaken_by;
  RINGSIM_ASSERT(first <= dependency.serial);
  for (std::uint64_t serial = first; serial <= dependency.serial; ++serial) {
    const Write& write = *history_.find(serial);
    if (write.address == dependency.address && grid.contains(write.epoch.thread) &&
        grid.get_block_index(write.epoch.thread) == grid.get_block_index(displaced.epoch.thread))
      return write;
  }
  return *history_.find(first);
}

}  // namespace ring::sim
