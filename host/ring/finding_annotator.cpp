#include "host/ring/finding_annotator.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "host/device/kernel_module.hpp"
#include "host/system/text.hpp"

namespace ring {

void RingFindingAnnotator::annotate_hang(Finding& finding) const {
  if (std::ranges::any_of(finding.sites, [&](const Site& site) {
        return site.operation == Site::Operation::spin &&
               std::ranges::any_of(
                   site.stack | std::views::take(find_user_frame(site.stack).value_or(0)),
                   [&](const StackFrame& frame) { return is_runtime_file(frame.where.file); });
      }))
    finding.notes.emplace_back(
        "A send to an inbox that stays full never succeeds, nor does a receive of a message that "
        "is never sent.");

  // A kernel whose threads are all idle only waits for messages.
  std::set<std::string> idle_kernels;
  for (const Site& site : finding.sites)
    if (site.operation == Site::Operation::idle) idle_kernels.insert(site.thread.kernel);
  for (const Site& site : finding.sites)
    if (site.operation != Site::Operation::idle) idle_kernels.erase(site.thread.kernel);
  if (idle_kernels.empty()) return;
  std::erase_if(finding.sites,
                [&](const Site& site) { return idle_kernels.contains(site.thread.kernel); });
  finding.notes.push_back(
      std::format("Not shown, with no thread in a handler: {}.",
                  join(std::vector(idle_kernels.begin(), idle_kernels.end()), ", ")));
}

bool RingFindingAnnotator::is_runtime_file(std::string_view file) const {
  return file.contains("/ringsim/ring/");
}

void RingFindingAnnotator::annotate_divergent_barriers(Finding& finding) const {
  const auto is_in_loop = [&](const Site& site) { return is_runtime_file(site.where.file); };
  if (std::ranges::count_if(finding.sites, is_in_loop) != 1) return;
  const auto returned = std::ranges::find_if(finding.sites, is_in_loop);
  finding.subject = "after a thread returned from the handler";
  finding.notes = {std::format(
      "Returning from a handler is not exiting: {} now waits for the next message, so it never "
      "reaches this barrier. Let every thread reach it, or none.",
      to_text(returned->thread))};
  finding.sites.erase(returned);
}

void RingFindingAnnotator::annotate(Finding& finding) const {
  switch (finding.cause) {
    case Finding::Cause::forbidden_collective:
      finding.subject = "in a handler that runs on one thread";
      finding.notes.insert(
          finding.notes.begin(),
          "With dispatch: thread, each thread handles a message by itself, so a handler cannot "
          "wait for other threads. Use atomics and fences, or dispatch: block.");
      break;
    case Finding::Cause::divergent_barriers: annotate_divergent_barriers(finding); break;
    case Finding::Cause::lanes_in_runtime:
      finding.subject = "after a lane returned from the handler";
      finding.notes.front().insert(0, "Returning from a handler is not exiting. ");
      break;
    case Finding::Cause::noncooperative_launch:
      finding.notes.front() =
          "A grid barrier needs cooperative: true on a launch, or cooperative_groups: true on a "
          "ring kernel.";
      break;
    case Finding::Cause::other:
      if (finding.kind == FindingKind::hang) annotate_hang(finding);
      break;
  }
}

}  // namespace ring
