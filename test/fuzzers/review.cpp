// The input is an AdmissionReview, or a conformance case, which holds one beside the state to judge it in.

#include <optional>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "admission/response.h"
#include "require.h"
#include "stored.h"

namespace allot {
namespace {

std::optional<Field> try_parse(JsonParser& parser, std::string_view text) {
  try {
    return parser.parse(text);
  } catch (const BadJson&) {
    return std::nullopt;
  }
}

std::string answer_to(const Review& review, Judge& judge) {
  std::string text;
  write_response(review.uid, judge.judge(review, {}), text);
  return text;
}

void check_response(const Review& review, const Verdict& verdict) {
  static JsonParser parser;
  std::string text;
  write_response(review.uid, verdict, text);
  const auto answer = try_parse(parser, text);
  require(answer.has_value(), "the answer is JSON");
  const Field response = (*answer)["response"];
  require(response["allowed"].boolean() == verdict.allowed(), "the answer carries the verdict");
  for (const Field warning : response["warnings"].items())
    require(printable(warning.text()) == warning.text(), "a warning is one line of plain text");
}

}  // namespace

void fuzz(std::string_view input) {
  // Kept between inputs, as a server's thread keeps its parser.
  static JsonParser skipping(JsonParser::ManagedFields::skip);
  static JsonParser keeping(JsonParser::ManagedFields::keep);
  const auto document = try_parse(skipping, input);
  require(document.has_value() == try_parse(keeping, input).has_value(), "skipping managedFields changes no verdict");
  if (!document) return;

  Judge judge({.deny_bindings = true});
  store_all((*document)["state"], judge.state);
  const std::string text = (*document)["review"] ? to_json((*document)["review"]) : std::string(input);
  const Review review = read_review(keeping, text, fuzz_time);
  if (review.operation == Operation::create)
    require(answer_to(review, judge) == answer_to(read_review(keeping.parse(text), fuzz_time), judge),
            "skipping what no decision reads changes no verdict");
  // A replica takes this way with a large review.
  if (judge.needs_excerpt(review, SIZE_MAX / 2))
    check_response(review, judge.finish(review, {}, judge.excerpt_for(review)->judge(review)));
  // The second time, the object meets itself in the state.
  for (int round = 0; round < 2; ++round) {
    const Verdict verdict = judge.judge(review, {});
    check_response(review, verdict);
    if (verdict.allowed()) judge.store(review);
  }
}

}  // namespace allot
