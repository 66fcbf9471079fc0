#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <set>

#include <gmock/gmock.h>

#include "host/testing/shrink.hpp"
#include "tests/support/support.hpp"

namespace ring::generate {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

enum class Verb : unsigned char { Open = 3, Use = 7, Close = 200 };

struct Call {
  Verb verb;
  std::int64_t key;
  unsigned count;
  int values[4];
  float weight;
  char label[6];
};

TypeRef make_call_type() {
  const auto make = [](Type type) { return std::make_shared<const Type>(std::move(type)); };
  const TypeRef verb = make({.kind = Type::Kind::enumeration,
                             .name = "Verb",
                             .size = 1,
                             .element = get_builtin_type("u8"),
                             .enumerators = {{"Open", 3}, {"Use", 7}, {"Close", 200}}});
  const TypeRef letter = make({Type::Kind::character, "char", 1});
  return make(
      {.kind = Type::Kind::structure,
       .name = "Call",
       .size = sizeof(Call),
       .fields = {{"verb", offsetof(Call, verb), verb},
                  {"key", offsetof(Call, key), get_builtin_type("i64")},
                  {"count", offsetof(Call, count), get_builtin_type("u32")},
                  {"values", offsetof(Call, values), make_array_type(get_builtin_type("i32"), 4)},
                  {"weight", offsetof(Call, weight), get_builtin_type("f32")},
                  {"label", offsetof(Call, label), make_array_type(letter, 6)}}});
}

InputSpace make_call_space(const std::vector<Range>& ranges = {}) {
  return {{MessageSpace(make_call_type(), ranges)}};
}

std::vector<Call> decode_calls(const Sequence& sequence) {
  std::vector<Call> result(sequence.size());
  for (std::size_t i = 0; i < sequence.size(); ++i) {
    std::memcpy(&result[i], sequence[i].bytes.data(), sizeof(Call));
  }
  return result;
}

std::vector<Call> generate_calls(const InputSpace& input_space) {
  std::vector<Call> all;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    for (const Call& call : decode_calls(generate_sequence(input_space, 16, seed)))
      all.push_back(call);
  }
  return all;
}

/// The first failing sequence from `seed` on, shrunk and printed.
std::vector<std::string> shrink_to_minimum(
    const InputSpace& input_space, std::uint64_t seed,
    const std::function<bool(const std::vector<Call>&)>& fails) {
  const auto sequence_fails = [&](const Sequence& sequence) {
    return fails(decode_calls(sequence));
  };
  for (const std::uint64_t last = seed + 1000; seed < last; ++seed) {
    const Sequence sequence = generate_sequence(input_space, 20, seed);
    if (!sequence_fails(sequence)) continue;
    std::vector<std::string> printed;
    for (const Message& message : shrink_sequence(input_space, sequence, sequence_fails)) {
      printed.push_back(format_value(*make_call_type(), message.bytes.data()));
    }
    return printed;
  }
  return {};
}

TEST(Generate, OneSeedGivesOneSequence) {
  const InputSpace input_space = make_call_space();
  EXPECT_EQ(generate_sequence(input_space, 8, 1), generate_sequence(input_space, 8, 1));
  EXPECT_NE(generate_sequence(input_space, 8, 1), generate_sequence(input_space, 8, 2));
}

TEST(Generate, ValuesCoverAndStayWithinTheirRanges) {
  std::set<int> counts, firsts, others, verbs;
  for (const Call& call : generate_calls(make_call_space({{"count", 5, 7},
                                                          {"values[0]", 100, 101},
                                                          {"values", -2, -1},
                                                          {"verb", 4, 255},
                                                          {"weight", 0.1, 0.7}}))) {
    counts.insert(static_cast<int>(call.count));
    firsts.insert(call.values[0]);
    others.insert(call.values + 1, call.values + 4);
    verbs.insert(static_cast<int>(call.verb));
    ASSERT_TRUE(call.weight >= 0.1F && call.weight <= 0.7F) << call.weight;
  }
  EXPECT_THAT(counts, ElementsAre(5, 6, 7));
  EXPECT_THAT(firsts, ElementsAre(100, 101));
  EXPECT_THAT(others, ElementsAre(-2, -1));
  EXPECT_THAT(verbs, ElementsAre(7, 200));
}

TEST(Generate, FieldsWithNoRangeReachTheirBoundaries) {
  const std::vector<Call> all = generate_calls(make_call_space());
  const auto any_call = [&](auto predicate) { return std::ranges::any_of(all, predicate); };
  EXPECT_TRUE(any_call([](const Call& call) { return call.key == INT64_MIN; }));
  EXPECT_TRUE(any_call([](const Call& call) { return call.key == INT64_MAX; }));
  EXPECT_TRUE(any_call([](const Call& call) { return call.count == UINT_MAX; }));
  EXPECT_TRUE(any_call([](const Call& call) { return std::isnan(call.weight); }));
  EXPECT_TRUE(any_call([](const Call& call) { return std::isinf(call.weight); }));
  EXPECT_TRUE(any_call([](const Call& call) { return strnlen(call.label, 6) == 5; }));
  EXPECT_FALSE(any_call([](const Call& call) { return strnlen(call.label, 6) == 6; }));
}

