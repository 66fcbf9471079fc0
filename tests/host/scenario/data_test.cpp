// Values, data files and the matching of values to patterns, on types made without a compiler.
#include <algorithm>
#include <ctime>
#include <format>
#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "host/scenario/data_file.hpp"
#include "host/scenario/run/match.hpp"
#include "host/scenario/yaml.hpp"
#include "tests/host/scenario/sample_type.hpp"
#include "tests/support/support.hpp"

namespace ring {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using namespace std::string_literals;

const TypeRef kOrder = test::make_sample_type();

Bytes encode_text(const Type& type, const std::string& text) {
  return Encoder("s.yaml").encode(type, parse_yaml(text), "message").bytes;
}

std::string round_trip(const TypeRef& type, const std::string& text) {
  return format_value(*type, encode_text(*type, text).data());
}

std::string get_encoding_error(const TypeRef& type, const std::string& text) {
  return test::capture_error([&] { encode_text(*type, text); }).what();
}

std::string decode_to_text(const std::string& file, const std::string& contents,
                           const TypeRef& type) {
  const Bytes bytes = decode_data(contents, file, *type, {"s.yaml", 3});
  return format_value(*make_array_type(type, bytes.size() / type->size), bytes.data());
}

std::string get_decoding_error(const std::string& file, const std::string& contents,
                               const TypeRef& type) {
  return test::capture_error([&] { decode_to_text(file, contents, type); }).what();
}

std::string make_npy(std::string_view dtype, std::string_view shape, const std::string& data,
                     std::string_view fortran = "False") {
  const std::string header = std::format(
      "{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}   \n", dtype, fortran, shape);
  return "\x93NUMPY\x01\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(Values, OmittedFieldsAreZero) {
  EXPECT_EQ(
      round_trip(kOrder, "{levels: [7], side: Side::Sell, open: Yes, mark: x, name: abcd}"),
      R"({id: 0, price: 0, levels: [7, 0, 0], side: Sell, open: true, mark: "x", name: "abcd"})");
}

TEST(Values, OnlyOneMemberOfAUnionIsGiven) {
  const TypeRef u8 = get_builtin_type("u8");
  const TypeRef type = std::make_shared<const Type>(
      Type{.kind = Type::Kind::structure,
           .size = 2,
           .fields = {
               {"word", 0, get_builtin_type("u16")}, {"low", 0, u8, true}, {"high", 1, u8, true}}});
  EXPECT_EQ(round_trip(type, "{low: 1, high: 1}"), "{word: 257}");
  EXPECT_THAT(get_encoding_error(type, "high: 1\nword: 2"),
              HasSubstr("s.yaml:1: message: 'word' and 'high' share their bytes"));
  EXPECT_THAT(get_encoding_error(type, "[1, 2]"), HasSubstr("'word' and 'low' share their bytes"));
}

TEST(Values, NumbersAreExactAtTypeLimits) {
  EXPECT_EQ(round_trip(get_builtin_type("u64"), "18446744073709551615"), "18446744073709551615");
  EXPECT_EQ(round_trip(get_builtin_type("u64"), "0xFFFFFFFFFFFFFFFE"), "18446744073709551614");
  EXPECT_EQ(round_trip(get_builtin_type("i64"), "-9223372036854775808"), "-9223372036854775808");
  EXPECT_EQ(round_trip(get_builtin_type("i64"), "9.007199254740993e15"), "9007199254740993");
  EXPECT_EQ(round_trip(get_builtin_type("i8"), "-0x80"), "-128");
  EXPECT_EQ(round_trip(get_builtin_type("u8"), "010"), "10");
  EXPECT_EQ(round_trip(get_builtin_type("f32"), "1.00000005960464478"),
            "1.0000001");  // rounded once
  EXPECT_EQ(round_trip(get_builtin_type("f32"), "1e-45"), "1e-45");
  EXPECT_EQ(round_trip(get_builtin_type("f64"), "-.INF"), "-.inf");
  EXPECT_EQ(round_trip(get_builtin_type("f64"), "0x10"), "16");
}

TEST(Values, EverySixteenBitFloatRoundTripsThroughText) {
  for (const TypeRef& type : {get_builtin_type("f16"), get_builtin_type("bf16")}) {
    for (unsigned bits = 0; bits < 0x10000; ++bits) {
      const auto* original = reinterpret_cast<const std::byte*>(&bits);
      const std::string text = format_value(*type, original);
      std::byte parsed[2];
      ASSERT_TRUE(store_text(*type, text, parsed)) << text;
      ASSERT_TRUE(text == ".nan" || std::equal(parsed, parsed + 2, original)) << text;
    }
  }
}

TEST(Values, FloatsAcceptABitPatternAndRejectOverflow) {
  EXPECT_EQ(round_trip(get_builtin_type("f16"), "{bits: 15360}"), "1");
  EXPECT_EQ(round_trip(get_builtin_type("f32"), "{bits: 0x40000000}"), "2");
  EXPECT_THAT(get_encoding_error(get_builtin_type("f16"), "70000"),
              HasSubstr("does not fit f16, whose maximum is 65504"));
}

TEST(Values, YamlKeywordsAreEnumeratorsTextAndFieldNames) {
  Type keyword = *find_field(*kOrder, "side")->type;
  keyword.enumerators = {{"Other", 0}, {"Null", 1}, {"null", 2}, {"No", 3}, {"True", 4}, {"on", 5}};
  const TypeRef type = std::make_shared<const Type>(keyword);
  EXPECT_EQ(encode_text(*type, "Null"), Bytes{std::byte{1}});
  EXPECT_EQ(round_trip(make_array_type(type, 6), "[&a Null, null , No, True, on, *a]"),
            R"(["Null", "null", No, True, on, "Null"])");
  EXPECT_THAT(round_trip(kOrder, "name: NULL  # text\nmark: ~"),
              HasSubstr(R"(mark: "~", name: "NULL")"));

  const TypeRef record = std::make_shared<const Type>(Type{
      .kind = Type::Kind::structure, .size = 2, .fields = {{"kind", 0, type}, {"null", 1, type}}});
  EXPECT_EQ(round_trip(record, "kind: No\nnull: null"), R"({kind: No, "null": "null"})");
  EXPECT_THAT(get_encoding_error(record, "kind:\nnull: No"), HasSubstr("not nothing"));
  EXPECT_EQ(round_trip(record, "null"), R"({kind: Other, "null": Other})");
}

TEST(Values, InvalidValuesAreRejectedWithLineAndPath) {
  EXPECT_EQ(get_encoding_error(kOrder, "id: 1\nlevels:\n - 1\n - 32768"),
            "s.yaml:4: message.levels[1]: '32768' does not fit i16, which holds -32768 to 32767");
  EXPECT_THAT(get_encoding_error(kOrder, "{id: 18446744073709551616}"), HasSubstr("does not fit"));
  EXPECT_THAT(get_encoding_error(kOrder, "{id: -1}"), HasSubstr("does not fit"));
  EXPECT_THAT(get_encoding_error(kOrder, "{id: 1.5}"), HasSubstr("not an integer"));
  EXPECT_THAT(get_encoding_error(kOrder, "{id: 12abc}"), HasSubstr("not a number"));
  EXPECT_THAT(get_encoding_error(kOrder, "{id: }"), HasSubstr("not nothing"));
  EXPECT_THAT(get_encoding_error(kOrder, "{price: 1e39}"), HasSubstr("does not fit"));
  EXPECT_THAT(get_encoding_error(kOrder, "{open: 2}"), HasSubstr("neither true nor false"));
  EXPECT_THAT(get_encoding_error(kOrder, "{name: abcde}"), HasSubstr("the array holds 4"));
  EXPECT_THAT(get_encoding_error(kOrder, "{levels: [1, 2, 3, 4]}"), HasSubstr("the array holds 3"));
  EXPECT_THAT(get_encoding_error(kOrder, "{prise: 1}"), HasSubstr("did you mean 'price'?"));
  EXPECT_THAT(get_encoding_error(kOrder, "{side: sell}"), HasSubstr("did you mean 'Sell'?"));
}

TEST(DataFiles, TextAcceptsAnyLineEndingAndNumberSyntax) {
  for (const char* text : {"1 2 300",
                           "\xEF\xBB\xBF"
                           "1\r\n2\r\n300\r\n",
                           "# title\n\n 1\t0x2\r3e2 # end", "1.000000000000000000e+00 +2 0300\n"}) {
    EXPECT_EQ(decode_to_text("d.TXT", text, get_builtin_type("u32")), "[1, 2, 300]");
  }
}

TEST(DataFiles, InvalidTextIsRejectedAtItsLine) {
  EXPECT_THAT(get_decoding_error("d.txt", "1\r\n2\r\n300", get_builtin_type("u8")),
              HasSubstr("d.txt:3: '300' does not fit"));
  EXPECT_THAT(get_decoding_error("d.txt", "1,5", get_builtin_type("f32")), HasSubstr("no comma"));
  EXPECT_THAT(get_decoding_error("d.txt", "1 2 3", kOrder), HasSubstr("truncated"));
  EXPECT_THAT(get_decoding_error("d.csv", "1", kOrder), HasSubstr("s.yaml:3: cannot use d.csv"));
}

TEST(DataFiles, NumpyArraysAreConvertedWhereTheirValuesFit) {
  const TypeRef i16 = get_builtin_type("i16");
  EXPECT_EQ(decode_to_text("d.npy", make_npy("<i2", "(2,)", "\x01\0\xFF\xFF"s), i16), "[1, -1]");
  EXPECT_EQ(decode_to_text("d.npy", make_npy(">i4", "(1, 1)", "\0\0\x01\0"s), i16), "[256]");
  EXPECT_EQ(decode_to_text("d.npy", make_npy("|u1", "(2, 2)", "\1\2\3\4"), get_builtin_type("f64")),
            "[1, 2, 3, 4]");
  EXPECT_EQ(decode_to_text("d.npy", make_npy("<f4", "()", "\0\0\0\x40"s), i16), "[2]");
  EXPECT_THAT(get_decoding_error("d.npy", make_npy("<u2", "(1,)", "\xFF\xFF"), i16),
              HasSubstr("65535, which does not fit"));

  EXPECT_THAT(get_decoding_error("d.npy", make_npy("<c8", "(1,)", "12345678"), i16),
              HasSubstr("dtype is '<c8'"));
}

TEST(DataFiles, FortranOrderIsReadInCOrder) {
  const TypeRef u8 = get_builtin_type("u8");
  EXPECT_EQ(decode_to_text("d.npy", make_npy("|u1", "(2, 3)", "\1\4\2\5\3\6", "True"), u8),
            "[1, 2, 3, 4, 5, 6]");
  EXPECT_EQ(
      decode_to_text("d.npy", make_npy("|u1", "(2, 1, 2, 2)", "\0\4\2\6\1\5\3\7"s, "True"), u8),
      "[0, 1, 2, 3, 4, 5, 6, 7]");
  EXPECT_EQ(decode_to_text("d.npy", make_npy("|u1", "(0, 3)", "", "True"), u8), "[]");
}

TEST(DataFiles, SixteenBitFloatsAreNumbers) {
  const TypeRef f16 = get_builtin_type("f16"), bf16 = get_builtin_type("bf16");
  const std::string halves = make_npy("<f2", "(2,)", "\0\x3E\0\xC0"s);
  for (const TypeRef& type : {f16, bf16, get_builtin_type("f64")}) {
    EXPECT_EQ(decode_to_text("d.npy", halves, type), "[1.5, -2]");
    EXPECT_EQ(decode_to_text("d.txt", "1.5 -2", type), "[1.5, -2]");
  }
  EXPECT_EQ(decode_to_text("d.npy", make_npy("<V2", "(1,)", "\xC0\x3F"), bf16), "[1.5]");
  EXPECT_THAT(get_decoding_error("d.npy", make_npy("<V2", "(1,)", "\xC0\x3F"), f16),
              HasSubstr("dtype is '<V2'"));
  EXPECT_THAT(get_decoding_error("d.npy", make_npy("<u2", "(1,)", "\xFF\xFF"), f16),
              HasSubstr("does not fit f16"));
}

TEST(DataFiles, TruncatedFilesAreRejected) {
  const std::string whole = make_npy("<i2", "(2,)", "\1\1\2\2");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(get_decoding_error("d.npy", whole.substr(0, size), get_builtin_type("i16")),
                HasSubstr("truncated"));
  }
  EXPECT_THAT(get_decoding_error("d.npy", make_npy("<i2", "(99999999999, 99999999999)", ""),
                                 get_builtin_type("i16")),
              HasSubstr("truncated"));
  EXPECT_THAT(get_decoding_error("d.bin", "12345", get_builtin_type("u32")),
              HasSubstr("truncated"));
  EXPECT_THAT(get_decoding_error("d.jsonl", "{\"id\": 1}\n{\"id\": 2", kOrder),
              HasSubstr("d.jsonl:2: "));
}

