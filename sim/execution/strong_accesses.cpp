#include "sim/execution/strong_accesses.hpp"

#include "sim/execution/bounds_check.hpp"

namespace ring::sim {
namespace {

using Strong = RaceChecker::Strong;

void apply_fence(Engine& engine, Order order, Scope scope) {
  DeviceState& device = engine.device;
  if (is_release(order)) engine.race_checker.flush_for(device.get_block().log, device.get_actor());
  engine.model.causality.apply_fence(device.get_actor(), order, scope);
  if (engine.model.reordering.is_enabled())
    engine.model.reordering.complete_writes(device.get_actor(), order, scope);
  if (device.is_observed())
    emit_event(engine,
               {.kind = Event::Kind::fence, .site = device.get_thread().site, .order = order});
}

[[gnu::always_inline]] inline void begin_step(Engine& engine, CodeSite site) {
  Thread& thread = engine.device.get_thread();
  thread.site = site;
  thread.needs_reset = true;
  engine.dispatcher.take_step();
}

/// The result has no region if the memory is the thread's own, or constant.
[[gnu::always_inline]] inline StrongAccess begin_access(Engine& engine, void* address,
                                                        abi::Mode mode, bool is_write,
                                                        CodeSite site) {
  begin_step(engine, site);
  if (mode.order == Order::seq_cst) [[unlikely]] {
    apply_fence(engine, mode.order, mode.scope);
    engine.device.get_thread().is_after_seq_cst_fence = true;
    engine.dispatcher.take_step();
    engine.device.get_thread().is_after_seq_cst_fence = false;
  }
  return {engine.device.get_actor(), locate_strong(engine, address, mode.bytes, is_write, site),
          static_cast<std::byte*>(address), mode, site};
}

/// Applies what `write` releases to the reader. Returns `write` if the two are morally strong.
[[gnu::always_inline]] inline const Write* observe_write(Engine& engine, const StrongAccess& read,
                                                         const Write* write) {
  if (is_acquire(read.mode.order) && !read.actor.thread->observed_by_address.empty())
    Causality::acquire_earlier_reads(read.actor, read.address, read.mode.scope);
  if (!write) return nullptr;
  if (write->epoch.thread != read.actor.id)
    engine.device.get_block().last_reads_from =
        engine.device.get_thread().last_reads_from = {write->serial, read.site};
  if (!write->is_observed_by(read)) return nullptr;
  if (!write->release.empty())
    Causality::observe_release(read.actor, read.address, read.mode, write->release);
  return write;
}

/// The race checker orders a location's writes as they executed. So a read of a write that was
/// displaced is shown to it twice: as a read of that write, and of the one that executed last.
void check_as_load(Engine& engine, const StrongAccess& access, const VisibleWrite* source) {
  if (engine.device.options.checks)
    engine.race_checker.strong(access, engine.device.get_block().log, Strong::load, source, 0);
}

/// Also finds the flag: a write that followed `missed` in its block, and that the reader's block
/// has since read.
void record_stale_read(Engine& engine, const StrongAccess& read, Word value, const Write& missed) {
  const auto& [causality, history, reordering] = engine.model;
  const GridClocks& grid = causality.get_grid(missed.epoch.thread);
  const Scope scope = Causality::get_common_scope(read.actor, missed.epoch.thread);
  const auto is_flag = [&](const Write& write) {
    const ThreadId writer = write.epoch.thread;
    if (scope == Scope::block) return writer == missed.epoch.thread;
    return grid.contains(writer) &&
           grid.get_block_index(writer) == grid.get_block_index(missed.epoch.thread);
  };
  const Write* flag = nullptr;
  for (const ReadsFrom& source :
       {engine.device.get_thread().last_reads_from, engine.device.get_block().last_reads_from})
    for (const Write* write = history.find(source.write);
         !flag && write && write->serial > missed.serial && write->address != missed.address;
         write = history.find(write->previous))
      if (is_flag(*write)) flag = write;
  const bool is_released =
      flag &&
      causality.covers(scope == Scope::block    ? flag->release.by_block.at(read.actor.block->first)
                       : scope == Scope::device ? flag->release.device
                                                : flag->release.system,
                       missed.epoch);
  engine.findings.get_stale_reads().record_stale_read(read, value, missed, flag, is_released);
}

struct ReadChoice {
  VisibleWrite source;
  unsigned staleness = 0;
};

/// Chooses the write that a read takes its value from. The candidates are the latest, and the older
/// ones down to the first whose value `is_allowed` rejects, at most `max_count` in all.
template <class IsAllowed>
ReadChoice choose_source(Engine& engine, const StrongAccess& access, IsAllowed is_allowed,
                         unsigned max_count = StoreHistory::kMaxVisibleWrites) {
  StoreHistory& history = engine.model.history;
  history.record_read();
  const Word value = load_word(access.address, access.mode.bytes);
  Write* latest = history.find_latest(access, value);
  if (!latest || must_read_latest(engine.device.get_thread().poll, access.address))
    return {{value, latest}};

  StoreHistory::VisibleWrites visible;
  const unsigned visible_count =
      std::min(max_count, history.collect_visible_writes(access.actor, *latest, visible));
  unsigned count = 1;
  while (count < visible_count && is_allowed(visible[count].value)) ++count;
  const unsigned staleness = engine.dispatcher.choose_option(ChoicePoint::Kind::staleness, count);
  if (visible[staleness].value != value)
    record_stale_read(engine, access, visible[staleness].value, *latest);
  return {visible[staleness], staleness};
}

Word commit_read(Engine& engine, const StrongAccess& access, ReadChoice choice) {
  const auto [source, staleness] = choice;
  DeviceState& device = engine.device;
  if (staleness == 0) {
    engine.findings.get_stale_reads().record_latest_read(access);
  } else {
    device.get_thread().poll.parked_state_hash = 0;  // it has not yet read the write that woke it
  }
  observe_write(engine, access, source.write);
  if (source.write) engine.model.history.record_reader(access.actor, *source.write);
  check_as_load(engine, access, staleness != 0 ? &choice.source : nullptr);
  if (WriteReordering& reordering = engine.model.reordering;
      reordering.is_enabled() && source.write) {
    WriteReordering::record_dependency(access.actor, *source.write);
    reordering.pin_write(source.write->serial);
    if (reordering.was_displaced(*source.write))
      check_as_load(engine, access, staleness != 0 ? nullptr : &choice.source);
  }
  if (device.is_observed())
    emit_event(engine, {.kind = Event::Kind::load,
                        .site = access.site,
                        .address = access.address,
                        .value = source.value,
                        .staleness = staleness,
                        .bytes = access.mode.bytes});
  return source.value;
}

Word poll_and_read(Engine& engine, const StrongAccess& access) {
  detect_spin_loop(engine, access.address, access.mode.bytes);
  return commit_read(engine, access, choose_source(engine, access, [](Word) { return true; }));
}

Strong get_access_kind(const WriteOperation& operation) {
  if (operation.is_store) return Strong::store;
  const bool is_exchange = operation.update == abi::Update::exchange && !operation.is_conditional;
  return is_exchange ? Strong::exchange : Strong::update;
}

/// Checks and records a write of `value` that follows `source` in coherence order, and precedes
/// `displaced` unless that is null.
[[gnu::always_inline]] inline Write& record_write(Engine& engine, const StrongAccess& access,
                                                  const WriteOperation& operation,
                                                  VisibleWrite source, Word value,
                                                  Write* displaced) {
  DeviceState& device = engine.device;
  StoreHistory& history = engine.model.history;
  WriteReordering& reordering = engine.model.reordering;
  const Write* observed =
      operation.is_store ? nullptr : observe_write(engine, access, source.write);
  if (reordering.is_enabled()) {
    if (source.write) WriteReordering::record_dependency(access.actor, *source.write);
    if (observed && (displaced || reordering.was_displaced(*observed)))
      check_as_load(engine, access, &source);
    if (is_release(access.mode.order))
      reordering.complete_writes(access.actor, Order::release, access.mode.scope);
  }
  if (device.options.checks &&
      !(!operation.is_store && access.mode.bytes == 4 &&
        engine.race_checker.try_update(
            access.region->cells[access.region->get_offset(access.address) / 4], access)))
    engine.race_checker.strong(access, device.get_block().log, get_access_kind(operation), nullptr,
                               history.get_next_serial());

  // A read-modify-write continues the release sequence of the write that it observes.
  std::optional<Release> release;
  if ((observed && !observed->release.empty()) || is_release(access.mode.order) ||
      access.actor.thread->has_clock_state)
    release = observed ? observed->release : Release{};
  Write& added = displaced ? history.insert_write(access, value, *displaced, observed != nullptr)
                           : history.append_write(access, source.value, value, source.write,
                                                  observed != nullptr);
  if (reordering.is_enabled()) reordering.record_write(access, operation, added);
  if (release) {
    if (is_release(access.mode.order))
      engine.race_checker.flush_for(device.get_block().log, access.actor);
    engine.model.causality.publish_clocks(access.actor, access.address, access.mode.order,
                                          access.mode.scope, *release);
    if (!release->empty()) history.record_release();
    added.release = std::move(*release);
  }
  return added;
}

[[gnu::always_inline]] inline void announce_write(Engine& engine, const StrongAccess& access,
                                                  bool is_store, Word value, bool changed_memory,
                                                  unsigned displaced_count = 0) {
  if (changed_memory) {
    ++engine.device.counters.value_change_count;
    engine.device.get_thread().poll.restart_detection();
    engine.parking_lot.notify_write(access.address);
  }
  if (engine.device.is_observed()) [[unlikely]]
    emit_event(engine, {.kind = is_store ? Event::Kind::store : Event::Kind::update,
                        .site = access.site,
                        .address = access.address,
                        .value = value,
                        .staleness = displaced_count,
                        .bytes = access.mode.bytes});
}

/// Makes `value` the location's latest, in place of `old`.
[[gnu::always_inline]] inline void commit_write(Engine& engine, const StrongAccess& access,
                                                const WriteOperation& operation, Word old,
                                                Word value) {
  store_word(access.address, access.mode.bytes, value);
  if (!access.region) return;
  record_write(engine, access, operation, {old, engine.model.history.find_latest(access, old)},
               value, nullptr);
  announce_write(engine, access, operation.is_store, value, value != old);
}

/// Lets the scheduler place the write before the location's latest, whose value is `latest_value`.
/// If it does, returns the value that the write replaced.
[[gnu::noinline]] std::optional<Word> try_reorder_write(Engine& engine, const StrongAccess& access,
                                                        const WriteOperation& operation,
                                                        Word latest_value) {
  WriteReordering& reordering = engine.model.reordering;
  ReorderedWriteLog& log = engine.findings.get_reordered_writes();
  log.discard_unconfirmed();
  access.actor.thread->last_update = 0;
  Write* latest = access.region ? engine.model.history.find_latest(access, latest_value) : nullptr;
  if (!latest) return std::nullopt;
  WriteReordering::Positions positions;
  const unsigned option = engine.dispatcher.choose_option(
      ChoicePoint::Kind::write_order,
      1 + reordering.collect_positions(access, operation, *latest, positions));
  if (option == 0) return std::nullopt;

  const auto [source, displaced, displaced_count] = positions[option - 1];
  const Write& overtaking = reordering.find_overtaking_write(access, *displaced);
  const Word value = operation.apply(source.value);
  reordering.replay_displaced_writes(
      record_write(engine, access, operation, source, value, displaced), *latest);
  store_word(access.address, access.mode.bytes, latest->value);
  const bool changes_final_value = latest->value != operation.apply(latest_value);
  if (changes_final_value || (!operation.is_store && source.value != latest_value))
    log.record_reordering(access, *displaced, overtaking,
                          !changes_final_value && access.mode.is_result_optional);
  announce_write(engine, access, operation.is_store, value, latest->value != latest_value,
                 displaced_count);
  return source.value;
}

void commit_store(Engine& engine, const StrongAccess& access, Word old, Word value) {
  const WriteOperation operation{.operand = value,
                                 .update = abi::Update::exchange,
                                 .bytes = access.mode.bytes,
                                 .is_store = true};
  if (!engine.model.reordering.is_enabled() || !try_reorder_write(engine, access, operation, old))
    commit_write(engine, access, operation, old, operation.apply(old));
}

/// Whether the location's latest write cannot have acquired anything that `access` releases. An
/// update that changes nothing may then be ordered before that write.
bool can_precede_latest(Engine& engine, const StrongAccess& access, Word value) {
  const Write* latest = engine.model.history.find_latest(access, value);
  return latest && !access.actor.block->contains(latest->epoch.thread) &&
         !is_release(access.mode.order) && access.actor.thread->fenced[Scope::device].empty();
}

/// Executes a read-modify-write. If it leaves the value unchanged, it is a read with `read_order`,
/// unless `must_write(old)`.
template <class MustWrite>
[[gnu::always_inline]] inline Word modify_word(Engine& engine, const StrongAccess& access,
                                               const WriteOperation& operation, Order read_order,
                                               MustWrite must_write) {
  Word old = load_word(access.address, operation.bytes);
  if (engine.model.reordering.is_enabled())
    if (const auto replaced = try_reorder_write(engine, access, WriteOperation(operation), old))
      return *replaced;
  Word value = operation.apply(old);
  if (value == old && access.region) [[unlikely]] {
    detect_spin_loop(engine, access.address, operation.bytes);
    old = load_word(access.address, operation.bytes);
    value = operation.apply(old);
    StrongAccess read = access;
    read.mode.order = read_order;
    const auto is_fixed_point = [operation](Word stale) { return operation.apply(stale) == stale; };
    if (value == old && !must_write(old))
      return commit_read(engine, read, choose_source(engine, read, [&](Word stale) {
                           return is_fixed_point(stale) && !must_write(stale);
                         }));
    if (value == old && can_precede_latest(engine, access, old)) {
      const ReadChoice choice = choose_source(engine, read, is_fixed_point, 2);
      if (choice.staleness != 0) return commit_read(engine, read, choice);
    }
  }
  commit_write(engine, access, operation, old, value);
  return old;
}

/// A write of an unchanged value is still significant if it releases a new clock.
bool releases_new_clock(Engine& engine, const StrongAccess& access) {
  const PollState& poll = engine.device.get_thread().poll;
  if (poll.spin_word.address == access.address && poll.repeat_count != 0) return false;
  return is_release(access.mode.order) || !access.actor.thread->fenced[Scope::block].empty();
}

[[gnu::always_inline]] inline Word run_update(Engine& engine, void* address, Word operand,
                                              abi::Mode mode, abi::Update update, CodeSite site) {
  const StrongAccess access = begin_access(engine, address, mode, true, site);
  const WriteOperation operation{
      .operand = operand,
      .update = update,
      .bytes = mode.bytes,
      .flushes_subnormals = access.region && access.region->kind != Region::Kind::shared};
  return modify_word(engine, access, operation, mode.order, [&](Word /*old*/) {
    // Kernels use an exchange as an atomic store, and a store races whatever its value.
    const bool is_first_exchange =
        update == abi::Update::exchange && engine.device.get_thread().poll.repeat_count == 0;
    return is_first_exchange || releases_new_clock(engine, access);
  });
}

[[gnu::noinline]] Word run_generic_update(Engine& engine, void* address, Word operand,
                                          abi::Mode mode, abi::Update update, CodeSite site) {
  return run_update(engine, address, operand, mode, update, site);
}

StrongAccess get_element_access(Engine& engine, StrongAccess access, std::size_t index,
                                bool is_write) {
  access.address += index * access.mode.bytes;
  access.region = locate_strong(engine, access.address, access.mode.bytes, is_write, access.site);
  return access;
}

/// Other threads may run here, and so not between the elements.
void detect_vector_spin_loop(Engine& engine, const StrongAccess& first, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i)
    detect_spin_loop(engine, get_element_access(engine, first, i, false).address, first.mode.bytes);
}

void read_vector(Engine& engine, const StrongAccess& first, std::span<Word> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const StrongAccess access = get_element_access(engine, first, i, false);
    values[i] =
        access.region
            ? commit_read(engine, access, choose_source(engine, access, [](Word) { return false; }))
            : load_word(access.address, access.mode.bytes);
  }
}

