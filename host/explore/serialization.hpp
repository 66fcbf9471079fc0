// Serializes a RunOutcome, for a run in a child process. Types and kernel configurations are not
// transferred.
#pragma once

#include "host/explore/workload.hpp"
#include "host/system/binary_archive.hpp"

namespace ring {

inline void transfer_members(BinaryArchive& archive, SourceLine& line) {
  archive.transfer(line.file, line.line);
}
inline void transfer_members(BinaryArchive& archive, StackFrame& frame) {
  archive.transfer(frame.function, frame.where, frame.origin);
}
inline void transfer_members(BinaryArchive& archive, Site::Memory& memory) {
  archive.transfer(memory.name, memory.address, memory.size);
}
inline void transfer_members(BinaryArchive& archive, Site& site) {
  archive.transfer(site.operation, site.thread.kind, site.thread.kernel, site.thread.block_index,
                   site.thread.thread_index, site.thread.id, site.thread.count, site.where,
                   site.stack, site.memory, site.time);
}
inline void transfer_members(BinaryArchive& archive, Finding& finding) {
  archive.transfer(finding.kind, finding.subject, finding.sites, finding.notes, finding.count,
                   finding.cause);
}
inline void transfer_members(BinaryArchive& archive, KernelSummary::Metric& metric) {
  archive.transfer(metric.name, metric.kind, metric.value, metric.samples);
}
inline void transfer_members(BinaryArchive& archive, KernelSummary::Alert& alert) {
  archive.transfer(alert.severity, alert.type, alert.message, alert.count);
}
inline void transfer_members(BinaryArchive& archive, KernelSummary& kernel) {
  archive.transfer(kernel.id, kernel.sent, kernel.handled, kernel.replies,
                   kernel.unexpected_replies, kernel.shown_replies, kernel.metrics, kernel.alerts,
                   kernel.warnings);
}
inline void transfer_members(BinaryArchive& archive, Transcript::Reply& reply) {
  archive.transfer(reply.request, reply.bytes);
}
inline void transfer_members(BinaryArchive& archive, Transcript::Kernel& kernel) {
  archive.transfer(kernel.id, kernel.replies, kernel.state);
}
inline void transfer_members(BinaryArchive& archive, Transcript::Buffer& buffer) {
  archive.transfer(buffer.name, buffer.bytes);
}
inline void transfer_members(BinaryArchive& archive, RunOutcome& outcome) {
  archive.transfer(outcome.verdict, outcome.findings, outcome.kernels, outcome.transcript.kernels,
                   outcome.transcript.buffers, outcome.output, outcome.undefined_shuffles,
                   outcome.uninitialized_sources, outcome.statistics, outcome.gpu_seconds);
}

}  // namespace ring
