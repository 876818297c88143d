// The input is two quantities, with a space between them.

#include "admission/values/quantity.h"

#include "require.h"

namespace allot {
namespace {

void check_printing(const Quantity& amount) {
  const std::string text = amount.to_string();
  // Printing may pass the limits on what is read, and as in Kubernetes there is no suffix past E or Ei.
  if (amount.to_double() > 9e18 || amount.to_double() < -9e18) return;
  const auto again = Quantity::parse(text);
  require(again && *again == amount, "what is printed reads back as the same amount");
}

}  // namespace

void fuzz(std::string_view input) {
  const std::size_t space = input.find(' ');
  const auto left = Quantity::parse(input.substr(0, space));
  const auto right = Quantity::parse(input.substr(space + 1));
  if (!left || !right) return;
  const Quantity sum = *left + *right;
  check_printing(*left);
  check_printing(sum);
  require(sum - *right == *left, "sums are exact");
  require((*left < *right) == (*left - *right).is_negative(), "order follows the difference");
  require(*left * 3 == *left + *left + *left, "a product is a repeated sum");

  if (left->is_negative()) return;
  Quantity rounded = *left;
  rounded.round_up_to_unit();
  require(rounded >= *left && rounded < *left + Quantity(1), "rounding goes to the next unit");
  if (!right->is_positive()) return;
  const std::int64_t times = left->times_fitting(*right);
  require(*right * times <= *left, "what is said to fit does");
  require(times == INT64_MAX || *right * (times + 1) > *left, "one more does not fit");
}

}  // namespace allot
