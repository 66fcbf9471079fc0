// Uniform values almost never coincide, but a cancel must name an earlier order. So each sequence
// first draws a distribution for every field, as in swarm testing (Groce et al., ISSTA 2012), and
// most distributions repeat a few values.
#include "host/testing/sequence.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <limits>
#include <random>
#include <string>

namespace ring::generate {
namespace {

enum class DistributionKind {
  pooled,     // from a pool of up to four values
  small,      // near the simplest value
  repeating,  // often a value that the sequence already contains, or its neighbor
  wide,       // any value, biased towards boundaries
};

struct FieldDistribution {
  DistributionKind kind{};
  std::vector<Number> pool;
};

class SequenceGenerator {
 public:
  SequenceGenerator(const InputSpace& input_space, std::uint64_t seed)
      : input_space_(input_space), rng_(seed) {
    const bool uses_small_values = draw_bernoulli(4);
    for (const MessageSpace& space : input_space.spaces) {
      std::vector<FieldDistribution>& distributions = distributions_.emplace_back();
      for (const Domain& domain : space.domains()) {
        FieldDistribution& distribution = distributions.emplace_back();
        distribution.kind = uses_small_values ? DistributionKind::small
                                              : static_cast<DistributionKind>(draw_index(4));
        if (distribution.kind != DistributionKind::pooled) continue;
        distribution.pool.resize(1 + draw_index(4));
        for (Number& value : distribution.pool) value = draw_wide(domain);
      }
    }
  }

  Message generate_message() {
    const std::size_t index = draw_index(input_space_.spaces.size());
    const MessageSpace& space = input_space_.spaces[index];
    Message message{index, Bytes(space.type()->size)};
    for (const Scalar& scalar : space.scalars()) {
      if (!space.is_used(message.bytes, scalar)) continue;
      const Number value = draw(space.get_domain(scalar), distributions_[index][scalar.domain]);
      space.set(message.bytes, scalar, value);
      recent_[value_count_++ % kRecentValueCount] = value;
    }
    space.normalize(message.bytes);
    return message;
  }

 private:
  static constexpr std::size_t kRecentValueCount = 32;

  std::uint64_t draw_index(std::uint64_t count) { return rng_() % count; }
  bool draw_bernoulli(std::uint64_t count) { return draw_index(count) == 0; }
  Number draw_fraction() { return static_cast<Number>(rng_()) * 0x1p-64L; }
  Number draw_offset() { return draw_bernoulli(2) ? 0 : draw_bernoulli(2) ? 1 : -1; }
  Number draw_sign(const Domain& domain) { return domain.low < 0 && draw_bernoulli(2) ? -1 : 1; }

  Number draw(const Domain& domain, const FieldDistribution& distribution) {
    switch (distribution.kind) {
      case DistributionKind::pooled: return distribution.pool[draw_index(distribution.pool.size())];
      case DistributionKind::small: return draw_small(domain);
      case DistributionKind::repeating:
        if (value_count_ > 0 && draw_bernoulli(2)) {
          const Number value =
              recent_[draw_index(std::min(value_count_, kRecentValueCount))] + draw_offset();
          if (domain.contains(value)) return value;
        }
        [[fallthrough]];
      case DistributionKind::wide: return draw_wide(domain);
    }
    return domain.get_simplest();
  }

  Number draw_small(const Domain& domain) {
    if (domain.kind == Domain::Kind::choice) return draw_uniform(domain);
    if (domain.kind == Domain::Kind::character) return draw_bernoulli(3) ? 0 : 'a' + draw_index(3);
    const Number distance = draw_index(2 + draw_index(8));
    return accept_or_draw_uniform(domain, domain.get_simplest() + draw_sign(domain) * distance);
  }

  Number draw_wide(const Domain& domain) {
    if (domain.kind == Domain::Kind::choice) return draw_uniform(domain);
    const std::vector<Number>& hints = input_space_.hints;
    switch (draw_index(8)) {
      case 0:
        return accept_or_draw_uniform(
            domain, (draw_bernoulli(2) ? domain.low : domain.high) + draw_offset());
      case 1: return accept_or_draw_uniform(domain, draw_edge_value(domain));
      case 2: return draw_small(domain);
      case 3:
      case 4:
        if (hints.empty()) return draw_small(domain);
        return accept_or_draw_uniform(domain, draw_hint(domain));
      case 5: return accept_or_draw_uniform(domain, draw_log_uniform(domain));
      default: return draw_uniform(domain);
    }
  }

