// The comparison of runs: with a GPU, with a model, or with different undefined values.
//
// A value on which the reference runs disagree depends on the schedule. It is masked: named in the
// result, and not compared.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/explore/workload.hpp"

namespace ring {

/// Indexed like the kernels and buffers of a transcript. A missing entry means an exact comparison.
struct TranscriptTolerances {
  std::vector<Leeway> replies, states, buffers;
};

struct Mismatch {
  enum class Part { replies, state, buffer };

  Part part{};
  std::size_t index = 0;                 // of the kernel or the buffer
  std::optional<std::uint64_t> request;  // the index of the host's message that the replies answer
  std::string subject;                   // "running in adder's reply to message 3"
  std::string expected, actual;
  std::string expected_reply, actual_reply;  // the whole replies; empty where there is none
};

struct Comparison {
  /// The first mismatch in each kernel's replies, in each state and in each buffer.
  std::vector<Mismatch> mismatches;
  std::vector<std::string> masked_subjects;  // "ticket in adder's replies"
};

/// All transcripts are of one workload, and the types are those of `references[0]`. States and
/// buffers are compared only if both runs completed.
Comparison compare_transcripts(std::span<const Transcript> references, const Transcript& actual,
                               const TranscriptTolerances& tolerances = {});

/// The finding has no sites. The sources are nouns, such as "simulator" and "GPU".
Finding make_mismatch_finding(FindingKind kind, const Mismatch& mismatch,
                              std::string_view expected_source, std::string_view actual_source);

}  // namespace ring
