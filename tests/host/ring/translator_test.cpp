#include <filesystem>

#include "host/frontend/program.hpp"
#include "tests/host/ring/findings.hpp"
#include "tests/support/support.hpp"

namespace ring::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(ControlBlock, StartsAsZerosAndChecksItsCapacities) {
  const ControlBlock zero;
  EXPECT_FALSE(zero.active() || zero.termination_requested() || zero.terminated());
  const ControlBlock block = ControlBlock::with_capacities(8, 1);
  EXPECT_EQ(
      std::tuple(block.input_capacity, block.input_mask, block.output_capacity, block.output_mask),
      std::tuple(8, 7, 1, 0));
  EXPECT_THROW(ControlBlock::with_capacities(6, 8), Error);
  EXPECT_THROW(ControlBlock::with_capacities(8, 0), Error);
}

TEST(ControlBlock, QueueSizesSurviveCounterWraparound) {
  ControlBlock block = ControlBlock::with_capacities(4, 4);
  block.input_tail = block.output_tail = block.output_head = UINT64_MAX - 1;
  block.input_head = 2;
  EXPECT_EQ(block.input_queue_size(), 4U);
  EXPECT_TRUE(block.input_queue_full() && !block.input_queue_empty());
  EXPECT_EQ(block.output_queue_size(), 0U);
  EXPECT_TRUE(block.output_queue_empty() && !block.output_queue_full());
}

TEST(Names, MatchEnumeratorValues) {
  EXPECT_EQ(name_of(static_cast<Domain>(19)), "FinancialAudit");
  EXPECT_EQ(name_of(static_cast<Domain>(100)), "Custom");
  EXPECT_EQ(get_enumerator_names<Domain>().size(), 21U);
  EXPECT_EQ(name_of(static_cast<ErrorCode>(7)), "Internal");
}

TEST(Names, ArePrintedByGoogleTest) {
  EXPECT_EQ(testing::PrintToString(std::tuple(KernelState::Active, FindingKind::data_race)),
            "(Active, data-race)");
  EXPECT_EQ(testing::PrintToString(HlcTimestamp{5, 1, 9}), "5.1@9");
}

TEST(Config, HasItsDefaultsAndBuilders) {
  const RingKernelConfig plain;
  EXPECT_EQ(plain.kernel_name(), "ring_kernel_ring_kernel");
  EXPECT_EQ(
      std::tuple(plain.block_size, plain.queue_capacity, plain.idle_sleep_ns, plain.grid_size),
      std::tuple(128, 1024, 1000, 1));
  EXPECT_TRUE(plain.enable_hlc && !plain.enable_k2k && !plain.cooperative_groups &&
              !plain.message_size);

  const RingKernelConfig built = RingKernelConfig("a-b")
                                     .with_block_size(7)
                                     .with_queue_capacity(2)
                                     .with_k2k(true)
                                     .with_hlc(false)
                                     .with_message_sizes(16, 32)
                                     .with_idle_sleep(0)
                                     .with_metrics_capacity(5);
  EXPECT_EQ(built.kernel_name(), "ring_kernel_a_x2db");
  EXPECT_EQ(std::tuple(built.block_size, built.queue_capacity, built.idle_sleep_ns,
                       built.metrics_capacity),
            std::tuple(7, 2, 0, 5));
  EXPECT_TRUE(built.enable_k2k && !built.enable_hlc && built.message_size == 16U &&
              built.response_size == 32U);
}

TEST(Config, BuilderErrorNamesTheInvalidField) {
  const RingKernelConfig config;
  const auto cause = [&](auto builder, auto... values) {
    return capture_error([&] { (config.*builder)(values...); }).cause();
  };
  EXPECT_THAT(cause(&RingKernelConfig::with_block_size, 1025), HasSubstr("block_size is 1025"));
  EXPECT_THAT(cause(&RingKernelConfig::with_grid_size, 0), HasSubstr("grid_size is 0"));
  EXPECT_THAT(cause(&RingKernelConfig::with_queue_capacity, 3), HasSubstr("power of two"));
  EXPECT_THAT(cause(&RingKernelConfig::with_message_sizes, 0, 4), HasSubstr("message_size is 0"));
  EXPECT_THAT(cause(&RingKernelConfig::with_idle_sleep, 2'000'000), HasSubstr("idle_sleep_ns"));
}

TEST(Config, ConflictingFieldsAreRejectedOnlyByValidate) {
  const auto config = RingKernelConfig().with_cooperative_groups().with_dispatch(Dispatch::thread);
  EXPECT_THAT(capture_error([&] { config.validate(); }).cause(), HasSubstr("dispatch"));
  EXPECT_NO_THROW(config.with_cooperative_groups(false).validate());
}

TEST(Config, WrapperConcatenatesItsPartsAndCompiles) {
  const RingKernelConfig config("raw");
  const std::string handler = "static_assert(sizeof request == 64); ctx.enqueue_output(request);";
  const std::string text = config.generate_kernel_wrapper(handler);
  EXPECT_EQ(text, config.generate_signature() + " {\n" + config.generate_preamble("  ") +
                      config.generate_loop_header("  ") + "      " + handler + "\n" +
                      config.generate_message_complete("  ") + config.generate_loop_footer("  ") +
                      config.generate_epilogue("  ") + "}\n");
  EXPECT_EQ(config.generate_loop_footer("\t"), "\t}\n");
  EXPECT_EQ(config.generate_loop_footer(0) + config.generate_loop_footer(2), "}\n  }\n");
  const Program program(
      {.text = "#include <ringsim/ring/loop.hpp>\n" + text, .kernels = {{config.kernel_name()}}});
  EXPECT_EQ(program.get_module().get_entry(0).name, "ring_kernel_raw");
}

