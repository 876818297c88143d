#include "server/cli/words.h"

#include <catch2/catch.hpp>

#include "admission/base/text.h"

namespace allot::words_test {

TEST_CASE("words are put in the order that the parser takes") {
  const auto [program, typed, parsed] = GENERATE(table<std::string, std::string, std::string>({
      {"allot", "-n web status", "status -n web"},
      {"allot", "-n check status", "status -n check"},
      {"allot", "-A --as=tom -nweb status ml", "status -A --as=tom -nweb ml"},
      {"allot", "--strict check .", "check --strict ."},
      {"allot", "help status", "status --help"},
      {"allot", "-n", "-n"},
      {"bin/kubectl-allot", "-n check", "status -n check"},
      {"bin/kubectl-allot", "-n web check -", "check -n web -"},
      {"bin/kubectl-allot", "--help", "--help"},
  }));
  CLI::App app;
  app.add_subcommand("check")->add_flag("--strict");
  CLI::App* status = app.add_subcommand("status");
  status->add_option("-n");
  status->add_option("--as");
  status->add_flag("-A");
  CHECK(join(in_parsing_order(program, split(typed, ' '), app), " ") == parsed);
}

}  // namespace allot::words_test
