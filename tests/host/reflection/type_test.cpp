#include <cmath>
#include <cstring>
#include <limits>

#include "tests/host/frontend/compiler_fixture.hpp"

namespace ring::test {
namespace {

using testing::ElementsAre;
using Bytes = std::vector<std::byte>;

constexpr const char* kSource = R"(
#include <array>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
namespace shop {
enum class Side : unsigned char { Buy, Sell = 200 };
enum Step { Back = -2, On = 1 };
struct Stamp { unsigned long long time; };
struct Level { short price; bool firm; };
struct Order : Stamp {
  static constexpr int kLevels = 2;
  Side side;
  Step step;
  char name[6];
  char mark;
  Level levels[kLevels];
  float grid[2][3];
  std::array<signed char, 2> pair;
  int2 at;
};
}
struct Irregular {
  union { unsigned char low; unsigned word; };
  struct { int inner; };
  int delta : 3;
  unsigned : 2;
  unsigned wide : 20;
  bool flag : 1;
};
typedef struct { double weight; } Plain;
struct Node { Node* next; const float* values; void* opaque; };
template <class T, int n> struct Row { T cells[n]; };
struct Narrow { half weight; __nv_bfloat16 bias; half2 pair; };
)";

std::vector<std::string> get_leaf_paths(const Type& type) {
  std::vector<std::string> paths;
  for (const Leaf& leaf : get_leaves(type))
    paths.push_back(leaf.path + "@" + std::to_string(leaf.offset));
  return paths;
}

void set_field(const Type& type, Bytes& value, const char* name, std::int64_t integer) {
  const Field& field = *find_field(type, name);
  store_integer(*field.type, value.data() + field.offset, integer);
}

void check_order(const Type& order) {
  EXPECT_EQ(order.name, "shop::Order");
  EXPECT_THAT(get_leaf_paths(order),
              ElementsAre(".time@0", ".side@8", ".step@12", ".name@16", ".mark@22",
                          ".levels[0].price@24", ".levels[0].firm@26", ".levels[1].price@28",
                          ".levels[1].firm@30", ".grid[0][0]@32", ".grid[0][1]@36",
                          ".grid[0][2]@40", ".grid[1][0]@44", ".grid[1][1]@48", ".grid[1][2]@52",
                          ".pair[0]@56", ".pair[1]@57", ".at.x@64", ".at.y@68"));
  EXPECT_EQ(get_path_at(order, 29), ".levels[1].price");
  EXPECT_EQ(find_field(order, "time")->type->name, "unsigned long long");
  EXPECT_EQ(find_field(order, "grid")->type->name, "float[2][3]");

  Bytes value(order.size);
  set_field(order, value, "time", -1);
  set_field(order, value, "side", 200);
  set_field(order, value, "step", -2);
  set_field(order, value, "mark", 'B');
  std::memcpy(&value[16], "a\"\n", 3);
  value[56] = std::byte{0xFF};
  EXPECT_EQ(format_value(order, value.data()),
            R"({time: 18446744073709551615, side: Sell, step: Back, name: "a\"\n", mark: "B", )"
            "levels: [{price: 0, firm: false}, {price: 0, firm: false}], "
            "grid: [[0, 0, 0], [0, 0, 0]], pair: [-1, 0], at: {x: 0, y: 0}}");
}

void check_unions_and_bit_fields(const Type& irregular) {
  struct HostLayout {
    unsigned word;
    int inner;
    int delta : 3;
    unsigned : 2;
    unsigned wide : 20;
    bool flag : 1;
  } host_value{};
  ASSERT_EQ(irregular.size, sizeof host_value);
  Bytes value(irregular.size);
  set_field(irregular, value, "low", 7);
  set_field(irregular, value, "wide", 0xABCDE);
  set_field(irregular, value, "delta", -4);
  set_field(irregular, value, "flag", 1);
  std::memcpy(&host_value, value.data(), sizeof host_value);
  EXPECT_EQ(host_value.delta, -4);
  EXPECT_EQ(host_value.wide, 0xABCDEU);
  EXPECT_TRUE(host_value.flag);
  EXPECT_EQ(format_value(irregular, value.data()),
            "{word: 7, inner: 0, delta: -4, wide: 703710, flag: true}");
  EXPECT_EQ(get_min_integer(*find_field(irregular, "delta")->type), -4);
  EXPECT_EQ(get_max_integer(*find_field(irregular, "delta")->type), 3U);
}

using Reflection = WithEachCompiler;
RINGSIM_WITH_EACH_COMPILER(Reflection);

TEST_P(Reflection, ReadsLayoutsWithoutAnnotations) {
  const Program program(
      {.text = format_include_line(directory_.write("types.hpp", kSource)),
       .types = {
           {"shop::Order"}, {"Irregular"}, {"Plain"}, {"Node"}, {"Row<short, 3>"}, {"Narrow"}}});
  check_order(*program.get_reflection().get_type(0));
  check_unions_and_bit_fields(*program.get_reflection().get_type(1));
  EXPECT_EQ(program.get_reflection().get_type(2)->name, "Plain");

  const Type& node = *program.get_reflection().get_type(3);
  EXPECT_EQ(node.fields.at(0).type->element->size, node.size);
  EXPECT_EQ(node.fields.at(1).type->name, "float*");
  EXPECT_EQ(node.fields.at(2).type->element, nullptr);
  EXPECT_THAT(get_leaf_paths(*program.get_reflection().get_type(4)),
              ElementsAre(".cells[0]@0", ".cells[1]@2", ".cells[2]@4"));
  const std::uint16_t narrow[] = {0x3E00, 0x3FC0, 0xC000, 0x7BFF};
  EXPECT_EQ(format_value(*program.get_reflection().get_type(5),
                         reinterpret_cast<const std::byte*>(narrow)),
            "{weight: 1.5, bias: 1.5, pair: {x: -2, y: 65504}}");
}

