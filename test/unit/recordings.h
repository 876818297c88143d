#pragma once

#include <catch2/catch.hpp>
#include <fstream>
#include <string>

#include "admission/json/parser.h"
#include "source_folder.h"

namespace allot {

// Calls `check(const Field&)` for each case in test/conformance/NAME.jsonl.
template <class Check>
void for_each_case(const std::string& name, Check check) {
  std::ifstream file(source_folder() + "/test/conformance/" + name + ".jsonl");
  int cases = 0;
  JsonParser parser;
  for (std::string line; std::getline(file, line); ++cases) check(parser.parse(line));
  REQUIRE(cases > 0);
}

}  // namespace allot
