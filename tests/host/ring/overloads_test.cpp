// Less common overloads of the handler and host APIs.

// Neither the headers nor partial designated initializers may warn under -Wextra.
#pragma GCC diagnostic error "-Wmissing-field-initializers"

#include "tests/host/ring/kernels/overloads.hpp"

#include "tests/host/ring/findings.hpp"
#include "tests/support/support.hpp"

namespace ring::test {
namespace {

using overloads::Pair;
using overloads::SharedWords;

using Overloads = DeviceFixture;

TEST_F(Overloads, AcceptReferencesVolatileMessagesAndAnUntypedState) {
  const Handler<char, Pair> handler(
      "kernels/overloads.hpp", "overloads::call_overloads",
      RingKernelConfig(std::string_view("overloads")).with_block_size(1).with_k2k());
  const auto kernel = device.start(handler, SharedWords{1, {}, {0, 9}});
  kernel.send('a');
  const Pair direct = kernel.receive(), received = kernel.receive();
  EXPECT_EQ(std::tuple(direct.first, direct.second, received.first, received.second),
            std::tuple(4, 9, 9, 4));
  EXPECT_THAT(kernel.state().row, testing::ElementsAre(5, 3));
  EXPECT_EQ(device.start(handler, {.id = "other"}).state<SharedWords>().count, 0);
  EXPECT_THAT(
      capture_error([&] { device.start(handler, 1); }).cause(),
      testing::HasSubstr("the state of 'overloads::call_overloads' is overloads::SharedWords"));
}

TEST_F(Overloads, RequestsRepliesAndStatesMayBeArrays) {
  const Handler<int[2], int[2][2], int[2]> handler("kernels/overloads.hpp",
                                                   "overloads::reply_with_array",
                                                   RingKernelConfig().with_block_size(1));
  const auto kernel = device.start(handler);
  for (int i = 0; i < 2; ++i) kernel.send({3, 4});
  using testing::ElementsAre;
  EXPECT_THAT(kernel.receive(), ElementsAre(ElementsAre(3, 4), ElementsAre(3, 4)));
  EXPECT_THAT(kernel.receive_all().at(0)[1], ElementsAre(6, 8));
  EXPECT_FALSE(kernel.try_receive());
  EXPECT_THAT(kernel.state(), ElementsAre(6, 8));
}

TEST(WarpState, HoldsADoubleAsAFloat) {
  WarpState warp;
  warp.set_lane_value(3, 1.5);
  EXPECT_EQ(warp.shuffle<float>(0, 3), 1.5F);
}

}  // namespace
}  // namespace ring::test
