#include "admission/values/quantity.h"

#include <algorithm>
#include <array>
#include <boost/multiprecision/cpp_int.hpp>
#include <charconv>
#include <limits>

namespace allot {
namespace {

using Big = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;
using Format = Quantity::Format;

constexpr std::string_view decimal_suffixes = "num kMGTPE";  // From 10^-9, in steps of 10^3.
constexpr std::string_view binary_suffixes = "KMGTPE";       // From 2^10, each followed by an i.
constexpr std::int64_t largest_int64 = std::numeric_limits<std::int64_t>::max();

constexpr auto small_powers_of_ten = [] {
  std::array<std::int64_t, 19> powers{1};
  for (std::size_t index = 1; index < powers.size(); ++index) powers.at(index) = powers.at(index - 1) * 10;
  return powers;
}();

// A quantity's text, taken apart. The exponent is of 2 in the binary format, else of 10.
struct Parts {
  bool negative = false;
  bool has_digits = false;
  bool is_plain = true;  // No sign, no leading zero and no point.
  std::string_view whole;
  std::string_view fraction;
  Format format = Format::decimal;
  int exponent = 0;
};

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

// As string_view::find, which would call memchr for these few bytes.
std::size_t index_in(std::string_view letters, char wanted) {
  for (std::size_t index = 0; index < letters.size(); ++index)
    if (letters[index] == wanted) return index;
  return std::string_view::npos;
}

bool read_suffix(std::string_view suffix, Parts& parts) {
  if (suffix.empty()) return true;
  if (suffix.size() == 1) {
    const std::size_t index = index_in(decimal_suffixes, suffix[0]);
    parts.exponent = static_cast<int>(index) * 3 - 9;
    return index != std::string_view::npos && parts.exponent != 0;
  }
  if (suffix.substr(1) == "i") {
    const std::size_t index = index_in(binary_suffixes, suffix[0]);
    parts.format = Format::binary;
    parts.exponent = static_cast<int>(index + 1) * 10;
    return index != std::string_view::npos;
  }
  if (!take(suffix, 'e') && !take(suffix, 'E')) return false;
  const bool negative = !take(suffix, '+') && take(suffix, '-');
  const std::string_view digits = take_digits(suffix);
  const auto error = std::from_chars(digits.data(), digits.data() + digits.size(), parts.exponent).ec;
  if (error != std::errc() || !suffix.empty() || parts.exponent > Quantity::max_exponent) return false;
  parts.format = Format::exponent;
  if (negative) parts.exponent = -parts.exponent;
  return true;
}

bool take_apart(std::string_view text, Parts& parts) {
  parts.is_plain = text[0] >= '1' && text[0] <= '9';
  parts.negative = !take(text, '+') && take(text, '-');
  parts.whole = take_digits(text);
  if (take(text, '.')) {
    parts.fraction = take_digits(text);
    parts.is_plain = false;
  }
  parts.has_digits = !parts.whole.empty() || !parts.fraction.empty();
  while (take(parts.whole, '0')) {
  }
  if (parts.whole.empty()) parts.whole = "0";
  return read_suffix(text, parts);
}

template <class Integer>
Integer digits_of(const Parts& parts) {
  Integer value = 0;
  const auto append = [&](std::string_view digits) {
    for (const char digit : digits) value = value * 10 + (digit - '0');
  };
  append(parts.whole);
  append(parts.fraction);
  return value;
}

// The power of ten of the last digit.
int scale_of(const Parts& parts) {
  return (parts.format == Format::binary ? 0 : parts.exponent) - static_cast<int>(parts.fraction.size());
}

// Kubernetes has a short way for amounts that surely fit 64 bits, and only that way keeps a spelling.
bool fits_64_bits(const Parts& parts) {
  if (parts.format != Format::binary) return parts.whole.size() + parts.fraction.size() <= 18 && scale_of(parts) >= -9;
  return parts.fraction.empty() && static_cast<int>(parts.whole.size()) + parts.exponent * 3 / 10 <= 14;
}

// Kubernetes' guess that a text is canonical already. It is wrong for +1 or 1.500, which therefore stay as typed.
bool looks_canonical(const Parts& parts) {
  const auto digits = digits_of<std::int64_t>(parts);
  if (parts.format == Format::binary) return digits % 8 != 0;
  return scale_of(parts) % 3 == 0 && digits % 1000 != 0 && parts.whole != "0";
}

Big power_of_ten(int exponent) {
  constexpr int step = 30;
  constexpr int largest = Quantity::max_exponent + int{Quantity::max_text_bytes};
  static const auto steps = [] {
    std::array<Big, largest / step + 1> powers{1};
    for (std::size_t index = 1; index < powers.size(); ++index)
      powers.at(index) = powers.at(index - 1) * pow(Big(10), step);
    return powers;
  }();
  const int whole_steps = std::min(exponent, largest) / step;
  return steps.at(whole_steps) * pow(Big(10), static_cast<unsigned>(exponent - whole_steps * step));
}

Big divide_rounding_up(const Big& amount, const Big& divisor) { return (amount + divisor - 1) / divisor; }

// Divides by `base` while that is exact, at most `most` times, and says how often.
int remove_factors(Big& value, int base, int most) {
  int removed = 0;
  for (; removed < most && value % base == 0; ++removed) value /= base;
  return removed;
}

// Dividing 1e1000 by a thousand at a time would take a millisecond. Each decimal zero is a binary one too, and few
// amounts have many more of the latter, so one division takes nearly all.
int remove_most_thousands(Big& value, int most) {
  const int binary_zeros = static_cast<int>(lsb(abs(value)));
  for (int spare = 6; spare < binary_zeros; spare *= 2) {
    const int thousands = std::min((binary_zeros - spare) / 3, most);
    Big quotient;
    Big remainder;
    divide_qr(value, power_of_ten(thousands * 3), quotient, remainder);
    if (remainder != 0) continue;
    value = std::move(quotient);
    return thousands;
  }
  return 0;
}

std::string canonical_text(Big nanos, Format format) {
  if (nanos == 0) return "0";
  const Big unit = power_of_ten(9);
  if (format == Format::binary && nanos % unit == 0 && abs(nanos) >= unit * 1024) {
    nanos /= unit;
    const int steps = remove_factors(nanos, 1024, static_cast<int>(binary_suffixes.size()));
    return nanos.str() + (steps == 0 ? "" : std::string{binary_suffixes[steps - 1], 'i'});
  }
  const int most = format == Format::exponent ? std::numeric_limits<int>::max() : int{decimal_suffixes.size() - 1};
  const int skipped = remove_most_thousands(nanos, most);
  const int steps = skipped + remove_factors(nanos, 1000, most - skipped);
  const int exponent = steps * 3 - 9;
  if (exponent == 0) return nanos.str();
  return format == Format::exponent ? nanos.str() + 'e' + std::to_string(exponent)
                                    : nanos.str() + decimal_suffixes[steps];
}

}  // namespace

struct Quantity::Rare {
  std::optional<Big> nanos;
  std::string spelling;
};

// Arithmetic of any size, for what the inline 128-bit code cannot do.
struct QuantityMath {
  static bool is_big(const Quantity& quantity) { return quantity.rare_ && quantity.rare_->nanos; }

