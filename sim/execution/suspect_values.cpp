#include "sim/execution/suspect_values.hpp"

#include "sim/execution/async_copies.hpp"
#include "sim/execution/bounds_check.hpp"

namespace ring::sim {
namespace {

/// Past this count, a load shares the record of an earlier one at the same site.
constexpr std::size_t kMaxSuspectLoads = 1 << 16;
constexpr unsigned kShadowWordBytes = 4;

class DeferringListener final : public RaceChecker::Listener {
 public:
  DeferringListener(Engine& engine, bool is_speculative)
      : engine_(engine), is_speculative_(is_speculative) {}

  void on_race(const Race& race) override {
    if (!is_speculative_) return engine_.findings.on_race(race);
    origin = abi::kFirstRaceOrigin +
             add_load({*race.region, race.offset, race.later_bytes, race.later, race.earlier});
  }

  void on_uninitialized_read(const Region& region, std::size_t offset, std::size_t bytes,
                             Access read) override {
    on_uninitialized_copy(region, offset, bytes, read);
    if (origin == 0) origin = add_load({region, offset, bytes, read, {}, is_speculative_});
  }

  void on_uninitialized_copy(const Region& region, std::size_t offset, std::size_t bytes,
                             Access read) override {
    engine_.findings.on_uninitialized_copy(region, offset, bytes, read);
  }

  abi::Origin origin = 0;

 private:
  abi::Origin add_load(SuspectLoad load) {
    PtxDeviceState& state = engine_.device.ptx;
    const auto next = static_cast<abi::Origin>(state.suspect_loads.size() + 1);
    const auto [first, is_new] = state.first_suspect_loads.try_emplace(
        {load.read.get_site(), load.racing_write.time != 0}, next);
    if (!is_new && next > kMaxSuspectLoads) return first->second;
    state.suspect_loads.push_back(std::move(load));
    return next;
  }

  Engine& engine_;
  bool is_speculative_;
};

const std::byte* align_to_word(const std::byte* address) {
  return address - reinterpret_cast<std::uintptr_t>(address) % kShadowWordBytes;
}

const Access& get_last_write(const Region& region, const std::byte* address) {
  return region.cells[region.get_offset(address) / kShadowWordBytes].write;
}

/// The origin of the stored value, if all the bytes are undefined.
abi::Origin find_stored_origin(const PtxDeviceState& state, const Region& region,
                               const std::byte* address, unsigned byte_count) {
  abi::Origin origin = 0;
  for (const std::byte* word = align_to_word(address); word < address + byte_count;
       word += kShadowWordBytes) {
    const auto found = state.undefined_words.find(word);
    if (found == state.undefined_words.end()) return 0;
    // An atomic, the host or a later block may have overwritten it.
    const Access &recorded = found->second.write, &last = get_last_write(region, word);
    if (last.thread != recorded.thread || last.time != recorded.time || last.bits != recorded.bits)
      return 0;
    origin = found->second.origin;
  }
  return origin;
}

}  // namespace

abi::Origin check_ptx_load(Engine& engine, const std::byte* address, unsigned byte_count,
                           bool is_speculative, CodeSite site) {
  Region* region = locate(engine, address, byte_count, false, site);
  if (!region) return 0;
  const PtxDeviceState& state = engine.device.ptx;
  const abi::Origin stored =
      state.undefined_words.empty() ? 0 : find_stored_origin(state, *region, address, byte_count);
  DeferringListener listener(engine, is_speculative);
  if (state.has_copy_ranges()) check_pending_copies(engine, address, byte_count, false, site);
  const RaceChecker::Accessor accessor{engine.device.get_actor(), &engine.device.get_block().log};
  const std::size_t offset = region->get_offset(address);
  if (is_speculative) {
    // Only a schedule with the write first shows its race.
    engine.device.depends_on_schedule |= region->kind != Region::Kind::constant;
    engine.race_checker.probe(accessor, *region, offset, byte_count, false, site, listener);
  } else {
    RaceChecker::Listener& sink = engine.race_checker.set_listener(listener);
    engine.race_checker.read(accessor, *region, offset, byte_count, site, true);
    engine.race_checker.set_listener(sink);
    if (engine.race_checker.has_deferred_races()) engine.dispatcher.require_flush();
  }
  return std::max(listener.origin, stored);
}

void use_suspect_value(Engine& engine, abi::Origin origin) {
  const std::deque<SuspectLoad>& loads = engine.device.ptx.suspect_loads;
  // The undefined result of a shuffle may carry any number.
  const std::size_t index = origin % abi::kFirstRaceOrigin - 1;
  if (index >= loads.size()) return;
  const SuspectLoad& load = loads[index];
  if (origin >= abi::kFirstRaceOrigin)
    return engine.findings.on_race(
        {&load.region, load.offset, load.racing_write, load.read, true, false, load.byte_count});
  engine.findings.on_uninitialized_read(load.region, load.offset, load.byte_count, load.read);
  // The load was real, so a write that comes later may race with it, and explain it.
  if (load.is_speculative && load.read.thread == engine.device.get_thread_id() &&
      load.read.time >= engine.device.get_block().clocks.barrier)
    check_plain_range(engine, load.region.begin + load.offset, load.byte_count, false,
                      load.read.get_site());
}

void store_suspect_value(Engine& engine, abi::Origin origin, const std::byte* address,
                         unsigned byte_count, bool is_aggregate_copy) {
  if (origin >= abi::kFirstRaceOrigin) return use_suspect_value(engine, origin);
  const Region* region = locate(engine, address, byte_count, true, 0);
  if (!region) return;
  const bool is_shared =
      region->kind == Region::Kind::shared || region->kind == Region::Kind::distributed_shared;
  // Only whole words can be marked as undefined.
  const bool can_mark = byte_count >= kShadowWordBytes;
  if (!is_aggregate_copy && !(is_shared && can_mark)) return use_suspect_value(engine, origin);
  for (const std::byte* word = address; can_mark && word < address + byte_count;
       word += kShadowWordBytes)
    engine.device.ptx.undefined_words[word] = {get_last_write(*region, word), origin};
}

void clear_undefined_words(Engine& engine, const std::byte* address, unsigned byte_count) {
  auto& words = engine.device.ptx.undefined_words;
  for (const std::byte* word = align_to_word(address);
       !words.empty() && word < address + byte_count; word += kShadowWordBytes)
    words.erase(word);
}

}  // namespace ring::sim
