// Runs the examples of README.md and docs/. A comment on the line before each fenced block says
// what the block is:
//
//   <!-- from: PATH -->         an excerpt of that file of the project
//   <!-- file: NAME -->         a file for later commands, which run in a temporary directory
//                               that contains copies of scenarios/ and tests/cases/
//   <!-- run -->                "$ command" lines, each with what it prints
//   <!-- run: exit 1 -->        the same, where the last command ends with that status
//   <!-- not run: REASON -->
//
// In excerpts and in output, "..." matches any text, and on a line of its own any lines.
#include <fnmatch.h>

#include <algorithm>
#include <format>
#include <span>
#include <sstream>

#include "host/system/text.hpp"
#include "tests/support/support.hpp"

namespace ring {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;
using LineSpan = std::span<const std::string>;

struct Block {
  unsigned line = 0;
  std::string marker;  // without the comment's brackets
  Lines lines;
};

std::string trim_spaces(const std::string& line) {
  const std::size_t first = line.find_first_not_of(' ');
  if (first == std::string::npos) return {};
  return line.substr(first, line.find_last_not_of(' ') + 1 - first);
}

Lines split_lines(const std::string& text) {
  Lines lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string join_lines(LineSpan lines) { return std::format("{}\n", join(lines, "\n")); }

std::vector<Block> parse_blocks(const std::string& page) {
  const Lines lines = split_lines(page);
  std::vector<Block> blocks;
  const auto is_fence = [&](std::size_t i) { return trim_spaces(lines[i]).starts_with("```"); };
  for (unsigned i = 0; i < lines.size(); ++i) {
    if (!is_fence(i)) continue;
    Block& block = blocks.emplace_back(Block{i + 1});
    const std::string above = i > 0 ? trim_spaces(lines[i - 1]) : "";
    if (above.starts_with("<!--") && above.ends_with(" -->")) {
      block.marker = trim_spaces(above.substr(4, above.size() - 7));
    }
    const std::size_t indent = lines[i].find('`');
    for (++i; i < lines.size() && !is_fence(i); ++i) {
      block.lines.push_back(lines[i].substr(std::min(indent, lines[i].size())));
    }
  }
  return blocks;
}

bool matches_line(const std::string& pattern, const std::string& line) {
  std::string glob;
  for (std::string_view rest = pattern; !rest.empty();) {
    const bool is_wildcard = rest.starts_with("...");
    glob += is_wildcard ? std::string("*") : std::string{'\\', rest.front()};
    rest.remove_prefix(is_wildcard ? 3 : 1);
  }
  return fnmatch(glob.c_str(), trim_spaces(line).c_str(), 0) == 0;
}

bool matches_lines(LineSpan pattern, LineSpan lines) {
  if (pattern.empty()) return lines.empty();
  const std::string first = trim_spaces(pattern.front());
  if (first != "..." && first != "// ..." && first != "# ...") {
    return !lines.empty() && matches_line(first, lines.front()) &&
           matches_lines(pattern.subspan(1), lines.subspan(1));
  }
  for (std::size_t skipped = 0; skipped <= lines.size(); ++skipped) {
    if (matches_lines(pattern.subspan(1), lines.subspan(skipped))) return true;
  }
  return false;
}

/// Checks one page's blocks in order.
class BlockChecker {
 public:
  BlockChecker() {
    fs::copy("scenarios", directory_ / "scenarios", fs::copy_options::recursive);
    fs::create_directory(directory_ / "tests");
    fs::copy("tests/cases", directory_ / "tests/cases", fs::copy_options::recursive);
  }

  /// Returns an error message, or "" if `block` passes.
  std::string check_block(const Block& block) {
    const std::size_t colon = std::min(block.marker.find(':'), block.marker.size());
    const std::string kind = block.marker.substr(0, colon);
    const std::string argument = trim_spaces((block.marker + ' ').substr(colon + 1));
    if (kind == "from") return check_excerpt(argument, block.lines);
    if (kind == "run" && argument.empty()) return run_session(block.lines, 0);
    if (kind == "run" && argument.starts_with("exit ")) {
      return run_session(block.lines, std::stoi(argument.substr(5)));
    }
    if (argument.empty() || (kind != "file" && kind != "not run")) {
      return "this block has no marker comment; see tests/docs/examples_test.cpp";
    }
    if (kind == "file") directory_.write(argument, join_lines(block.lines));
    return {};
  }

 private:
  std::string check_excerpt(const std::string& file, Lines excerpt) const {
    const auto text = read_file(fs::exists(file) ? fs::path(file) : directory_ / file);
    if (!text) return "there is no file " + file;
    excerpt.insert(excerpt.begin(), "...");
    excerpt.emplace_back("...");
    return matches_lines(excerpt, split_lines(*text)) ? "" : "this is not an excerpt of " + file;
  }

  std::string run_session(const Lines& session, int last_status) const {
    const auto is_command = [](const std::string& line) { return line.starts_with("$ "); };
    if (session.empty() || !is_command(session.front()))
      return "the first line must start with '$ '";
    const std::string path =
        std::format("{}:{}", fs::path(RINGSIM_PROGRAM).parent_path().string(), std::getenv("PATH"));
    for (auto line = session.begin(); line != session.end();) {
      std::string command = line->substr(2);
      while (++line != session.end() && command.ends_with('\\')) command += '\n' + *line;
      const LineSpan expected_output(line, std::find_if(line, session.end(), is_command));
      line += std::ssize(expected_output);

      const Outcome outcome =
          run_program({{"sh", "-c", "exec 2>&1\n" + command}, directory_.path(), {{"PATH", path}}});
      if (!matches_lines(expected_output, split_lines(outcome.out))) {
        return std::format("`{}` prints:\n{}", command, outcome.out);
      }
      if (line == session.end() && outcome.status != last_status) {
        return std::format("`{}` exits with status {}, expected {}", command, outcome.status,
                           last_status);
      }
    }
    return {};
  }

  test::TemporaryDirectory directory_;
};

Lines list_pages() {
  Lines found{"README.md"};
  for (const fs::path& file : fs::directory_iterator("docs")) {
    if (file.extension() == ".md") found.push_back(file);
  }
  std::ranges::sort(found);
  return found;
}

class Page : public ::testing::TestWithParam<std::string> {};

TEST_P(Page, HasOnlyValidExamples) {
  const std::optional<std::string> page = read_file(GetParam());
  ASSERT_TRUE(page) << "cannot read " << GetParam();
  BlockChecker checker;
  for (const Block& block : parse_blocks(*page)) {
    const std::string error = checker.check_block(block);
    if (!error.empty()) ADD_FAILURE_AT(GetParam().c_str(), static_cast<int>(block.line)) << error;
  }
}

INSTANTIATE_TEST_SUITE_P(Docs, Page, ::testing::ValuesIn(list_pages()), [](const auto& page) {
  std::string name = fs::path(page.param).stem();
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST(Examples, FailIfUnmarkedOrIfTheirTextOutputOrStatusDiffers) {
  const auto is_valid = [](const std::string& marker, const std::string& body) {
    return BlockChecker()
        .check_block(parse_blocks(marker + "\n```\n" + body + "\n```\n").at(0))
        .empty();
  };
  EXPECT_FALSE(is_valid("", "text"));
  EXPECT_FALSE(is_valid("<!-- not run -->", "text"));
  EXPECT_TRUE(
      is_valid("<!-- from: scenarios/add_up.hpp -->", "#pragma once\n...\nstruct Total ..."));
  EXPECT_FALSE(is_valid("<!-- from: scenarios/add_up.hpp -->", "#pragma once\nstruct Total ..."));
  EXPECT_TRUE(is_valid("<!-- run: exit 1 -->", "$ echo 'a [b] c'; false\na [b]..."));
  EXPECT_FALSE(is_valid("<!-- run -->", "$ echo a; false\na"));
  EXPECT_FALSE(is_valid("<!-- run -->", "$ echo a; echo b\na"));
}

}  // namespace
}  // namespace ring
