#include "sim/execution/mbarriers.hpp"

#include <format>

#include "sim/diagnostics/ptx_findings.hpp"
#include "sim/execution/async_copies.hpp"
#include "sim/execution/bounds_check.hpp"
#include "sim/execution/clusters.hpp"
#include "sim/execution/strong_accesses.hpp"
#include "sim/execution/termination.hpp"

namespace ring::sim {
namespace {

/// A wait can tell apart only the last two phases.
constexpr std::size_t kMaxTrackedPhases = 8;

[[noreturn]] void fail_mbarrier(Engine& engine, const std::byte* address, const std::string& cause,
                                CodeSite site) {
  fail_run(engine, [&] { return describe_mbarrier_misuse(engine.context, address, cause, site); });
}

abi::Mode get_mbarrier_mode(const Engine& engine, Order order) {
  const Cluster* cluster = find_cluster(engine.device.get_block());
  return {sizeof(Word), order,
          cluster && cluster->blocks.size() > 1 ? Scope::device : Scope::block};
}

Mbarrier& get_mbarrier(Engine& engine, const std::byte* address, CodeSite site) {
  const auto found = engine.device.ptx.mbarriers.find(address);
  if (found == engine.device.ptx.mbarriers.end())
    fail_mbarrier(engine, address, "It is not initialized, or has been invalidated.", site);
  return found->second;
}

/// Initialization and invalidation are plain writes.
void write_mbarrier(Engine& engine, std::byte* address, Word word, CodeSite site) {
  Region* region = locate_strong(engine, address, sizeof word, true, site);
  if (find_shared_rank(engine.device.get_block(), address) == abi::kNoRank)
    fail_mbarrier(engine, address, "An mbarrier must be in shared memory.", site);
  check_plain_range(engine, address, sizeof word, true, site);
  store_word(address, sizeof word, word);
  engine.model.history.discard_latest(*region, address);
}

}  // namespace

void initialize_mbarrier(Engine& engine, std::byte* address, unsigned count, CodeSite site) {
  if (count == 0 || count > MbarrierWord::kMaxCount) {
    fail_mbarrier(engine, address,
                  std::format("Its arrival count is {}, and must be from 1 to {}.", count,
                              MbarrierWord::kMaxCount),
                  site);
  }
  write_mbarrier(engine, address, MbarrierWord{0, count, count, 0}.encode(), site);
  engine.device.ptx.mbarriers[address] = {};
}

void invalidate_mbarrier(Engine& engine, std::byte* address, CodeSite site) {
  write_mbarrier(engine, address, 0, site);
  get_mbarrier(engine, address, site);
  engine.device.ptx.mbarriers.erase(address);
}

Word update_mbarrier(Engine& engine, std::byte* address, MbarrierOperation operation, Order order,
                     CodeSite site, std::span<const std::shared_ptr<CopyRange>> copies) {
  // Even an operation that leaves the word unchanged releases, and is not a poll.
  engine.device.get_thread().poll.restart_detection();
  const Word old = execute_update(engine, address, std::bit_cast<Word>(operation),
                                  get_mbarrier_mode(engine, order), abi::Update::mbarrier, site);
  Mbarrier& mbarrier = get_mbarrier(engine, address, site);
  const MbarrierWord word = MbarrierWord::decode(old);
  if (operation.arrival_count > word.pending_count) {
    fail_mbarrier(
        engine, address,
        std::format("The arrival count is {}, but only {} arrivals are pending in phase {}.",
                    +operation.arrival_count, +word.pending_count, mbarrier.phase),
        site);
  }
  if (const std::int64_t total = std::int64_t{word.byte_count} + operation.byte_count;
      std::abs(total) > MbarrierWord::kMaxCount) {
    fail_mbarrier(engine, address,
                  std::format("Its transaction count becomes {}, and the limit is {}.", total,
                              MbarrierWord::kMaxCount),
                  site);
  }

  for (const std::shared_ptr<CopyRange>& copy : copies) {
    std::shared_ptr<Completion>& completion = mbarrier.completions[mbarrier.phase];
    if (!completion) completion = std::make_shared<Completion>();
    copy->completions.push_back(completion);
  }
  if (mbarrier.completions.size() > kMaxTrackedPhases)
    mbarrier.completions.extract(mbarrier.completions.begin()).mapped()->is_assumed = true;
  if (operation.arrival_count != 0) mbarrier.arrivals.push_back(engine.device.get_thread_id());
  if (word.apply(operation).phase != word.phase) {
    ++mbarrier.phase;
    mbarrier.previous_arrivals = std::exchange(mbarrier.arrivals, {});
  }
  return old;
}

bool test_mbarrier(Engine& engine, std::byte* address, unsigned parity, Order order,
                   CodeSite site) {
  Word word = 0;
  execute_load_vector(engine, address, {&word, 1}, get_mbarrier_mode(engine, order), site);
  Mbarrier& mbarrier = get_mbarrier(engine, address, site);
  if (MbarrierWord::decode(word).phase % 2 == parity) return false;
  std::erase_if(mbarrier.completions,
                [](const auto& entry) { return entry.second.use_count() == 1; });
  for (const auto& [phase, completion] : mbarrier.completions)
    if (phase < mbarrier.phase) observe_completion(engine, *completion);
  return true;
}

}  // namespace ring::sim