/// Returns the previous value.
Word write_element(Engine& engine, const StrongAccess& first, std::size_t index, bool is_store,
                   Word value) {
  const StrongAccess access = get_element_access(engine, first, index, true);
  const Word old = load_word(access.address, access.mode.bytes);
  commit_write(engine, access,
               {.operand = value,
                .update = abi::Update::exchange,
                .bytes = access.mode.bytes,
                .is_store = is_store},
               old, value);
  return old;
}

}  // namespace

Word execute_load(Engine& engine, void* address, abi::Mode mode, CodeSite site) {
  const StrongAccess access = begin_access(engine, address, mode, false, site);
  return access.region ? poll_and_read(engine, access) : load_word(address, mode.bytes);
}

void execute_store(Engine& engine, void* address, Word value, abi::Mode mode, CodeSite site) {
  const StrongAccess access = begin_access(engine, address, mode, true, site);
  commit_store(engine, access, load_word(address, mode.bytes), value);
}

Word execute_update(Engine& engine, void* address, Word operand, abi::Mode mode, abi::Update update,
                    CodeSite site) {
  // Counters and histograms get a specialisation with constant arguments.
  if (update == abi::Update::add && mode.bytes == 4 && mode.order == Order::relaxed)
    return run_update(engine, address, operand,
                      {4, Order::relaxed, mode.scope, mode.is_result_optional}, abi::Update::add,
                      site);
  return run_generic_update(engine, address, operand, mode, update, site);
}

