#include "certs/bundle.h"

#include <catch2/catch.hpp>

#include "certs/certificate.h"

using namespace allot;
using namespace std::chrono_literals;

TEST_CASE("a CA is added at once, and dropped only if no replica objects") {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const KeyPair old_ca = make_authority(now, 1h);
  const KeyPair new_ca = make_authority(now, 1h);
  const std::string old_leaf = make_leaf(old_ca, {"allot"}, now, 1h).certificate;
  const std::string new_leaf = make_leaf(new_ca, {"allot"}, now, 1h).certificate;
  const std::string& old_only = old_ca.certificate;
  const std::string& new_only = new_ca.certificate;
  const std::string both = old_only + new_only;

  struct Row {
    std::string rule;
    SharedBundle stored;
    std::string authorities, served;
    bool has_stood;
    SharedBundle next;
  };
  const std::vector<Row> rows{
      {"a right bundle stays", {old_only}, old_only, old_leaf, true, {old_only}},
      {"a newcomer adds its CA", {old_only}, new_only, new_leaf, false, {both}},
      {"nothing is proposed at once", {both}, new_only, new_leaf, false, {both}},
      {"but after a while", {both}, new_only, new_leaf, true, {both, new_only}},
      {"a proposal must stand too", {both, new_only}, new_only, new_leaf, false, {both, new_only}},
      {"and is then carried out", {both, new_only}, new_only, new_leaf, true, {new_only}},
      {"a replica of the old CA objects", {both, new_only}, old_only, old_leaf, false, {both}},
      {"so does one that only serves its certificate", {both, new_only}, new_only, old_leaf, false, {both}},
      {"which proposes nothing either", {both}, new_only, old_leaf, true, {both}},
  };
  for (const Row& row : rows) {
    INFO(row.rule);
    CHECK(next_shared_bundle(row.stored, row.authorities, row.served, row.has_stood) == row.next);
  }
}
