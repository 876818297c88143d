#include "admission/values/labels.h"

#include <catch2/catch.hpp>

namespace allot {

TEST_CASE("a selector matches as kubectl's does") {
  const Labels labels{{"team", "ml"}, {"tier", "a"}};
  for (const char* text :
       {"", "team", "team=ml", "team==ml", "team!=web", "old!=x", "!old", "tier in (a,b),team", "old notin (x)"}) {
    INFO(text);
    CHECK(parse_label_selector(text).matches(labels));
  }
  for (const char* text : {"old", "!team", "team=web", "team!=ml", "team=ml,tier=b", "tier notin (a)", "old in (x)"}) {
    INFO(text);
    CHECK_FALSE(parse_label_selector(text).matches(labels));
  }
  CHECK_THROWS_AS(parse_label_selector("team in"), BadInput);
}

}  // namespace allot
