// A schedule as a text file, to commit beside a scenario. docs/schedules.md has the format.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <ringsim/host/schedule.hpp>

namespace ring {

struct ScheduleFile {
  std::filesystem::path path;
  sim::Schedule schedule;
  std::vector<unsigned> lines;  // of each deviation
};

/// Throws Error, at the line, if the file is corrupt or of another version.
ScheduleFile read_schedule_file(const std::filesystem::path& file);
/// Each line of `comment` is written at the top, after a '#'.
std::string format_schedule_file(const sim::Schedule& schedule, std::string_view comment);

}  // namespace ring