TEST(DataFiles, JsonLinesAreExactAndRejectDuplicateKeys) {
  EXPECT_THAT(
      decode_to_text("d.jsonl", "\n{\"id\": 18446744073709551615}\r\n{id: 0x2, price: NaN}\n",
                     kOrder),
      testing::AllOf(HasSubstr("[{id: 18446744073709551615,"), HasSubstr("{id: 2, price: .nan")));
  EXPECT_THAT(get_decoding_error("d.jsonl", "{}\n{\"id\": 1, \"id\": 2}", kOrder),
              HasSubstr("d.jsonl:2: duplicate key"));
}

struct Pairing {
  void add_expected(const std::string& text) {
    patterns.push_back(Encoder("").pattern(*kOrder, parse_yaml(text), ""));
  }
  void add_actual(const std::string& text) {
    Encoder("").append(*kOrder, parse_yaml(text), "", values);
  }
  Unmatched run(double tolerance) const {
    return match_unordered(patterns, values, kOrder->size, tolerance);
  }

  std::vector<Pattern> patterns;
  Bytes values;
};

TEST(Unordered, EachValueNeedsAPatternOfItsOwn) {
  Pairing pairing;
  for (const char* text : {"{id: 1}", "{id: 2}", "{price: .nan}"}) pairing.add_expected(text);
  for (const char* text : {"{id: 1}", "{id: 1}", "{price: .nan}"}) pairing.add_actual(text);
  EXPECT_THAT(pairing.run(0.5).patterns, ElementsAre(1));
  EXPECT_THAT(pairing.run(0).values, ElementsAre(1));
}

