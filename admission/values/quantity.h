#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace allot {

// An exact amount, parsed and printed as Kubernetes does. Sums never wrap and never round.
class Quantity {
 public:
  enum class Format : std::uint8_t { decimal, binary, exponent };

  // Longer text and larger exponents are refused, which bounds the cost of every operation.
  static constexpr std::size_t max_text_bytes = 256;
  static constexpr int max_exponent = 1000;

  Quantity() = default;
  explicit Quantity(std::int64_t units, Format format = Format::decimal)
      : nanos_(Nanos{units} * nanos_per_unit), format_(format) {}
  Quantity(const Quantity& other)
      : nanos_(other.nanos_), rare_(other.rare_ ? other.copy_rare() : nullptr), format_(other.format_) {}
  Quantity(Quantity&&) noexcept = default;
  Quantity& operator=(const Quantity& other) { return *this = Quantity(other); }
  Quantity& operator=(Quantity&&) noexcept = default;
  ~Quantity() = default;

  static std::optional<Quantity> parse(std::string_view text);

  // The spelling that Kubernetes would keep (+1, 1.500, 1E3) until the amount is summed, else the canonical form.
  std::string to_string() const;

  Format format() const { return format_; }
  Quantity in_format(Format format) const;

  // A sum takes the format of its first term that is not zero.
  Quantity& operator+=(const Quantity& other) { return add(other, 1); }
  Quantity& operator-=(const Quantity& other) { return add(other, -1); }
  friend Quantity operator+(Quantity left, const Quantity& right) { return std::move(left += right); }
  friend Quantity operator-(Quantity left, const Quantity& right) { return std::move(left -= right); }
  Quantity operator*(std::int64_t factor) const;

  // The sum of amount × weight ÷ per, rounded up once, to a thousandth. No part is negative, and each `per` is
  // positive.
  struct Weighted {
    const Quantity* amount;
    const Quantity* weight;
    const Quantity* per;
  };
  static Quantity weighted_sum(std::span<const Weighted> terms);

  // How many times `each`, which must be positive, fits: from 0 to the largest int64.
  std::int64_t times_fitting(const Quantity& each) const;

  std::strong_ordering operator<=>(const Quantity& other) const {
    return rare_ || other.rare_ ? compare_rare(other) : nanos_ <=> other.nanos_;
  }
  bool operator==(const Quantity& other) const { return std::is_eq(*this <=> other); }
  bool surely_prints_like(const Quantity& other) const {
    return nanos_ == other.nanos_ && format_ == other.format_ && !rare_ && !other.rare_;
  }
  std::uint64_t hash() const { return static_cast<std::uint64_t>(nanos_); }
  std::size_t weight() const { return rare_ ? 600 : 0; }  // The most bytes that it holds on the heap.

  bool is_zero() const { return nanos_ == 0; }
  bool is_positive() const { return nanos_ > 0; }
  bool is_negative() const { return nanos_ < 0; }

  // Away from zero. An amount that needs no rounding keeps its spelling.
  void round_up_to_milli() { round_up(nanos_per_unit / 1000); }
  void round_up_to_unit() { round_up(nanos_per_unit); }

  // Approximate: for ratios, bars and metrics, never for sums. Always finite.
  double to_double() const;
  double to_milli_double() const;

 private:
  using Nanos [[gnu::aligned(8)]] = __int128;
  static constexpr std::int64_t nanos_per_unit = 1'000'000'000;

  // What few amounts need: a kept spelling, or a value past 120 bits.
  struct Rare;
  struct DeleteRare {
    void operator()(Rare* rare) const;
  };
  using RarePtr = std::unique_ptr<Rare, DeleteRare>;
  friend struct QuantityMath;

  static bool is_small(__int128 nanos) { return nanos >> 120 == 0 || nanos >> 120 == -1; }

  Quantity& add(const Quantity& other, int sign) {
    if (is_zero()) format_ = other.format_;
    const __int128 sum = sign > 0 ? nanos_ + other.nanos_ : nanos_ - other.nanos_;
    if (rare_ || other.rare_ || !is_small(sum)) return add_rare(other, sign);
    nanos_ = sum;
    return *this;
  }
  Quantity& add_rare(const Quantity& other, int sign);
  std::strong_ordering compare_rare(const Quantity& other) const;
  RarePtr copy_rare() const;
  void round_up(std::int64_t step);

  Nanos nanos_ = 0;  // Only the sign, if the value is in `rare_`.
  RarePtr rare_;
  Format format_ = Format::decimal;
};

}  // namespace allot
