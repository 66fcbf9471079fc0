#include "host/explore/schedule_file.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <limits>
#include <sstream>

#include <ringsim/host/finding.hpp>

#include "host/system/files.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

constexpr unsigned kVersion = 1;
constexpr std::uintmax_t kMaxFileBytes = std::uintmax_t{256} << 20;

/// In the order of Deviation::Kind.
const std::vector<std::string> kDeviationKeywords{"preempt", "order",   "stale", "split",
                                                  "host",    "reorder", "block"};

class ScheduleReader {
 public:
  ScheduleReader(const std::filesystem::path& file, const std::string& text)
      : result_{file}, text_(normalize_text(text)) {}

  ScheduleFile read() && {
    require_next_line();
    if (read_word() != "ringsim-schedule")
      throw_error("this is not a schedule: it must begin with 'ringsim-schedule'");
    if (const auto version = read_integer<unsigned>("the version"); version != kVersion)
      throw_error(
          std::format("this schedule is of version {}, and ringsim reads {}", version, kVersion));
    require_next_line();
    result_.schedule.seed = read_field<std::uint64_t>("seed");
    require_next_line();
    result_.schedule.breadth = read_field<unsigned>("breadth");
    for (std::string first; require_next_line(), (first = read_word()) != "end";)
      read_deviation(first);
    if (read_line()) throw_error("there is more after 'end'");
    return std::move(result_);
  }

 private:
  void read_deviation(const std::string& name) {
    const auto kind = std::ranges::find(kDeviationKeywords, name);
    if (kind == kDeviationKeywords.end())
      throw_error("unknown choice " + quote(name) + format_suggestion(name, kDeviationKeywords));
    sim::Deviation deviation{static_cast<sim::Deviation::Kind>(kind - kDeviationKeywords.begin())};
    deviation.step = read_field<std::uint64_t>("at");
    deviation.thread_step.thread = read_field<sim::ThreadId>("thread");
    deviation.thread_step.steps = read_field<std::uint32_t>("after");
    deviation.choice = read_field<std::uint32_t>(deviation.is_switch() ? "run" : "answer");

    std::vector<sim::Deviation>& deviations = result_.schedule.deviations;
    if (!deviations.empty() && deviation.step < deviations.back().step)
      throw_error(
          std::format("step {} comes after step {}", deviation.step, deviations.back().step));
    deviations.push_back(deviation);
    result_.lines.push_back(line_);
  }

  bool read_line() {
    if (const std::string rest = read_word(); !rest.empty())
      throw_error("unexpected " + quote(rest));
    for (std::string line; std::getline(text_, line);) {
      ++line_;
      words_ = std::istringstream(line.substr(0, line.find('#')));
      if (!(words_ >> std::ws).eof()) return true;
    }
    return false;
  }

  void require_next_line() {
    if (!read_line()) throw_error("the schedule is truncated: its last line must be 'end'");
  }

  std::string read_word() {
    std::string text;
    words_ >> text;
    return text;
  }

  template <class T>
  T read_field(const std::string& name) {
    if (const std::string found = read_word(); found != name)
      throw_error(std::format("expected '{}', not {}", name,
                              found.empty() ? "the end of the line" : quote(found)));
    return read_integer<T>("'" + name + "'");
  }

  template <class T>
  T read_integer(const std::string& what) {
    const std::string text = read_word();
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    constexpr T kMax = std::numeric_limits<T>::max();
    if (error != std::errc() || *end != '\0')
      throw_error(
          std::format("{} must be a whole number from 0 to {}, not {}", what, kMax, quote(text)));
    return value;
  }

  [[noreturn]] void throw_error(const std::string& cause) const {
    throw Error({result_.path, std::max(line_, 1U)}, cause);
  }

  ScheduleFile result_;
  std::istringstream text_, words_;
  unsigned line_ = 0;
};

}  // namespace

ScheduleFile read_schedule_file(const std::filesystem::path& file) {
  std::error_code error;
  if (std::filesystem::file_size(file, error) > kMaxFileBytes && !error)
    throw Error(std::format("{} is too large for a schedule; the limit is {} MiB",
                            quote(file.string()), kMaxFileBytes >> 20));
  const std::optional<std::string> text = read_file(file);
  if (!text)
    throw Error(std::format("cannot read the schedule {}{}", quote(file.string()),
                            error ? ": " + error.message() : ""));
  return ScheduleReader(std::filesystem::absolute(file), *text).read();
}

std::string format_schedule_file(const sim::Schedule& schedule, std::string_view comment) {
  std::string text = std::format("ringsim-schedule {}\n", kVersion);
  std::istringstream lines(normalize_text(comment));
  for (std::string line; std::getline(lines, line);) text += "# " + line + '\n';
  text += std::format("seed {}\nbreadth {}\n", schedule.seed, schedule.breadth);
  for (const sim::Deviation& deviation : schedule.deviations) {
    text += std::format("{:7} at {} thread {} after {} {} {}\n",
                        kDeviationKeywords[static_cast<std::size_t>(deviation.kind)],
                        deviation.step, deviation.thread_step.thread, deviation.thread_step.steps,
                        deviation.is_switch() ? "run" : "answer", deviation.choice);
  }
  return text + "end\n";
}

}  // namespace ring
