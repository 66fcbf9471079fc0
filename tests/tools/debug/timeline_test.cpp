#include <format>
#include <map>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/tools/debug/scenarios.hpp"

namespace ring::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

class Trace : public testing::Test {
 protected:
  Outcome record(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--trace", file_});
    Outcome outcome = run_ringsim(arguments);
    trace_ = Json::parse(read_file(file_).value_or(outcome.err));
    return outcome;
  }

  /// The names of the flow events of `category`.
  std::vector<std::string> get_flow_names(const std::string& category) const {
    std::vector<std::string> names;
    for (const Json& event : trace_["traceEvents"]) {
      if (event.contains("flow_out") && event["cat"] == category) names.push_back(event["name"]);
    }
    return names;
  }

  /// The events at both ends of the findings' flows.
  std::vector<std::string> get_flow_accesses() const {
    std::vector<std::string> found;
    for (const Json& end : trace_["traceEvents"]) {
      if (end.value("cat", "") != "finding") continue;
      for (const Json& event : trace_["traceEvents"]) {
        if (event["ph"] != "X" || event["ts"] != end["ts"] || event["tid"] != end["tid"] ||
            !event.contains("args") || !event["args"].contains("thread")) {
          continue;
        }
        found.push_back(std::format("{} by {}/{}", event["name"].get<std::string>(),
                                    event["args"]["block"].dump(), event["args"]["thread"].dump()));
      }
    }
    return found;
  }

  const TemporaryDirectory directory_;
  const std::string file_ = directory_ / "trace.json";
  Json trace_;
};

TEST_F(Trace, ConnectsTheRacingAccessesOnEverySeed) {
  for (const char* seed : {"0", "1", "2", "3", "4", "5"}) {
    EXPECT_EQ(record({write_scenario(directory_, "race"), "--seed", seed}).status, 1);
    EXPECT_THAT(get_flow_accesses(),
                UnorderedElementsAre("write out[1] by 0/40",
                                     ContainsRegex("update out\\[1] = [0-9]+ by 0/3")))
        << "seed " << seed;
  }
}

TEST_F(Trace, ConnectsEachMessageFromSenderToReceiver) {
  EXPECT_EQ(record({kPipeline, "--schedules", "1"}).status, 0);
  for (const char* path :
       {"request {} from the host to scaler", "message {} from scaler to adder"}) {
    for (const int number : {1, 2, 3}) {
      EXPECT_THAT(get_flow_names("message"),
                  Contains(std::vformat(path, std::make_format_args(number))));
    }
  }
  EXPECT_THAT(get_flow_names("message"),
              Contains(ContainsRegex("reply 1 .*from adder to the host")));

  std::map<int, std::vector<std::string>> ends;
  for (const Json& event : trace_["traceEvents"]) {
    if (event.contains("bind_id")) ends[event["bind_id"]].push_back(event["name"]);
  }
  for (const auto& [arrow, names] : ends) EXPECT_THAT(names, ElementsAre(names[0], names[0]));

  std::map<std::string, int> peaks;
  for (const Json& event : trace_["traceEvents"]) {
    if (event["ph"] != "C") continue;
    int& peak = peaks[event["name"]];
    peak = std::max<int>(peak, event["args"]["messages"]);
  }
  for (const char* ring : {"input ring", "inbox", "output ring"}) {
    EXPECT_THAT(peaks[ring], AllOf(testing::Ge(1), testing::Le(3))) << ring;
  }
}

TEST_F(Trace, LargeRunIsBoundedKeepsTheFindingAndListsOmissions) {
  const Outcome outcome = record({write_scenario(directory_, "distant_race", 2048)});
  EXPECT_THAT(get_flow_accesses(), ElementsAre("write out[0] by 300/33", "write out[0] by 700/33"));
  EXPECT_LT(std::filesystem::file_size(file_), 12 << 20);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("blocks share rows"), HasSubstr("around the findings")));
  EXPECT_EQ(trace_["otherData"]["omissions"].size(), 2);
}

