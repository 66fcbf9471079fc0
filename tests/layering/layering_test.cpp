// Checks the includes of the source tree against the layering of docs/architecture.md.
#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <set>

#include <gmock/gmock.h>

#include "tests/support/support.hpp"

namespace ring {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A directory may include itself and later layers. It belongs to the first layer that contains it.
const std::vector<std::string> kLayers = {
    "tools",           "host/scenario",    "host/runtime",   "host/testing",  "host/explore",
    "host/report",     "host/ring",        "cuda",           "host/frontend", "sim/.",
    "sim/program",     "sim/abi",          "sim/debug",      "sim/execution", "sim/diagnostics",
    "sim/checkers",    "sim/memory_model", "sim/scheduling", "sim/state",     "sim/fiber",
    "host/reflection", "host/device",      "host/system",    "include"};

/// Pairs that the order of the layers would allow.
const std::vector<std::pair<std::string, std::string>> kForbiddenPairs = {
    {"sim", "include/ringsim/ring"},
    {"sim", "include/ringsim/cuda"},
    {"cuda", "sim"},
    {"host/frontend", "sim"},
    {"host/ring", "sim"},
    {"host/report", "sim"},
    {"sim/memory_model", "sim/scheduling"}};

/// For each directory, the directories that it includes, each with one file that does so.
using IncludeGraph = std::map<std::string, std::map<std::string, std::string>>;

bool is_within(const std::string& directory, const std::string& root) {
  if (root.ends_with("/.")) return directory + "/." == root;
  return (directory + '/').starts_with(root + '/');
}

IncludeGraph read_include_graph(const fs::path& root) {
  IncludeGraph graph;
  for (const char* top : {"cuda", "host", "include", "sim", "tools"}) {
    if (!fs::exists(root / top)) continue;
    for (const fs::path& path : fs::recursive_directory_iterator(root / top)) {
      const fs::path file = path.lexically_relative(root);
      const std::string text = read_file(path).value_or("");
      for (const auto range : std::views::split(text, '\n')) {
        const std::string_view line(range);
        if (!line.starts_with("#include ")) continue;
        const std::string_view name = line.substr(10, line.find_first_of("\">", 10) - 10);
        for (const fs::path& base : {fs::path(), fs::path("include"), file.parent_path()}) {
          const fs::path header = (base / name).lexically_normal();
          if (fs::is_regular_file(root / header) && header.parent_path() != file.parent_path())
            graph[file.parent_path()].emplace(header.parent_path(), file);
        }
      }
    }
  }
  return graph;
}

bool is_reachable(const IncludeGraph& graph, const std::string& from, const std::string& to,
                  std::set<std::string>& visited) {
  if (from == to) return true;
  if (!visited.insert(from).second || !graph.contains(from)) return false;
  return std::ranges::any_of(graph.at(from) | std::views::keys, [&](const std::string& next) {
    return is_reachable(graph, next, to, visited);
  });
}

std::vector<std::string> find_violations(const fs::path& root) {
  const auto find_layer = [](const std::string& directory) {
    return std::ranges::find_if(kLayers, [&](auto& layer) { return is_within(directory, layer); });
  };
  const IncludeGraph graph = read_include_graph(root);
  std::vector<std::string> violations;
  for (const auto& [from, edges] : graph) {
    for (const auto& [to, file] : edges) {
      const auto add = [&](std::string_view reason) {
        violations.push_back(std::format("{} includes {}: {}", file, to, reason));
      };
      const auto forbids = [&](const auto& pair) {
        return is_within(from, pair.first) && is_within(to, pair.second);
      };
      if (find_layer(from) == kLayers.end() || find_layer(to) == kLayers.end()) {
        add("a directory is in no layer");
      } else if (find_layer(to) < find_layer(from) ||
                 std::ranges::any_of(kForbiddenPairs, forbids)) {
        add("against the layering");
      } else if (std::set<std::string> visited; is_reachable(graph, to, from, visited)) {
        add("on a cycle");
      }
    }
  }
  return violations;
}

TEST(Layering, HoldsInTheSourceTree) {
  ASSERT_TRUE(read_include_graph(".").contains("sim/execution"));
  EXPECT_THAT(find_violations("."), IsEmpty());
}

TEST(Layering, ReportsAnIncludeOfAHigherLayer) {
  const test::TemporaryDirectory root;
  root.write("host/ring/a.hpp", "");
  root.write("include/ringsim/ring/b.hpp", "");
  root.write("sim/state/c.hpp", "#include \"host/ring/a.hpp\"\n#include <ringsim/ring/b.hpp>\n");
  EXPECT_THAT(find_violations(root.path()),
              ElementsAre("sim/state/c.hpp includes host/ring: against the layering",
                          "sim/state/c.hpp includes include/ringsim/ring: against the layering"));
}

TEST(Layering, ReportsACycleWithinALayer) {
  const test::TemporaryDirectory root;
  root.write("tools/a/a.hpp", "#include \"tools/b/b.hpp\"\n");
  root.write("tools/b/b.hpp", "#include \"../a/a.hpp\"\n");
  EXPECT_THAT(find_violations(root.path()), ElementsAre(HasSubstr("cycle"), HasSubstr("cycle")));
}

}  // namespace
}  // namespace ring