// Quadratic matching takes more than ten seconds for each of these.
TEST(Unordered, LongListsWithPartialPatternsOrWideTolerancesAreMatchedQuickly) {
  constexpr int kCount = 30'000;
  const TypeRef f32 = get_builtin_type("f32");
  const Type point{
      .kind = Type::Kind::structure, .size = 8, .fields = {{"x", 0, f32}, {"weight", 4, f32}}};
  const Encoder encoder("");
  Bytes values;
  std::vector<Pattern> all, half;
  for (int i = 0; i < kCount; ++i) {
    const std::string shuffled = std::to_string(i * 7919 % kCount);
    const Value value = Value::list({Value::scalar(shuffled), Value::scalar("1")});
    encoder.append(point, value, "", values);
    all.push_back(encoder.pattern(point, value, ""));
    half.push_back(i < kCount / 2 ? all.back() : encoder.pattern(point, Value::map({}), ""));
  }
  const std::clock_t start = std::clock();
  EXPECT_THAT(match_unordered(all, values, point.size, 0.01).values, ElementsAre());
  EXPECT_THAT(match_unordered(half, values, point.size, 0).values, ElementsAre());
  for (const double wide : {kCount / 10, kCount}) {
    EXPECT_THAT(match_unordered(std::span(all).subspan(1), values, point.size, wide).values,
                SizeIs(1));
  }
  EXPECT_LT(std::clock() - start, 4 * CLOCKS_PER_SEC);
}

TEST(Unordered, FindsAMaximumMatching) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    constexpr std::size_t kCount = 5;
    const double tolerance = round % 2;
    Pairing pairing;
    for (std::size_t i = 0; i < kCount; ++i) {
      const std::string id = std::format("id: {},", random() % 2);
      const std::string price = std::format("price: {}", random() % 4);
      pairing.add_expected('{' + (random() % 2 != 0 ? id : "") + (random() % 3 != 0 ? price : "") +
                           '}');
      pairing.add_actual(std::format("{{id: {}, price: {}}}", random() % 2, random() % 4));
    }
    std::size_t order[kCount], best = 0;
    std::iota(order, order + kCount, 0);
    do {
      std::size_t paired = 0;
      for (std::size_t i = 0; i < kCount; ++i) {
        paired += matches_pattern(pairing.patterns[i], &pairing.values[order[i] * kOrder->size],
                                  tolerance);
      }
      best = std::max(best, paired);
    } while (std::next_permutation(order, order + kCount));
    ASSERT_EQ(pairing.run(tolerance).values.size(), kCount - best) << "round " << round;
  }
}

}  // namespace
}  // namespace ring
