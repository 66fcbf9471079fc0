// Compares each application with its serial version, on generated messages and schedules.
#include <ringsim/testing.hpp>

#include "serial/order_book.hpp"
#include "serial/page_rank.hpp"
#include "serial/pipeline.hpp"
#include "serial/wave.hpp"

namespace order_book {

const ring::Handler<Order, Report>& book() {
  static const ring::Handler<Order, Report> handler(
      "order_book.hpp", "order_book::handle", ring::RingKernelConfig("book").with_block_size(32));
  return handler;
}

RC_GTEST_PROP(OrderBook, ReportsWhatASerialBookDoes, (std::uint64_t seed)) {
  const std::vector<Order> orders = *book().sequences({{"price", 90, 110}, {"quantity", 0, 100}});

  ring::for_each_schedule(seed, 4, [&](ring::Device& device) {
    ring::check_against_model(device.start(book()), orders, SerialBook());
  });
}

TEST(OrderBook, AgreesOnTheGpu) { ring::expect_gpu_agrees(book(), {{"price", 90, 110}}); }

RC_GTEST_PROP(OrderBook, TradesAndRejectsWhenItIsFull, (std::uint64_t seed)) {
  std::vector<Order> orders(kSlots);
  for (unsigned id = 0; id < kSlots; ++id) orders[id] = {Action::Sell, id, 100 + id % 3, 5};
  for (const Order& order : *book().sequences({}, 8)) orders.push_back(order);

  ring::Device device = ring::simulator(seed);
  ring::check_against_model(device.start(book()), orders, SerialBook());
}

}  // namespace order_book

namespace pipeline {

RC_GTEST_PROP(Pipeline, MatchesTheSerialLoop, (std::uint64_t seed)) {
  static const ring::Source source({
      .file = ring::beside("pipeline.hpp"),
      .handlers = {{{"pipeline::filter"},
                    ring::RingKernelConfig("filter").with_block_size(32).with_k2k()},
                   {{"pipeline::aggregate"},
                    ring::RingKernelConfig("aggregate").with_block_size(32).with_k2k()},
                   {{"pipeline::alert"},
                    ring::RingKernelConfig("alert").with_block_size(1).with_k2k()}},
  });
  static const ring::Handler<Readings> first(source.handler("filter"));
  static const ring::Handler<Window, Alarm, Watch> last(source.handler("alert"));
  const auto stream =
      *first.sequences({{"sensor", 0, kSensors - 1}, {"count", 0, 32}, {"values", -100, 200}});
  const int limit = *rc::gen::inRange(0, 60);
  const unsigned capacity = *rc::gen::element(64U, 2U, 1U);

  ring::Device device = ring::simulator(seed);
  const auto alerter = device.start_with(last, {.limit = limit}, {.queue_capacity = capacity});
  device.start_any(source.handler("aggregate"), {}, {.queue_capacity = capacity});
  device.start(first).send_batch(stream);
  ring::check_replies(alerter, compute_serial_alarms(stream, limit));
}

}  // namespace pipeline

namespace wave {

RC_GTEST_PROP(Wave, MatchesTheSerialSolver, (std::uint64_t seed)) {
  static const ring::Handler<Drop, Surface, Pond> handler(
      "wave.hpp", "wave::ripple",
      ring::RingKernelConfig("pond").with_cooperative_groups().with_grid_size(3).with_block_size(
          10));
  const unsigned side = *rc::gen::inRange(1U, 12U);
  const auto drops = *handler.sequences(
      {{"x", 0, side - 1}, {"y", 0, side - 1}, {"height", -1, 1}, {"steps", 0, 5}}, 6);

  ring::Device device = ring::simulator(seed);
  const std::vector<float> zeros(side * side);
  const Pond pond{device.upload(zeros).pointer(), device.upload(zeros).pointer(), side};
  ring::check_against_model(device.start_with(handler, pond), drops, SerialPond(side),
                            {.tolerance = 1e-4});
}

}  // namespace wave

namespace page_rank {

RC_GTEST_PROP(PageRank, MatchesPowerIteration, (std::uint64_t seed)) {
  static const ring::Source source({
      .file = ring::beside("page_rank.hpp"),
      .handlers = {{{"page_rank::rank"},
                    ring::RingKernelConfig("ranker").with_block_size(kPages).with_k2k()},
                   {{"page_rank::spread"},
                    ring::RingKernelConfig("shard").with_block_size(kPages).with_k2k()}},
  });
  static const ring::Handler<Query, Ranking> ranker(source.handler("ranker"));
  static const ring::Handler<Share, void, Graph> shard(source.handler("shard"));
  const auto links = *rc::gen::container<std::vector<unsigned>>(
      kPages, rc::gen::oneOf(rc::gen::just(0U), rc::gen::arbitrary<unsigned>()));
  const auto queries = *ranker.sequences({{"rounds", 0, 4}, {"damping", 0, 1}}, 3);
  const unsigned capacity = *rc::gen::element(64U, 1U);

  ring::Device device = ring::simulator(seed);
  const Graph graph{device.upload(links).pointer()};
  for (unsigned i = 0; i < kShards; ++i) {
    device.start_with(shard, graph, {"shard" + std::to_string(i), capacity});
  }
  ring::check_against_model(device.start(ranker, {.queue_capacity = capacity}), queries,
                            [&](const Query& query) { return compute_serial_ranks(links, query); },
                            {.tolerance = 1e-6});
}

}  // namespace page_rank
