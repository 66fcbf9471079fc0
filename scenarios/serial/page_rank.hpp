// PageRank by power iteration in double precision, with each page pushing its rank along its links.
#pragma once
#include <algorithm>
#include <bitset>
#include <vector>

#include "../page_rank.hpp"

namespace page_rank {

inline Ranking compute_serial_ranks(const std::vector<unsigned>& links, const Query& query) {
  std::vector<double> ranks(kPages, 1.0 / kPages);
  for (unsigned round = 0; round < query.rounds; ++round) {
    std::vector<double> next(kPages, (1.0 - query.damping) / kPages);
    for (unsigned from = 0; from < kPages; ++from) {
      std::bitset<kPages> targets(links[from]);
      if (targets.none()) targets.set();
      for (unsigned to = 0; to < kPages; ++to) {
        if (targets[to]) next[to] += query.damping * ranks[from] / targets.count();
      }
    }
    ranks = next;
  }
  Ranking ranking{};
  std::ranges::copy(ranks, ranking.ranks);
  return ranking;
}

}  // namespace page_rank
