#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include <ringsim/testing.hpp>

#include "scenarios/serial/order_book.hpp"
#include "tests/host/testing/faulty.hpp"
#include "tests/host/testing/order_book_bug.hpp"

namespace ring {
namespace {

using faulty::Table;
using faulty::Update;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

Handler<Update, Update, Table> get_faulty_handler(std::string_view id) {
  const auto single = [](const char* name) { return RingKernelConfig(name).with_block_size(1); };
  static const Source source(
      {.file = beside("faulty.hpp"),
       .handlers = {{{"faulty::overrun"}, single("overrun")},
                    {{"faulty::lose_update"}, single("lose_update").with_grid_size(2)},
                    {{"faulty::take_ticket"}, single("ticket")},
                    {{"faulty::take_ticket"}, single("tickets").with_grid_size(2)}}});
  return Handler<Update, Update, Table>(source.handler(id));
}

/// Returns rapidcheck's report of the property.
template <class Property>
std::string check_property(Property property, std::uint64_t seed = 1) {
  rc::detail::TestParams params;
  params.seed = seed;
  params.maxSuccess = 1000;
  std::ostringstream text;
  rc::detail::printResultMessage(
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), params), text);
  return text.str();
}

/// The one result that `body` gives GoogleTest.
template <class Body>
::testing::TestPartResult capture_result(Body body) {
  ::testing::TestPartResultArray results;
  {
    const ::testing::ScopedFakeTestPartResultReporter reporter(&results);
    body();
  }
  if (results.size() != 1) throw Error(std::to_string(results.size()) + " results");
  return results.GetTestPartResult(0);
}

TEST(Property, AFindingShrinksAndShowsTheRequestByFieldAndTheReport) {
  const auto handler = get_faulty_handler("overrun");
  const std::string report = check_property([&](std::uint64_t seed) {
    const Update update = *handler.requests();
    Device device = simulator(seed);
    const auto kernel = device.start(handler);
    kernel.send(update);
    kernel.receive();
  });
  EXPECT_THAT(report, AllOf(HasSubstr("{index: 8, value: 0}"), HasSubstr("out-of-bounds"),
                            HasSubstr("// overruns")));
}

TEST(Property, AFindingAfterTheLastCallStillFailsTheCase) {
  const auto handler = get_faulty_handler("overrun");
  const std::string report = check_property([&] {
    const Update update = *handler.requests({{"index", 8, 8}});
    Device device = simulator();
    device.start(handler).send(update);
  });
  EXPECT_THAT(report, HasSubstr("out-of-bounds"));
}

TEST(Property, ManySchedulesShrinkARareInterleavingToTwoMessages) {
  const auto handler = get_faulty_handler("lose_update");
  const std::string report = check_property([&](std::uint64_t seed) {
    const std::vector<Update> updates = *handler.sequences();
    for_each_schedule(seed, 100,
                      [&](Device& device) { device.start(handler).send_batch(updates); });
  });
  EXPECT_THAT(report, AllOf(HasSubstr(":\n- {index: 0, value: 10}\n- {index: 0, value: 10}\n\n"),
                            HasSubstr("// is lost")));
}

TEST(Property, AFailedAssertionNamesItsSchedule) {
  const std::string report = check_property([] {
    unsigned runs = 0;
    for_each_schedule(40, 5, [&](Device&) { RC_ASSERT(++runs < 3U); });
  });
  EXPECT_THAT(report, HasSubstr("On ring::simulator(42)."));
}

TEST(Property, TheInjectedOrderBookBugShrinksToThreeMessages) {
  using namespace order_book;
  const test::TemporaryDirectory directory;
  const Handler<Order, Report> handler(test::write_faulty_order_book(directory),
                                       "order_book::handle",
                                       RingKernelConfig("book").with_block_size(32));
  for (const std::uint64_t seed : {1, 2, 3}) {
    const std::string report = check_property(
        [&] {
          const auto orders = *handler.sequences({{"price", 90, 110}, {"quantity", 0, 100}});
          Device device = simulator();
          check_against_model(device.start(handler), orders, SerialBook());
        },
        seed);
    EXPECT_THAT(report,
                ContainsRegex(":\n- .action: (Buy|Sell), id: [01], price: 90, quantity: [12].\n"
                              "- .action: (Buy|Sell), id: [01], price: 90, quantity: [12].\n"
                              "- .action: Cancel, id: [01], price: 90, quantity: 0.\n\n"));
  }
}

TEST(Model, AWrongMissingOrExtraReplyIsNamedWithItsRequest) {
  const auto get_failure_text = [](auto model) -> std::string {
    Device device = simulator();
    try {
      check_against_model(device.start(get_faulty_handler("ticket")), {{0, 5}, {0, 6}}, model);
    } catch (const Failure& failure) {
      EXPECT_EQ(failure.findings().at(0).kind, FindingKind::expectation);
      return failure.what();
    }
    return "none";
  };
  EXPECT_EQ(get_failure_text([](Update update) { return Update{update.value - 5U, update.value}; }),
            "none");
  EXPECT_THAT(get_failure_text([](Update update) { return update; }),
              AllOf(HasSubstr("index in ticket's reply to message 2"),
                    HasSubstr("Message 2 is {index: 0, value: 6}"),
                    HasSubstr("The model gives 0, and the kernel 1.")));
  EXPECT_THAT(get_failure_text([](Update) { return std::optional<Update>(); }),
              AllOf(HasSubstr("replies to message 1"), HasSubstr("From the model: no such reply")));
  EXPECT_THAT(
      get_failure_text([](Update update) { return std::vector{update, update}; }),
      AllOf(HasSubstr("replies to message 1"), HasSubstr("From the kernel: no such reply")));
}

TEST(GpuProperty, IsSkippedWithTheReasonWhenThereIsNoGpu) {
  const auto result = capture_result([] {
    expect_gpu_agrees(get_faulty_handler("ticket"), {}, {},
                      []() -> Device { throw NoGpu("no driver"); });
  });
  EXPECT_TRUE(result.skipped());
  EXPECT_THAT(result.message(), HasSubstr("no driver"));
}

TEST(GpuProperty, HoldsForADeviceThatAgrees) {
  expect_gpu_agrees(get_faulty_handler("ticket"), {}, {}, [] { return simulator(99); });
}

TEST(GpuProperty, MasksAFieldThatDependsOnTheSchedule) {
  expect_gpu_agrees(get_faulty_handler("tickets"), {}, {}, [] { return simulator(7); });
}

TEST(GpuProperty, ReportsAFieldOnWhichTheSchedulesAgree) {
  Update request{0, 5};
  // The request has another value during the lifetime of this device.
  const auto make_faulty_device = [&] {
    request.value = 6;
    const std::shared_ptr<void> guard(nullptr, [&](void*) { request.value = 5; });
    return simulator(
        {.detect_undefined_values = false, .on_undefined_value = [guard] { return false; }});
  };
  const auto compare = [&](const Leeway& options) {
    require_agreement(get_faulty_handler("ticket"), {}, std::as_bytes(std::span(&request, 1)),
                      make_faulty_device, options);
  };
  EXPECT_THAT([&] { compare({}); },
              ::testing::ThrowsMessage<Failure>(
                  AllOf(HasSubstr("mismatch in value in ticket's reply to message 1"),
                        HasSubstr("The simulator gives 5, and the GPU 6."))));
  EXPECT_NO_THROW(compare({.ignore = {"value"}}));
}

}  // namespace
}  // namespace ring
