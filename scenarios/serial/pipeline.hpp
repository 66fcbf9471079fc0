// The pipeline's three stages as one loop.
#pragma once
#include <map>
#include <numeric>
#include <vector>

#include "../pipeline.hpp"

namespace pipeline {

inline std::vector<Alarm> compute_serial_alarms(const std::vector<Readings>& stream, int limit) {
  std::map<unsigned, std::vector<int>> pending;
  std::map<unsigned, bool> hot;
  std::vector<Alarm> alarms;
  for (const Readings& readings : stream) {
    std::vector<int>& values = pending[readings.sensor];
    for (unsigned i = 0; i < readings.count; ++i) {
      const int value = readings.values[i];
      if (kMinReading <= value && value <= kMaxReading) values.push_back(value);
    }
    if (values.size() < kWindow) continue;
    const int mean = std::reduce(values.begin(), values.end()) / static_cast<int>(values.size());
    values.clear();
    if ((mean > limit) != hot[readings.sensor]) {
      hot[readings.sensor] = mean > limit;
      alarms.push_back({readings.sensor, mean > limit, mean});
    }
  }
  return alarms;
}

}  // namespace pipeline
