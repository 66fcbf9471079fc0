#include "host/frontend/inputs.hpp"

#include <xxhash.h>

#include <format>
#include <map>
#include <set>

#include "host/system/files.hpp"

namespace ring {
namespace {

namespace fs = std::filesystem;

/// The names that an #include may have used, grouped by their first path component.
using IncludeNames = std::map<std::string, std::set<std::string>>;

void add_include_name(std::string_view name, IncludeNames& include_names) {
  include_names[std::string(name.substr(0, name.find('/')))].emplace(name);
}

void add_path_suffixes(std::string_view path, IncludeNames& include_names) {
  for (std::size_t slash = 0; (slash = path.find('/', slash)) != std::string_view::npos;) {
    add_include_name(path.substr(++slash), include_names);
  }
}

void add_has_include_names(std::string_view text, IncludeNames& include_names) {
  for (std::size_t position = 0;
       (position = text.find("__has_include", position)) != std::string_view::npos;) {
    const std::size_t open = text.find_first_of("<\"\n", position);
    position = open == std::string_view::npos ? open : text.find_first_of(">\"\n", open + 1);
    if (position != std::string_view::npos && text[open] != '\n') {
      add_include_name(text.substr(open + 1, position - open - 1), include_names);
    }
  }
}

}  // namespace

std::string compute_hash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return std::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::vector<fs::path> parse_prerequisites(std::string_view rule) {
  std::vector<fs::path> files;
  std::set<std::string> seen;
  std::string word;
  bool is_after_target = false;
  const auto finish_word = [&] {
    if (is_after_target && !word.empty() && seen.insert(word).second) files.emplace_back(word);
    is_after_target = is_after_target || word.ends_with(':');
    word.clear();
  };
  for (std::size_t i = 0; i < rule.size() && rule[i] != '\n'; ++i) {
    const std::string_view pair = rule.substr(i, 2);
    if (pair == "\\ " || pair == "\\\t" || pair == "\\#" || pair == "\\:" || pair == "$$") {
      word += rule[++i];
    } else if (pair == "\\\n") {
      finish_word();
      ++i;
    } else if (rule[i] == ' ' || rule[i] == '\t') {
      finish_word();
    } else {
      word += rule[i];
    }
  }
  finish_word();
  return files;
}

std::string format_make_rule(const fs::path& target, const std::vector<fs::path>& prerequisites) {
  const auto escape = [](const fs::path& path) {
    std::string text;
    for (const char c : path.native()) {
      if (std::string_view(" \t#:$").contains(c)) text += c == '$' ? '$' : '\\';
      text += c;
    }
    return text;
  };
  std::string rule = escape(target) + ':';
  for (const fs::path& file : prerequisites) rule += ' ' + escape(file);
  return rule + '\n';
}

std::optional<std::string> compute_fingerprint(const std::vector<fs::path>& inputs,
                                               const std::vector<fs::path>& include_path,
                                               const std::vector<fs::path>& system_directories) {
  std::string state;
  IncludeNames include_names;
  std::set<std::string> search_directories(include_path.begin(), include_path.end());
  for (const fs::path& input : inputs) {
    const auto text = read_file(input);
    if (!text) return std::nullopt;
    state += std::format("{} {}\n", compute_hash(*text), input.native());
    add_path_suffixes(input.native(), include_names);
    if (is_below(input, system_directories)) continue;
    add_has_include_names(*text, include_names);
    search_directories.insert(input.parent_path());  // searched first by a quoted #include
  }

  const auto file_exists = [](const std::string& file) { return access(file.c_str(), F_OK) == 0; };
  for (const std::string& directory : search_directories) {
    for (const auto& [first, names] : include_names) {
      if (!file_exists(std::format("{}/{}", directory, first))) continue;
      for (const std::string& name : names) {
        if (const auto file = std::format("{}/{}", directory, name); file_exists(file))
          state += file + '\n';
      }
    }
  }
  return compute_hash(state);
}

}  // namespace ring
