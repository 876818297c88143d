#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

#include "admission/base/time.h"

namespace allot::sample {

// Seeded choices. It uses no distribution of the standard library, so a seed means the same everywhere.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  int below(std::size_t count) { return static_cast<int>(random_() % count); }
  int between(int least, int most) { return least + below(static_cast<std::size_t>(most - least) + 1); }
  bool percent(int chance) { return below(100) < chance; }
  Duration between(Duration least, Duration most) {
    return least +
           Duration(static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>((most - least).count() + 1)));
  }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return *(choices.begin() + below(choices.size()));
  }
  auto& among(auto& choices) { return *std::next(choices.begin(), below(choices.size())); }

 private:
  std::mt19937_64 random_;
};

}  // namespace allot::sample