TEST_F(Trace, AndCounterexamplePrintValuesInTheirDeclaredTypes) {
  directory_.write("k.cu", "__global__ void k(volatile int* n) { *n = *n - 1; }\n");
  const auto result = record({directory_.write(
      "k.yaml",
      "source: k.cu\nbuffers: {n: {type: i32, values: [0]}}\nsteps:\n"
      "  - launch: {kernel: k, grid: 2, args: [n]}\n  - check: {buffer: n, equals: -2}\n")});
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("k.yaml:5: expectation"), HasSubstr("writes -1 to n[0]")));
  EXPECT_THAT(trace_.dump(), HasSubstr("store n[0] = -1"));
}

TEST_F(Trace, WriteFailureNamesTheFile) {
  const Outcome outcome =
      run_ringsim({kPipeline, "--seed", "0", "--trace", directory_ / "absent/t.json"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, ContainsRegex("cannot write .*absent/t.json"));
}

class Page : public testing::Test {
 protected:
  void SetUp() override {
    if (!find_program("chromium")) GTEST_SKIP() << "chromium is not installed";
  }

  /// The DOM after the page's script has run, without the scripts. `probe` is an additional script.
  std::string render_page(std::vector<std::string> arguments, const std::string& probe = {}) const {
    const std::string file = directory_ / "page.html";
    arguments.insert(arguments.end(), {"--html", file});
    const Outcome run = run_ringsim(arguments);
    write_file(file, read_file(file).value_or(run.err) + "<script>" + probe + "</script>");
    const Outcome browser = run_program(
        {.arguments = {"chromium", "--headless", "--no-sandbox", "--disable-gpu",
                       "--disable-background-networking", "--window-size=1400,800",
                       "--user-data-dir=" + (directory_ / "profile").string(), "--dump-dom", file},
         .limit = std::chrono::minutes(3)});
    EXPECT_EQ(browser.status, 0) << browser.err;
    return browser.out.substr(0, browser.out.find("<script id=\"data\""));
  }

  const TemporaryDirectory directory_;
};

TEST_F(Page, DrawsWarpsBarriersMessagesRingsAndTheFindingBesideItsSource) {
  const std::string count_pixels = R"js(
    $("whole").click();
    const { data } = $("plot").getContext("2d").getImageData(0, 0, $("plot").width, $("plot").height);
    const hex = (i) => "#" + [0, 1, 2].map((c) => data[i + c].toString(16).padStart(2, "0")).join("");
    let pixels = 0;
    for (let i = 0; i < data.length; i += 4) pixels += hex(i) === colors.warp;
    document.title = pixels > 100 ? "warp operations were painted" : "nothing was painted";)js";
  const std::string page = render_page({kPipeline, "-D", "BUG"}, count_pixels);
  for (const char* part :
       {"<title>warp operations were painted<", ">block 0 warp 1</div>", "<path class=\"barrier\"",
        "<path class=\"gauge\"", "<title>message 1 from scaler to adder<", "<b>data-race</b>",
        "<g class=\"finding selected\"><circle"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
  EXPECT_THAT(page, ContainsRegex("class=\"executed site\">[^<]*// sums<"));
}

TEST_F(Page, KeepsSourceTextAndFileNamesAsText) {
  directory_.write("<i>.cu",
                   "// </script><h5>caf\xE9 <!-- <script>\r\n"
                   "__global__ void twice(int* out) { *out = threadIdx.x; }\r\n");
  const std::string page = render_page(
      {directory_.write("<u>.yaml",
                        "source: <i>.cu\nbuffers: {out: {type: i32, count: 1}}\n"
                        "steps: [launch: {kernel: twice, grid: 1, block: 2, args: [out]}]\n")});
  EXPECT_THAT(page, AllOf(HasSubstr("// &lt;/script&gt;&lt;h5&gt;caf"), HasSubstr("&lt;i&gt;.cu:2"),
                          HasSubstr("&lt;u&gt;.yaml</h1>"), Not(HasSubstr("<h5>"))));
}

}  // namespace
}  // namespace ring::test