Word execute_compare_exchange(Engine& engine, void* address, Word expected, Word desired,
                              abi::Mode mode, Order on_failure, CodeSite site) {
  const StrongAccess access = begin_access(engine, address, mode, true, site);
  const WriteOperation operation{.operand = desired,
                                 .expected = expected,
                                 .update = abi::Update::exchange,
                                 .bytes = mode.bytes,
                                 .is_conditional = true};
  return modify_word(
      engine, access, operation, expected == desired ? mode.order : on_failure,
      [&](Word old) { return old == expected && releases_new_clock(engine, access); });
}

void execute_load_vector(Engine& engine, std::byte* address, std::span<Word> values, abi::Mode mode,
                         CodeSite site) {
  const StrongAccess first = begin_access(engine, address, mode, false, site);
  if (first.region) detect_vector_spin_loop(engine, first, values.size());
  read_vector(engine, first, values);
}

void execute_store_vector(Engine& engine, std::byte* address, std::span<const Word> values,
                          abi::Mode mode, CodeSite site) {
  const StrongAccess first = begin_access(engine, address, mode, true, site);
  for (std::size_t i = 0; i < values.size(); ++i) write_element(engine, first, i, true, values[i]);
}

void execute_exchange_vector(Engine& engine, std::byte* address, std::span<Word> values,
                             const Word* expected, abi::Mode mode, CodeSite site) {
  StrongAccess first = begin_access(engine, address, mode, true, site);
  const auto differs = [&] {
    get_element_access(engine, first, values.size() - 1, true);
    return expected && std::memcmp(address, expected, values.size_bytes()) != 0;
  };
  if (differs() && first.region) detect_vector_spin_loop(engine, first, values.size());
  if (differs()) {
    first.mode.order = is_acquire(mode.order) ? Order::acquire : Order::relaxed;
    return read_vector(engine, first, values);
  }
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = write_element(engine, first, i, false, values[i]);
}

