#include "sim/program/program_annotator.hpp"

#include <cctype>
#include <format>

#include "sim/diagnostics/memory_description.hpp"

namespace ring::sim {
namespace {

constexpr std::size_t kMaxListedOperations = 4;

std::string capitalize(std::string text) {
  text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

}  // namespace

std::string find_allocated_pointer_name(const SourceLine& where) {
  const std::string text = read_source_text(where);
  const std::size_t call = std::min({text.find("cudaMalloc"), text.find("cudaHostAlloc")});
  const std::size_t begin = text.find('&', call);
  const std::size_t end = text.find(',', call);
  if (call == std::string::npos || end == std::string::npos || begin > end) return {};
  std::string name = text.substr(begin + 1, end - begin - 1);
  std::erase_if(name, [](char c) { return c == ' ' || c == '(' || c == ')'; });
  return name;
}

SourceLine ProgramAnnotator::get_line(CodeSite site) const {
  return engine_->context.symbolizer.line(kHost, site);
}

void ProgramAnnotator::annotate(Finding& finding) const {
  if (finding.kind == FindingKind::hang) {
    describe_host_threads(finding);
    describe_pending_operations(finding);
    return;
  }
  if (finding.kind == FindingKind::data_race) explain_race(finding);
  describe_allocation(finding);
}

std::string ProgramAnnotator::explain_poll(const HostThread& thread, Site& site) const {
  const std::string loop = "The loop at " + format_short_location(site.where);
  if (thread.loop.get_words().empty())
    return loop + " waits for another host thread, a stream or an event.";
  const PolledWord& word = thread.loop.get_words().back();
  const Region* region = engine_->context.symbolizer.find_nearest_region(word.address);
  if (!region || region->is_freed) return loop + " polls memory that has been freed.";
  const std::size_t offset = region->get_offset(word.address);
  site.memory = describe_memory(*region, offset, word.bytes);
  return std::format("{} polls {}, which is {}.", loop, site.memory->name,
                     format_word(*region, offset, word.bytes, word.value));
}

/// The host's sites come first, because the last site is the headline.
void ProgramAnnotator::describe_host_threads(Finding& finding) const {
  using enum HostThread::State;
  std::vector<Site> sites;
  for (ThreadId id = 0; id < threads_->get_threads().size(); ++id) {
    const HostThread& thread = threads_->get_threads()[id];
    if (thread.state == unused || thread.state == ended ||
        (thread.state == waiting && thread.wait_reason.empty()))
      continue;
    const auto operation = thread.state == waiting ? Site::Operation::wait
                           : thread.state == idle  ? Site::Operation::spin
                                                   : Site::Operation::run;
    Site& site = sites.emplace_back(engine_->context.symbolizer.make_site(
        operation, engine_->context.get_epoch(id), thread.site));
    if (thread.state == idle) finding.notes.push_back(explain_poll(thread, site));
    if (thread.state == waiting) {
      finding.notes.push_back(
          std::format("{} waits {}.", capitalize(to_text(site.thread)), thread.wait_reason));
    }
  }
  finding.sites.insert_range(finding.sites.begin(), sites);
}

void ProgramAnnotator::describe_pending_operations(Finding& finding) const {
  std::size_t count = 0;
  for (const auto& [serial, operation] : queue_->get_incomplete()) {
    const OperationRequest& request = operation->request;
    if (operation->has_started || std::holds_alternative<std::monostate>(request.action)) continue;
    if (++count > kMaxListedOperations) break;
    finding.notes.push_back(std::format(
        "{} ({}) cannot start: {}.", request.name, format_short_location(get_line(request.site)),
        operation->pending_count != 0 ? "its stream orders it after work that has not ended"
                                      : "its blocks do not all fit beside the running ones"));
  }
}

void ProgramAnnotator::explain_race(Finding& finding) const {
  const Site &first = finding.sites.front(), &second = finding.sites.back();
  const Residency& residency = engine_->device.residency;
  const auto find_grid = [&](const Site& site) {
    return is_host_thread(site.thread.id) ? nullptr : &residency.get_grid(site.thread.id);
  };
  const Grid *first_grid = find_grid(first), *second_grid = find_grid(second);
  const bool has_transfer =
      (first_grid && first_grid->is_transfer()) || (second_grid && second_grid->is_transfer());
  if (!first_grid && !second_grid) {
    finding.notes = {"No mutex, join, atomic or CUDA call orders the two host threads."};
  } else if (has_transfer && (!first_grid || !second_grid)) {
    finding.notes = {
        "The call can return before its transfer is complete. Wait for its stream or for an event "
        "first."};
  } else if (has_transfer) {
    finding.notes = {
        "No stream or event orders the two. Use one stream, or cudaStreamWaitEvent(). A "
        "non-blocking stream does not wait for the default stream."};
  } else if (first_grid && second_grid && first_grid != second_grid) {
    finding.notes.push_back(
        second_grid->primary_clock.empty()
            ? std::format("No stream or event orders the launches at {} and {}.",
                          format_short_location(get_line(first_grid->host_site)),
                          format_short_location(get_line(second_grid->host_site)))
            : std::format("{} is a programmatic dependent launch, so only the accesses after "
                          "cudaGridDependencySynchronize() follow the previous kernel.",
                          second_grid->launch.name));
  }
}

void ProgramAnnotator::describe_allocation(Finding& finding) const {
  if (finding.sites.empty() || !finding.sites.back().memory) return;
  const std::uint64_t address = finding.sites.back().memory->address;
  const Region* region =
      engine_->context.symbolizer.find_nearest_region(reinterpret_cast<const void*>(address));
  constexpr std::uint64_t kMinHostAddress = 1 << 20;
  if (region && region->label->allocation_site != 0) {
    finding.notes.push_back(
        std::format("{} was allocated at {}.", resolve_label(*region->label).name,
                    format_short_location(get_line(region->label->allocation_site))));
  } else if (!region && address >= kMinHostAddress &&
             address - address_map::base >= address_map::size) {
    finding.notes.emplace_back(
        "A kernel cannot access pageable host memory: use cudaMalloc(), cudaMallocHost() or "
        "cudaMallocManaged().");
  }
}

}  // namespace ring::sim
