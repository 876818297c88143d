#include "server/webhook/serve/review_head.h"

#include <catch2/catch.hpp>

using namespace allot;

TEST_CASE("the uid and the namespace of a review are found whatever follows them") {
  struct Row {
    std::string text, uid, ns;
  };
  const std::string deep(100'000, '[');
  const std::vector<Row> rows{
      {R"({"request":{"uid":"u","namespace":"n","object":)" + deep, "u", "n"},
      {R"({"request":{"userInfo":{"uid":"user"},"uid":"u","object":{"namespace":"other"}}})", "u", ""},
      {R"({"request":{"object":{"uid":"other"},"uid":"u"}})", "u", ""},
      {R"({"uid":"u","response":{"uid":"u"}})", "", ""},
      {R"({"request":{"uid":["u"]}})", "", ""},
      {deep, "", ""},
      {"", "", ""},
  };
  for (const Row& row : rows) {
    INFO(row.text.substr(0, 100));
    const ReviewHead head = read_review_head(row.text);
    CHECK(head.uid == row.uid);
    CHECK(head.ns == row.ns);
  }
}