void execute_fence(Engine& engine, Order order, Scope scope, CodeSite site) {
  begin_step(engine, site);
  apply_fence(engine, order, scope);
}

void begin_volatile_access(Engine& engine, void* address, unsigned bytes, bool is_write,
                           CodeSite site, Order order) {
  if (Fiber::running->stack_contains(address)) return;
  const abi::Mode mode{static_cast<unsigned char>(bytes), order, Scope::system};
  const StrongAccess access = begin_access(engine, address, mode, is_write, site);
  if (!access.region) return;
  if (is_write)
    return engine.dispatcher.defer_volatile_access({access, true, load_word(address, bytes)});

  const Word value = poll_and_read(engine, access);
  const Word latest_value = load_word(address, bytes);
  if (value == latest_value) return;
  store_word(address, bytes, value);
  engine.dispatcher.defer_volatile_access({access, false, latest_value, value});
}

void finish_volatile_access(Engine& engine, const VolatileAccess& deferred) {
  const StrongAccess& access = deferred.access;
  const Word value = load_word(access.address, access.mode.bytes);
  if (deferred.is_write) {
    commit_store(engine, access, deferred.latest_value, value);
  } else if (value == deferred.stale_value) {
    store_word(access.address, access.mode.bytes, deferred.latest_value);
  }
}

}  // namespace ring::sim
