// Each application on generated messages: a second device must give the simulator's replies.
#include <sstream>

#include <gmock/gmock.h>

#include <ringsim/testing.hpp>

#include "scenarios/add_up.hpp"
#include "scenarios/order_book.hpp"
#include "scenarios/page_rank.hpp"
#include "scenarios/pipeline.hpp"
#include "scenarios/wave.hpp"
#include "tests/cuda/faults.hpp"
#include "tests/cuda/needs.hpp"

namespace ring::test {
namespace {

using DeviceFactory = std::function<Device()>;

RingKernelConfig make_warp_config(const char* id) {
  return RingKernelConfig(id).with_block_size(32);
}

/// `run(device)` returns the replies of the kernel that runs `handler`.
template <class Run>
void compare_replies(const AnyHandler& handler, const DeviceFactory& make_device, const Run& run,
                     double tolerance = 0) {
  const auto collect_replies = [&](Device device) { return run(device); };
  const Replies expected = collect_replies(simulator());
  require_replies(handler, {}, expected, collect_replies(make_device()), {.tolerance = tolerance});
}

template <class Request, class Response, class State>
void compare_replies_and_state(const Handler<Request, Response, State>& handler,
                               const std::vector<Range>& ranges, const DeviceFactory& make_device) {
  const std::vector<Request> requests = *handler.sequences(ranges);
  require_agreement(handler, {}, std::as_bytes(std::span(requests)), make_device, {});
}

void compare_add_up(const DeviceFactory& make_device) {
  static const Handler<Batch, Total> handler("../../scenarios/add_up.hpp", "add_up",
                                             make_warp_config("adder"));
  compare_replies_and_state(handler, {{"count", 0, 32}, {"values", -1000, 1000}}, make_device);
}

void compare_order_book(const DeviceFactory& make_device) {
  static const Handler<order_book::Order, order_book::Report> handler(
      "../../scenarios/order_book.hpp", "order_book::handle", make_warp_config("book"));
  compare_replies_and_state(handler, {{"price", 90, 110}, {"quantity", 0, 100}}, make_device);
}

void compare_pipeline(const DeviceFactory& make_device) {
  using namespace pipeline;
  static const Source source(
      {.file = beside("../../scenarios/pipeline.hpp"),
       .handlers = {
           {{"pipeline::filter"}, make_warp_config("filter").with_k2k()},
           {{"pipeline::aggregate"}, make_warp_config("aggregate").with_k2k()},
           {{"pipeline::alert"}, RingKernelConfig("alert").with_block_size(1).with_k2k()}}});
  static const Handler<Readings> first_stage(source.handler("filter"));
  static const Handler<Window, Alarm, pipeline::Watch> last_stage(source.handler("alert"));
  const auto readings = *first_stage.sequences(
      {{"sensor", 0, kSensors - 1}, {"count", 0, 32}, {"values", -100, 200}});
  const int limit = *rc::gen::inRange(0, 60);
  const StartOptions options{.queue_capacity = *rc::gen::element(64U, 2U, 1U)};
  compare_replies(last_stage, make_device, [&](Device& device) {
    const auto alerter = device.start_with(last_stage, {.limit = limit}, options);
    device.start_any(source.handler("aggregate"), {}, options);
    device.start(first_stage).send_batch(readings);
    return send_and_collect(alerter, {});
  });
}

void compare_wave(const DeviceFactory& make_device) {
  static const Handler<wave::Drop, wave::Surface, wave::Pond> handler(
      "../../scenarios/wave.hpp", "wave::ripple",
      make_warp_config("pond").with_cooperative_groups().with_grid_size(3));
  const unsigned side = *rc::gen::inRange(1U, 12U);
  const auto drops = *handler.sequences(
      {{"x", 0, side - 1}, {"y", 0, side - 1}, {"height", -1, 1}, {"steps", 0, 5}}, 6);
  compare_replies(handler, make_device, [&](Device& device) {
    const std::vector<float> zeros(side * side);
    const wave::Pond pond{device.upload(zeros).pointer(), device.upload(zeros).pointer(), side};
    return send_and_collect(device.start_with(handler, pond), std::as_bytes(std::span(drops)));
  });
}

void compare_page_rank(const DeviceFactory& make_device) {
  using namespace page_rank;
  static const Source source(
      {.file = beside("../../scenarios/page_rank.hpp"),
       .handlers = {{{"page_rank::rank"}, make_warp_config("ranker").with_k2k()},
                    {{"page_rank::spread"}, make_warp_config("shard").with_k2k()}}});
  static const Handler<Query, Ranking> ranker(source.handler("ranker"));
  static const Handler<Share, void, Graph> shard(source.handler("shard"));
  const auto links =
      *rc::gen::container<std::vector<unsigned>>(kPages, rc::gen::arbitrary<unsigned>());
  const auto queries = *ranker.sequences({{"rounds", 0, 4}, {"damping", 0, 1}}, 3);
  const auto run = [&](Device& device) {
    const Graph graph{device.upload(links).pointer()};
    for (unsigned index = 0; index < kShards; ++index) {
      device.start_with(shard, graph, {"shard" + std::to_string(index)});
    }
    return send_and_collect(device.start(ranker), std::as_bytes(std::span(queries)));
  };
  // The ranker adds the shards' sums in their order of arrival.
  compare_replies(ranker, make_device, run, 1e-6);
}

struct Application {
  const char* name;
  void (*compare)(const DeviceFactory&);
};

void PrintTo(const Application& application, std::ostream* out) { *out << application.name; }

const auto kApplications = ::testing::Values(
    Application{"add_up", compare_add_up}, Application{"order_book", compare_order_book},
    Application{"pipeline", compare_pipeline}, Application{"wave", compare_wave},
    Application{"page_rank", compare_page_rank});

/// Returns rapidcheck's report.
std::string check_property(const std::function<void()>& property, int case_count) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = case_count;
  std::ostringstream report;
  rc::detail::printResultMessage(
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters), report);
  return report.str();
}

class GpuProperty : public NeedsGpu, public ::testing::WithParamInterface<Application> {};

TEST_P(GpuProperty, AgreesWithTheSimulator) {
  EXPECT_EQ(check_property([] { GetParam().compare(gpu); }, 1000), "OK, passed 1000 tests");
}

TEST_F(GpuDevice, AnInjectedDifferenceIsFoundAndShrunk) {
  const Handler<Operands, unsigned> handler("faults.hpp", "add_operands",
                                            make_warp_config("adder"));
  const auto property = [&] {
    compare_replies_and_state(handler, {{"left", 0, 1000}, {"right", 0, 1000}}, gpu);
  };
  const std::string report = check_property(property, 1000);
  std::puts(report.c_str());
  EXPECT_THAT(report, ::testing::HasSubstr("mismatch in the reply to request 0"));
  EXPECT_THAT(report, ::testing::HasSubstr("Request: {left: 700, right: 0}"));
}

/// Shows that the properties do not depend on the schedule, so a failure above is the GPU's.
using SimulatedProperty = ::testing::TestWithParam<Application>;

TEST_P(SimulatedProperty, AgreesWithAnotherSchedule) {
  std::uint64_t seed = 0;
  const auto property = [&] { GetParam().compare([&] { return simulator(++seed); }); };
  EXPECT_EQ(check_property(property, 10), "OK, passed 10 tests");
}

INSTANTIATE_TEST_SUITE_P(Applications, GpuProperty, kApplications,
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Applications, SimulatedProperty, kApplications,
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace ring::test
