#include "tools/bench/litmus/translate.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <regex>
#include <set>

#include <ringsim/host/finding.hpp>

#include "host/system/files.hpp"
#include "host/system/text.hpp"

namespace ring::litmus {

// PTX gives every weak access a meaning, so the compiler must neither merge nor drop one. All
// barriers of a block are one barrier.
const std::string_view kPreamble = R"(#include <cuda/atomic>
template <cuda::thread_scope kScope> using Cell = cuda::atomic_ref<int, kScope>;
__device__ void keep() { cuda::atomic_signal_fence(cuda::memory_order_seq_cst); }
__device__ void barrier() { __syncthreads(); }
template <class Cell> __device__ int cas(Cell cell, int old, int value, cuda::memory_order order) {
  cell.compare_exchange_strong(old, value, order);
  return old;
}
)";

namespace {

using Strings = std::vector<std::string>;

Strings find_matches(const std::string& text, const std::regex& pattern) {
  return {std::sregex_token_iterator(text.begin(), text.end(), pattern), {}};
}

Strings split(const std::string& text, char separator) {
  Strings parts(1);
  for (const char each : text) {
    if (each == separator) parts.emplace_back();
    if (each != separator) parts.back() += each;
  }
  return parts;
}

const std::regex kWord(R"([-\w]+:?)");
const std::regex kNumber(R"(-?\d+)");
const std::regex kToken(R"(P?\d+\s*:\s*\w+|-?\w+|/\\|\\/|[=!]?=|\S)");

const std::map<std::string, std::string> kScopes = {
    {"cta", "block"}, {"gpu", "device"}, {"sys", "system"}};
const std::map<std::string, std::string> kOrders = {{"relaxed", "relaxed"},
                                                    {"acquire", "acquire"},
                                                    {"release", "release"},
                                                    {"acq_rel", "acq_rel"},
                                                    {"sc", "seq_cst"}};
const std::map<std::string, std::string> kUpdates = {{"add", "fetch_add"}, {"sub", "fetch_sub"},
                                                     {"and", "fetch_and"}, {"or", "fetch_or"},
                                                     {"xor", "fetch_xor"}, {"exch", "exchange"}};
const std::map<std::string, std::string> kOperators = {{"/\\", "&&"}, {"\\/", "||"}, {"=", "=="},
                                                       {"==", "=="},  {"!=", "!="},  {"~", "!"},
                                                       {"(", "("},    {")", ")"}};

class Translator {
 public:
  Translator(const std::filesystem::path& file, std::string text)
      : where_{std::filesystem::absolute(file)}, text_(std::move(text)) {}

  Translation translate(const std::string& name) {
    // The header's comments may contain any character.
    const std::size_t quote = text_.rfind('"');
    const std::size_t open = text_.find('{', quote == std::string::npos ? 0 : quote);
    const std::size_t close = text_.find('}', open);
    std::smatch clause;
    if (close == std::string::npos ||
        !std::regex_search(text_.cbegin() + static_cast<long>(close), text_.cend(), clause,
                           std::regex(R"(~\s*exists|exists|forall)"))) {
      throw Error(seek_line(0), "a test needs {initial values} and a final clause");
    }
    const std::size_t end = close + clause.position();
    read_initial_values(open + 1, close);
    const std::string threads = read_threads(close + 1, end);
    const std::string outcome = read_condition(end + clause.length());
    result_.is_exists_clause = clause.str() == "exists";
    result_.cuda = std::format(
        "__global__ void {}(int* cells, bool verify) {{\n"
        "if (verify) {{ cells[0] = {}({}); return; }}\n{}}}\n",
        name, clause.str() == "forall" ? "!" : "", outcome, threads);
    return result_;
  }

 private:
  /// Sets where_ to the line of the first word from `offset`.
  const SourceLine& seek_line(std::size_t offset) {
    const std::string_view before =
        std::string_view(text_).substr(0, text_.find_first_not_of(" \t\n", offset));
    where_.line = 1 + std::count(before.begin(), before.end(), '\n');
    return where_;
  }

  const std::string& translate_word(const std::map<std::string, std::string>& table,
                                    const std::string& word) const {
    if (!table.contains(word)) throw Error(where_, "unsupported token '" + word + "'");
    return table.at(word);
  }

  /// The cell of a variable, or of a register such as P1:r0 or 1:r0.
  std::size_t get_cell_index(std::string name) {
    std::erase(name, ' ');
    if (name.find(':') != std::string::npos && name[0] != 'P') name.insert(0, "P");
    const auto [entry, is_new] = indices_.try_emplace(name, result_.cells.size());
    if (is_new) result_.cells.push_back(0);
    return entry->second;
  }
  std::string format_cell(const std::string& name) {
    return std::format("cells[{}]", get_cell_index(name));
  }

  /// A number, or a register of `thread`.
  std::string format_operand(std::size_t thread, const std::string& word) {
    if (std::regex_match(word, kNumber)) return word;
    return std::format(
        "r{}",
        *registers_[thread].insert(get_cell_index(std::format("P{}:{}", thread, word))).first);
  }

  void read_initial_values(std::size_t begin, std::size_t end) {
    for (const std::string& each : split(text_.substr(begin, end - begin), ';')) {
      const Strings tokens = find_matches(each, kToken);
      if (tokens.empty()) continue;
      if (tokens.size() != 3 || tokens[1] != "=" || !std::regex_match(tokens[2], kNumber)) {
        throw Error(seek_line(begin), "an initial value is NAME=NUMBER");
      }
      const std::size_t index = get_cell_index(tokens[0]);
      result_.cells[index] = std::stoi(tokens[2]);
    }
  }

