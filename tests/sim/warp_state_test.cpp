#include <gtest/gtest.h>

#include <ringsim/host/warp_state.hpp>

namespace ring {
namespace {

template <class T>
WarpState make_numbered_warp() {
  WarpState warp;
  for (unsigned lane = 0; lane < WarpState::kLanes; ++lane) {
    warp.set_lane_value(lane, static_cast<T>(100 + lane));
    warp.set_lane_predicate(lane, lane < 4);
  }
  return warp;
}

TEST(WarpState, StartsWithEveryLaneActive) {
  WarpState warp;
  EXPECT_EQ(warp.active_mask(), ~0U);
  warp.set_lane_inactive(3);
  EXPECT_FALSE(warp.is_lane_active(3));
  EXPECT_FALSE(warp.is_lane_active(32));
  warp.set_lane_active(3);
  EXPECT_EQ(warp.active_mask(), ~0U);
}

TEST(WarpState, ASourceOutsideTheWarpGivesTheCallersOwnValue) {
  const WarpState warp = make_numbered_warp<unsigned>();
  EXPECT_EQ(warp.shuffle(2, 9), 109);
  EXPECT_EQ(warp.shuffle(2, 32), 102);
  EXPECT_EQ(warp.shuffle_xor(2, 1), 103);
  EXPECT_EQ(warp.shuffle_xor(2, 64), 102);
  EXPECT_EQ(warp.shuffle_up(2, 2), 100);
  EXPECT_EQ(warp.shuffle_up(2, 3), 102);
  EXPECT_EQ(warp.shuffle_down(30, 1), 131);
  EXPECT_EQ(warp.shuffle_down(30, 2), 130);
  EXPECT_EQ(make_numbered_warp<float>().shuffle_down<float>(0, 5), 105.0F);
}

TEST(WarpState, VotesCountActiveLanes) {
  WarpState warp = make_numbered_warp<unsigned>();
  warp.set_lane_inactive(0);
  EXPECT_EQ(warp.ballot(1), 0b1110);
  EXPECT_EQ(warp.popc_ballot(1), 3);
  EXPECT_TRUE(warp.vote_any(1));
  EXPECT_FALSE(warp.vote_all(1));
  warp.set_active_mask(0b0110);
  EXPECT_TRUE(warp.vote_all(1));
}

TEST(WarpState, ReductionsAddInShuffleDownOrder) {
  WarpState warp = make_numbered_warp<float>();
  EXPECT_EQ(warp.reduce_sum(0), 3696.0F);
  warp.set_lane_inactive(31);
  EXPECT_EQ(warp.reduce_max(0), 130.0F);
  EXPECT_EQ(warp.reduce_min(0), 100.0F);

  // Lanes 0 and 16 cancel first. Added in lane order, the 1 would be lost.
  WarpState cancelling;
  cancelling.set_lane_value(0, 1e20F);
  cancelling.set_lane_value(1, 1.0F);
  cancelling.set_lane_value(16, -1e20F);
  EXPECT_EQ(cancelling.reduce_sum(0), 1.0F);
}

}  // namespace
}  // namespace ring
