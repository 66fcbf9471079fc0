#include <gmock/gmock.h>

#include "tests/support/support.hpp"

namespace ring::test {
namespace {

namespace fs = std::filesystem;

Site::Thread make_thread(std::uint64_t block, std::uint64_t thread) {
  return {Site::Thread::Kind::device, {}, {block}, {thread}};
}

class Report : public testing::Test {
 protected:
  Report() { fs::current_path(directory_.path()); }
  ~Report() override { fs::current_path(before_); }

  fs::path before_ = fs::current_path();
  TemporaryDirectory directory_;
  std::string file_ = directory_.write("ring.cu",
                                       "\xEF\xBB\xBF\tslots[i % 4] = i + 1;\r\n"
                                       "\r\n"
                                       "  out[2] += slots[i % 4];\r\n");
  Finding race_{FindingKind::data_race,
                "on out[3]",
                {{Site::Operation::write, make_thread(0, 0), {file_, 1}},
                 {Site::Operation::read, make_thread(1, 0), {file_, 3}}},
                {"The reader acquired too early."},
                12,
                2};
};

TEST_F(Report, HasTheFormatOfACompilerDiagnostic) {
  EXPECT_EQ(to_text(race_, "ringsim ring.yaml --seed 2"),
            "ring.cu:3: data-race on out[3]\n"
            "  write by block 0 thread 0    ring.cu:1   slots[i % 4] = i + 1;\n"
            "  read  by block 1 thread 0    ring.cu:3   out[2] += slots[i % 4];\n"
            "  The reader acquired too early.\n"
            "  Seen 12 times. Replay: ringsim ring.yaml --seed 2\n");
}

TEST_F(Report, OmitsUnknownFields) {
  EXPECT_EQ(to_text({FindingKind::hang, "", {{Site::Operation::wait, Site::Thread::make_host()}}}),
            "hang\n  wait by the host\n");
  EXPECT_EQ(
      to_text(
          {FindingKind::crash, "", {{Site::Operation::write, make_thread(0, 1), {"/gone.cu", 9}}}}),
      "/gone.cu:9: crash\n  write by block 0 thread 1    /gone.cu:9\n");
}

TEST_F(Report, HasColorOnlyOnRequest) {
  EXPECT_THAT(to_text(race_, "", true), testing::HasSubstr("\033[1;31mdata-race\033[0m"));
  EXPECT_THAT(to_text(race_), testing::Not(testing::HasSubstr("\033")));
}

TEST_F(Report, IsTheMessageOfAFailure) {
  EXPECT_EQ(Failure({race_}).what(), to_text(race_, "ring::simulator(2)"));
}

TEST_F(Report, ErrorStartsWithItsLocation) {
  EXPECT_STREQ(Error({file_, 3}, "no such key").what(), "ring.cu:3: no such key");
  EXPECT_STREQ(Error("no such key").what(), "no such key");
}

TEST_F(Report, ListsTheCallersInTheUsersFiles) {
  race_.sites.resize(1);
  race_.sites[0].stack = {{"std::fill", {"/usr/include/algorithm", 7}, StackFrame::Origin::library},
                          {"produce", {file_, 1}},
                          {"kernel", {file_, 3}}};
  EXPECT_THAT(
      to_text(race_),
      testing::HasSubstr("\n  write by block 0 thread 0    ring.cu:1   slots[i % 4] = i + 1;"
                         "\n    called from                ring.cu:3   out[2] +="));
}

TEST_F(Report, IsTheSameFindingInOtherThreadsAndInEitherOrder) {
  Finding other = race_;
  other.subject = "on out[7]";
  std::swap(other.sites[0].where, other.sites[1].where);
  other.sites[0].thread = make_thread(5, 5);
  other.sites.push_back({.where = {"/scenario.yaml", 4}});
  EXPECT_TRUE(is_same_finding(race_, other));
  other.sites[0].where.line = 2;
  EXPECT_FALSE(is_same_finding(race_, other));
}

TEST(FindingKinds, AreFoundByTheirNames) {
  EXPECT_EQ(parse_finding_kind("uninitialized-read"), FindingKind::uninitialized_read);
  EXPECT_EQ(name_of(FindingKind::mismatch), "mismatch");
  EXPECT_EQ(parse_finding_kind("data_race"), std::nullopt);
}

}  // namespace
}  // namespace ring::test