  /// One `if` for each thread, from the header row.
  Strings generate_thread_guards(const Strings& header) {
    Strings code;
    std::map<unsigned, unsigned> threads_in_block;
    // Lanes of one warp may not reach a barrier through different calls.
    const unsigned spacing = text_.contains("bar.") ? 32 : 1;
    for (const std::string& column : header) {
      std::smatch placement;
      if (!std::regex_search(column, placement,
                             std::regex(R"(@\s*cta\s*(\d{1,2})\s*,\s*gpu\s*0\b)"))) {
        throw Error(where_, "a thread is placed by P0@cta N,gpu 0");
      }
      const unsigned block = std::stoul(placement[1]), thread = spacing * threads_in_block[block]++;
      result_.shape.grid.x = std::max(result_.shape.grid.x, block + 1);
      result_.shape.block.x = std::max(result_.shape.block.x, thread + 1);
      code.push_back(std::format("if (blockIdx.x == {} && threadIdx.x == {}) {{\n", block, thread));
    }
    return code;
  }

  std::string read_threads(std::size_t begin, std::size_t end) {
    Strings code;
    for (const std::string& row : split(text_.substr(begin, end - begin), ';')) {
      seek_line(begin);
      begin += row.size() + 1;
      const Strings columns = split(row, '|');
      if (code.empty()) {
        code = generate_thread_guards(columns);
        continue;
      }
      if (columns.size() > code.size()) {
        throw Error(where_, std::format("this row has {} columns, and the header has {}",
                                        columns.size(), code.size()));
      }
      for (std::size_t thread = 0; thread < columns.size(); ++thread) {
        const Strings words = find_matches(columns[thread], kWord);
        if (!words.empty()) code[thread] += translate_statement(thread, words) + "; keep();\n";
      }
    }
    std::string declarations;
    for (const auto& [thread, indices] : registers_) {
      for (const std::size_t index : indices) {
        declarations += std::format("int r{} = {};\n", index, result_.cells[index]);
        code[thread] += std::format("cells[{0}] = r{0};\n", index);
      }
    }
    return std::format("{}{}}}\n", declarations, join(code, "}\n"));
  }

  /// `words` are the parts of the opcode, and then the operands.
  std::string translate_statement(std::size_t thread, const Strings& words) {
    const auto is = [&](const char* opcode, std::size_t count) {
      return words[0] == opcode && words.size() == count;
    };
    const auto operand = [&](std::size_t i) { return format_operand(thread, words[i]); };
    const auto order = [&] { return "cuda::memory_order_" + translate_word(kOrders, words[1]); };
    const auto scope = [&] { return "cuda::thread_scope_" + translate_word(kScopes, words[2]); };
    const auto strong = [&](std::size_t i) {
      return "Cell<" + scope() + ">(" + format_cell(words[i]) + ")";
    };
    const auto update = [&](std::size_t i) {
      return strong(i) + "." + translate_word(kUpdates, words[3]) + "(" + operand(i + 1) + ", " +
             order() + ")";
    };
    const auto label = [&](std::size_t i) { return std::format("P{}_{}", thread, words[i]); };

    if (words.size() == 1 && words[0].ends_with(':')) return label(0);
    if (is("goto", 2)) return "goto " + label(1);
    if (is("beq", 4)) return "if (" + operand(1) + " == " + operand(2) + ") goto " + label(3);
    if (is("bne", 4)) return "if (" + operand(1) + " != " + operand(2) + ") goto " + label(3);
    if (is("add", 4)) return operand(1) + " = " + operand(2) + " + " + operand(3);
    if (is("ld", 3)) return operand(1) + " = " + operand(2);
    if (is("ld", 4) && words[1] == "weak") return operand(2) + " = " + format_cell(words[3]);
    if (is("st", 4) && words[1] == "weak") return format_cell(words[2]) + " = " + operand(3);
    if (is("ld", 5)) return operand(3) + " = " + strong(4) + ".load(" + order() + ")";
    if (is("st", 5)) return strong(3) + ".store(" + operand(4) + ", " + order() + ")";
    if (is("red", 6)) return update(4);
    if (is("atom", 7)) return operand(4) + " = " + update(5);
    if (is("atom", 8) && words[3] == "cas") {
      return std::format("{} = cas({}, {}, {}, {})", operand(4), strong(5), operand(6), operand(7),
                         order());
    }
    if (is("fence", 3)) return "cuda::atomic_thread_fence(" + order() + ", " + scope() + ")";
    if (words[0] == "bar" && words.size() > 3 && words[2] == "sync") return "barrier()";
    throw Error(where_, std::format("cannot translate '{}'", join(words, " ")));
  }

  std::string read_condition(std::size_t begin) {
    seek_line(begin);
    std::string code;
    for (const std::string& token : find_matches(text_.substr(begin), kToken)) {
      if (std::regex_match(token, kNumber)) {
        code += token;
      } else {
        code += std::isalnum(static_cast<unsigned char>(token[0])) != 0
                    ? format_cell(token)
                    : translate_word(kOperators, token);
      }
    }
    return code;
  }

  SourceLine where_;
  const std::string text_;
  std::map<std::string, std::size_t> indices_;
  std::map<std::size_t, std::set<std::size_t>> registers_;  // cell indices, by thread
  Translation result_{.cells = {0}};
};

}  // namespace

Translation translate(const std::filesystem::path& file, const std::string& name) {
  const std::optional<std::string> text = read_file(file);
  if (!text) throw Error("cannot read " + file.string());
  return Translator(file, normalize_text(*text)).translate(name);
}

}  // namespace ring::litmus
