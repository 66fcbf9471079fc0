// The reference solver, in double precision, on heights and velocities with a boundary of zeros.
#pragma once
#include <algorithm>
#include <cmath>
#include <vector>

#include "../wave.hpp"

namespace wave {

class SerialPond {
 public:
  explicit SerialPond(unsigned side)
      : side_(side), height_(side + 2, std::vector<double>(side + 2)), velocity_(height_) {}

  Surface operator()(const Drop& drop) {
    height_[drop.y + 1][drop.x + 1] += drop.height;
    for (unsigned step = 0; step < drop.steps; ++step, ++time_) {
      for_each_cell([&](unsigned y, unsigned x) {
        velocity_[y][x] += kCourant * (height_[y - 1][x] + height_[y + 1][x] + height_[y][x - 1] +
                                       height_[y][x + 1] - 4 * height_[y][x]);
      });
      for_each_cell([&](unsigned y, unsigned x) { height_[y][x] += velocity_[y][x]; });
    }
    double peak = 0;
    for_each_cell([&](unsigned y, unsigned x) { peak = std::max(peak, std::abs(height_[y][x])); });
    const unsigned middle = side_ / 2 + 1;
    return {time_, static_cast<float>(height_[middle][middle]), static_cast<float>(peak)};
  }

 private:
  template <class Visit>
  void for_each_cell(Visit visit) const {
    for (unsigned y = 1; y <= side_; ++y) {
      for (unsigned x = 1; x <= side_; ++x) visit(y, x);
    }
  }

  unsigned side_;
  unsigned time_ = 0;
  std::vector<std::vector<double>> height_, velocity_;
};

}  // namespace wave