  static Big get(const Quantity& quantity) {
    return is_big(quantity) ? *quantity.rare_->nanos : Big(static_cast<__int128>(quantity.nanos_));
  }

  static void set(Quantity& quantity, const Big& nanos) {
    const bool small = nanos.is_zero() || msb(abs(nanos)) < 120;
    quantity.nanos_ = small ? nanos.convert_to<__int128>() : nanos.sign();
    quantity.rare_.reset(small ? nullptr : new Quantity::Rare{.nanos = nanos});
  }

  static Quantity from_short(const Parts& parts) {
    Quantity quantity;
    quantity.format_ = parts.format;
    __int128 nanos = digits_of<std::int64_t>(parts);
    if (parts.format == Format::binary) nanos <<= parts.exponent;
    // At most 18 digits and 18 zeros stay under 120 bits.
    const auto zeros = static_cast<std::size_t>(scale_of(parts) + 9);
    if (zeros >= small_powers_of_ten.size()) return from_long(parts);
    nanos *= small_powers_of_ten[zeros];
    quantity.nanos_ = parts.negative ? -nanos : nanos;
    return quantity;
  }

  static Quantity from_long(const Parts& parts) {
    Quantity quantity;
    quantity.format_ = parts.format;
    auto nanos = digits_of<Big>(parts);
    if (parts.format == Format::binary) nanos <<= parts.exponent;
    const int zeros = scale_of(parts) + 9;
    nanos = zeros >= 0 ? nanos * power_of_ten(zeros) : divide_rounding_up(nanos, power_of_ten(-zeros));
    if (parts.format == Format::binary) {
      nanos = std::min(nanos, Big(largest_int64) * Quantity::nanos_per_unit);
      if (nanos > 0 && nanos < Quantity::nanos_per_unit) quantity.format_ = Format::decimal;
    }
    set(quantity, parts.negative ? -nanos : nanos);
    return quantity;
  }
};

void Quantity::DeleteRare::operator()(Rare* rare) const { delete rare; }

Quantity::RarePtr Quantity::copy_rare() const { return RarePtr(new Rare(*rare_)); }

std::optional<Quantity> Quantity::parse(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  if (text.empty() || text.size() > max_text_bytes) return std::nullopt;
  Parts parts;
  if (!take_apart(text, parts)) return std::nullopt;
  if (!fits_64_bits(parts)) return parts.has_digits ? std::optional(QuantityMath::from_long(parts)) : std::nullopt;
  Quantity quantity = QuantityMath::from_short(parts);
  const bool surely_canonical = parts.is_plain && parts.format != Format::exponent;
  if (!surely_canonical && looks_canonical(parts)) {
    if (!quantity.rare_) quantity.rare_.reset(new Rare);
    quantity.rare_->spelling = text;
  }
  return quantity;
}

std::string Quantity::to_string() const {
  if (rare_ && !rare_->spelling.empty()) return rare_->spelling;
  return canonical_text(QuantityMath::get(*this), format_);
}

Quantity Quantity::in_format(Format format) const {
  Quantity result = Quantity() + *this;
  result.format_ = format;
  return result;
}

Quantity& Quantity::add_rare(const Quantity& other, int sign) {
  QuantityMath::set(*this, QuantityMath::get(*this) + QuantityMath::get(other) * sign);
  return *this;
}

std::strong_ordering Quantity::compare_rare(const Quantity& other) const {
  return QuantityMath::get(*this).compare(QuantityMath::get(other)) <=> 0;
}

Quantity Quantity::operator*(std::int64_t factor) const {
  Quantity product(0, format_);
  __int128 nanos = 0;
  if (!rare_ && !__builtin_mul_overflow(static_cast<__int128>(nanos_), factor, &nanos) && is_small(nanos))
    product.nanos_ = nanos;
  else
    QuantityMath::set(product, QuantityMath::get(*this) * factor);
  return product;
}

Quantity Quantity::weighted_sum(std::span<const Weighted> terms) {
  // Most terms are a whole number of nanos. The others are summed as one fraction.
  Big whole = 0;
  Big numerator = 0;
  Big denominator = 1;
  for (const auto& [amount, weight, per] : terms) {
    if (amount->is_zero()) continue;
    const Big divisor = QuantityMath::get(*per);
    Big quotient;
    Big remainder;
    divide_qr(Big(QuantityMath::get(*amount) * QuantityMath::get(*weight)), divisor, quotient, remainder);
    whole += quotient;
    if (remainder.is_zero()) continue;
    numerator = numerator * divisor + remainder * denominator;
    denominator *= divisor;
  }
  Quantity sum;
  QuantityMath::set(sum, whole + divide_rounding_up(numerator, denominator));
  sum.round_up_to_milli();
  return sum;
}

std::int64_t Quantity::times_fitting(const Quantity& each) const {
  if (!is_positive()) return 0;
  if (!rare_ && !each.rare_) {
    const __int128 times = nanos_ / each.nanos_;
    return static_cast<std::int64_t>(std::min<__int128>(times, largest_int64));
  }
  return std::min(QuantityMath::get(*this) / QuantityMath::get(each), Big(largest_int64)).convert_to<std::int64_t>();
}

void Quantity::round_up(std::int64_t step) {
  if (!QuantityMath::is_big(*this) && nanos_ % step == 0) return;
  const Big nanos = QuantityMath::get(*this);
  if (nanos % step != 0) QuantityMath::set(*this, divide_rounding_up(abs(nanos), step) * step * nanos.sign());
}

double Quantity::to_milli_double() const {
  constexpr int nanos_per_milli = 1'000'000;
  if (QuantityMath::is_big(*this)) {
    // Boost throws past the range of a double.
    static const Big most = Big(1) << 1000;
    return std::clamp<Big>(*rare_->nanos / nanos_per_milli, -most, most).convert_to<double>();
  }
  const __int128 millis = nanos_ / nanos_per_milli;
  return static_cast<double>(millis) + static_cast<double>(nanos_ % nanos_per_milli) / nanos_per_milli;
}

double Quantity::to_double() const { return to_milli_double() / 1000; }

}  // namespace allot
