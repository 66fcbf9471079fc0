// PageRank with kernel-to-kernel messages. Each of four shards holds the links of eight pages. In
// every round "ranker" sends each shard its pages' ranks, and receives their contributions.
#pragma once
#include <ringsim/ring.hpp>

namespace page_rank {

constexpr unsigned kPages = 32;  // the block size of every kernel: one thread per page
constexpr unsigned kShards = 4;
constexpr unsigned kPagesPerShard = kPages / kShards;

struct Query {
  unsigned rounds;
  float damping;
};

struct Ranking {
  float ranks[kPages];
};

struct Share {
  unsigned shard;
  float ranks[kPagesPerShard];
};

struct Flow {
  unsigned shard;
  float into[kPages];
};

struct Graph {
  const unsigned* links;  // bit j of links[i]: page i links to page j
};

/// Cannot deadlock, even with a capacity of 1: a shard's inbox is empty at the start of a round, so
/// the ranker never blocks in a send, and then drains its own inbox.
template <class Message>
__device__ void send_blocking(ring::RingContext& ctx, ring::KernelId target,
                              const Message& message) {
  const bool sent = ctx.k2k_send_wait(target, message);
  assert(sent);
}

/// A Share is this handler's request type, so the ranker's message wakes it.
__device__ inline void spread(ring::RingContext& ctx, const Share& share, Graph& graph) {
  __shared__ Flow flow;
  const unsigned page = ctx.thread_id().x;
  float inflow = 0;
  for (unsigned i = 0; i < kPagesPerShard; ++i) {
    const unsigned out_links = graph.links[share.shard * kPagesPerShard + i];
    const unsigned links = out_links != 0 ? out_links : ~0U;  // a dangling page links to all pages
    if (links >> page & 1) inflow += share.ranks[i] / static_cast<float>(__popc(links));
  }
  flow.into[page] = inflow;
  ctx.sync_threads();
  if (page != 0) return;
  flow.shard = share.shard;
  send_blocking(ctx, ring::kernel_id("ranker"), flow);
}

/// One thread's round trip to all the shards.
__device__ inline void query_shards(ring::RingContext& ctx, const Ranking& ranking, Flow* flows) {
  constexpr ring::KernelId kShardIds[] = {ring::kernel_id("shard0"), ring::kernel_id("shard1"),
                                          ring::kernel_id("shard2"), ring::kernel_id("shard3")};
  for (unsigned shard = 0; shard < kShards; ++shard) {
    Share share{shard, {}};
    for (unsigned i = 0; i < kPagesPerShard; ++i) {
      share.ranks[i] = ranking.ranks[shard * kPagesPerShard + i];
    }
    send_blocking(ctx, kShardIds[shard], share);
  }
  for (unsigned response_count = 0; response_count < kShards;) {
    if (const auto flow = ctx.k2k_try_recv<Flow>()) {
      flows[flow->shard] = *flow;
      ++response_count;
    }
  }
}

__device__ inline void rank(ring::RingContext& ctx, const Query& query) {
  __shared__ Ranking ranking;
  __shared__ Flow flows[kShards];
  const unsigned page = ctx.thread_id().x;
  ranking.ranks[page] = 1.0F / kPages;
  ctx.sync_threads();

  for (unsigned round = 0; round < query.rounds; ++round) {
    if (page == 0) query_shards(ctx, ranking, flows);
    ctx.sync_threads();
    // Summed in shard order, not arrival order, so that rounding is deterministic.
    float inflow = 0;
    for (const Flow& flow : flows) inflow += flow.into[page];
    ranking.ranks[page] = (1 - query.damping) / kPages + query.damping * inflow;
    ctx.sync_threads();
  }
  if (page == 0) ctx.enqueue_output(ranking);
}

}  // namespace page_rank
