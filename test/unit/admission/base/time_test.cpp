#include "admission/base/time.h"

#include <catch2/catch.hpp>

namespace allot {

TEST_CASE("timestamps are RFC 3339") {
  CHECK(format_timestamp(parse_timestamp("2024-02-29T23:30:05.123-01:00").value()) == "2024-03-01T00:30:05Z");
  for (const char* text :
       {"", "2023-02-29T00:00:00Z", "2024-01-01 00:00:00Z", "2024-01-01T24:00:00Z", "2024-01-01T00:00:00"}) {
    INFO(text);
    CHECK_FALSE(parse_timestamp(text).has_value());
  }
}

TEST_CASE("durations are Go's") {
  using namespace std::chrono_literals;
  CHECK(parse_duration("1m30s") == 90s);
  CHECK(parse_duration("1.5h") == 90min);
  CHECK(parse_duration("250ms") == 250ms);
  for (const char* text : {"", "5", "-1s", "1d", "1000000h"}) {
    INFO(text);
    CHECK_FALSE(parse_duration(text).has_value());
  }
}

}  // namespace allot
