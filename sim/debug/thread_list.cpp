// The table of simulated threads that gdb prints.
#include <format>

#include "sim/debug/debugger.hpp"
#include "sim/diagnostics/waits.hpp"
#include "sim/execution/engine.hpp"

namespace ring::sim {
namespace {

constexpr std::size_t kMaxRows = 100;

struct Row {
  ThreadId first = 0, last = 0;
  std::string_view state;
  SourceLine where;
};

/// The call in which a suspended thread left the module's code.
CodeSite find_suspending_call(const Thread& thread, const LoadedModule& module) {
  const Fiber& fiber = *thread.fiber;
  const std::byte* begin = thread.saved_state ? thread.saved_state : fiber.get_saved_state();
  const CodeSite site =
      fiber.stack_contains(begin) ? module.find_innermost_call(begin, fiber.top) : 0;
  return site != 0 ? site : thread.site;
}

Row make_row(const DiagnosticContext& context, const Block& block, unsigned index,
             const Fiber* running) {
  constexpr std::array kStates{
      "at a barrier", "at a named barrier", "at a warp operation", "ready", "polling", "spinning"};
  const Thread& thread = block.threads[index];
  const ThreadId id = block.first + index;
  if (thread.fiber == running) return {id, id, "running"};
  const Activity activity = get_activity(block, index);
  return {
      id, id, kStates.at(static_cast<std::size_t>(activity)),
      activity == Activity::barrier
          ? context.make_barrier_site(block, block.barrier.first_arrival, block.barrier.location)
                .where
          : context.symbolizer.line(id, find_suspending_call(thread, *block.grid->module))};
}

/// Returns at most kMaxRows + 1 rows.
std::vector<Row> collect_rows(const DiagnosticContext& context, ThreadId first, ThreadId selected,
                              const Fiber* running) {
  std::vector<Row> rows;
  for (const Block* block : context.device.residency.get_blocks_by_id()) {
    for (unsigned index = 0; index < block->clocks.size && rows.size() <= kMaxRows; ++index) {
      const ThreadId id = block->first + index;
      const bool live = block->warp_records[index / kWarpSize].live >> index % kWarpSize & 1;
      if (id < first || !live) continue;
      Row row = block->threads[index].fiber ? make_row(context, *block, index, running)
                                            : Row{id, id, "not started"};
      Row* previous = index == 0 || rows.empty() ? nullptr : &rows.back();
      if (previous && previous->last + 1 == id && previous->last != selected && id != selected &&
          previous->state == row.state && previous->where == row.where) {
        previous->last = id;
      } else {
        rows.push_back(std::move(row));
      }
    }
  }
  return rows;
}

std::string format_table(const DiagnosticContext& context, std::vector<Row> rows,
                         ThreadId selected) {
  if (rows.empty()) return "There are no live threads.\n";
  std::string more;
  if (rows.size() > kMaxRows) {
    more = std::format("There are more: ring threads {}\n", rows.back().first);
    rows.pop_back();
  }
  std::vector<std::array<std::string, 4>> cells{{"  Id", "Thread", "State", "Where"}};
  for (const Row& row : rows) {
    const bool is_single = row.first == row.last;
    cells.push_back({std::format("{} {}{}", row.first == selected ? '*' : ' ', row.first,
                                 is_single ? "" : std::format("-{}", row.last)),
                     context.symbolizer.thread_name(row.first) +
                         (is_single ? "" : std::format(" and {} more", row.last - row.first)),
                     std::string(row.state),
                     row.where.file.empty()
                         ? ""
                         : format_short_location(row.where) + "  " + read_source_text(row.where)});
  }
  std::array<std::size_t, 3> widths{};
  for (const auto& line : cells)
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  std::string text;
  for (const auto& [id, name, state, where] : cells) {
    text += std::format("{:{}}  {:{}}  {:{}}  {}", id, widths[0], name, widths[1], state, widths[2],
                        where);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text + more;
}

template <class Describe>
const char* make_debugger_text(Describe describe) {
  static std::string text;
  Engine* engine = Engine::active;
  if (!engine) return "No simulated device is running.\n";
  const ThreadId selected = get_selected_thread(engine->device);
  run_on_host_stack([&] { text = describe(engine->context, selected); });
  return text.c_str();
}

}  // namespace
}  // namespace ring::sim

using namespace ring::sim;

const char* ringsim_debug_thread_name() {
  return make_debugger_text([](const DiagnosticContext& context, ThreadId selected) {
    return std::format("[Thread {} is {}]\n", selected, context.symbolizer.thread_name(selected));
  });
}

const char* ringsim_debug_threads(ThreadId first) {
  return make_debugger_text(
      [first, running = Fiber::running](const DiagnosticContext& context, ThreadId selected) {
        return format_table(context, collect_rows(context, first, selected, running), selected);
      });
}
