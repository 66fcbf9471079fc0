// A device fixture, and assertions on findings.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ringsim/host.hpp>

namespace ring::test {

/// ~Device may throw and a fixture's destructor may not, so TearDown() finishes the device.
class DeviceFixture : public testing::Test {
  const std::unique_ptr<Device> owned_device_ = std::make_unique<Device>(simulator(3));

 protected:
  void TearDown() override {
    if (!device.has_failed()) device.finish();
  }

  Device& device = *owned_device_;
};

/// The first finding of the Failure that `action` throws. The test fails if there is none.
template <class Action>
Finding capture_finding(Action action) {
  try {
    action();
  } catch (const Failure& failure) {
    return failure.findings().front();
  }
  ADD_FAILURE() << "no ring::Failure was thrown";
  return {.kind = FindingKind::mismatch};
}

/// Whether `finding` is of `kind` and the source line of one of its sites contains `text`.
inline testing::AssertionResult has_site_at(const Finding& finding, FindingKind kind,
                                            std::string_view text) {
  for (const Site& site : finding.sites) {
    if (finding.kind == kind && read_source_text(site.where).find(text) != std::string::npos) {
      return testing::AssertionSuccess();
    }
  }
  return testing::AssertionFailure() << "no " << name_of(kind) << " at '" << text << "' in\n"
                                     << to_text(finding);
}

}  // namespace ring::test