TEST(Generate, IntegerLiteralsOfTheSourceAreTried) {
  const test::TemporaryDirectory directory;
  InputSpace input_space = make_call_space();
  input_space.hints =
      extract_integer_literals(directory.write("a.hpp", "u32 k = 0xdead'beefU + 12; // 99\r\n"));
  EXPECT_THAT(input_space.hints, ElementsAre(12, 0xdeadbeef));
  EXPECT_TRUE(std::ranges::any_of(generate_calls(input_space),
                                  [](const Call& call) { return call.count == 0xdeadbeef; }));
}

TEST(Generate, AnInvalidRangeIsRejectedWithItsCause) {
  const auto get_error = [](const Range& range) {
    return std::string(test::capture_error([&] { make_call_space({range}); }).what());
  };
  EXPECT_THAT(get_error({"cuont", 0, 1}),
              HasSubstr("'cuont', but the fields of Call are: verb, key"));
  EXPECT_THAT(get_error({"values[4]", 0, 1}), HasSubstr("a range names 'values[4]'"));
  EXPECT_THAT(get_error({"count", 2, 1}), HasSubstr("is empty"));
  EXPECT_THAT(get_error({"count", -1, 1}), HasSubstr("does not fit in u32"));
  EXPECT_THAT(get_error({"count", 0.2, 0.8}), HasSubstr("holds no whole number"));
  EXPECT_THAT(get_error({"verb", 8, 9}), HasSubstr("holds no enumerator of Verb"));
}

TEST(Shrink, RemovesIrrelevantMessagesAndReducesASharedKey) {
  const auto used_after_close = [](const std::vector<Call>& sequence) {
    std::set<std::int64_t> closed;
    for (const Call& call : sequence) {
      if (call.verb == Verb::Use && call.key > 1000 && closed.contains(call.key)) return true;
      if (call.verb == Verb::Close) closed.insert(call.key);
    }
    return false;
  };
  for (const std::uint64_t seed : {0, 1000, 2000}) {
    EXPECT_THAT(
        shrink_to_minimum(make_call_space(), seed, used_after_close),
        ElementsAre(
            R"({verb: Close, key: 1001, count: 0, values: [0, 0, 0, 0], weight: 0, label: ""})",
            R"({verb: Use, key: 1001, count: 0, values: [0, 0, 0, 0], weight: 0, label: ""})"));
  }
}

TEST(Shrink, MovesTheRelevantElementToIndexZeroAndReducesTheCount) {
  const auto holds_a_large_value = [](const std::vector<Call>& sequence) {
    return std::ranges::any_of(sequence, [](const Call& call) {
      return std::any_of(call.values, call.values + call.count, [](int v) { return v < -500; });
    });
  };
  for (const std::uint64_t seed : {0, 1000, 2000}) {
    EXPECT_THAT(shrink_to_minimum(make_call_space({{"count", 0, 4}}), seed, holds_a_large_value),
                ElementsAre(HasSubstr("count: 1, values: [-501, 0, 0, 0]")));
  }
}

TEST(Shrink, MergesMessagesWhoseSumCausesTheFailure) {
  const auto overflows = [](const std::vector<Call>& sequence) {
    unsigned total = 0;
    for (const Call& call : sequence) total += call.count;
    return total >= 150;
  };
  EXPECT_THAT(shrink_to_minimum(make_call_space({{"count", 1, 100}}), 0, overflows),
              ::testing::SizeIs(2));
}

TEST(Shrink, RoundsFloatsAndShortensTexts) {
  const auto odd = [](const std::vector<Call>& sequence) {
    return std::ranges::any_of(sequence, [](const Call& call) {
      return call.weight > 2.25F && std::strlen(call.label) >= 2;
    });
  };
  EXPECT_THAT(shrink_to_minimum(make_call_space(), 0, odd),
              ElementsAre(HasSubstr(R"(weight: 3, label: "aa")")));
}

TEST(Shrink, EveryCandidateDiffersAndStaysWithinTheRanges) {
  const InputSpace input_space =
      make_call_space({{"count", 5, 70}, {"key", -900, -3}, {"weight", 0.1, 9}});
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    Sequence sequence = generate_sequence(input_space, 2, seed);
    // Each round takes the last candidate, which is the smallest reduction.
    for (int round = 0; round < 10; ++round) {
      ShrinkCandidates candidates(input_space, sequence, 1);
      std::optional<Sequence> last;
      while (std::optional<Sequence> candidate = candidates.next()) {
        ASSERT_NE(*candidate, sequence);
        for (const Call& call : decode_calls(*candidate)) {
          ASSERT_TRUE(call.count >= 5 && call.count <= 70 && call.key >= -900 && call.key <= -3);
          ASSERT_TRUE(call.weight >= 0.1F && call.weight <= 9);
        }
        last = std::move(candidate);
      }
      if (last) sequence = *last;
    }
    EXPECT_THAT(
        shrink_sequence(input_space, sequence, [](const Sequence& s) { return !s.empty(); }),
        ::testing::SizeIs(1));
  }
}

}  // namespace
}  // namespace ring::generate