template <class T>
const std::byte* get_bytes(const T& value) {
  return reinterpret_cast<const std::byte*>(&value);
}

TEST(Values, FloatsArePrintedWithTheShortestDigits) {
  const float values[] = {0.1F, 16777216, 1e-45F, -0.0F, NAN, -INFINITY};
  EXPECT_EQ(format_value(*make_array_type(get_builtin_type("f32"), 6), get_bytes(values)),
            "[0.1, 16777216, 1e-45, -0.0, .nan, -.inf]");
  EXPECT_EQ(format_value(*get_builtin_type("f64"), get_bytes(0.1 + 0.2)), "0.30000000000000004");
}

TEST(Values, SixteenBitFloatsHaveCorrectLimitsAndRounding) {
  const Type &f16 = *get_builtin_type("f16"), &bf16 = *get_builtin_type("bf16");
  EXPECT_EQ(get_floating_limits(f16).max, 65504);
  EXPECT_EQ(get_floating_limits(f16).min_subnormal, 0x1p-24);
  EXPECT_EQ(get_floating_limits(bf16).max, 0x1.FEp127);
  EXPECT_EQ(get_floating_limits(*get_builtin_type("f64")).max, std::numeric_limits<double>::max());
  EXPECT_EQ(get_floating_limits(*get_builtin_type("f32")).min_normal,
            std::numeric_limits<float>::min());
  EXPECT_EQ(round_floating(f16, 2049), 2048);  // a tie rounds to even
  EXPECT_EQ(round_floating(f16, 2049.001L), 2050);
  EXPECT_EQ(round_floating(bf16, 259), 260);
  EXPECT_EQ(round_floating(f16, 65520), INFINITY);
  const std::uint16_t values[] = {0x2E66, 0x0001, 0xFC00, 0x7E00};
  EXPECT_EQ(format_value(*make_array_type(get_builtin_type("f16"), 4), get_bytes(values)),
            "[0.1, 6e-08, -.inf, .nan]");
}

TEST(Values, TextThatIsNotUtf8IsPrintedAsNumbers) {
  const TypeRef text =
      make_array_type(std::make_shared<Type>(Type{Type::Kind::character, "char", 1}), 3);
  EXPECT_EQ(format_value(*text, get_bytes("é!")), "\"é!\"");
  EXPECT_EQ(format_value(*text, get_bytes("a\xC3!")), "[97, -61, 33]");
}

TEST(Values, BuiltInTypesHaveCorrectLimits) {
  EXPECT_EQ(get_min_integer(*get_builtin_type("i64")), std::numeric_limits<std::int64_t>::min());
  EXPECT_EQ(get_max_integer(*get_builtin_type("u64")), std::numeric_limits<std::uint64_t>::max());
  EXPECT_EQ(get_max_integer(*get_builtin_type("i8")), 127U);
  EXPECT_EQ(get_builtin_type("u128"), nullptr);
}

struct Sample {
  unsigned char tag, padding;
  float value;
};

TypeRef make_samples_type() {
  Type sample{Type::Kind::structure, "Sample", sizeof(Sample)};
  sample.fields = {{"tag", 0, get_builtin_type("u8")}, {"value", 4, get_builtin_type("f32")}};
  return make_array_type(std::make_shared<Type>(sample), 2);
}

TEST(Comparison, IgnoresPaddingAndNanPayloads) {
  const Sample left[] = {{1, 0, NAN}, {2, 0, 0.0F}}, right[] = {{1, 9, -NAN}, {2, 9, -0.0F}};
  EXPECT_FALSE(find_first_difference(*make_samples_type(), get_bytes(left), get_bytes(right)));
}

TEST(Comparison, NamesTheFirstFieldThatDiffersBeyondTheTolerance) {
  const Sample left[] = {{1, 0, 1}, {2, 0, 5}}, right[] = {{1, 0, 1.25}, {3, 0, NAN}};
  const auto first = [&](const Leeway& options) -> std::string {
    const auto found =
        find_first_difference(*make_samples_type(), get_bytes(left), get_bytes(right), options);
    return found ? found->path + " " + found->left + " " + found->right : "";
  };
  EXPECT_EQ(first({}), "[0].value 1 1.25");
  EXPECT_EQ(first({.tolerance = 2}), "[1].tag 2 3");
  EXPECT_EQ(first({.tolerance = 2, .ignore = {"tag"}}), "[1].value 5 .nan");
  EXPECT_EQ(first({.ignore = {"[0].value", "[1]"}}), "");
}

TEST(Comparison, IgnorePatternMatchesOnlyWholeComponents) {
  EXPECT_TRUE(matches_path("levels.price", ".levels[3].price"));
  EXPECT_TRUE(matches_path("stamp", ".stamp.logical"));
  EXPECT_FALSE(matches_path("stamp", ".stamps"));
  EXPECT_FALSE(matches_path("levels[1]", ".levels[10].price"));
  EXPECT_FALSE(matches_path("levels.price", ".levels"));
}

}  // namespace
}  // namespace ring::test
