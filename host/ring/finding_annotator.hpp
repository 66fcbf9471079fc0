// Restates the simulator's findings in terms of ring kernels and their handlers.
#pragma once

#include <ringsim/host/finding.hpp>

namespace ring {

class RingFindingAnnotator final : public FindingAnnotator {
 public:
  /// True for the ring runtime's headers, in which threads wait after their handler has returned.
  bool is_runtime_file(std::string_view file) const override;
  void annotate(Finding& finding) const override;

 private:
  void annotate_hang(Finding& finding) const;
  void annotate_divergent_barriers(Finding& finding) const;
};

}  // namespace ring
