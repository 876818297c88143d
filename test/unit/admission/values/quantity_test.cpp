#include "admission/values/quantity.h"

#include <catch2/catch.hpp>
#include <cmath>
#include <limits>

#include "recordings.h"

namespace allot {
namespace {

Quantity amount(const std::string& text) { return Quantity::parse(text).value(); }

}  // namespace

TEST_CASE("sums are exact at any size") {
  CHECK((amount("9223372036854775807") + amount("1")).to_string() == "9223372036854775808");
  CHECK((amount("1e100") + amount("1n") - amount("1e100")).to_string() == "1e-9");
  CHECK((amount("7Ei") * 2'000'000'000 * 2'000'000'000).times_fitting(amount("7Ei")) == 4'000'000'000'000'000'000);
  CHECK(amount("1e100") > amount("9e99"));
  CHECK(amount("1e1000").times_fitting(amount("1m")) == std::numeric_limits<std::int64_t>::max());
  Quantity doubled = amount("1e26");
  for (int times = 0; times < 40; ++times) doubled += Quantity(doubled);
  CHECK(doubled.to_string() == "109951162777600e24");
  CHECK(amount("1e1000").to_string() == "10e999");
  CHECK(amount("1099511627776e998").to_string() == "109951162777600e996");
  CHECK(amount(std::string(200, '7') + "000E").to_string() == std::string(200, '7') + "000E");
  CHECK(!Quantity::parse("1e1001"));
  CHECK(!Quantity::parse("1e-99999999999999999999"));
  CHECK(Quantity::parse(std::string(256, '9')));
  CHECK(!Quantity::parse(std::string(257, '9')));
}

TEST_CASE("quantities print as the API server prints them") {
  for_each_case("quantity", [](const Field& recorded) {
    INFO(recorded["text"].text());
    const auto quantity = Quantity::parse(recorded["text"].text());
    CHECK((quantity ? quantity->to_string() : "") == recorded["canonical"].string());
  });
}

TEST_CASE("an amount past the range of a double has a finite approximation, which keeps its sign and order") {
  CHECK(amount("1e40").to_double() == Approx(1e40));
  CHECK(amount("1e290").to_double() == Approx(1e290));
  for (const std::string huge : {"1e308", "1e500", "1e1000"}) {
    CHECK(std::isfinite(amount(huge).to_milli_double()));
    CHECK(amount(huge).to_double() > 1e290);
    CHECK(amount("-" + huge).to_double() == -amount(huge).to_double());
  }
}

}  // namespace allot