  Number draw_hint(const Domain& domain) {
    const Number value = input_space_.hints[draw_index(input_space_.hints.size())];
    const Number signed_value = draw_bernoulli(2) ? value : value * draw_sign(domain);
    return signed_value + draw_offset();
  }

  /// Powers of two and their neighbors, or the special floating-point values.
  Number draw_edge_value(const Domain& domain) {
    const Number direction = draw_sign(domain);
    if (domain.kind != Domain::Kind::floating) {
      const Number power = direction * draw_power_of_two(domain);
      return power + draw_offset();
    }
    const FloatingLimits limits = get_floating_limits(*domain.type);
    const double epsilon = std::ldexp(1.0, 1 - limits.digits);
    const double edges[] = {0,        1,   epsilon,    limits.min_normal, limits.min_subnormal,
                            INFINITY, NAN, 2 / epsilon};
    return direction * edges[draw_index(std::size(edges))];
  }

  Number draw_power_of_two(const Domain& domain) {
    const int bits = std::ilogb(std::max({Number{1}, -domain.low, domain.high})) + 1;
    return std::ldexp(Number{1}, static_cast<int>(draw_index(std::min(bits, 64))));
  }

  Number draw_log_uniform(const Domain& domain) {
    const Number power = draw_power_of_two(domain);
    const Number magnitude = power * (1 + draw_fraction());
    return domain.round_to_type(draw_sign(domain) * magnitude);
  }

  Number draw_uniform(const Domain& domain) {
    switch (domain.kind) {
      case Domain::Kind::choice: return domain.choices[draw_index(domain.choices.size())];
      case Domain::Kind::character: return ' ' + draw_index('~' - ' ' + 1);
      case Domain::Kind::floating:
        // With a uniform distribution over the whole type, nearly every value would be huge.
        if (!domain.bounded) return domain.round_to_type(2000 * draw_fraction() - 1000);
        return domain.round_to_type(domain.low + (domain.high - domain.low) * draw_fraction());
      case Domain::Kind::integer: break;
    }
    const auto span = static_cast<std::uint64_t>(domain.high - domain.low);
    return domain.low +
           (span == std::numeric_limits<std::uint64_t>::max() ? rng_() : draw_index(span + 1));
  }

  Number accept_or_draw_uniform(const Domain& domain, Number value) {
    return domain.contains(value) ? value : draw_uniform(domain);
  }

  const InputSpace& input_space_;
  std::mt19937_64 rng_;  // the standard fixes its output, unlike that of the distributions
  std::vector<std::vector<FieldDistribution>> distributions_;  // for each domain of each space
  Number recent_[kRecentValueCount] = {};
  std::size_t value_count_ = 0;
};

bool is_identifier_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) || character == '_';
}

}  // namespace

Sequence generate_sequence(const InputSpace& input_space, std::size_t length, std::uint64_t seed) {
  SequenceGenerator generator(input_space, seed);
  Sequence sequence;
  sequence.reserve(length);
  while (sequence.size() < length) sequence.push_back(generator.generate_message());
  return sequence;
}

std::vector<Number> extract_integer_literals(const std::filesystem::path& source) {
  std::ifstream file(source);
  std::vector<Number> literals;
  for (std::string line; std::getline(file, line);) {
    line.resize(std::min(line.size(), line.find("//")));
    std::erase(line, '\'');  // digit separators
    for (std::size_t i = 0; i < line.size(); ++i) {
      const bool starts = std::isdigit(static_cast<unsigned char>(line[i])) &&
                          (i == 0 || !is_identifier_character(line[i - 1]));
      if (starts) literals.push_back(std::strtoull(&line[i], nullptr, 0));
    }
  }
  std::ranges::sort(literals);
  literals.erase(std::unique(literals.begin(), literals.end()), literals.end());
  return literals;
}

}  // namespace ring::generate
