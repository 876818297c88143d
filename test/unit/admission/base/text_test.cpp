#include "admission/base/text.h"

#include <array>
#include <catch2/catch.hpp>

#include "admission/base/spelling.h"

namespace allot {

TEST_CASE("printable text is one line of UTF-8") {
  CHECK(printable("a\nb\x1b[31m\xff\xc2\x85 é") == "a\\nb\\x1b[31m\\xff\\x85 é");
  CHECK(printable("éééé", 7) == "éé...");
}

TEST_CASE("a quoted value shows its invisible characters") {
  CHECK(in_quotes("500m\u200B é\u00A0") == "\"500m\\u200b é\\u00a0\"");
}

TEST_CASE("a misspelling finds its word, and another word finds none") {
  constexpr std::array<std::string_view, 3> words{"replicas", "selector", "cpu"};
  CHECK(likely_spelling("Replica", words) == "replicas");
  CHECK(likely_spelling("template", words).empty());
  CHECK(likely_spelling("gpx", words).empty());
}

}  // namespace allot
