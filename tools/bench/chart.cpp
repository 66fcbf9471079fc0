#include "tools/bench/chart.hpp"

#include <array>
#include <cmath>
#include <format>

#include "tools/bench/table.hpp"

namespace ring::bench {
namespace {

constexpr std::array kColors = {"#9aa0a6", "#56b4e9", "#0060a8", "#d55e00"};
constexpr double kLeft = 110, kTop = 64, kBar = 13, kGap = 14;
constexpr double kDecade = 95;  // pixels
constexpr int kFirstPower = -1, kLastPower = 5;

double get_x_position(double milliseconds) {
  return kLeft + kDecade * std::fmax(std::log10(milliseconds) - kFirstPower, 0);
}

std::string draw_text(double x, double y, const std::string& words, const char* anchor = "start") {
  return std::format("<text x='{:.0f}' y='{:.0f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                     words);
}

std::string draw_bar(double x, double y, double width, std::size_t series) {
  return std::format("<rect x='{:.0f}' y='{:.0f}' width='{:.0f}' height='{}' fill='{}'/>\n", x, y,
                     width, kBar - 2, kColors.at(series));
}

}  // namespace

std::string draw_chart(const std::vector<std::string>& series,
                       const std::vector<BarGroup>& groups) {
  const double pitch = kBar * static_cast<double>(series.size()) + kGap;
  const double bottom = kTop + pitch * static_cast<double>(groups.size());
  std::string svg = std::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='{:.0f}' "
      "font-family='sans-serif' "
      "font-size='11'>\n<rect width='100%' height='100%' fill='white'/>\n",
      bottom + 26);
  svg += draw_text(kLeft, 20,
                   "Milliseconds for one launch on one core (logarithmic; shorter is better)");
  for (std::size_t i = 0; i < series.size(); ++i) {
    const double x = kLeft + 145 * static_cast<double>(i);
    svg += draw_bar(x, 34, kBar, i) + draw_text(x + kBar + 5, 44, series[i]);
  }
  for (int power = kFirstPower; power <= kLastPower; ++power) {
    const double tick = std::pow(10, power);
    svg += std::format("<path d='M{:.0f} {}V{}' stroke='#ddd'/>\n", get_x_position(tick), kTop - 6,
                       bottom);
    svg += draw_text(get_x_position(tick), bottom + 14,
                     power < 3 ? std::format("{}", tick) : format_figure(tick), "middle");
  }
  double top = kTop;
  for (const BarGroup& group : groups) {
    svg += draw_text(kLeft - 8, top + (pitch - kGap) / 2 + 3, group.name, "end");
    for (std::size_t i = 0; i < series.size(); ++i) {
      const double time = group.milliseconds[i], y = top + kBar * static_cast<double>(i);
      if (time == 0) continue;
      svg += draw_bar(kLeft, y, get_x_position(time) - kLeft, i) +
             draw_text(get_x_position(time) + 4, y + 9, format_figure(time));
    }
    top += pitch;
  }
  return svg + "</svg>\n";
}

}  // namespace ring::bench