constexpr std::string_view kHandlers = R"(#include <ringsim/ring.hpp>
struct In { int value; };
struct Out { int values[4]; };
struct Linked { In in; struct { const int* next; } links[2]; };
using Context = ring::RingContext;
__device__ __attribute__((noinline)) static void reply(Context& ctx) { ctx.enqueue_output(Out{}); }
__device__ inline void loop(Context& ctx, const In&) noexcept { reply(ctx); }
template <class T> __device__ void request(Context& ctx, T in, long& sum) { ctx.enqueue_output(sum += in); }
__device__ void silent(Context&, const In&) {}
__device__ void no_context(const In&, int&) {}
__device__ void writable(Context&, In&) {}
__device__ void copied_state(Context&, const In&, Out) {}
__device__ int returns(Context&, const In&) { return 0; }
__device__ void linked(Context&, const Linked&) {}
__device__ void replies_linked(Context& ctx, const In&) {
  ctx.enqueue_output(Linked{});
}
__device__ void two_types(Context& ctx, const In& in) {
  ctx.enqueue_output(in);
  ctx.enqueue_output(Out{});
}
inline void on_host(Context&, const In&) {}
#define BOTH __host__ __device__
BOTH
void by_macro(Context&, const In&) {}
inline void __device__ qualified_late(Context&, const In&) {}
)";

class Translator : public testing::Test {
 protected:
  std::string get_error_text(const char* function, const RingKernelConfig& config = {}) {
    const Error error = capture_error(
        [&] { HandlerTranslator::translate(file, function, config, {.debug = true}); });
    EXPECT_EQ(error.where().file, file);
    return std::to_string(error.where().line) + ": " + error.cause();
  }

  const TemporaryDirectory directory;
  const std::filesystem::path file = directory.write("handlers.hpp", kHandlers);
};

TEST_F(Translator, FindsEachHandlersOwnTypes) {
  const Source source({.file = file,
                       .handlers = {{{"loop"}, RingKernelConfig("a")},
                                    {{"request<short>"}, RingKernelConfig("b")},
                                    {{"silent"}, RingKernelConfig("c")}}});
  EXPECT_EQ(source.handler("a").request->name, "In");
  EXPECT_EQ(source.handler("a").response->name, "Out");
  EXPECT_EQ(source.handler("a").state, nullptr);
  EXPECT_EQ(source.handler("b").request->size, sizeof(short));
  EXPECT_EQ(source.handler("b").response->size, sizeof(long));
  EXPECT_EQ(source.handler("b").state->size, sizeof(long));
  EXPECT_EQ(source.handler("c").response, nullptr);
}

TEST_F(Translator, GeneratesATranslationUnit) {
  EXPECT_THAT(
      HandlerTranslator::translate(file, "silent", RingKernelConfig("silent")),
      AllOf(HasSubstr(file.native()), HasSubstr("ring_kernel_silent("), HasSubstr("::silent")));
}

TEST_F(Translator, RejectsAMissingFunction) {
  EXPECT_THAT(get_error_text("absent"), HasSubstr("no function named 'absent'"));
}

TEST_F(Translator, RejectsAWrongSignatureAtItsLine) {
  EXPECT_THAT(get_error_text("no_context"), AllOf(HasSubstr("10: "), HasSubstr("first parameter")));
  EXPECT_THAT(get_error_text("writable"), AllOf(HasSubstr("11: "), HasSubstr("const reference")));
  EXPECT_THAT(get_error_text("copied_state"),
              AllOf(HasSubstr("12: "), HasSubstr("state by reference")));
  EXPECT_THAT(get_error_text("returns"), AllOf(HasSubstr("13: "), HasSubstr("return void")));
}

TEST_F(Translator, RejectsAHostFunction) {
  EXPECT_THAT(get_error_text("on_host"),
              AllOf(HasSubstr("22: "), HasSubstr("declare it __device__")));
  EXPECT_NO_THROW(Source({.file = file,
                          .handlers = {{{"by_macro"}, RingKernelConfig("a")},
                                       {{"qualified_late"}, RingKernelConfig("b")}}}));
}

TEST_F(Translator, RejectsPointersAndOversizedMessages) {
  EXPECT_THAT(get_error_text("linked"),
              AllOf(HasSubstr("14: "), HasSubstr("Linked.links[0].next")));
  EXPECT_THAT(get_error_text("replies_linked"),
              AllOf(HasSubstr("16: "), HasSubstr("holds a pointer")));
  EXPECT_THAT(get_error_text("two_types"), HasSubstr("one response type"));
  const RingKernelConfig config;
  EXPECT_THAT(get_error_text("loop", config.with_message_sizes(2, 16)),
              AllOf(HasSubstr("7: "), HasSubstr("message_size is 2")));
  EXPECT_THAT(get_error_text("loop", config.with_message_sizes(4, 8)),
              AllOf(HasSubstr("6: "), HasSubstr("response_size is 8")));
}

TEST(Beside, FindsTheCallersDirectoryFromAnyWorkingDirectory) {
  const std::filesystem::path here = std::filesystem::current_path();
  std::filesystem::current_path("/");
  const std::filesystem::path found = beside("kernels/k2k.hpp");
  std::filesystem::current_path(here);
  EXPECT_TRUE(std::filesystem::equivalent(found, "tests/host/ring/kernels/k2k.hpp"));
}

}  // namespace
}  // namespace ring::test
